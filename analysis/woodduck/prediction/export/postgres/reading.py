"""Read a number or a date from a column of the user's PostgreSQL table, be it typed or text."""

import re

from woodduck import sqltext
from woodduck.prediction.export.postgres.values import refuse
from woodduck.sources import patterns
from woodduck.sources.column_types import conversion, durations
from woodduck.sources.type_rules import Rule
from woodduck.sqltext import literal

_ORDERS = {"day-first": r"\3-\2-\1", "month-first": r"\3-\1-\2", "year-first": r"\1-\2-\3"}
_DATE_CODES = {"%Y": "YYYY", "%y": "YY", "%m": "MM", "%b": "Mon", "%B": "Month", "%d": "DD"}
_DATE_CODES |= {"%G": "IYYY", "%V": "IW"}


def number_text(rule: Rule, value: str) -> str:
    """SQL for a number's text in its plain form; NULL if it is no number."""
    text = _written(rule, value)
    if rule.duration:
        text = sqltext.load(
            "export/duration",
            value=value,
            text=text,
            shape=literal(f"^(?:{patterns.DURATION})$"),
            seconds=durations.sum_of_parts(
                rule.duration, lambda part: f"substring(written from {literal(part)})::float8"
            ),
        )
    elif rule.formatted:
        marks = ("comma", "point") if rule.decimal == "comma" else ("point", "comma")
        text = sqltext.load(
            "export/plain_number",
            value=value,
            text=text,
            around=literal(conversion.around_digits(rule)),
            zero=literal(f"^(?:{patterns.ACCOUNTING_ZERO})$" if rule.dash_is_zero else None),
            usual=literal(f"^(?:{patterns.NUMBER[marks[0]]})$"),
            unusual=literal(f"^(?:{patterns.NUMBER[marks[1]]})$"),
            usual_marks=literal(_marks(marks[0])),
            unusual_marks=literal(_marks(marks[1])),
            scale=conversion.exponent(rule, text),
        )
    return sqltext.load("export/try_number", text=text)


def moment(rule: Rule, value: str, kind: str) -> str:
    """A spelling that PostgreSQL can't read stops the query, rather than pass for missing."""
    no_value = literal(f"^{patterns.NO_VALUE.replace('(?i:', '(?:')}$")
    text = _written(rule, value)
    if kind == "time":
        return f"(case when btrim({text}) !~* {no_value} then {text}::time end)"
    read = sqltext.load(
        "export/moment",
        text=text,
        no_value=no_value,
        order=literal(_ORDERS[rule.date_order or "year-first"]),
        by_format=_by_format(rule.date_format) if rule.date_format else "iso::timestamp",
    )
    return f"{conversion.in_its_century(read, rule)}::{kind}"


def _written(rule: Rule, value: str) -> str:
    return conversion.narrowed(f"{value}::text") if rule.narrow else f"{value}::text"


def _by_format(date_format: str) -> str:
    text, spelling = conversion.without_quarters("written", date_format)
    pieces = re.findall("%.|[^%]+", spelling)
    if any(piece.startswith("%") and piece not in _DATE_CODES for piece in pieces):
        refuse(f"the date format {date_format}")
    template = "".join(_DATE_CODES.get(piece) or f'"{piece}"' for piece in pieces)
    return (
        "case when written ~ '^[0-9]{4}-[0-9]{2}-[0-9]{2}' then written::timestamp "
        f"else to_date({text}, {literal(template)}) end"
    )


def _marks(decimal: str) -> str:
    """translate() keeps the first as the point, and deletes the others."""
    return ".,' " if decimal == "point" else ",.' "
