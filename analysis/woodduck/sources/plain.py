"""Find the columns that a cast alone reads: guess from the first rows, then check all of them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from woodduck.sources import patterns
from woodduck.sqltext import literal
from woodduck.warehouse import Database

_GUESS_ROWS = 60
_PLAIN = {
    "BIGINT": patterns.PLAIN_WHOLE,
    "DOUBLE": patterns.PLAIN_NUMBER,
    "DATE": patterns.PLAIN_DATE,
    "TIMESTAMP": patterns.PLAIN_TIMESTAMP,
}
# Each type's commonest spelling, which is twice as quick to tell without a regular expression.
_USUAL = {
    "BIGINT": "cast({cast} as varchar) = {text} and strlen({text}) < 19",
    "DOUBLE": "{text} >= '1' and {text} < ':' and not contains({text}, '_') and isfinite({cast})",
    "DATE": "cast({cast} as varchar) = {text} and strlen({text}) = 10",
    "TIMESTAMP": "cast({cast} as varchar) = {text} and strlen({text}) = 19",
}
_TWO_WAY_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}|[+-]?\d+")


def check_plain(
    db: Database, relation: str, texts: Mapping[str, str], also: Sequence[str] = ()
) -> tuple[dict[str, str], tuple[Any, ...]]:
    """Return the type of each plain one of `texts`, which gives SQL for each slot's text.

    The aggregates in `also` share the scan, and their results are returned too.
    """
    head = db.rows(f"select {', '.join(texts.values())} from {relation} limit {_GUESS_ROWS}")
    columns = zip(texts, zip(*head, strict=True), strict=False)
    guesses = {slot: type for slot, values in columns if (type := _guess(values))}
    checks = [*(_holds_sql(texts[slot], type) for slot, type in guesses.items()), *also]
    results = db.rows(f"select {', '.join(checks)} from {relation}")[0] if checks else ()
    held = zip(guesses.items(), results, strict=False)
    return {slot: type for (slot, type), holds in held if holds}, results[len(guesses) :]


def _guess(values: Sequence[str | None]) -> str | None:
    written = {value.strip(" ") for value in values if value}
    written -= {value for value in written if re.fullmatch(patterns.PLAIN_BLANK, value)}
    for type, pattern in _PLAIN.items():
        if written and all(re.fullmatch(pattern, value) for value in written):
            # 1.234 may be a thousand and more, which takes the whole survey to settle.
            unproven = type == "DOUBLE" and all(map(_TWO_WAY_NUMBER.fullmatch, written))
            return None if unproven else type
    return None


def _holds_sql(text: str, type: str) -> str:
    pattern = literal(f" *(?:{_PLAIN[type]}|{patterns.PLAIN_BLANK}) *")
    holds = f"regexp_full_match({text}, {pattern})"
    if type in ("DATE", "TIMESTAMP"):
        # The pattern allows 30 February; only a short word for missing may fail the cast.
        holds += f" and if(try_cast({text} as {type}) is null, length(trim({text})) < 5, true)"
    usual = _USUAL[type].format(text=text, cast=f"try_cast({text} as {type})")
    return f"bool_and(if({usual}, true, {holds}))"
