"""The facts of a forecast that several sections need."""

import math
from functools import cached_property
from typing import NamedTuple

from woodduck.reporting.forecast.periods import Periods
from woodduck.reporting.run import Result, RunFacts
from woodduck.sqltext import identifier, literal, load
from woodduck.tasks.forecast import CYCLES, SEASONAL_NAIVE
from woodduck.tasks.metrics.amounts import MAE
from woodduck.warehouse import Database, stored_task
from woodduck.wording.prose import clipped

MOST_LISTED = 8
# Periods of history in a chart: enough to show a trend, and few enough to tell apart.
_FEWEST_SHOWN, _MOST_SHOWN = 36, 400
# These kinds of model read nothing but the target.
_TARGET_ONLY = ("baseline", "smoothing", "blend")


class ForecastInfo(NamedTuple):
    horizon: int
    every: str
    every_reason: str
    season: int
    origin: int
    series_columns: list[str]
    series_reason: str
    absent: str | None
    absent_reason: str | None
    known_columns: list[str]
    holidays: str | None


class Counts(NamedTuple):
    series: int
    forecast: int
    untested: int
    holdout_origin: int
    holdout_values: int
    holdout_series: int
    validation_series: int


class Sum(NamedTuple):
    """Forecasts added up over the horizon, with a like past period and their holdout's errors."""

    keys: list[str | None]
    id: str | None
    groups: int
    forecasts: int
    predicted: float
    # Over the forecasts whose series has a value in the like period.
    paired: int
    paired_predicted: float | None
    paired_past: float | None
    negative: bool
    miss: float | None
    naive_miss: float | None
    bias: float | None
    covered: float | None

    @property
    def change(self) -> float | None:
        """None where under half can be compared, or a ratio would mean nothing."""
        if self.negative or not self.paired_past or 2 * self.paired < self.forecasts:
            return None
        return (self.paired_predicted or 0) / self.paired_past - 1


class ForecastFacts(RunFacts):
    def __init__(self, db: Database) -> None:
        super().__init__(db)
        (self.setup,) = self.table(ForecastInfo, "forecast_info")
        self.every, self.origin = self.setup.every, self.setup.origin
        self.end = self.origin + self.setup.horizon
        self.naive = self.models[SEASONAL_NAIVE]
        # MASE and WAPE can be undefined, and the average miss never is.
        self.judge = MAE if self.score().value is None else self.metric
        # What every query of a forecast may name.
        self.slots = {
            "target": identifier(self.info.target),
            "model": literal(self.chosen.model),
            "naive": literal(SEASONAL_NAIVE),
            "origin": self.origin,
        }
        (self.counts,) = self.query(Counts, "forecast/counts", **self.slots).rows
        self.is_single = self.counts.series == 1

    @cached_property
    def periods(self) -> Periods:
        column = self.info.time_column or ""
        place, counter = f"epoch({identifier(column)})", None
        if self.is_masked(column):
            place, counter = "_period + 1", self.every
        elif self.every == "step":
            place, counter = identifier(column), column
        places = self.db.values(f"select ({place})::double from periods order by _period")
        return Periods(self.every, places, counter)

    @cached_property
    def like_lag(self) -> int:
        """How far back the latest stretch lies that is at the horizon's place in the season."""
        horizon, cycles = self.setup.horizon, (CYCLES.get(self.every, 1), self.setup.season)
        lags = (cycle * math.ceil(horizon / cycle) for cycle in cycles)
        return next((lag for lag in lags if lag <= self.origin + 1), horizon)

    @property
    def shown_periods(self) -> int:
        """Charts show two seasons or horizons of the history, and the like past period."""
        recent = max(_FEWEST_SHOWN, 2 * self.setup.season, 2 * self.setup.horizon)
        return max(min(recent, _MOST_SHOWN), self.like_lag)

    @cached_property
    def like_span(self) -> str:
        return self.periods.span(self.origin + 1 - self.like_lag, self.end - self.like_lag)

    @cached_property
    def reads_columns(self) -> bool:
        """Whether the chosen model reads anything but the target's past."""
        blended = self.chosen.kind == "blend"
        parts = [m for m in self.models.values() if m.blend_weight] if blended else [self.chosen]
        return any(model.kind not in _TARGET_ONLY for model in parts)

    @cached_property
    def total(self) -> Result[Sum]:
        return self.subtotals(None)

    def subtotals(self, column: str | None) -> Result[Sum]:
        value = f"series.{identifier(column)}::varchar" if column else "null::varchar"
        tested = (
            "select value as id, * from subtotals "
            f"where part = 'holdout' and name is not distinct from {literal(column)}"
        )
        return self._sums(value, f"[{value}]", tested)

    @cached_property
    def largest(self) -> Result[Sum]:
        tested = f"select _series::varchar as id, 1 as series_count, * from ({self.paired})"
        return self._sums("_series::varchar", self.keys, f"{tested} where part = 'holdout'")

    def _sums(self, group: str, keys: str, tested: str) -> Result[Sum]:
        slots = self.slots | {"lag": self.like_lag, "most": MOST_LISTED}
        return self.query(Sum, "forecast/sums", id=group, keys=keys, tested=tested, **slots)

    @cached_property
    def paired(self) -> str:
        """SQL for the chosen model's backtests, each beside the seasonal naive forecast."""
        return load("report/forecast/paired", **self.slots)

    @cached_property
    def keys(self) -> str:
        """SQL for the values that name a series. Its _name can't be masked part by part."""
        values = (f"series.{identifier(name)}::varchar" for name in self.setup.series_columns)
        return f"[{', '.join(values)}]::varchar[]"

    def key_name(self, column: str, value: str | None) -> str:
        name = "missing" if value is None else self.label(column, value)
        # A bare number says nothing by itself.
        return f"{clipped(column)} {name}" if name.isdigit() else name

    def series_name(self, keys: list[str | None]) -> str:
        return " / ".join(map(self.key_name, self.setup.series_columns, keys))


def facts_of(db: Database) -> RunFacts:
    return ForecastFacts(db) if "forecast" in stored_task(db).report_parts else RunFacts(db)
