"""The forecasts that each series makes from its own values alone. They have nothing to store."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from woodduck.arrays import Floats, known_mean
from woodduck.forecasting.cases import Cases
from woodduck.forecasting.panel.layout import Panel
from woodduck.forecasting.rhythm import RHYTHMS, Rhythm
from woodduck.forecasting.smoothing import carried_forward, periods_read, smooth
from woodduck.sqltext import identifier
from woodduck.tasks.forecast import SEASONAL_NAIVE
from woodduck.warehouse import Database

NAIVE = "naive"
SMOOTHING, THETA = "exponential_smoothing", "theta"
STATISTICAL = (SEASONAL_NAIVE, NAIVE, SMOOTHING, THETA)
# The values that are held in memory: all of them, or in a large table the last of each series.
_MOST_VALUES = 8_000_000
# The backtests reach at most this many horizons back, in a table that large.
_HORIZONS_TESTED = 3
# No series is taken to vary by less than this share of its level.
_LEAST_NOISE = 0.01


@dataclass(frozen=True)
class Outlook:
    """What was known of each case's series at its origin, and the forecasts made from that."""

    forecasts: dict[str, Floats]
    # The mean change over a season: in the whole history, for MASE, and lately, for intervals.
    scale: Floats
    noise: Floats
    # The recent mean size of its values, and the least that a forecast may be.
    level: Floats
    lowest: Floats

    def beside(self, learned: Mapping[str, Floats]) -> dict[str, Floats]:
        """Add the regressors' forecasts. Where one has none, take the last value."""
        return self.forecasts | {
            name: np.maximum(np.where(np.isfinite(made), made, self.forecasts[NAIVE]), self.lowest)
            for name, made in learned.items()
        }


@dataclass(frozen=True)
class History:
    # A row for each series, and a column for each period from `start`. NaN is unknown.
    values: Floats
    start: int
    rhythm: Rhythm

    @classmethod
    def read(cls, db: Database, panel: Panel) -> Self:
        layout, rhythm = panel.layout, RHYTHMS[panel.layout.every]
        count = db.value(f"select count(*) from {panel.schema}.series")
        needed = periods_read(rhythm.season) + _HORIZONS_TESTED * layout.horizon
        start = max(0, panel.origin + 1 - max(needed, _MOST_VALUES // count))
        series, period, value = db.arrays(
            f"select _series, _period, {identifier(layout.target)} "
            f"from {panel.schema}.observations where _period between {start} and {panel.origin}"
        ).values()
        values = np.full((count, panel.origin + 1 - start), np.nan)
        values[series, period - start] = value
        return cls(values, start, rhythm)

    def actual(self, cases: Cases) -> Floats:
        return self.values[cases.series, cases.period - self.start]

    def outlook(self, cases: Cases) -> Outlook:
        table = np.empty((8, len(cases)))
        for origin in np.unique(cases.origin):
            own = cases.origin == origin
            series, which = np.unique(cases.series[own], return_inverse=True)
            past, steps = self.values[series, : origin + 1 - self.start], cases.step[own]
            forecasts = [one[which, steps - 1] for one in self._forecasts(past, int(steps.max()))]
            table[:, own] = [*forecasts, *(one[which] for one in self._sizes(past))]
        return Outlook(
            dict(zip(STATISTICAL, np.maximum(table[:4], table[-1]), strict=True)), *table[4:]
        )

    def _forecasts(self, past: Floats, horizon: int) -> list[Floats]:
        """Where a method has nothing to go on, the last value stands in."""
        season, last = self.rhythm.season, carried_forward(past)[:, -1:]
        whole = np.pad(past, ((0, 0), (-past.shape[1] % season, 0)), constant_values=np.nan)
        by_place = (
            whole.reshape(len(past), -1, season).swapaxes(1, 2).reshape(len(past) * season, -1)
        )
        seasonal = carried_forward(by_place)[:, -1].reshape(-1, season)[
            :, np.arange(horizon) % season
        ]
        made = seasonal, np.tile(last, horizon), *smooth(past, season, horizon)
        return [np.where(np.isfinite(one), one, last) for one in made]

    def _sizes(self, past: Floats) -> list[Floats]:
        rhythm = self.rhythm
        lag = rhythm.scale_lag if past.shape[1] > rhythm.scale_lag else 1
        changes = np.abs(past[:, lag:] - past[:, :-lag])
        scale, noise = known_mean(changes, 1), known_mean(changes[:, -rhythm.window :], 1)
        level = known_mean(np.abs(carried_forward(past)[:, -rhythm.window :]), 1)
        # A series too short to show a change is taken to vary as the others do, for its size.
        ratios = noise[level > 0] / level[level > 0]
        usual = np.median(ratios[ratios > 0]) if (ratios > 0).any() else 1.0
        noise = np.maximum(np.where(np.isnan(noise), usual * level, noise), _LEAST_NOISE * level)
        lowest = np.where(np.fmin.reduce(past, axis=1) < 0, -np.inf, 0.0)
        return [scale, noise, level, lowest]
