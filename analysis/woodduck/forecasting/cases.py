"""The forecasts that a run makes: those that it learns from, its backtests, and the real one."""

import math
from dataclasses import dataclass

import numpy as np

from woodduck import sqltext
from woodduck.arrays import Array, Floats, Integers, some_of
from woodduck.errors import WoodduckError
from woodduck.forecasting.panel.layout import Panel
from woodduck.forecasting.rhythm import RHYTHMS
from woodduck.sqltext import identifier
from woodduck.warehouse import Database
from woodduck.wording.prose import counted

_FEWEST_PERIODS = 8
# Validation has more origins where series are few, to reach about this many forecasts.
_VALIDATED, _FEWEST_ORIGINS, _MOST_ORIGINS = 3000, 2, 8
# It takes at most this share of the periods before the holdout, and about this many forecasts.
_VALIDATED_SHARE, _MOST_VALIDATED = 0.45, 200_000
# The last period is drawn this many powers of e more often than the first.
_RECENCY = 2
# A value is learned at no more steps than this: more would only repeat it.
_MOST_COPIES = 6


@dataclass(frozen=True)
class Cases:
    """Each is one series, origin and step. They are in the order of series."""

    series: Integers
    origin: Integers
    step: Integers

    @property
    def period(self) -> Integers:
        return self.origin + self.step

    def __len__(self) -> int:
        return len(self.step)

    def take(self, which: Array | slice) -> "Cases":
        return Cases(self.series[which], self.origin[which], self.step[which])


def holdout_origin(panel: Panel) -> int:
    """Where history is short, the holdout is its second half, and shorter than the horizon."""
    periods, layout = panel.origin + 1, panel.layout
    if periods < max(_FEWEST_PERIODS, layout.horizon):
        advice = (
            "Add earlier rows" if periods < _FEWEST_PERIODS else f"Give --horizon {periods // 2}"
        )
        raise WoodduckError(
            f"The history has {counted(periods, layout.every)}, too few to test a forecast of "
            f"{layout.horizon:,}. It needs {_FEWEST_PERIODS}, and as many as the horizon. {advice}."
        )
    return panel.origin - min(layout.horizon, periods // 2)


def backtest_cases(values: Floats, start: int, holdout: int, horizon: int) -> Cases:
    """`values` has a row for each series, and a column for each period from `start`.

    No validation forecast reaches past the holdout's origin. Only known outcomes count.
    """
    known = ~np.isnan(values)
    has_past = np.maximum.accumulate(known, axis=1)
    wanted = _origins(horizon, len(values))
    span = max(1, min(wanted * horizon, int(_VALIDATED_SHARE * (holdout + 1)), holdout - start))
    count = max(_FEWEST_ORIGINS, span // horizon)
    origins = sorted({holdout - math.ceil(span * k / count) for k in range(1, count + 1)})
    sampled, parts = some_of(len(values), math.ceil(_MOST_VALIDATED / span)), []
    for origin in (*origins, holdout):
        end = origin + horizon if origin == holdout else min(origin + horizon, holdout)
        at = origin - start
        series, step = np.nonzero(known[:, at + 1 : end - start + 1] & has_past[:, [at]])
        part = np.stack([series, np.full(len(step), origin), step + 1])
        parts.append(part if origin == holdout else part[:, np.isin(series, sampled)])
    cases = Cases(*np.hstack(parts))
    if not (cases.origin == holdout).any() or (cases.origin == holdout).all():
        raise WoodduckError(
            "No series has values both before and after the origins of the backtests, so no "
            "forecast can be tested. Add earlier rows, or give a shorter --horizon."
        )
    return cases.take(np.argsort(cases.series, kind="stable"))


def _origins(horizon: int, series: int) -> int:
    return int(np.clip(round(_VALIDATED / series / horizon), _FEWEST_ORIGINS, _MOST_ORIGINS))


def training_cases(db: Database, panel: Panel, *, wanted: int, seed: int) -> tuple[Cases, Floats]:
    """With what happened in each."""
    layout, schema = panel.layout, panel.schema
    values = db.value(f"select count(*) from {schema}.observations")
    *columns, actual = db.arrays(
        sqltext.load("forecast/training_cases", schema=schema, target=identifier(layout.target)),
        wanted=wanted,
        origin=panel.origin,
        horizon=layout.horizon,
        copies=min(_MOST_COPIES, layout.horizon, math.ceil(math.e * wanted / values)),
        recency=_RECENCY,
        least_history=min(RHYTHMS[layout.every].cycle, (panel.origin + 1) // 4),
        seed=seed,
    ).values()
    return Cases(*(column.astype(np.int64) for column in columns)), actual


def future_cases(db: Database, panel: Panel) -> Cases:
    """Every live series at every step, and whatever else is asked for."""
    query = sqltext.load("forecast/future_cases", schema=panel.schema)
    series, period = (c.astype(np.int64) for c in db.arrays(query, origin=panel.origin).values())
    return Cases(series, np.full(len(series), panel.origin), period - panel.origin)
