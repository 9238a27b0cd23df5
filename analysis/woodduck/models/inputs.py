"""The matrix that models read: one column per input, numbers as they are, categories as codes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from woodduck.arrays import Array, Floats, Integers, class_shares, some_of
from woodduck.tasks.scoring import Scorer

# A category's code is one of these two, or FIRST_LEVEL plus its place among the levels.
MISSING, OTHER, FIRST_LEVEL = 0, 1, 2
# Boosted trees take at most 255 codes.
MOST_LEVELS = 255 - FIRST_LEVEL
CODES = 256
# The offsets that models know by name. The others are naive guesses.
EXPOSURE, AHEAD = "_exposure", "_ahead"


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
    """Labelled rows as models see them: one column of the matrix for each input."""

    inputs: Sequence[Input]
    matrix: Floats
    target: Floats
    weight: Floats | None = None
    # For a tree of several targets: a column for each, with NaN where a row lacks it.
    joint: Floats | None = None
    # Each one's `_row` in source.
    row_ids: Integers | None = None

    def __len__(self) -> int:
        return len(self.target)

    def offset(self, name: str) -> Floats | None:
        column = place_of(name, self.inputs)
        return None if column is None else self.matrix[:, column]

    def scorer(self, threshold: float | None = None, blocks: Integers | None = None) -> Scorer:
        return Scorer(
            self.target, self.weight, threshold=threshold, blocks=blocks, row_ids=self.row_ids
        )

    def take(self, which: Array | slice) -> "Rows":
        weight = None if self.weight is None else self.weight[which]
        joint = None if self.joint is None else self.joint[which]
        row_ids = None if self.row_ids is None else self.row_ids[which]
        return replace(
            self,
            matrix=self.matrix[which],
            target=self.target[which],
            weight=weight,
            joint=joint,
            row_ids=row_ids,
        )

    def at_most(self, count: int, strata: Integers | None = None) -> "Rows":
        """Thin the rows out, the same way each time. Rare strata lose fewer, and weigh less."""
        shares = None if strata is None else class_shares(np.bincount(strata), count)[strata]
        if shares is None or not np.ptp(shares):
            return self if len(self) <= count else self.take(some_of(len(self), count))
        weight = (1 if self.weight is None else self.weight) / shares
        kept = np.random.default_rng(0).random(len(self)) < shares
        return replace(self, weight=weight).take(kept)

    def as_rates(self) -> "Rows":
        """A rate that is weighted by its exposure gives the same fit as an offset would."""
        if (exposures := self.offset(EXPOSURE)) is None:
            return self
        weight = exposures if self.weight is None else exposures * self.weight
        return replace(self, target=self.target / exposures, weight=weight)


@dataclass(frozen=True)
class Fold:
    training: Rows
    validation: Rows
