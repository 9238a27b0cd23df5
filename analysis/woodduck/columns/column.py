"""A table's columns as arrays of numbers, which is all that the checks need."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from woodduck.arrays import Array, Floats, Integers
from woodduck.sqltext import identifier
from woodduck.warehouse import Database
from woodduck.warehouse.types import Family, family_of, fetch_by_row, number_sql

SECONDS_A_DAY = 86_400
_TIMESTAMP_WORDS = {"date", "datetime", "time", "timestamp", "ts", "epoch", "unix", "utc"}
_TIMESTAMP_WORDS |= {"at", "on", "when", "period", "day", "week", "month"}
_TIMESTAMP_WORDS |= {"yearmonth", "yyyymm", "yyyymmdd"}
# The labelled rows that models are fitted and scored on.
SAMPLE = "memory.main.sample"
# With more different values than this share of its rows, a column tells rows apart.
MOSTLY_UNIQUE = 0.9
# A column with more blanks than this leaves too many rows unplaced to split by.
MOST_MISSING = 0.2


@dataclass(frozen=True, eq=False)
class Column:
    """Text is held as hashes, dates as seconds, and missing values as NaN."""

    name: str
    type: str
    values: Floats
    # Its place in the table, which may order words and nothing else.
    place: int = field(default=0, kw_only=True)

    @staticmethod
    def unnamed(values: Floats) -> "Column":
        return Column("", "DOUBLE", values)

    def take(self, rows: Array) -> "Column":
        """Taking every row keeps what has been worked out."""
        values = self.values[rows]
        is_whole = len(values) == len(self.values) and (
            rows.dtype == bool or bool((np.diff(rows) > 0).all())
        )
        return self if is_whole else replace(self, values=values)

    @property
    def family(self) -> Family:
        return family_of(self.type)

    @cached_property
    def missing(self) -> Array:
        return np.isnan(self.values)

    @cached_property
    def present(self) -> Floats:
        return self.values[~self.missing]

    @cached_property
    def distinct(self) -> Floats:
        return np.unique(self.present)

    @cached_property
    def codes(self) -> Integers:
        """Each value's rank among the distinct ones. Missing values come last."""
        return np.unique(self.values, return_inverse=True)[1].astype(np.int64, copy=False)

    @property
    def repeated(self) -> Array:
        return np.bincount(self.codes)[self.codes] > 1

    @property
    def mostly_unique(self) -> bool:
        return len(self.distinct) > MOSTLY_UNIQUE * len(self.present)

    def within(self, low: float, high: float) -> bool:
        return bool(low <= self.distinct[0] and self.distinct[-1] <= high)

    @cached_property
    def is_whole(self) -> bool:
        return self.family == "number" and bool((self.distinct == np.round(self.distinct)).all())

    def bins(self, count: int) -> Integers:
        """Ordered values in about equal bins, or each level as it is. Missing is its own bin."""
        if self.family == "text" or len(self.distinct) <= count:
            return self.codes
        sizes = np.bincount(self.codes)[: len(self.distinct)]
        of_code = ((np.cumsum(sizes) - sizes / 2) * count // len(self.present)).astype(np.int64)
        return np.append(of_code, count)[self.codes]


def joint_codes(columns: Sequence[Column]) -> Integers:
    """Number the different combinations of some columns' values, from 0."""
    codes = columns[0].codes
    for column in columns[1:]:
        joined = codes * (len(column.distinct) + 1) + column.codes
        codes = np.unique(joined, return_inverse=True)[1]
    return codes


def name_words(name: str) -> list[str]:
    """Split `customerID` and `customer_id` alike."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W_]+", name)]


def named_like_timestamp(name: str) -> bool:
    return not _TIMESTAMP_WORDS.isdisjoint(name_words(name))


def read_columns(db: Database, relation: str, *, skip: Iterable[str] = ()) -> list[Column]:
    """Fetch a relation's rows in the order of `_row`, and its columns in the order of their names.

    So no tie, and no search that is cut short, depends on how a file orders its columns.
    """
    skipped = {"_row", *(name.lower() for name in skip)}
    types = db.column_types(relation)
    places = {name: place for place, name in enumerate(types) if name.lower() not in skipped}
    names = sorted(places)
    items = [as_number(f"given.{identifier(name)}", types[name]) for name in names]
    arrays = fetch_by_row(db, relation, items)
    return [
        Column(name, types[name], values, place=places[name])
        for name, values in zip(names, arrays, strict=True)
    ]


def as_number(value: str, kind: str) -> str:
    """SQL for any value as a number. Text becomes a hash that a double holds exactly."""
    if family_of(kind) in ("text", "nested"):
        return f"case when {value} is not null then (hash({value}) >> 11)::double end"
    return number_sql(value, kind)
