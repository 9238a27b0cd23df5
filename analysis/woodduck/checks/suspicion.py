"""Notice a column that all but settles the target, though it may be honest."""

import numpy as np

from woodduck.checks.columns import Column
from woodduck.checks.signal import explained, explained_by
from woodduck.estimators.inputs import Floats, Integers

# The share of the target's variance that one column may explain without remark.
_BY_BLANKS, _OF_CLASSES, _OF_AMOUNTS = 0.8, 0.9, 0.95
_FEWEST_ROWS = 5
# Past this many values, a column is read as its commonest value, the others, and blanks.
_FEW_LEVELS = 50
# Values that are the outcome: each this pure, together purer, and with this many rows.
_PURE_LEVEL, _PURE, _FEWEST_PURE_ROWS = 0.9, 0.95, 20
# They must hold most of the class; or a good part, if they all but never occur outside it.
_MOST_OF_CLASS, _PART_OF_CLASS, _ONLY_IN_CLASS = 0.5, 0.2, 0.99
# Any level is nearly pure in a class that nearly all rows have.
_LARGEST_CLASS = 0.6


def why_suspicious(
    column: Column, outcome: Floats, target: Column, by_time: float, *, logged: bool
) -> str | None:
    """If one column alone all but settles the target, say how. Classes are given as text.

    `by_time` is the share that time alone explains, as then does any column that moves with it.
    `logged` says that the outcome is on a log scale.
    """
    least = (1 + by_time) / 2
    blanks = int(column.missing.sum())
    if min(blanks, len(outcome) - blanks) >= _FEWEST_ROWS:
        blank = (column.missing - column.missing.mean())[:, None]
        by_blank = explained(column.missing.astype(np.int64), outcome)
        if max(by_blank, explained_by(target, blank)) > _BY_BLANKS:
            return "whether it is blank follows the target almost perfectly"
    if target.family == "text":
        return _gives_the_class(column, outcome, target, least)
    rows = _while_open(column, target)
    column, target = column.take(rows), target.take(rows)
    strength = explained_by(column, outcome[rows] - outcome[rows].mean(axis=0))
    if strength > max(_OF_AMOUNTS, least):
        return _alone(strength) + (" on a log scale" if logged else "")
    if _in_bands(column.codes[~column.missing], target.values[~column.missing]):
        return "each of its values stands for a range of the target, with no overlap"
    return None


def _gives_the_class(column: Column, outcome: Floats, target: Column, least: float) -> str | None:
    if (strength := explained_by(column, outcome)) > max(_OF_CLASSES, least):
        return _alone(strength)
    if column.family != "text" and _in_bands(target.codes[~column.missing], column.present):
        return "cutting it into ranges gives the classes exactly"
    return _is_the_outcome(column, target)


def _alone(strength: float) -> str:
    return f"alone, it accounts for {min(strength, 0.999):.1%} of the target's variation"


def _while_open(column: Column, target: Column) -> Integers:
    """Leave out the rows of a value that means "shut": it is known ahead, and the target is 0.

    Where most targets are 0, a value that marks them all is more likely the outcome itself.
    """
    nothing = np.bincount(column.codes, target.values != 0) == 0
    shut = (nothing & (np.bincount(column.codes) >= _FEWEST_ROWS))[column.codes]
    return np.flatnonzero(~shut | (shut.mean() > 0.5))


def _is_the_outcome(column: Column, target: Column) -> str | None:
    """Look for values that occur in one class alone, and in much of it."""
    usual = np.bincount(column.codes).argmax()
    codes = column.codes
    if len(column.distinct) > _FEW_LEVELS:
        codes = np.where(column.missing, 2, column.codes != usual)
    classes = len(target.distinct)
    table = np.bincount(codes * classes + target.codes, minlength=(codes.max() + 1) * classes)
    table = table.reshape(-1, classes)
    sizes, totals = table.sum(axis=1), table.sum(axis=0)
    for k in np.flatnonzero(totals <= _LARGEST_CLASS * len(codes)):
        pure = (table[:, k] >= _PURE_LEVEL * sizes) & (sizes >= _FEWEST_ROWS)
        if (rows := sizes[pure].sum()) < _FEWEST_PURE_ROWS:
            continue
        purity, covered = table[pure, k].sum() / rows, table[pure, k].sum() / totals[k]
        only_then = purity >= _ONLY_IN_CLASS and rows >= _PURE * (column.codes != usual).sum()
        if purity >= _PURE and covered >= (_PART_OF_CLASS if only_then else _MOST_OF_CLASS):
            return (
                f"of the {rows:,} training rows with certain values of it, {purity:.0%} are of one "
                f"class, and they make up {covered:.0%} of that class"
            )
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
