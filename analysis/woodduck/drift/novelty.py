"""Count the values in new rows that training never saw."""

from collections.abc import Iterator, Sequence

from woodduck import sqltext
from woodduck.findings import Finding
from woodduck.sqltext import identifier, literal
from woodduck.warehouse import Database

UNSEEN, OUT_OF_RANGE = "unseen_category", "out_of_range"


def novel_values(db: Database, rows: str, count: int) -> list[Finding]:
    """`rows` is a SELECT of `count` rows, typed like source."""
    query = "select name from columns where used and role in $roles order by position"
    levelled, ranged = (db.values(query, roles=r) for r in (["category"], ["number", "date"]))
    return [*_unseen(db, rows, count, levelled), *_out_of_range(db, rows, count, ranged)]


def _unseen(db: Database, rows: str, count: int, names: Sequence[str]) -> Iterator[Finding]:
    if not names:
        return
    # One scan clears the columns that hold only common levels, which is most of them.
    common = dict(db.rows("select feature, levels from feature_columns where [feature] = sources"))
    tests = []
    for name in names:
        levels = ", ".join(map(literal, common.get(name) or [""]))
        tests.append(f"bool_or({identifier(name)}::varchar not in ({levels}))")
    [doubtful] = db.rows(f"select {', '.join(tests)} from ({rows})")
    for name in (name for name, doubt in zip(names, doubtful, strict=True) if doubt):
        query = sqltext.load("predict/unseen", column=identifier(name), rows=rows)
        for unseen, levels, examples in db.rows(query):
            more = f" and {levels - len(examples):,} more" if levels > len(examples) else ""
            message = (
                f"{name}: {unseen:,} of {count:,} rows had a value unseen in training "
                f"({', '.join(map(repr, examples))}{more})."
            )
            yield Finding(UNSEEN, message, (name,))


def _out_of_range(db: Database, rows: str, count: int, names: Sequence[str]) -> Iterator[Finding]:
    if not names:
        return
    columns = list(map(identifier, names))
    ranges = ", ".join(f"[min({column}), max({column})]::varchar[]" for column in columns)
    [extents] = db.rows(f"select {ranges} from warehouse.source")
    tallies = ", ".join(
        f"count_if({column} not between {literal(low)} and {literal(high)})"
        for column, (low, high) in zip(columns, extents, strict=True)
    )
    [counts] = db.rows(f"select {tallies} from ({rows})")
    for name, outside, (low, high) in zip(names, counts, extents, strict=True):
        if outside:
            message = (
                f"{name}: {outside:,} of {count:,} rows had a value outside the training range "
                f"({low.removesuffix(' 00:00:00')} to {high.removesuffix(' 00:00:00')})."
            )
            yield Finding(OUT_OF_RANGE, message, (name,))
