"""Notice an identifier whose rows hang together."""

from collections.abc import Sequence

import numpy as np

from woodduck.checks.columns import Column
from woodduck.checks.identifiers import is_numeric_code, named_like_id
from woodduck.checks.leaks import is_target_renamed
from woodduck.checks.signal import explained, neighbour_correlation
from woodduck.estimators.inputs import Floats

FEWEST_GROUPS = 15


def find_group(
    columns: Sequence[Column], outcome: Floats, target: Column, *, least: float | None = None
) -> str | None:
    """Return the repeated identifier that accounts for `least` of the target, or nearly all."""
    classifies = target.family == "text"
    best, strongest = None, least or (0.8 if classifies else 0.93)
    for column in columns:
        levels, rows = len(column.distinct), len(outcome)
        if not FEWEST_GROUPS <= levels <= 0.9 * len(column.present) or column.missing.mean() > 0.2:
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
