"""How a column of each DuckDB type is read as a number or a category."""

from collections.abc import Sequence
from typing import Literal

from woodduck.sqltext import literal

Family = Literal["number", "boolean", "date", "clock", "text", "nested"]

# scikit-learn's trees hold numbers in 32 bits, so anything larger counts as missing.
LARGEST_NUMBER = 1e38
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


def number_sql(value: str, kind: str) -> str:
    """SQL for a value as a finite double or NULL. Dates and times are in seconds."""
    if family_of(kind) in ("date", "clock"):
        return f"epoch({value})"
    if kind not in ("DOUBLE", "FLOAT"):
        return f"{value}::double"
    return f"case when abs({value}) < {LARGEST_NUMBER} then {value}::double end"
