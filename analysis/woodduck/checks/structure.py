"""Notice how rows hang together: in groups, or as duplicates."""

from collections.abc import Sequence

import numpy as np

from woodduck.checks.columns import Column
from woodduck.checks.identifiers import is_numeric_code, named_like_id, numbers_rows
from woodduck.checks.leaks import is_target_renamed
from woodduck.checks.signal import explained, neighbour_correlation
from woodduck.estimators.inputs import Floats, Integers

_FEWEST_GROUPS = 15


def find_group(
    columns: Sequence[Column], outcome: Floats, target: Column, *, least: float | None = None
) -> str | None:
    """Return the repeated identifier that accounts for `least` of the target, or nearly all."""
    classifies = target.family == "text"
    best, strongest = None, least or (0.8 if classifies else 0.93)
    for column in columns:
        levels, rows = len(column.distinct), len(outcome)
        if not _FEWEST_GROUPS <= levels <= 0.9 * len(column.present) or column.missing.mean() > 0.2:
            continue
        many = levels >= max(min(100, rows / 25), 0 if column.family == "text" else 30)
        if not (column.family == "text" or column.is_whole) or not (
            many or named_like_id(column.name)
        ):
            continue
        repeated = (np.bincount(column.codes)[column.codes] > 1) & ~column.missing
        shared = outcome[repeated] - outcome[repeated].mean(axis=0)
        strength = explained(column.codes[repeated], shared)
        if strength <= strongest or repeated.mean() < 0.3:
            continue
        if is_target_renamed(column, target):
            continue
        if (
            column.family == "text"
            or is_numeric_code(column, outcome)
            or _is_jumbled(column, outcome)
        ):
            best, strongest = column.name, strength
    return best


def _is_jumbled(column: Column, outcome: Floats) -> bool:
    """Whether neighbouring values have unrelated labels, as a measurement's would not."""
    one_each = np.unique(column.codes, return_index=True)[1]
    return neighbour_correlation(outcome[one_each]) < 0.4


def duplicate_sets(columns: Sequence[Column], target: Floats) -> Integers | None:
    """Number the sets of rows that are equal but for their ids; None if there is no need."""
    rows = len(target)
    telling = [c for c in columns if not _labels_rows(c)] + [Column("", "DOUBLE", target)]
    if any(len(column.distinct) == rows for column in telling):
        return None
    keys = np.zeros(rows, dtype=np.uint64)
    chance = 1.0
    for column in telling:
        keys = (keys ^ (keys >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)
        keys += column.codes.astype(np.uint64) + np.uint64(1)
        chance *= float(((np.bincount(column.codes) / rows) ** 2).sum())
    distinct, sets = np.unique(keys, return_inverse=True)
    # Where independent rows would often coincide too, repeats are natural.
    natural = len(distinct) * chance > 0.1 or len(distinct) < 2 * _FEWEST_GROUPS
    return None if natural or len(distinct) == rows else sets


def _labels_rows(column: Column) -> bool:
    unique = len(column.distinct) == len(column.values)
    return unique and (column.family == "text" or numbers_rows(column) is not None)
