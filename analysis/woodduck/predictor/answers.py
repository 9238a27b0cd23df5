"""Turn a model's output into what users get: a class, or the two ends of an interval."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from woodduck.estimators.inputs import Floats, Integers
from woodduck.estimators.model import Model, Transform, from_scale, to_scale


def classes_of(probabilities: Floats, threshold: float | None) -> Integers:
    """With a threshold, class 1 from that probability on; otherwise the first likeliest class."""
    if threshold is None:
        return np.asarray(probabilities.argmax(axis=1), dtype=np.int64)
    return (probabilities[:, 1] >= threshold).astype(np.int64)


@dataclass(frozen=True)
class Interval:
    """Each end lies a multiple of the row's expected error size from the prediction."""

    low: float
    high: float
    transform: Transform
    # No end goes below this, unless the prediction does.
    lowest: float | None

    def ends(self, predicted: Floats, error_size: Floats) -> tuple[Floats, Floats]:
        centre = to_scale(predicted, self.transform)
        low, high = (
            from_scale(centre + k * error_size, self.transform) for k in (self.low, self.high)
        )
        if self.lowest is not None:
            low, high = np.maximum(low, self.lowest), np.maximum(high, self.lowest)
        return np.minimum(low, predicted), np.maximum(high, predicted)


@dataclass(frozen=True)
class Classes:
    """The answers to a classification: a label, and the probability of each."""

    labels: Sequence[str]
    # The target's DuckDB type, which the labels are cast back to.
    type: str
    threshold: float | None

    @property
    def names(self) -> list[str]:
        return ["prediction", *(f"probability_{label}" for label in self.labels)]

    def answer(self, predicted: Floats, matrix: Floats) -> Floats:
        return np.column_stack([classes_of(predicted, self.threshold), predicted])


@dataclass(frozen=True)
class Quantity:
    """The answers to a regression: a number, and the ends of its interval."""

    interval: Interval
    error_size: Model

    @property
    def names(self) -> list[str]:
        return ["prediction", "prediction_low", "prediction_high"]

    def answer(self, predicted: Floats, matrix: Floats) -> Floats:
        ends = self.interval.ends(predicted[:, 0], self.error_size.predict(matrix)[:, 0])
        return np.column_stack([predicted, *ends])
