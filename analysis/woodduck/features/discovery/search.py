"""Search for pairs of columns whose combination explains what a quick model gets wrong."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np

from woodduck.arrays import Array, Floats, Integers, some_of
from woodduck.columns.association import centred, explained, level_sums, winsorised
from woodduck.features.discovery.operands import COORDINATE, TIME_OF_DAY
from woodduck.features.generation import Discovery
from woodduck.warehouse.types import LARGEST_NUMBER

# Few bins, placed by a sample, and a shortlist after the first round keep the search quick.
_BINS, _PROBE_ROWS, _SHORTLIST = 16, 512, 30
_LEAST_GAIN = 0.004
# The share of a number's variance that groups must account for. Below it, the gap from their
# mean is the number over again; above it, the mean is.
_LEAST_GROUPING, _MOST_GROUPING = 0.05, 0.99
_MOST_DAILY_MEANS = 3
# Positions combine only with their like: into a duration, or a diagonal across the map.
_OF_POSITIONS = {TIME_OF_DAY: ("minus",), COORDINATE: ("minus", "plus")}
# If a feature keeps this much of its gain with one part shuffled, it is the other part in disguise.
_MOST_BY_ONE_PART = 0.5
# A few huge errors would make a winner of any feature that happens to isolate them.
_CLIPPED_AT = 0.99
# With spreads this many times apart, a sum is little more than one of its parts.
_UNLIKE_SPREADS = 10


def combined(
    found: Discovery, numbers: Mapping[str, Floats], groups: Mapping[str, Integers]
) -> Floats:
    """The values that the feature's SQL will have."""
    left = numbers[found.left]
    with np.errstate(all="ignore"):
        if found.operation in ("group_gap", "group_mean"):
            codes, known = groups[found.right], ~np.isnan(left)
            means = np.bincount(codes, np.where(known, left, 0)) / np.bincount(codes, known)
            values = left - means[codes] if found.operation == "group_gap" else means[codes]
        else:
            operate = {"minus": np.subtract, "plus": np.add, "times": np.multiply, "per": np.divide}
            values = operate[found.operation](left, numbers[found.right])
    return np.where(np.abs(values) < LARGEST_NUMBER, values, np.nan)


def search(
    numbers: Mapping[str, Floats],
    groups: Mapping[str, Integers],
    errors: Floats,
    *,
    positions: Mapping[str, str],
    most: int,
) -> list[Discovery]:
    """Pick features one at a time, each by how much of the remaining error its bins explain.

    `positions` gives the kind of each number that is no amount.
    """
    # A combination must say more than its parts say by themselves.
    parts = [_binned(values) for values in numbers.values()]
    errors = _without(parts, centred(winsorised(errors, _CLIPPED_AT)))
    total = float((errors**2).sum())
    if not total:
        return []
    candidates = _candidates(numbers, groups, positions)
    bins = {found: _binned(combined(found, numbers, groups)) for found in candidates}
    # What the best of this many useless features would gain by chance, with a margin.
    tries = np.log(len(bins) + 1)
    chance = (_BINS + 2 * tries + 2 * np.sqrt(_BINS * tries)) / len(errors)
    picked: list[Discovery] = []
    while bins and len(picked) < most:
        gains = {found: _gain(codes, errors) / total for found, codes in bins.items()}
        best, *others = sorted(gains, key=lambda found: -gains[found])[:_SHORTLIST]
        if gains[best] < max(chance, _LEAST_GAIN):
            break
        bins = {found: bins[found] for found in others}
        by_one_part = _gain_by_one_part(best, numbers, groups, errors) / total
        if best in picked or by_one_part >= _MOST_BY_ONE_PART * gains[best]:
            continue
        for found in _with_partner(best, positions):
            codes = _binned(combined(found, numbers, groups))
            picked.append(replace(found, gain=_gain(codes, errors) / total))
            errors = _without([codes, *parts], errors)
    return picked[:most]


def _with_partner(found: Discovery, positions: Mapping[str, str]) -> list[Discovery]:
    """It takes both diagonals to turn a map."""
    if positions.get(found.left) != COORDINATE:
        return [found]
    return [found, replace(found, operation="plus" if found.operation == "minus" else "minus")]


