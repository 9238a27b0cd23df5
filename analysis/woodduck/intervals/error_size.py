"""A small boosted model of how large each row's error is likely to be."""

from dataclasses import dataclass, replace

import numpy as np

from woodduck.arrays import Floats, Mask
from woodduck.models import fitting
from woodduck.models.backends import own_booster
from woodduck.models.candidates import Job
from woodduck.models.inputs import EXPOSURE, Rows
from woodduck.models.model import Model
from woodduck.tasks.regression import Regression

_MOST_ROWS = 8000
# With more rows than this, it can afford larger trees and steps.
_MANY_ROWS = 1000
# Sizes are capped at this quantile. A floor, as a share of their mean, keeps a stretch of perfect
# predictions from getting intervals of no width.
_CAP, _FLOOR = 0.99, 0.05


@dataclass(frozen=True)
class ErrorSize:
    model: Model
    # For each validation row, the size that a model which had not seen it expected.
    expected: Floats


def fit_error_size(errors: Rows, half: Mask, seed: int) -> ErrorSize:
    """Runs in a worker. The rows of `half` set the sizes for the others, and vice versa."""
    # Errors depend on the exposure. That they were small in some month says nothing of the next.
    inputs = [
        replace(read, offset=read.trend or (read.offset and read.feature != EXPOSURE))
        for read in errors.inputs
    ]
    sizes = np.abs(errors.target)
    sizes = np.minimum(sizes, np.quantile(sizes, _CAP)) + max(_FLOOR * sizes.mean(), 1e-12)
    rows = Rows(inputs, errors.matrix, sizes)
    params = {
        "loss": "gamma",
        "max_iter": 20,
        "learning_rate": 0.2 if len(rows) > _MANY_ROWS else 0.1,
        "max_leaf_nodes": 8 if len(rows) > _MANY_ROWS else 3,
        "min_samples_leaf": 40,
        "max_bins": 32,
    }
    candidate = own_booster("error_size", params)

    def fitted(part: Rows) -> Model:
        return fitting.fit(Job(candidate, part.at_most(_MOST_ROWS), Regression(), seed)).model

    expected = np.empty(len(rows))
    for side in (half, ~half):
        if side.any():
            others = rows.take(~side) if (~side).any() else rows
            expected[side] = fitted(others).predict(rows.matrix[side])[:, 0]
    model = fitted(rows)
    if model.link == "identity":
        model = replace(model, intercept=np.log(model.intercept), link="exp")
    return ErrorSize(model, expected)
