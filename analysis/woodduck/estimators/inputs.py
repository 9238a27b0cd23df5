"""The matrix that models read: one column per input, numbers as they are, categories as codes."""

from collections.abc import Sequence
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
# The offsets that models know by name. The others are naive guesses.
EXPOSURE, AHEAD = "_exposure", "_ahead"
# A class is rare under this part of an equal share. Keeping more of it grows a sample by no more.
_RARE_SHARE = 0.05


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


def place_of(offset: str, inputs: Sequence[Input]) -> int | None:
    """Return an offset's column in the matrix, if the run has it."""
    return next(
        (k for k, read in enumerate(inputs) if read.offset and read.feature == offset), None
    )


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

    def keeping_rare_classes(self, count: int) -> "Rows":
        """Like `at_most`, but rare classes are thinned less, and weighted down to match."""
        classes = self.target.astype(np.intp)
        shares = class_shares(np.bincount(classes), count)[classes]
        if not np.ptp(shares):
            return self.at_most(count)
        weight = (1 if self.weight is None else self.weight) / shares
        kept = np.random.default_rng(0).random(len(self)) < shares
        return Rows(self.matrix, self.target, weight).take(kept)


def class_shares(counts: Array, most: int) -> Floats:
    """Return the share of each class's rows to keep, in a sample of about `most` rows."""
    fewest = _RARE_SHARE * most / len(counts)
    shares = np.maximum(most / counts.sum(), fewest / np.maximum(counts, 1))
    return np.asarray(np.minimum(shares, 1.0))


def some_of(total: int, count: int) -> Integers:
    """Pick positions without regard to order, since evenly spaced ones can hit a daily cycle."""
    if total <= count:
        return np.arange(total)
    return np.sort(np.random.default_rng(0).choice(total, count, replace=False))
