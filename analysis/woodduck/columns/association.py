"""Quick measures of how much a column says about the target, with no model fitted."""

from collections.abc import Sequence

import numpy as np

from woodduck.arrays import Array, Floats, Integers
from woodduck.columns.column import Column

# A sorted file may be a few sorted files, one after the other.
_RUNS_A_CLASS, _ONE_WAY = 3, 0.8


def level_sums(codes: Integers, outcome: Floats) -> tuple[Floats, Floats]:
    sizes = np.bincount(codes).astype(float)
    return sizes[:, None], np.column_stack([np.bincount(codes, column) for column in outcome.T])


def explained(codes: Integers, outcome: Floats) -> float:
    """The share of the outcome's variance that the other rows of each row's level predict."""
    sizes, sums = level_sums(codes, outcome)
    others = (sums[codes] - outcome) / np.maximum(sizes[codes] - 1, 1)
    total = (outcome**2).sum()
    return float(1 - ((outcome - others) ** 2).sum() / total) if total else 0.0


def explained_by(column: Column, outcome: Floats) -> float:
    bins = int(np.clip(len(outcome) // 8, 2, 64))
    return explained(column.bins(bins), outcome)


def contrast(marked: Array, outcome: Floats) -> float:
    """How many standard errors part the marked rows' outcome from the others'."""
    count, spread = int(marked.sum()), outcome.std(axis=0)
    if count in (0, len(marked)) or not spread.any():
        return 0.0
    sums = outcome[marked].sum(axis=0)[spread > 0] / spread[spread > 0]
    return float(np.abs(sums).max() / np.sqrt(count * (1 - count / len(marked))))


def unexplained(columns: Sequence[Column], outcome: Floats, rows_a_bin: int = 30) -> Floats:
    """What is left of the outcome after a rough additive model of these columns."""
    left = outcome.copy()
    binned = [column.bins(int(np.clip(len(outcome) // rows_a_bin, 2, 24))) for column in columns]
    for _ in range(2):
        for codes in binned:
            sizes, sums = level_sums(codes, left)
            left -= (sums / (sizes + 5))[codes]
    return left


def neighbour_correlation(values: Floats) -> float:
    """How alike each row is to the next."""
    centred = values - values.mean(axis=0)
    total = (centred**2).sum()
    return float((centred[1:] * centred[:-1]).sum() / total) if total else 0.0


def is_sorted_by(outcome: Floats) -> bool:
    """Whether the rows come in the order of their target, or in a few runs of it."""
    steps = np.sign(np.diff(outcome, axis=0))
    changes = steps[steps.any(axis=1)]
    if len(changes) <= _RUNS_A_CLASS * (outcome.shape[1] + 1):
        return True
    # Those who bought may all come before those who did not, in no order among themselves.
    usual = outcome[:, 0] == np.median(outcome[:, 0])
    in_one_block = usual.mean() > 0.5 and np.count_nonzero(np.diff(usual)) <= 2 * _RUNS_A_CLASS
    return bool(in_one_block or abs(changes[:, 0].mean()) > _ONE_WAY)
