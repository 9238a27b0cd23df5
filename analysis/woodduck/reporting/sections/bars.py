"""The stored histograms' bars, as far as they may be shown."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from woodduck.reporting.privacy.crowds import HistogramBar, crowded_bars
from woodduck.reporting.rows import typed
from woodduck.reporting.run import RunFacts


class Bar(NamedTuple):
    """It has a level or two ends. One that holds a tail has NULL for its outer end."""

    name: str
    transform: str | None
    bar: int
    low: float
    high: float
    level: str
    rows: int
    weight: float

    @property
    def overflows(self) -> bool:
        return self.level is None and None in (self.low, self.high)


def histogram_bars(run: RunFacts) -> tuple[dict[tuple[str, str | None], list[Bar]], str]:
    """Return the bars that may be shown, by column and transform, and their query."""
    histograms = run.query(Bar, "histograms")
    stored = groupby(histograms.rows, lambda row: (row.name, row.transform))
    bars = {key: _shown_bars(run, list(rows)) for key, rows in stored}
    return defaultdict(list, bars), histograms.sql


def _shown_bars(run: RunFacts, bars: Sequence[Bar]) -> list[Bar]:
    if bars[0].level is not None:
        return [row for row in bars if row.rows >= run.fewest_rows]
    if run.is_masked(bars[0].name) and bars[0].name != run.info.target:
        return []
    inner = [typed(HistogramBar, row._asdict()) for row in bars if not row.overflows]
    ranged = [bars[0]._replace(**vars(kept)) for kept in crowded_bars(inner, run.fewest_rows)]
    below, above = (
        [end] if end.overflows and end.rows >= run.fewest_rows else []
        for end in (bars[0], bars[-1])
    )
    return ranged and [*below, *ranged, *above]
