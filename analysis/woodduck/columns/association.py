"""Quick measures of how much a column says about the target, with no model fitted."""

from collections.abc import Iterable

import numpy as np

from woodduck.arrays import Array, Floats, Integers
from woodduck.columns.column import Column

# A sorted file may be a few sorted files, one after the other.
_RUNS_A_CLASS, _ONE_WAY = 3, 0.8
# A column is cut into bins of about so many rows, up to so many: alone, and in an additive model.
_ROWS_A_BIN, _MOST_BINS, _ROWS_AN_ADDITIVE_BIN, _MOST_ADDITIVE_BINS = 8, 64, 30, 24
# A bin's effect is shrunk as if it had this many more rows, so that a small bin fits no noise.
_PRIOR_ROWS = 5
# The first bounds the time that a wide table takes; a level needs the second to have an effect.
_MOST_COVARIATES, _ROWS_A_LEVEL = 50, 10
# Keeps a divisor, or what a log is taken of, above 0.
TINY = 1e-300


def centred(values: Floats) -> Floats:
    return np.asarray(values - values.mean(axis=0))


def winsorised(values: Floats, quantile: float) -> Floats:
    limit = np.quantile(np.abs(values), quantile)
    return np.asarray(np.clip(values, -limit, limit))


def level_means(codes: Integers, values: Floats) -> Floats:
    return np.bincount(codes, values) / np.maximum(np.bincount(codes), 1)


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
    bins = int(np.clip(len(outcome) // _ROWS_A_BIN, 2, _MOST_BINS))
    return explained(column.bins(bins), outcome)


def contrast(marked: Array, outcome: Floats) -> float:
    """How many standard errors part the marked rows' outcome from the others'."""
    count, spread = int(marked.sum()), outcome.std(axis=0)
    if count in (0, len(marked)) or not spread.any():
        return 0.0
    sums = outcome[marked].sum(axis=0)[spread > 0] / spread[spread > 0]
    return float(np.abs(sums).max() / np.sqrt(count * (1 - count / len(marked))))


def covariates(columns: Iterable[Column], most_levels: float | None = None) -> list[Column]:
    """The columns that an additive model may use: text of many levels would name the rows."""
    usable = [
        c
        for c in columns
        if c.family != "text" or len(c.distinct) <= (most_levels or len(c.values) / _ROWS_A_LEVEL)
    ]
    return usable[:_MOST_COVARIATES]


def additive_residuals(columns: Iterable[Column], outcome: Floats, group_rows: int = 1) -> Floats:
    """After two rounds of backfitting. Rows that come in groups need larger bins."""
    left = outcome.copy()
    bins = np.clip(len(outcome) // (_ROWS_AN_ADDITIVE_BIN * group_rows), 2, _MOST_ADDITIVE_BINS)
    for codes in 2 * [column.bins(int(bins)) for column in columns]:
        sizes, sums = level_sums(codes, left)
        left -= (sums / (sizes + _PRIOR_ROWS))[codes]
    return left


def correlation(one: Array, other: Array) -> float:
    return float(np.corrcoef(one, other)[0, 1]) if np.ptp(one) and np.ptp(other) else 0.0


def autocorrelation(values: Floats) -> float:
    """How alike each row is to the next."""
    gaps = centred(values)
    total = (gaps**2).sum()
    return float((gaps[1:] * gaps[:-1]).sum() / total) if total else 0.0


def is_autocorrelated(values: Floats, least: float, standard_errors: float) -> bool:
    """Whether neighbours are alike enough to matter, and beyond chance."""
    return bool(autocorrelation(values) > max(least, standard_errors / np.sqrt(len(values))))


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
