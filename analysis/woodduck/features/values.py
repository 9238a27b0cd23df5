"""How a column of each DuckDB type is read as a number or a category."""

from typing import Literal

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


def number_sql(value: str, kind: str) -> str:
    """SQL for a value as a finite double or NULL. Dates and times are in seconds."""
    if family_of(kind) in ("date", "clock"):
        return f"epoch({value})"
    if kind not in ("DOUBLE", "FLOAT"):
        return f"{value}::double"
    return f"case when abs({value}) < {LARGEST_NUMBER} then {value}::double end"
