"""How a column of each DuckDB type is read as a number or a category."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np

from woodduck.sqltext import literal
from woodduck.warehouse import Database

Family = Literal["number", "boolean", "date", "clock", "text", "nested"]

# scikit-learn's trees hold numbers in 32 bits, so anything larger counts as missing.
LARGEST_NUMBER = 1e38
# DuckDB takes time in the square of a query's expressions to plan it.
_COLUMNS_PER_QUERY = 250
_WHOLE = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT")


def family_of(kind: str) -> Family:
    if kind.endswith("]") or kind.startswith(("STRUCT", "MAP", "UNION")):
        return "nested"
    if kind.removeprefix("U") in _WHOLE or kind.startswith(("DOUBLE", "FLOAT", "DECIMAL")):
        return "number"
    if kind.startswith(("DATE", "TIMESTAMP")):
        return "date"
    if kind.startswith(("TIME", "INTERVAL")):
        return "clock"
    if kind.startswith(("VARCHAR", "ENUM", "UUID")):
        return "text"
    return "boolean" if kind == "BOOLEAN" else "nested"


def spelled(code: float) -> str:
    """Single precision holds 99.9 only to seven digits."""
    return f"{code:.15g}" if code.is_integer() else f"{code:.7g}"


def spelled_together(codes: Sequence[float]) -> str:
    return " or ".join(map(spelled, codes))


def is_one_of(value: str, codes: Sequence[float]) -> str:
    """SQL that is true where a number is one of these, and false where it is blank."""
    listed = ", ".join(literal(int(c) if c.is_integer() and abs(c) < 2**53 else c) for c in codes)
    return f"coalesce({value} in ({listed}), false)" if codes else "false"


def blanking(value: str, codes: Sequence[float]) -> str:
    """SQL for a number, with NULL in place of these."""
    return f"case when not {is_one_of(value, codes)} then {value} end" if codes else value


def fetch_by_row(db: Database, relation: str, items: Sequence[str]) -> Iterator[Any]:
    """Yield an array for each SQL item, in the order of `_row`. The relation's alias is `given`."""
    for start in range(0, len(items), _COLUMNS_PER_QUERY):
        batch = items[start : start + _COLUMNS_PER_QUERY]
        listed = ", ".join(f"{item} as woodduck_{place}" for place, item in enumerate(batch))
        rows, *arrays = db.arrays(f"select given._row, {listed} from {relation} as given").values()
        order = slice(None) if (np.diff(rows) > 0).all() else np.argsort(rows, kind="stable")
        yield from (array[order] for array in arrays)


def number_sql(value: str, kind: str) -> str:
    """SQL for a value as a finite double or NULL. Dates and times are in seconds."""
    if family_of(kind) in ("date", "clock"):
        return f"epoch({value})"
    if kind not in ("DOUBLE", "FLOAT"):
        return f"{value}::double"
    return f"case when abs({value}) < {LARGEST_NUMBER} then {value}::double end"
