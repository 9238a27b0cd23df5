"""What enough rows stand behind, for a report that may show nothing of single rows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby

from woodduck.sqltext import identifier
from woodduck.warehouse import Database
from woodduck.warehouse.types import family_of, number_sql
from woodduck.wording.formats import DAY

# The usual least cell size in published statistics.
CROWD = 10
# Bars are widened until those that can be shown hold this share of the rows.
_SHOWN_SHARE = 0.85
_TABLES = ("source", "features")


class Crowds:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._types = {table: db.column_types(table) for table in _TABLES}
        self.common = cache(self._common)

    def _common(self, name: str) -> set[str]:
        """Return the values that a crowd shares, in the column or the feature of that name."""
        column = identifier(name)
        shared = f"group by all having count({column}) >= {CROWD}"
        queries = (f"select {column}::varchar from {t} {shared}" for t in self._tables(name))
        return {value for query in queries for value in self._db.values(query)}

    def has_value(self, name: str, value: str) -> bool:
        return not {value, value.removesuffix(".0"), f"{value}.0"}.isdisjoint(self.common(name))

    def has_word(self, name: str, word: str, *, in_text: bool) -> bool:
        """Outside free text, only what is no row's whole value counts as a word, such as a unit."""
        if family_of(self._types["source"].get(name, "BLOB")) != "text":
            return False
        [(holders, whole)] = self._db.rows(
            r"select count(*) filter (regexp_matches(text, '(^|\PL)' || regexp_escape($word) "
            r"|| '($|\PL)')), count(*) filter (text = $word) "
            f"from (select lower({identifier(name)}::varchar) as text from source)",
            word=word.lower(),
        )
        return bool(holders >= CROWD and (in_text or not whole))

    def variety(self, name: str) -> int:
        query = f"select approx_count_distinct({identifier(name)}) from {self._tables(name)[0]}"
        return int(self._db.value(query))

    def extent(self, name: str, table: str | None = None) -> tuple[float, float] | None:
        """Return a range with a crowd at or beyond each end, or None if there is none."""
        table = table or self._tables(name)[0]
        kind = self._types[table][name]
        if family_of(kind) in ("text", "nested"):
            return None
        number = number_sql(identifier(name), kind)
        [(least, greatest)] = self._db.rows(
            f"select min(n, {CROWD}), max(n, {CROWD}) "
            f"from (select {number} as n from {table}) where isfinite(n)"
        )
        if len(least or ()) < CROWD or least[-1] > greatest[-1]:
            return None
        low, high = least[-1], greatest[-1]
        # The power of ten that cuts the range into ten to a hundred steps.
        step = 10.0 ** (math.floor(math.log10(high - low)) - 1) if 0 < high - low < math.inf else 0
        step = max(step, DAY) if family_of(kind) == "date" and high - low > DAY else step
        # An end that the whole crowd shares is nobody's own. Any other is rounded inward.
        return (
            low if low == least[0] or not step else math.ceil(low / step) * step,
            high if high == greatest[0] or not step else math.floor(high / step) * step,
        )

    def _tables(self, name: str) -> list[str]:
        return [table for table in _TABLES if name in self._types[table]]


@dataclass(frozen=True)
class HistogramBar:
    bar: int
    low: float
    high: float
    rows: int
    weight: float


def crowded_bars(bars: Sequence[HistogramBar], fewest: int) -> list[HistogramBar]:
    """Widen a histogram's bars until most hold enough rows, and drop the rest."""
    if not bars or fewest == 1:
        return list(bars)
    total, widest = sum(bar.rows for bar in bars), bars[-1].bar + 1
    kept: list[HistogramBar] = []
    for factor in range(1, widest + 1):
        kept = [bar for bar in _widened(bars, factor) if bar.rows >= fewest]
        if sum(bar.rows for bar in kept) >= _SHOWN_SHARE * total:
            break
    return kept


def _widened(bars: Sequence[HistogramBar], factor: int) -> Iterator[HistogramBar]:
    for place, group in groupby(bars, lambda bar: bar.bar // factor):
        first, *_ = joined = list(group)
        width = first.high - first.low
        low = first.low - first.bar % factor * width
        rows, weight = sum(bar.rows for bar in joined), sum(bar.weight for bar in joined)
        yield HistogramBar(place, low, low + factor * width, rows, weight)
