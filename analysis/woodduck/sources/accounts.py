"""Count the values that did not convert, and record them and skipped lines in the warehouse."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict

from woodduck import sqltext
from woodduck.sources import conversion, patterns
from woodduck.sources.loading import Column, Input
from woodduck.sources.remarks import Unconverted


def count_unconverted(source: Input, typed: Mapping[Column, tuple[str, str]]) -> list[Unconverted]:
    """`typed` gives the type of each column to check, and the SQL that converts it."""
    if not typed:
        return []
    counts = ", ".join(_count_sql(column, sql) for column, (_, sql) in typed.items())
    found = source.job.db.rows(f"select {counts} from {source.raw.relation}")[0]
    return [
        Unconverted(column.name, type, rows, list(dict.fromkeys(examples))[:3])
        for (column, (type, _)), rows, examples in zip(
            typed.items(), found[::2], found[1::2], strict=True
        )
        if rows
    ]


def record(source: Input, unconverted: Sequence[Unconverted]) -> None:
    db = source.job.db
    db.insert("unconverted_values", ({"file": source.name} | asdict(u) for u in unconverted))
    if source.raw.skipped:
        # There can be as many as rows, which is too many for parameters.
        entries = json.dumps([vars(entry) for entry in source.raw.skipped])
        db.run(sqltext.load("sources/record_skipped"), entries=entries)


def _count_sql(column: Column, typed: str) -> str:
    text = conversion.trimmed(column.text)
    is_blank = f"regexp_full_match({text}, {sqltext.literal(patterns.NO_VALUE)})"
    lost = f"case when {typed} is null and not {is_blank} then left({text}, 60) end"
    return f"count({lost}), min({lost}, 20)"
