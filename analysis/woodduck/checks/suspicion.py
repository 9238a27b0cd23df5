"""Notice a column that all but settles the target, though it may be honest."""

import numpy as np

from woodduck.checks.columns import Column
from woodduck.checks.signal import explained, explained_by
from woodduck.estimators.inputs import Floats, Integers


def why_suspicious(column: Column, outcome: Floats, target: Column) -> str | None:
    """If one column alone all but settles the target, say how. Classes are given as text."""
    classifies = target.family == "text"
    blanks = int(column.missing.sum())
    if min(blanks, len(outcome) - blanks) >= 5:
        blank = (column.missing - column.missing.mean())[:, None]
        by_blank = explained(column.missing.astype(np.int64), outcome)
        if max(by_blank, explained_by(target, blank)) > 0.8:
            return "whether it is blank follows the target almost perfectly"
    strength = explained_by(column, outcome)
    if strength > (0.9 if classifies else 0.95):
        return f"alone, it accounts for {min(strength, 0.999):.1%} of the target's variation"
    filled = ~column.missing
    if classifies and column.family != "text":
        if _in_bands(target.codes[filled], column.present):
            return "cutting it into ranges gives the classes exactly"
    elif not classifies and _in_bands(column.codes[filled], target.values[filled]):
        return "each of its values stands for a range of the target, with no overlap"
    return None


def _in_bands(codes: Integers, values: Floats) -> bool:
    """Whether each code has a range of values to itself."""
    sizes = np.bincount(codes)
    sizeable = sizes >= 5
    if sizeable.sum() < 2 or sizes[sizeable].sum() < max(30, 0.8 * len(codes)):
        return False
    lows, highs = np.full(len(sizes), np.inf), np.full(len(sizes), -np.inf)
    np.minimum.at(lows, codes, values)
    np.maximum.at(highs, codes, values)
    return bool((np.sort(highs[sizeable])[:-1] < np.sort(lows[sizeable])[1:]).all())
