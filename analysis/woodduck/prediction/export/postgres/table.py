"""Find the training columns in the user's PostgreSQL table, whatever the session's settings."""

import re
from collections.abc import Mapping, Sequence

from woodduck import sqltext
from woodduck.prediction.export.headers import Header, pattern
from woodduck.prediction.export.postgres.values import cut, distinct_within_limit, name_of
from woodduck.prediction.export.text import indented
from woodduck.sources.type_rules import Rule, kind_of
from woodduck.sqltext import identifier, literal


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
    return sqltext.load(
        "export/postgres_columns",
        prefix=prefix,
        found=indented(indented(",\n".join(found))).lstrip(),
        read=indented(indented(",\n".join(read))).lstrip(),
    )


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
        sign, loaded, own = (
            literal(f"(?i)^{re.escape(cut(each))}$") for each in (header.sign, header.loaded, name)
        )
        is_loaded = f"exists (select from {names} where name ~ {sign})"
        shape = f"case when {is_loaded} then {loaded} else {own} end"
    elif name != header.name:
        shape = literal(pattern(name))
    else:
        shape = literal(pattern(cut(name), cut(header.loaded)))
    return sqltext.load("export/find_column", names=names, shape=shape, name=literal(name))
