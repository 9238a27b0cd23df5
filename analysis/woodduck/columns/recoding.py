"""Tell whether a column is the target under other names."""

import numpy as np

from woodduck.arrays import Array, Floats, Mask, some_of
from woodduck.columns.column import Column

# The share of rows that must match. With few values, an honest predictor can agree often too.
_FEWEST_ROWS, _NEARLY_ALWAYS, _FEW_VALUES, _ALL_BUT_ALWAYS = 8, 0.95, 10, 0.99
# Agreeing only where the target has its commonest value, such as 0, proves nothing.
_FEWEST_UNUSUAL, _OF_UNUSUAL = 3, 0.9
# The last decimal place is one at which most of a sample is whole, but for floating-point error.
_SAMPLED_VALUES, _MOSTLY_WHOLE, _FLOAT_ERROR = 500, 0.9, 1e-7
# Chance makes half as many values equal as it puts one step apart, so this many imply some ties.
_CLOSE_PAIRS = 14
# A recoding has about as many values as the target, and each is in a few rows.
_FEWEST_LEVELS, _MOST_LEVELS, _ROWS_A_LEVEL = 0.95, 1.2, 3


def nearly_always(matches: Array, target: Floats, share: float = _NEARLY_ALWAYS) -> bool:
    values, counts = np.unique(target, return_counts=True)
    share = _ALL_BUT_ALWAYS if len(values) <= _FEW_VALUES else share
    if len(matches) < _FEWEST_ROWS or matches.mean() < share:
        return False
    unusual = target != values[counts.argmax()]
    return bool(unusual.sum() >= _FEWEST_UNUSUAL and matches[unusual].mean() >= _OF_UNUSUAL)


def rounding(column: Column) -> float:
    """Half the last decimal place that a column's values use."""
    values = column.distinct[some_of(len(column.distinct), _SAMPLED_VALUES)]
    places = np.arange(-6.0, 10.0)
    scaled = values * 10 ** places[:, None]
    whole = (np.abs(scaled - np.round(scaled)) <= _FLOAT_ERROR * np.abs(scaled)).sum(axis=1)
    fitting = places[whole > _MOSTLY_WHOLE * len(values)]
    return float(0.5 * 10 ** -fitting[0]) if len(fitting) else 0.0


def is_target_renamed(column: Column, target: Column) -> bool:
    """Whether a column names the target's values, rather than things that each have one."""
    column, target = column.take(~column.missing), target.take(~column.missing)
    recodes = recoded_rows(column, target) is not None
    return recodes and (target.family == "text" or _spells_out(column, target))


def _spells_out(column: Column, target: Column) -> bool:
    """Whether each value has a target of its own, though chance would make some share one."""
    if target.family == "text" or len(column.distinct) > len(target.distinct):
        return False
    return bool((np.diff(target.distinct) < 3 * rounding(target)).sum() >= _CLOSE_PAIRS)


def recoded_rows(column: Column, target: Column) -> Mask | None:
    """If each value pairs with one of the target's and no other, mark the rows where it does."""
    levels = len(target.distinct)
    if not _FEWEST_LEVELS * levels <= len(column.distinct) <= _MOST_LEVELS * levels:
        return None
    # Duplicate rows repeat together too, so many values must be text that could spell a number.
    spelled = column.family == "text" and _spells_out(column, target)
    if len(column.distinct) > len(column.values) / _ROWS_A_LEVEL and not spelled:
        return None
    joint = column.codes * levels + target.codes
    pairs, counts = np.unique(joint, return_counts=True)
    pairs = pairs[np.argsort(-counts, kind="stable")]
    of_column, of_target = (np.unique(s, return_index=True)[1] for s in np.divmod(pairs, levels))
    matches = np.isin(joint, pairs[np.intersect1d(of_column, of_target)])
    # Values that occur once pair up with anything.
    repeated = column.repeated | target.repeated
    holds = nearly_always(matches[repeated], target.values[repeated], _ALL_BUT_ALWAYS)
    return matches if holds else None
