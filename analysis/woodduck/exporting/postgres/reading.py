"""Read a number or a date from a column of the user's PostgreSQL table, be it typed or text."""

from woodduck import sqltext
from woodduck.sources import patterns
from woodduck.sources.rules import Rule
from woodduck.sqltext import literal

_ORDERS = {"day-first": r"\3-\2-\1", "month-first": r"\3-\1-\2", "year-first": r"\1-\2-\3"}


def number_text(rule: Rule, value: str) -> str:
    """SQL for a number's text in its plain form; NULL if it is no number."""
    text = f"{value}::text"
    if rule.formatted:
        marks = ("comma", "point") if rule.decimal == "comma" else ("point", "comma")
        text = sqltext.load(
            "export/plain_number",
            value=value,
            unit=literal(rule.unit),
            usual=literal(f"^(?:{patterns.NUMBER[marks[0]]})$"),
            unusual=literal(f"^(?:{patterns.NUMBER[marks[1]]})$"),
            usual_marks=literal(_marks(marks[0])),
            unusual_marks=literal(_marks(marks[1])),
            scale=literal("e-2" if rule.unit == "%" else ""),
        )
    return sqltext.load("export/try_number", text=text)


def moment(rule: Rule, value: str, kind: str) -> str:
    """A spelling that PostgreSQL can't read stops the query, rather than pass for missing."""
    no_value = literal(f"^{patterns.NO_VALUE.replace('(?i:', '(?:')}$")
    if kind == "time":
        return f"(case when btrim({value}::text) !~* {no_value} then {value}::text::time end)"
    read = sqltext.load(
        "export/moment",
        value=value,
        no_value=no_value,
        order=literal(_ORDERS[rule.date_order or "year-first"]),
    )
    return f"{read}::{kind}"


def _marks(decimal: str) -> str:
    """translate() keeps the first as the point, and deletes the others."""
    return ".,' " if decimal == "point" else ",.' "
