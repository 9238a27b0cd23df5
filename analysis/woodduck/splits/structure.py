"""Divide labelled rows into a holdout and folds, keeping together the rows that belong together."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from woodduck.arrays import Array, Floats, Integers, Mask
from woodduck.tasks.scoring import Scorer

Kind = Literal["random", "time", "group"]
# In place of a fold. The gap's rows precede the holdout, but their labels were not known by then.
HELD_OUT, GAP = -1, -2
# A unit with this share of all rows, and this many times the usual size, would swamp its fold.
_SWAMPING_SHARE, _SWAMPING_SIZE = 0.04, 8
_MOST_BLOCKS = 1000
# Time is cut into this many stretches. With fewer groups than this, resampling them says little.
_STRETCHES, _FEWEST_GROUPS = 10, 30
_ENOUGH_OF_A_CLASS, _MOST_FOLDS_FOR_RARE = 20, 3
# A group belongs to no class if more than this share of rows differ from their group's first.
_MIXED = 0.1
# A large table gets more folds, so that each fit has more of it. Effort sets the rows to score.
_FOLDS, _LARGE_ROWS, _LARGE_FOLDS = 5, 40_000, 8
# The second figure is for time, where periods differ more than rows do.
_ROWS_SCORED = {"quick": (600, 600), "standard": (1200, 2400), "best": (12_000, 12_000)}
# Folds with little before them say little about a model that has it all.
_MOST_FOLDS_IN_TIME = 3


def swamping(sizes: Integers) -> Mask:
    """Mark the units that are so large that they would decide any score that they were part of."""
    return sizes > float(max(_SWAMPING_SHARE * sizes.sum(), _SWAMPING_SIZE * np.median(sizes)))


@dataclass(frozen=True)
class Structure:
    """How rows hang together. Rows of one unit never part.

    A unit is a moment (numbered in order), a group, or a set of duplicate rows.
    """

    kind: Kind
    units: Integers
    # Each row's class, to keep the classes' shares; all 0 for regression.
    strata: Integers
    seed: int
    # Where labels come from a window of time: the first unit at which each row's is known.
    known_from: Integers | None = None

    def take(self, rows: Array) -> "Structure":
        known_from = None if self.known_from is None else self.known_from[rows]
        return Structure(self.kind, self.units[rows], self.strata[rows], self.seed, known_from)

    def known_before(self, rows: Mask) -> Mask:
        """Mark the rows whose label's window is over when the first of these is predicted."""
        if self.known_from is None:
            return np.ones(len(rows), dtype=bool)
        return np.asarray(self.known_from <= self.units[rows].min())

    @property
    def unit_count(self) -> int:
        return len(np.unique(self.units))

    def holdout(self, share: float) -> Mask:
        """For plain regression rows, these are the rows of scikit-learn's train_test_split."""
        which, sizes, strata, order = self._ordered_units()
        chosen = np.zeros(len(sizes), dtype=bool)
        order = order[::-1] if self.kind == "time" else order[~swamping(sizes)[order]]
        stratified = strata.any()
        for units in np.split(order, np.flatnonzero(np.diff(strata[order])) + 1):
            total = sizes[units].sum()
            wanted = round(share * total) if stratified else math.ceil(share * total)
            # Take a unit if most of it fits, and leave at least one to train on.
            middles = np.cumsum(sizes[units]) - sizes[units] / 2
            chosen[units[:-1][middles[:-1] <= wanted]] = True
        if not chosen.any():
            chosen[order[np.bincount(strata)[strata[order]].argmax()]] = True
        return chosen[which]

    def folds(self, count: int) -> Integers:
        """Number each row's fold from 0. Under time, later folds hold later rows.

        Otherwise a unit that would swamp a fold goes in one more, which comes last.
        """
        which, sizes, _, order = self._ordered_units()
        fold = np.empty(len(sizes), dtype=np.int64)
        if self.kind == "time":
            middles = np.cumsum(sizes) - sizes / 2
            fold = np.unique((middles * count // sizes.sum()), return_inverse=True)[1]
        else:
            order = order[~swamping(sizes)[order]]
            fold[:] = min(count, len(order))
            fold[order] = np.arange(len(order)) % count
        return fold[which]

    def trains_for(self, folds: Integers, fold: int) -> Mask:
        """Return the rows that may be learned from, to predict one fold."""
        if self.kind != "time":
            return np.not_equal(folds, fold)
        return (folds < fold) & self.known_before(folds == fold)

    def is_ordinary(self) -> Mask:
        """Mark the rows that may be scored: all but those of units that would swamp a score."""
        which, sizes, _, _ = self._ordered_units()
        return np.ones(len(which), bool) if self.kind == "time" else ~swamping(sizes)[which]

    def scorer(
        self,
        actual: Floats,
        weight: Floats | None,
        threshold: float | None,
        row_ids: Integers | None = None,
    ) -> Scorer:
        """Its intervals allow for the rows that hang together."""
        blocks, clusters = self.resampling()
        in_time = self.kind == "time"
        return Scorer(
            actual,
            weight,
            threshold=threshold,
            blocks=blocks,
            clusters=clusters,
            in_time=in_time,
            row_ids=row_ids,
        )

    def resampling(self) -> tuple[Integers, Integers | None]:
        """Return the blocks that a bootstrap draws whole, and the clusters that blocks lie in.

        Stretches of time, and groups where they are few, are clusters: too few to draw, they are
        left out one at a time instead.
        """
        if self.kind != "time" and self.unit_count >= _FEWEST_GROUPS:
            return self.folds(_MOST_BLOCKS), None
        clusters = self.folds(_STRETCHES if self.kind == "time" else _FEWEST_GROUPS)
        each = _MOST_BLOCKS // (int(clusters.max()) + 1)
        lots = np.random.default_rng(0).permutation(len(clusters)) % each
        return np.unique(clusters * each + lots, return_inverse=True)[1], clusters

    def _ordered_units(self) -> tuple[Integers, Integers, Integers, Integers]:
        """Each row's unit; each unit's size and class; the units by time, or by class and lot."""
        _, first, which, sizes = np.unique(
            self.units, return_index=True, return_inverse=True, return_counts=True
        )
        if self.kind == "time":
            return which, sizes, np.zeros(len(sizes), dtype=np.int64), np.arange(len(sizes))
        strata = self.strata[first]
        if (strata[which] != self.strata).mean() > _MIXED:
            strata = np.zeros_like(strata)
        order = np.argsort(first)[np.random.RandomState(self.seed).permutation(len(sizes))]
        return which, sizes, strata, order[np.argsort(strata[order], kind="stable")]


@dataclass(frozen=True)
class Split:
    """A division of the sampled rows, which are known by their positions."""

    # As the summary names it: the structure's kind, or "file".
    name: str
    reason: str
    structure: Structure
    holdout: Mask
    # Each training row's fold; HELD_OUT or GAP for the others.
    folds: Integers
    # The folds that validation scores.
    scored: tuple[int, ...]
    time_column: str | None = None
    group_column: str | None = None
    # The columns that together give a row's time, such as year and month.
    time_parts: tuple[str, ...] = ()
    # Each row's moment in order, where the holdout is later but the folds are not by time.
    ranked_times: Integers | None = None

    @property
    def units(self) -> Integers:
        """What the holdout was set aside by."""
        return self.structure.units if self.ranked_times is None else self.ranked_times

    def take(self, rows: Mask) -> "Split":
        """The same division of fewer rows. A fold that has lost a side is no longer scored."""
        part = replace(
            self,
            structure=self.structure.take(rows),
            holdout=self.holdout[rows],
            folds=self.folds[rows],
            ranked_times=None if self.ranked_times is None else self.ranked_times[rows],
        )
        part = replace(part, scored=tuple(k for k in self.scored if (part.folds == k).any()))
        sides = zip(part.scored, part.validations(), strict=True)
        return replace(part, scored=tuple(k for k, (training, _) in sides if len(training)))

    @property
    def training(self) -> Integers:
        return np.flatnonzero(self.folds >= 0)

    @property
    def held_out(self) -> Integers:
        return np.flatnonzero(self.holdout)

    @property
    def validated(self) -> Integers:
        """The rows of the scored folds, fold by fold."""
        return np.concatenate([np.flatnonzero(self.folds == fold) for fold in self.scored])

    @property
    def edges(self) -> tuple[int, int]:
        """Under a time split: the last row of the training part, and the first of the holdout."""
        order = np.argsort(self.units, kind="stable")
        return int(order[len(self.training) - 1]), int(order[-len(self.held_out)])

    def validations(self) -> list[tuple[Integers, Integers]]:
        """Return the rows to fit on and the rows to score, for each scored fold."""
        fitted = (self.structure.trains_for(self.folds, k) & (self.folds >= 0) for k in self.scored)
        scored = (np.flatnonzero(self.folds == fold) for fold in self.scored)
        return list(zip(map(np.flatnonzero, fitted), scored, strict=True))


def validation_folds(
    structure: Structure, holdout: Mask, effort: str, gap: Mask | None = None
) -> tuple[Integers, tuple[int, ...]]:
    """Cut the training part into folds, and score enough of them for a steady comparison."""
    trains = ~holdout if gap is None else ~holdout & ~gap
    training = structure.take(trains)
    rows = len(training.units)
    folds = np.where(holdout, HELD_OUT, GAP)
    folds[trains] = training.folds(_FOLDS if rows < _LARGE_ROWS else _LARGE_FOLDS)
    count = int(folds[trains][training.is_ordinary()].max()) + 1
    wanted = math.ceil(_ROWS_SCORED[effort][structure.kind == "time"] * count / rows)
    if structure.strata.any():
        # Validation can set nothing for a class that it has hardly met.
        second = np.sort(np.bincount(training.strata, minlength=2))[-2]
        for_rare = math.ceil(_ENOUGH_OF_A_CLASS * count / max(second, 1))
        wanted = max(wanted, min(_MOST_FOLDS_FOR_RARE, for_rare))
    wanted = min(count, wanted)
    if structure.kind == "time":
        return folds, tuple(range(max(1, count - min(wanted, _MOST_FOLDS_IN_TIME)), count))
    return folds, tuple(range(wanted))
