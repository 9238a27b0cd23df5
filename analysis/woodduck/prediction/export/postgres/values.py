"""Translated expressions with their types, and casts that act as DuckDB's do."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn

from woodduck import sqltext
from woodduck.sources.type_rules import is_exact
from woodduck.sqltext import identifier

# Types go by PostgreSQL's names. Numbers meet in the later of these.
NUMBERS = ("boolean", "bigint", "numeric", "real", "float8")
MOMENTS = ("date", "timestamp")
# Literals that take the type of what they meet, and columns that PostgreSQL can't be given.
STRING, NULL, FOREIGN = "string", "null", "foreign"
_TYPES = {
    "boolean": ("BOOLEAN", "BOOL"),
    "bigint": ("INT", "INT2", "INT4", "INT8"),
    "real": ("FLOAT", "REAL", "FLOAT4"),
    "float8": ("DOUBLE", "FLOAT8"),
    "text": ("VARCHAR", "TEXT", "STRING"),
    "date": ("DATE",),
    "timestamp": ("TIMESTAMP", "DATETIME", "TIMESTAMP_S", "TIMESTAMP_MS"),
    "time": ("TIME",),
}
# The types to which both engines cast each type alike.
_CAST_ALIKE = {
    "boolean": "text",
    "bigint": "numeric real float8 text",
    "numeric": "bigint real float8 text",
    "real": "bigint float8",
    "float8": "bigint real",
    "text": "float8 date timestamp",
    "date": "timestamp",
    "timestamp": "date time",
    "time": "text",
}
LONGEST_NAME = 63
# A comment, a quoted name, or a text with the letters that open it.
_TOKEN = re.compile(r"""--.*|"[^"]*"|(\be|\bU&)?((?:'[^']*')+)""")


class Untranslatable(Exception):
    """Its argument names the construct."""


def refuse(construct: str) -> NoReturn:
    raise Untranslatable(construct)


@dataclass(frozen=True)
class Value:
    """`sql` is bracketed where need be, so that it can stand anywhere."""

    sql: str
    type: str
    # What it holds, if it is a literal.
    constant: str | None = None


def type_of(duckdb_type: str) -> str:
    kind = duckdb_type.upper()
    if is_exact(kind):
        return "numeric" if kind.startswith("DECIMAL") else "bigint"
    return next((name for name, kinds in _TYPES.items() if kind in kinds), FOREIGN)


def name_of(name: str) -> str:
    """Quote a name. As in DuckDB, case is ignored; PostgreSQL would cut a long one short."""
    return identifier(_shortened(name.lower()))


def cut(name: str, most: int = LONGEST_NAME) -> str:
    """What PostgreSQL keeps of a name: its first bytes, in whole letters."""
    return name.encode()[:most].decode(errors="ignore")


def distinct_within_limit(names: Sequence[str]) -> dict[str, str]:
    """Shorten the names that PostgreSQL would cut to the same one."""
    uses = Counter(map(cut, names))
    return {name: _shortened(name) if uses[cut(name)] > 1 else name for name in names}


def _shortened(name: str) -> str:
    ending = "_" + hashlib.sha256(name.encode()).hexdigest()[:8]
    return name if cut(name) == name else cut(name, LONGEST_NAME - len(ending)) + ending


def for_any_session(sql: str) -> str:
    """Write each text with a backslash as e'...', which standard_conforming_strings leaves be."""

    def escaped(token: re.Match[str]) -> str:
        opening, text = token.groups()
        if opening == "e" or "\\" not in (text or ""):
            return token[0]
        if opening:
            return "e" + re.sub(r"\\(?=[0-9a-fA-F]{4})", r"\\u", text)
        return "e" + text.replace("\\", "\\\\")

    return _TOKEN.sub(escaped, sql)


def cast(value: Value, kind: str) -> Value:
    sql, own = value.sql, value.type
    if own == kind or (own, kind) == (STRING, "text"):
        return Value(sql, kind, value.constant)
    if own in (STRING, NULL) or kind in _CAST_ALIKE.get(own, "").split():
        return Value(f"{sql}::{kind}", kind, value.constant)
    if kind == "text" and own in ("float8", *MOMENTS):
        return Value(sqltext.load(f"export/{own}_as_text", value=sql), kind)
    if {own, kind} <= set(NUMBERS) and "boolean" in (own, kind):
        return Value(f"({sql} <> 0)" if kind == "boolean" else f"{sql}::integer::{kind}", kind)
    if (own, kind) == ("text", "bigint"):
        return Value(f"{sql}::numeric::bigint", kind)
    refuse(f"a cast from {own} to {kind}")


def try_cast(value: Value, kind: str) -> Value:
    if value.type in ("text", STRING) and kind in ("float8", "bigint"):
        return cast(Value(f"({sqltext.load('export/try_number', text=value.sql)})", "text"), kind)
    if kind not in (value.type, "text") and (kind != "float8" or value.type not in NUMBERS):
        refuse(f"TRY_CAST from {value.type} to {kind}")
    return cast(value, kind)


def unified(values: Sequence[Value]) -> list[Value]:
    """Cast values to the one type in which DuckDB would compare or combine them."""
    kinds = {value.type for value in values} - {STRING, NULL} or {"text"}
    for family in (NUMBERS, MOMENTS):
        if kinds <= set(family):
            kinds = {max(kinds, key=family.index)}
    if len(kinds) > 1:
        refuse(f"a mix of {' and '.join(sorted(kinds))} values")
    [kind] = kinds
    return [cast(value, kind) for value in values]
