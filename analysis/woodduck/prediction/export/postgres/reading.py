"""Find and read the columns of the user's PostgreSQL table, whatever the session's settings."""

import re
from collections.abc import Mapping, Sequence

from woodduck import sqltext
from woodduck.prediction.export.headers import Header, pattern
from woodduck.prediction.export.postgres.values import cut, distinct_within_limit, name_of, refuse
from woodduck.prediction.export.text import indented
from woodduck.sources import patterns
from woodduck.sources.column_types import conversion, durations
from woodduck.sources.type_rules import Rule, kind_of
from woodduck.sqltext import identifier, literal

_ORDERS = {"day-first": r"\3-\2-\1", "month-first": r"\3-\1-\2", "year-first": r"\1-\2-\3"}
_DATE_CODES = {"%Y": "YYYY", "%y": "YY", "%m": "MM", "%b": "Mon", "%B": "Month", "%d": "DD"}
_DATE_CODES |= {"%G": "IYYY", "%V": "IW"}
# By decimal mark. translate() keeps the first as the point, and deletes the others.
_MARKS = {"point": ".,' ", "comma": ",.' "}


def select_columns(headers: Sequence[Header], rules: Mapping[str, Rule], prefix: str) -> str:
    """A column that is spelt as in training keeps its type. Any other is found by name, as text."""
    short = distinct_within_limit([header.name for header in headers])
    found, read = [], []
    for header in headers:
        rule, own = rules[header.name], identifier(short[header.name])
        cell = f"{prefix}cells -> ({_search(header, short[header.name], prefix)})"
        found.append(f"{_as_written(cell, rule)} as {own}")
        value = f"{prefix}found.{own}" if header.sign else own
        if kind_of(rule.type) in ("text", "date"):
            value = sqltext.load("export/iso_text", value=value)
        read.append(f"{value} as {name_of(header.name)}")
    found_sql, read_sql = (indented(indented(",\n".join(sql))).lstrip() for sql in (found, read))
    return sqltext.load("export/postgres_columns", prefix=prefix, found=found_sql, read=read_sql)


def _as_written(cell: str, rule: Rule) -> str:
    """Write a JSON value as the rule expects text: a stored 1.234 has no thousands mark."""
    text = f"{cell} #>> '{{}}'"
    if rule.duration:
        return sqltext.load("export/json_duration", cell=cell, text=text)
    if rule.decimal == "comma":
        mark = f"case when jsonb_typeof({cell}) = 'number' then ',' else '.' end"
        return f"replace({text}, '.', {mark})"
    return text


def _search(header: Header, name: str, prefix: str) -> str:
    names = f"{prefix}names"
    if header.sign:
        spellings = (header.sign, header.loaded, name)
        sign, loaded, own = (literal(f"(?i)^{re.escape(cut(each))}$") for each in spellings)
        is_loaded = f"exists (select from {names} where name ~ {sign})"
        shape = f"case when {is_loaded} then {loaded} else {own} end"
    elif name != header.name:
        shape = literal(pattern(name))
    else:
        shape = literal(pattern(cut(name), cut(header.loaded)))
    return sqltext.load("export/find_column", names=names, shape=shape, name=literal(name))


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
        usual, unusual = ("comma", "point") if rule.decimal == "comma" else ("point", "comma")
        text = sqltext.load(
            "export/plain_number",
            value=value,
            text=text,
            around=literal(conversion.around_digits(rule)),
            zero=literal(f"^(?:{patterns.ACCOUNTING_ZERO})$" if rule.dash_is_zero else None),
            usual=literal(f"^(?:{patterns.NUMBER[usual]})$"),
            unusual=literal(f"^(?:{patterns.NUMBER[unusual]})$"),
            usual_marks=literal(_MARKS[usual]),
            unusual_marks=literal(_MARKS[unusual]),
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
