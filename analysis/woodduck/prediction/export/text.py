"""Lay out the parts of an exported query, in SQL that both engines read alike."""

import math
import re
from collections.abc import Mapping, Sequence

from woodduck.sqltext import literal

_TERMS_PER_BRACKET = 40


def number(value: float) -> str:
    """A constant that keeps every bit, and can follow any operator."""
    return literal(float(value)) if math.isfinite(value) else f"'{value}'::float8"


def comment(text: str) -> str:
    # A line break in a user's name must not end the comment.
    return "-- " + " ".join(text.split())


def indented(sql: str) -> str:
    """Indent each line, but not those that begin inside a quoted text or name."""
    lines, quote = [], ""
    for line in sql.split("\n"):
        lines.append(line if quote else f"    {line}")
        if line.lstrip().startswith("--") and not quote:
            continue
        for mark in re.findall("['\"]", line):
            quote = "" if mark == quote else quote or mark
    return "\n".join(lines)


def select(first: str, items: Mapping[str, str], relation: str) -> str:
    """`items` maps names, quoted already, to their SQL."""
    named = [first, *(sql if sql == name else f"{sql} as {name}" for name, sql in items.items())]
    return "select\n" + indented(",\n".join(named)) + f"\nfrom {relation}"


def cte(name: str, sql: str, meaning: str, materialized: bool = False) -> str:
    return f"{comment(meaning)}\n{name} as {'materialized ' if materialized else ''}(\n{sql}\n)"


def total(terms: Sequence[str]) -> str:
    """Add terms in brackets of a few each, as one long chain is slow to plan, or too deep."""
    while len(terms) > _TERMS_PER_BRACKET:
        starts = range(0, len(terms), _TERMS_PER_BRACKET)
        terms = [f"({total(terms[start : start + _TERMS_PER_BRACKET])})" for start in starts]
    return "\n+ ".join(terms)
