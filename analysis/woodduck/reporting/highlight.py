"""Colour SQL by DuckDB's own tokens."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

import duckdb

_STYLES = {"keyword": "k", "string_const": "s", "numeric_const": "n", "comment": "c"}
# DuckDB calls many common column names keywords, such as name and value; these shape a query.
_CLAUSE_WORDS = frozenset(
    """all and anti as asc asof between by case cast cross desc distinct else end except exclude
    exists false filter from full group having in inner intersect is join lambda left like limit
    not null nulls on or order outer over partition qualify recursive replace right select semi
    then true try_cast union using when where window with""".split()  # noqa: SIM905
)
_COMMENT = re.compile(r"(--[^\n]*|/\*.*?\*/)", re.DOTALL)
_QUOTED = re.compile(r"""\w?'(?:[^']|'')*'|"(?:[^"]|"")*"|(\$\w*\$).*?\1""", re.DOTALL)


def highlighted(sql: str) -> list[tuple[str, str]]:
    """Return (style, text) pieces that add up to the SQL; plain text has no style."""
    return [
        (style, "".join(text for _, text in pieces))
        for style, pieces in groupby(filter(lambda p: p[1], _pieces(sql)), lambda piece: piece[0])
    ]


def _pieces(sql: str) -> Iterator[tuple[str, str]]:
    # Token positions count bytes, and a token runs on over the spaces and comments after it.
    data = sql.encode()
    starts = [
        (0, ""),
        *((start, kind.name) for start, kind in duckdb.tokenize(sql)),
        (len(data), ""),
    ]
    for (start, kind), (end, _) in pairwise(starts):
        text, style = data[start:end].decode(), _STYLES.get(kind, "")
        quoted = _QUOTED.match(text)
        token = quoted[0] if quoted else _COMMENT.split(text)[0].rstrip()
        yield ("" if style == "k" and token.lower() not in _CLAUSE_WORDS else style), token
        for place, piece in enumerate(_COMMENT.split(text[len(token) :])):
            yield ("c" if place % 2 else ""), piece
