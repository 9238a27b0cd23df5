"""Tell whether a column is the target under other names."""

import numpy as np

from woodduck.arrays import Array, Floats, Mask, some_of
from woodduck.columns.column import Column

_FEW_VALUES = 10


def nearly_always(matches: Array, target: Floats, share: float = 0.95) -> bool:
    if len(matches) < 8 or matches.mean() < share:
        return False
    values, counts = np.unique(target, return_counts=True)
    # With few values, an honest predictor can agree often too.
    if len(values) <= _FEW_VALUES and matches.mean() < 0.99:
        return False
    # Agreeing only where the target has its commonest value, such as 0, proves nothing.
    unusual = target != values[counts.argmax()]
    return bool(unusual.sum() >= 3 and matches[unusual].mean() >= 0.9)


def rounding(column: Column) -> float:
    """Half the last decimal place that a column's values use."""
    values = column.distinct[some_of(len(column.distinct), 500)]
    places = np.arange(-6.0, 10.0)
    scaled = values * 10 ** places[:, None]
    whole = (np.abs(scaled - np.round(scaled)) <= 1e-7 * np.abs(scaled)).sum(axis=1)
    fitting = places[whole > 0.9 * len(values)]
    return float(0.5 * 10 ** -fitting[0]) if len(fitting) else 0.0


def is_target_renamed(column: Column, target: Column) -> bool:
    """Whether a column names the target's values, rather than things that each have one."""
    rows = np.flatnonzero(~column.missing)
    column, target = column.take(rows), target.take(rows)
    recodes = recoded_rows(column, target) is not None
    return recodes and (target.family == "text" or _spells_out(column, target))


def _spells_out(column: Column, target: Column) -> bool:
    """Whether each value has a target of its own, though chance would make some share one."""
    if target.family == "text" or len(column.distinct) > len(target.distinct):
        return False
    # Chance makes half as many values equal as it puts one step apart.
    return bool((np.diff(target.distinct) < 3 * rounding(target)).sum() >= 14)


def recoded_rows(column: Column, target: Column) -> Mask | None:
    """If each value pairs with one of the target's and no other, mark the rows where it does."""
    levels = len(target.distinct)
    if not 0.95 * levels <= len(column.distinct) <= 1.2 * levels:
        return None
    joint = column.codes * levels + target.codes
    pairs, counts = np.unique(joint, return_counts=True)
    pairs = pairs[np.argsort(-counts, kind="stable")]
    of_column, of_target = [
        np.unique(side, return_index=True)[1] for side in np.divmod(pairs, levels)
    ]
    matches = np.isin(joint, pairs[np.intersect1d(of_column, of_target)])
    # Values that occur once pair up with anything.
    repeated = (np.bincount(column.codes)[column.codes] > 1) | (
        np.bincount(target.codes)[target.codes] > 1
    )
    # Duplicate rows repeat together too, so many values must be text that could spell a number.
    spelled = column.family == "text" and _spells_out(column, target)
    if len(column.distinct) > len(joint) / 3 and not spelled:
        return None
    return matches if nearly_always(matches[repeated], target.values[repeated], 0.99) else None
