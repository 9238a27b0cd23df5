"""Conformal intervals from backtest errors. They widen with the step, and with the forecast."""

from dataclasses import dataclass

import numpy as np

from woodduck.arrays import Floats, Integers, Mask, some_of
from woodduck.forecasting.cases import Cases
from woodduck.forecasting.statistical import Outlook
from woodduck.intervals.calibration import conformal_ends, drifting_ends
from woodduck.tasks.forecast import MANY_SERIES

# The powers of the step, and of a forecast's size for its series, that errors may grow with.
_GROWTHS, _POWERS = np.linspace(0.1, 1, 10), np.linspace(0, 1, 5)
# A forecast of 0 still errs: it counts as this share of its series' level.
_LEAST_SIZE = 0.1
# A few wild errors must not decide how errors grow.
_WILD = 0.99
_MOST_ERRORS = 20_000


@dataclass(frozen=True)
class ForecastInterval:
    """Each end lies a multiple of the expected error size from the forecast."""

    low: float
    high: float
    growth: float
    power: float

    def ends(self, predicted: Floats, step: Integers, outlook: Outlook) -> tuple[Floats, Floats]:
        size = outlook.noise * step**self.growth * _size(predicted, outlook) ** self.power
        return np.maximum(predicted + self.low * size, outlook.lowest), predicted + self.high * size


def calibrate_forecasts(
    cases: Cases, outlook: Outlook, actual: Floats, predicted: Floats, used: Mask, level: float
) -> ForecastInterval:
    """Set an interval on the cases that are `used`."""
    rows = np.flatnonzero(used & (outlook.noise > 0))
    if not len(rows):
        return ForecastInterval(0.0, 0.0, float(_GROWTHS[0]), 0.0)
    rows = rows[some_of(len(rows), _MOST_ERRORS)]
    rows = rows[np.argsort(cases.step[rows], kind="stable")]
    ratios = (actual - predicted)[rows] / outlook.noise[rows]
    logs = np.log([cases.step[rows], _size(predicted, outlook)[rows]])
    sizes = np.minimum(np.abs(ratios), np.quantile(np.abs(ratios), _WILD))
    # Laplace's likelihood, for each pair of powers.
    by_step, by_size = np.exp(-np.outer(_GROWTHS, logs[0])), np.exp(-np.outer(_POWERS, logs[1]))
    misfit = np.log((by_step * sizes) @ by_size.T + 1e-300)
    misfit += _GROWTHS[:, None] * logs[0].mean() + _POWERS * logs[1].mean()
    row, column = np.unravel_index(misfit.argmin(), misfit.shape)
    ratios *= by_step[row] * by_size[column]
    if len(np.unique(cases.series[rows])) >= MANY_SERIES:
        ends = conformal_ends(ratios, level)
    else:
        ends = ends_over_origins(ratios, cases.origin[rows], level)
    return ForecastInterval(*ends, float(_GROWTHS[row]), float(_POWERS[column]))


def ends_over_origins(ratios: Floats, origins: Integers, level: float) -> tuple[float, float]:
    """One origin's errors share a part, which could as well have had the other sign."""
    return drifting_ends([ratios[origins == origin] for origin in np.unique(origins)], level)


def _size(predicted: Floats, outlook: Outlook) -> Floats:
    return np.abs(predicted) / np.where(outlook.level > 0, outlook.level, np.inf) + _LEAST_SIZE
