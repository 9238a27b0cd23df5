"""The matrix that models read: one column per input, numbers as they are, categories as codes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Array = NDArray[Any]

# A category's code is one of these two, or FIRST_LEVEL plus its place among the levels.
MISSING, OTHER, FIRST_LEVEL = 0, 1, 2
# Boosted trees take at most 255 codes.
MOST_LEVELS = 255 - FIRST_LEVEL
CODES = 256


@dataclass(frozen=True)
class Input:
    """A feature, read as a number (NaN if missing) or, if it has levels, as a category."""

    feature: str
    levels: tuple[str, ...] | None = None
    # A numeric feature has a second input, for the models that list it under one_hot.
    on_request: bool = False
    # Lines go on some way past the training range of a trend; elsewhere they level off.
    trend: bool = False
    # An exposure or a naive guess: nothing is fitted to it, and models take it as it stands.
    offset: bool = False

    @property
    def is_category(self) -> bool:
        return self.levels is not None

    @property
    def codes(self) -> int:
        return FIRST_LEVEL + len(self.levels or ())


@dataclass(frozen=True)
class Rows:
    """Labelled rows as models see them. Classes are numbered from 0."""

    matrix: Floats
    target: Floats
    weight: Floats | None = None

    def __len__(self) -> int:
        return len(self.target)

    def take(self, which: Array | slice) -> "Rows":
        weight = None if self.weight is None else self.weight[which]
        return Rows(self.matrix[which], self.target[which], weight)

    def at_most(self, count: int) -> "Rows":
        """Thin the rows out, the same way each time."""
        return self if len(self) <= count else self.take(some_of(len(self), count))


def some_of(total: int, count: int) -> Integers:
    """Pick positions without regard to order, since evenly spaced ones can hit a daily cycle."""
    if total <= count:
        return np.arange(total)
    return np.sort(np.random.default_rng(0).choice(total, count, replace=False))