def daily_means(
    numbers: Mapping[str, Floats], days: Mapping[str, Integers], errors: Floats
) -> list[Discovery]:
    """Where a day's rows share their errors, propose means that describe the day, as of rainfall.

    No one of them shows much in bins, so the first of the `numbers` are taken, the most used.
    """
    errors = centred(errors)
    shared = {key: codes for key, codes in days.items() if explained(codes, errors) > 0}
    means = [found for found in _by_group(numbers, shared) if found.operation == "group_mean"]
    total = float((errors**2).sum())
    return [
        replace(mean, gain=_gain(_binned(combined(mean, numbers, days)), errors) / total)
        for mean in means[:_MOST_DAILY_MEANS]
    ]


def _gain_by_one_part(
    found: Discovery, numbers: Mapping[str, Floats], groups: Mapping[str, Integers], errors: Floats
) -> float:
    if found.right in groups:
        return 0.0
    order = np.random.default_rng(0).permutation(len(errors))
    halves = (
        combined(found, {**numbers, part: numbers[part][order]}, groups)
        for part in (found.left, found.right)
    )
    return max(_gain(_binned(values), errors) for values in halves)


def _candidates(
    numbers: Mapping[str, Floats], groups: Mapping[str, Integers], positions: Mapping[str, str]
) -> Iterator[Discovery]:
    amounts = {name: values for name, values in numbers.items() if name not in positions}
    yield from _arithmetic(amounts)
    for kind, operations in _OF_POSITIONS.items():
        alike = {name: values for name, values in numbers.items() if positions.get(name) == kind}
        yield from (found for found in _arithmetic(alike) if found.operation in operations)
    yield from _by_group(amounts, groups)


def _arithmetic(numbers: Mapping[str, Floats]) -> Iterator[Discovery]:
    spreads = {name: np.nanstd(values) for name, values in numbers.items()}
    sizes = {name: np.nanmean(np.abs(values)) for name, values in numbers.items()}
    zeros = {name: (values == 0).mean() for name, values in numbers.items()}
    for pair in combinations(numbers, 2):
        larger, smaller = sorted(pair, key=lambda name: -sizes[name])
        if 1 / _UNLIKE_SPREADS < spreads[larger] / spreads[smaller] < _UNLIKE_SPREADS:
            yield from (Discovery("minus", larger, smaller), Discovery("plus", larger, smaller))
        yield Discovery("times", larger, smaller)
        above, below = (smaller, larger) if zeros[smaller] > zeros[larger] else (larger, smaller)
        yield Discovery("per", above, below)


def _by_group(numbers: Mapping[str, Floats], groups: Mapping[str, Integers]) -> Iterator[Discovery]:
    for key, codes in _distinct_groupings(groups).items():
        for name, values in numbers.items():
            known = ~np.isnan(values)
            grouping = explained(codes[known], centred(values[known])[:, None])
            if not _LEAST_GROUPING <= grouping <= _MOST_GROUPING:
                continue
            yield Discovery("group_gap", name, key)
            # A tree can tell a few groups apart without help.
            if codes.max() > 2 * _BINS:
                yield Discovery("group_mean", name, key)


def _distinct_groupings(groups: Mapping[str, Integers]) -> dict[str, Integers]:
    """A code and its name make the same groups, and so the same means."""
    distinct: dict[bytes, str] = {}
    for key, codes in groups.items():
        _, first, which = np.unique(codes, return_index=True, return_inverse=True)
        distinct.setdefault(first[which].tobytes(), key)
    return {key: groups[key] for key in distinct.values()}


_positions = cache(some_of)


def _binned(values: Floats) -> Array:
    probe = np.sort(values[_positions(len(values), _PROBE_ROWS)])
    probe = probe[~np.isnan(probe)]
    edges = probe[np.arange(1, _BINS) * len(probe) // _BINS] if len(probe) else probe
    codes = (values > edges[:, None]).sum(axis=0, dtype=np.uint8)
    return np.where(np.isnan(values), _BINS, codes).astype(np.uint8)


def _gain(codes: Array, errors: Floats) -> float:
    sizes, sums = level_sums(codes, errors)
    return float((sums**2 / np.maximum(sizes, 1)).sum())


def _without(features: Iterable[Array], errors: Floats) -> Floats:
    for codes in features:
        sizes, sums = level_sums(codes, errors)
        errors = errors - (sums / np.maximum(sizes, 1))[codes]
    return errors
