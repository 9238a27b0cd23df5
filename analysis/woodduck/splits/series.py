"""Find the series in rows that are ordered in time, and how far back their level reaches."""

from collections.abc import Sequence
from itertools import combinations, islice
from math import prod

import numpy as np

from woodduck.arrays import Floats, Integers
from woodduck.columns.association import TINY, autocorrelation, is_autocorrelated, level_means
from woodduck.columns.column import Column, joint_codes
from woodduck.columns.identifiers import named_like_id

_MOST_KEYS, _MOST_CANDIDATES = 3, 15
# The search looks at the last periods, up to about this many rows, and this many cells in all.
_SEARCH_ROWS, _SEARCH_CELLS = 5_000, 20_000_000
# A series has one row a period, but for a few mistakes, and is there in a good part of them.
_UNIQUE_SHARE, _LEAST_PRESENCE = 0.95, 0.4
# Values that never repeat are present in one period each, so a series must average more.
_FEWEST_PERIODS = 1.3
# A level of its own wanders if one period's gap from the others lasts this well into the next.
_LASTING, _STANDARD_ERRORS = 0.3, 5
# Whole cycles are among these, as a mean over one is free of its season.
_WINDOWS = (1, 2, 3, 4, 7, 12, 24, 28, 52, 91, 168, 365, 1000, 5000)


def find_series(columns: Sequence[Column], periods: Integers) -> list[Column]:
    """Return the fewest columns, if any, whose values have one row in each period."""
    ends = np.unique(periods)
    first = min(np.sort(periods)[-min(_SEARCH_ROWS, len(periods))], ends[-min(3, len(ends))])
    rows = np.flatnonzero(periods >= first)
    moments = np.unique(periods[rows], return_inverse=True)[1]
    if moments.max() + 1 >= _UNIQUE_SHARE * len(rows):
        return []
    named = {c.name: c for c in columns if c.family in ("text", "boolean") or c.is_whole}
    return [
        named[key.name] for key in _fewest_keys([c.take(rows) for c in named.values()], moments)
    ]


def _fewest_keys(columns: Sequence[Column], moments: Integers) -> Sequence[Column]:
    rows, count = len(moments), int(moments.max()) + 1
    keys = [column for column in columns if 1 < len(column.distinct) < rows]
    keys = sorted(keys, key=lambda key: key.family != "text")[:_MOST_CANDIDATES]
    for size in range(1, _MOST_KEYS + 1):
        fewest = _UNIQUE_SHARE * rows
        groups = combinations(keys, size)
        enough = (g for g in groups if prod(len(key.distinct) for key in g) * count >= fewest)
        tried = islice(enough, _SEARCH_CELLS // rows)
        presences = {group: _presence(joint_codes(group), moments) for group in tried}
        if presences and max(presences.values()) >= max(_LEAST_PRESENCE, _FEWEST_PERIODS / count):
            return max(presences, key=presences.__getitem__)
    return []


def find_wandering(columns: Sequence[Column], periods: Integers, target: Floats) -> list[Column]:
    """For series with several rows a period: the key, if any, whose levels go their own way."""
    count = int(periods.max()) + 1
    keys = [c for c in columns if c.family == "text" or named_like_id(c.name)]
    keys = [key for key in keys if len(key.distinct) * count * _LEAST_PRESENCE <= len(periods)]
    lasting = {}
    for key in keys[:_MOST_CANDIDATES]:
        gaps = target
        for codes in (key.codes, periods):
            gaps = gaps - level_means(codes, gaps)[codes]
        cells = np.unique(key.codes * count + periods, return_inverse=True)[1]
        means = level_means(cells, gaps)[:, None]
        if len(key.distinct) > 1 and is_autocorrelated(means, _LASTING, _STANDARD_ERRORS):
            lasting[key] = autocorrelation(means)
    return [max(lasting, key=lasting.__getitem__)] if lasting else []


def _presence(series: Integers, moments: Integers) -> float:
    """The share of periods that a series is in; 0 if it often has several rows in one."""
    cells = len(np.unique(series * (moments.max() + 1) + moments))
    unique = cells >= _UNIQUE_SHARE * len(series)
    return float(cells / (series.max() + 1) / (moments.max() + 1)) if unique else 0.0


def best_window(series: Integers, periods: Integers, target: Floats, *, horizon: int) -> int:
    """Return the number of last periods whose mean best predicts up to `horizon` periods on."""
    cells, which = np.unique(series * (periods.max() + 1) + periods, return_inverse=True)
    levels, owners = level_means(which, target), cells // (periods.max() + 1)
    places = np.arange(len(cells))
    starts, sums = np.searchsorted(owners, owners), np.append(0, np.cumsum(levels))
    leads = {int(lead) for lead in np.geomspace(1, max(horizon, 1), 4)}
    pairs = {lead: np.flatnonzero(owners[lead:] == owners[:-lead]) for lead in leads}

    def error(window: int) -> float:
        opening = np.maximum(starts, places + 1 - window)
        recent = (sums[places + 1] - sums[opening]) / (places + 1 - opening)
        squares = (
            np.mean((recent[at] - levels[at + k]) ** 2) for k, at in pairs.items() if len(at)
        )
        # Each lead counts by its ratio, or the furthest and noisiest would decide alone.
        return sum(float(np.log(square + TINY)) for square in squares)

    longest = max(1, len(np.unique(periods)) // 2)
    return min((window for window in _WINDOWS if window <= longest), key=error)
