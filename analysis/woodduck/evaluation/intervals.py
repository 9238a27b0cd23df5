"""Conformal prediction intervals, which widen where a small model expects larger errors."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from woodduck.estimators import fitting
from woodduck.estimators.candidates import Candidate
from woodduck.estimators.inputs import Floats, Input, Rows, some_of
from woodduck.estimators.model import Model

_MOST_ROWS = 8000


@dataclass(frozen=True)
class ErrorSize:
    model: Model
    # For each validation row, the size that a model which had not seen it expected.
    expected: Floats


def fit_error_size(inputs: Sequence[Input], matrix: Floats, errors: Floats, seed: int) -> ErrorSize:
    """Runs in a worker. Half the rows set the sizes for the other half, in turn."""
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

    half = np.isin(np.arange(len(rows)), some_of(len(rows), len(rows) // 2))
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
