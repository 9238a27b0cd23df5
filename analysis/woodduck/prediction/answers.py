"""Turn a model's output into what users get: a class, or the two ends of an interval."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from woodduck.arrays import Floats
from woodduck.intervals.interval import Interval
from woodduck.models.model import Model
from woodduck.tasks.metrics.classes import classes_of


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
