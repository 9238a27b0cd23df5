"""Put in order the times that are not held as dates."""

from collections.abc import Sequence
from dataclasses import dataclass

from woodduck import sqltext
from woodduck.columns.column import Column
from woodduck.sqltext import identifier
from woodduck.warehouse import Database

# A year and a part of it: 2024-Q1, 2024 W7, 2024M01, 2023/24.
_PERIOD = r"(?i)(?:FY ?)?((?:19|20)\d\d)(?:[-_ /]?[QWMHS]|[-_/])(\d\d?)"
# More than any day, week or month, so that a finer part never outweighs a coarser one.
_RADIX = 400


@dataclass(frozen=True, eq=False)
class Period(Column):
    """Stands in for a column as a date would, but its values keep only their order."""

    # The columns that it is read from.
    parts: tuple[str, ...]


def read_periods(db: Database, relation: str, columns: Sequence[Column]) -> dict[str, Period]:
    periods = _written(db, relation, columns) + _in_parts(columns)
    return {period.name: period for period in periods}


def _written(db: Database, relation: str, columns: Sequence[Column]) -> list[Period]:
    names = [column.name for column in columns if column.type == "VARCHAR"]
    if not names:
        return []
    tests = ", ".join(f"bool_and(regexp_full_match({identifier(n)}, $pattern))" for n in names)
    [fits] = db.rows(f"select {tests} from (from {relation} limit 500)", pattern=_PERIOD)
    periods = []
    for name in (name for name, fit in zip(names, fits, strict=True) if fit):
        query = sqltext.load("features/period_order", column=identifier(name), sample=relation)
        periods.append(Period(name, "DATE", db.arrays(query, pattern=_PERIOD)["period"], (name,)))
    return periods


def _in_parts(columns: Sequence[Column]) -> list[Period]:
    """Where no date does, a year with its months and days orders the rows."""
    numbers = {column.name.lower(): column for column in columns if column.family == "number"}
    year = numbers.get("year")
    parts = next((p for p in (["month", "day"], ["week"]) if p[0] in numbers), ["quarter"])
    within = [numbers[name] for name in parts if name in numbers]
    if year is None or not within or any(column.family == "date" for column in columns):
        return []
    values = year.values
    for part in within:
        values = values * _RADIX + part.values
    return [Period(year.name, "DATE", values, tuple(part.name for part in (year, *within)))]
