"""The scales on which a target is modelled and judged, and its best constant on each."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from woodduck.arrays import Floats

Transform = Literal["log1p"] | None
# exp() of more than this would leave the range in which errors can be squared.
LARGEST_LOG = 300.0


def to_scale(values: Floats, transform: Transform) -> Floats:
    return np.log1p(np.maximum(values, 0)) if transform else values


def from_scale(values: Floats, transform: Transform) -> Floats:
    return np.expm1(np.minimum(values, LARGEST_LOG)) if transform else values


@dataclass(frozen=True)
class Centre:
    """A weighted average of some kind: the constant that a metric likes best."""

    words: str
    of: Callable[[Floats, Floats], float]
    transform: Transform = None


def _mean(values: Floats, weights: Floats) -> float:
    return float(np.average(values, weights=weights))


def _log_mean(values: Floats, weights: Floats) -> float:
    return float(np.expm1(_mean(np.log1p(values), weights)))


def _median(values: Floats, weights: Floats) -> float:
    """Midway between the lower and the upper median, as the plain one is."""
    lower, upper = (
        sign * np.quantile(sign * values, 0.5, weights=weights, method="inverted_cdf")
        for sign in (1, -1)
    )
    return float(lower + upper) / 2


MEAN, MEDIAN = Centre("the mean", _mean), Centre("the median", _median)
LOG_MEAN = Centre("the typical value", _log_mean, "log1p")
