"""Notice rows that belong together: those of one id, copies, and the lines of one thing."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from woodduck.arrays import Array, Floats, Integers, some_of
from woodduck.columns import association
from woodduck.columns.association import additive_residuals, centred, correlation, explained
from woodduck.columns.column import MOST_MISSING, Column, joint_codes
from woodduck.columns.identifiers import is_numeric_code, named_like_id, numbers_rows
from woodduck.columns.recoding import is_target_renamed

# A block of equal rows this much larger than the usual set is a code for "nothing known".
_LARGEST_SET_ROWS, _LARGEST_SET_TIMES = 20, 8
# Fewer equal rows than this sway no fold, whichever way their classes part them.
_FEWEST_IN_BLOCK = 10
# Two rows agree in a fine-grained column by chance at most this often.
_FINE = 0.03
# Coarser ones, such as age and height, are fine-grained in pairs. A third must then mostly agree.
_COARSE, _MOST_PAIRED, _MOSTLY = 0.1, 4, 0.6
_MOST_ANCHORS, _MOST_PAIRS = 6, 20_000
# Columns go with an anchor if they agree this many times more than by chance, and nearly as often
# as the one that agrees most.
_BEYOND_CHANCE, _NEARLY_AS_OFTEN = 10, 0.8
# Two columns can be a place, as latitude and longitude are; they count only if one fixes the other.
_SEVERAL, _FIXES = 3, 0.9
# Columns whose ranks correlate this well are one. Groups matter if they hold this share of rows.
_SAME_ORDER, _LEAST_COVERED = 0.95, 0.3
# The correlation of errors within groups, and the standard errors that it must stand out by.
_SHARED_ERROR, _STANDARD_ERRORS = 0.2, 5
# Larger groups, such as shops, are likely to come back. They stay whole only if they fix the label.
_SMALL_GROUP_ROWS, _MANY_GROUPS, _FIXED_LABEL = 10, 100, 0.8
_FEWEST_GROUPS = 15
# If an independent row would match another this often, repeats are natural.
_NATURAL_REPEATS = 0.1
# The share of the target's variance that an id must account for.
_OF_CLASSES, _OF_AMOUNTS = 0.8, 0.93
# An id with no such name has many values, or one for every few rows; a number needs more.
_ROWS_A_GROUP, _FEWEST_NUMBERED = 25, 30
# Below this autocorrelation, a number's order says little about its labels.
_JUMBLED = 0.4


def duplicate_sets(columns: Sequence[Column], target: Column) -> Integers | None:
    """Number the sets of rows that are equal but for their ids; None if there is no need."""
    rows = len(target.values)
    telling = [column for column in columns if not _labels_rows(column)]
    if any(len(column.distinct) == rows for column in (*telling, target)):
        return None
    chance = np.prod([_agreement_by_chance(column) for column in (*telling, target)])
    alike = _hashed(telling, rows)
    sets = np.unique(alike * (len(target.distinct) + 1) + target.codes, return_inverse=True)[1]
    count = int(sets.max()) + 1
    if count * chance > _NATURAL_REPEATS or count < 2 * _FEWEST_GROUPS:
        return None
    apart = _is_oversized(sets)
    if target.family == "text":
        # Copies share their class. Equal amounts are too rare to come about any other way.
        mixed = np.bincount(alike[np.unique(sets, return_index=True)[1]]) > 1
        apart |= (mixed & (np.bincount(alike) >= _FEWEST_IN_BLOCK))[alike]
    sets = _dissolved(sets, apart)
    return None if sets.max() + 1 == rows else sets


def look_alike_groups(
    columns: Sequence[Column], outcome: Floats, deciding: Integers
) -> tuple[Integers, list[str]] | None:
    """Number the groups of rows that agree in several fine-grained columns, and name those.

    Only the labels of the `deciding` rows are looked at.
    """
    for shared in filter(None, _fingerprints(columns)):
        groups = joint_codes(shared)
        groups = _dissolved(groups, _is_oversized(groups))
        seen = [column.take(deciding) for column in columns]
        if _share_their_labels(groups[deciding], seen, outcome[deciding]):
            return groups, [column.name for column in columns if column in shared]
    return None


def _fingerprints(columns: Sequence[Column]) -> Iterator[list[Column]]:
    chances = {c: _agreement_by_chance(c) for c in columns if c.family != "nested"}
    ranked = sorted((c for c in chances if chances[c] <= _COARSE), key=chances.__getitem__)
    repeating = [c for c in ranked if len(c.distinct) <= (1 - _LEAST_COVERED / 2) * len(c.present)]
    fine = [column for column in repeating if chances[column] <= _FINE]
    yield from (_fingerprint(anchor, fine) for anchor in fine[:_MOST_ANCHORS])
    for pair in combinations(repeating[:_MOST_PAIRED], 2):
        yield _fingerprint_of_pair(pair, repeating)


def _fingerprint_of_pair(pair: tuple[Column, Column], columns: Sequence[Column]) -> list[Column]:
    one, other = _pairs(_dissolved(joint_codes(pair), pair[0].missing | pair[1].missing))
    if len(one) < _FEWEST_GROUPS or _restates(*pair, one):
        return []
    further = [
        column
        for column in columns
        if (column.values[one] == column.values[other]).mean() >= _MOSTLY
        and not any(_restates(column, anchor, one) for anchor in pair)
    ]
    return [*pair, *further] if further else []


def _fingerprint(anchor: Column, columns: Sequence[Column]) -> list[Column]:
    """Return the columns in which rows agree if they do in the anchor, if there are enough."""
    one, other = _pairs(np.where(anchor.missing, -1 - np.arange(len(anchor.codes)), anchor.codes))
    agreements = {}
    for column in columns:
        agreement = float((column.values[one] == column.values[other]).mean())
        often = agreement > _BEYOND_CHANCE * _agreement_by_chance(column)
        if often and not _restates(column, anchor, one):
            agreements[column] = agreement
    most = max(agreements.values(), default=0.0)
    shared = [anchor, *(c for c, share in agreements.items() if share >= _NEARLY_AS_OFTEN * most)]
    return shared if len(shared) >= _SEVERAL or most >= _FIXES else []


def _restates(column: Column, anchor: Column, rows: Integers) -> bool:
    """Whether it is the anchor in other units, and so no further evidence."""
    one, other = column.codes[rows], anchor.codes[rows]
    return not (np.ptp(one) and np.ptp(other)) or abs(correlation(one, other)) > _SAME_ORDER


def _share_their_labels(groups: Integers, columns: Sequence[Column], outcome: Floats) -> bool:
    sizes = np.bincount(groups)
    sizes = sizes[sizes > 1]
    if len(sizes) < _FEWEST_GROUPS or sizes.sum() < _LEAST_COVERED * len(groups):
        return False
    one, other = _pairs(groups)
    outcome = centred(outcome)

    def within_groups(values: Floats) -> float:
        total = max((values[one] ** 2).sum(), association.TINY)
        return float((values[one] * values[other]).sum() / total)

    # A model of measurements can't know the groups by name, so names are left out of it.
    measured = association.covariates(columns, most_levels=(len(sizes) - 1) / 2)
    errors = within_groups(additive_residuals(measured, outcome, round(sizes.mean())))
    if errors < max(_SHARED_ERROR, _STANDARD_ERRORS / np.sqrt(len(one))):
        return False
    if sizes.mean() <= _SMALL_GROUP_ROWS:
        return True
    if any(_names_groups(column, groups) for column in columns):
        return False
    return len(sizes) >= _MANY_GROUPS or within_groups(outcome) >= _FIXED_LABEL


def _names_groups(column: Column, groups: Integers) -> bool:
    one, other = _pairs(groups)
    is_name = column.family == "text" or named_like_id(column.name)
    as_many = len(column.distinct) >= _FIXES * len(np.unique(groups))
    return is_name and as_many and bool((column.codes[one] == column.codes[other]).mean() >= _FIXES)


def _pairs(groups: Integers) -> tuple[Integers, Integers]:
    """Return some pairs of rows that are in the same group."""
    order = np.argsort(groups, kind="stable")
    same = np.flatnonzero(np.diff(groups[order]) == 0)
    same = same[some_of(len(same), _MOST_PAIRS)]
    return order[same], order[same + 1]


def _agreement_by_chance(column: Column) -> float:
    return float(((np.bincount(column.codes) / len(column.codes)) ** 2).sum())


def _hashed(columns: Sequence[Column], rows: int) -> Integers:
    """Like `joint_codes`, but with one sort however many columns there are."""
    keys = np.zeros(rows, dtype=np.uint64)
    for column in columns:
        keys = (keys ^ (keys >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)
        keys += column.codes.astype(np.uint64) + np.uint64(1)
    return np.unique(keys, return_inverse=True)[1]


def _is_oversized(sets: Integers) -> Array:
    sizes = np.bincount(sets)
    return np.asarray(sizes > max(_LARGEST_SET_ROWS, _LARGEST_SET_TIMES * np.median(sizes)))[sets]


def _dissolved(sets: Integers, apart: Array) -> Integers:
    """Give each of the rows that are `apart` a set of its own."""
    return np.unique(np.where(apart, -1 - np.arange(len(sets)), sets), return_inverse=True)[1]


def _labels_rows(column: Column) -> bool:
    unique = len(column.distinct) == len(column.values)
    return unique and (column.family == "text" or numbers_rows(column) is not None)


def find_group(
    columns: Sequence[Column], outcome: Floats, target: Column, *, least: float | None = None
) -> str | None:
    """Return the repeated identifier that accounts for `least` of the target, or nearly all."""
    best, strongest = None, least or (_OF_CLASSES if target.family == "text" else _OF_AMOUNTS)
    for column in filter(_may_be_an_id, columns):
        repeated = column.repeated & ~column.missing
        strength = explained(column.codes[repeated], centred(outcome[repeated]))
        if strength <= strongest or repeated.mean() < _LEAST_COVERED:
            continue
        names = column.family == "text" or is_numeric_code(column, outcome)
        if (names or _is_jumbled(column, outcome)) and not is_target_renamed(column, target):
            best, strongest = column.name, strength
    return best


def _may_be_an_id(column: Column) -> bool:
    levels, is_text = len(column.distinct), column.family == "text"
    if levels < _FEWEST_GROUPS or column.mostly_unique or column.missing.mean() > MOST_MISSING:
        return False
    many = levels >= min(_MANY_GROUPS, len(column.values) / _ROWS_A_GROUP)
    many = many and (is_text or levels >= _FEWEST_NUMBERED)
    return (is_text or column.is_whole) and (many or named_like_id(column.name))


def _is_jumbled(column: Column, outcome: Floats) -> bool:
    """Whether neighbouring values have unrelated labels, as a measurement's would not."""
    one_each = np.unique(column.codes, return_index=True)[1]
    return association.autocorrelation(outcome[one_each]) < _JUMBLED
