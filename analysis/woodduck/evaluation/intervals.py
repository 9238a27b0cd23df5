"""Conformal prediction intervals, which widen where a small model expects larger errors."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from woodduck.estimators import fitting
from woodduck.estimators.candidates import Candidate
from woodduck.estimators.inputs import EXPOSURE, Array, Floats, Input, Rows
from woodduck.estimators.model import Model

_MOST_ROWS = 8000
# Errors grow with the distance ahead by a power: 0.5 in a random walk, 1 after a wrong slope.
_POWERS = np.linspace(0, 1, 21)
# Stretches of one period, whose mean errors show how far the level drifted.
_DRIFT_STRETCHES = 5


@dataclass(frozen=True)
class ErrorSize:
    model: Model
    # For each validation row, the size that a model which had not seen it expected.
    expected: Floats


def fit_error_size(
    inputs: Sequence[Input], matrix: Floats, errors: Floats, half: Array, seed: int
) -> ErrorSize:
    """Runs in a worker. The rows of `half` set the sizes for the others, and vice versa."""
    # Errors depend on the exposure. That they were small in some month says nothing of the next.
    inputs = [
        replace(read, offset=read.trend or (read.offset and read.feature != EXPOSURE))
        for read in inputs
    ]
    sizes = np.abs(errors)
    # The floor keeps a stretch of perfect predictions from getting intervals of no width.
    sizes = np.minimum(sizes, np.quantile(sizes, 0.99)) + max(0.05 * sizes.mean(), 1e-12)
    rows = Rows(matrix, sizes)

    def fitted(part: Rows) -> Model:
        part = part.at_most(_MOST_ROWS)
        params = {
            "loss": "gamma",
            "max_iter": 20,
            "learning_rate": 0.2 if len(rows) > 1000 else 0.1,
            "max_leaf_nodes": 8 if len(rows) > 1000 else 3,
            "min_samples_leaf": 40,
            "max_bins": 32,
            "early_stopping": False,
        }
        candidate = Candidate(
            "error_size",
            "HistGradientBoostingRegressor",
            params,
            prepared=True,
            ordered_levels=True,
        )
        return fitting.fit(fitting.Job(candidate, inputs, part, 0, seed)).model

    expected = np.empty(len(rows))
    for side in (half, ~half):
        if side.any():
            others = rows.take(~side) if (~side).any() else rows
            expected[side] = fitted(others).predict(matrix[side])[:, 0]
    model = fitted(rows)
    if model.link == "identity":
        model = replace(model, intercept=np.log(model.intercept), link="exp")
    return ErrorSize(model, expected)


def conformal_ends(ratios: Floats, level: float) -> tuple[float, float]:
    """Leave an equal share of the errors, each over its expected size, outside each end."""
    ratios = np.sort(ratios)
    outside = max(0, math.floor((len(ratios) + 1) * (1 - level) / 2) - 1)
    return min(float(ratios[outside]), 0.0), max(float(ratios[-1 - outside]), 0.0)


def growth_of(errors: Floats, ahead: Floats) -> float:
    """Return the power of the distance ahead that errors grow with. `ahead` is its log."""
    sizes = np.abs(errors)

    def misfit(power: float) -> float:
        return float(
            np.log(np.mean(sizes * np.exp(-power * ahead)) + 1e-300) + power * ahead.mean()
        )

    return float(min(_POWERS, key=misfit))


def drifting_ends(periods: Sequence[Floats], level: float) -> tuple[float, float]:
    """Like `conformal_ends`, for errors from a few periods, each in the order of time.

    The part of the error that lasts through a stretch could as well have had the other sign. And
    each period is only one draw of it, so the ends widen as Student's t does for few draws.
    """
    drifts = [
        np.full(len(stretch), stretch.mean())
        for period in periods
        for stretch in np.array_split(period, min(_DRIFT_STRETCHES, len(period)))
    ]
    ratios, drift = np.concatenate(periods), np.concatenate(drifts)
    low, high = conformal_ends(np.append(ratios, ratios - 2 * drift), level)
    # The mean of a few rows differs from 0 by chance too.
    lasting = np.mean(drift**2) / max(np.mean(ratios**2), 1e-300) - len(drifts) / len(ratios)
    # The model was chosen on these periods, which uses one of them up.
    inverse_freedom = max(0.0, float(lasting)) / max(1, len(periods) - 1)
    z = NormalDist().inv_cdf((1 + level) / 2)
    # The first terms of t over z (Cornish and Fisher).
    widening = (
        1 + (z**2 + 1) * inverse_freedom / 4 + (5 * z**4 + 16 * z**2 + 3) * inverse_freedom**2 / 96
    )
    return low * widening, high * widening
