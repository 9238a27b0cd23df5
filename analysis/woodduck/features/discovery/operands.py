"""Which columns a discovered feature may combine, so that a reader can believe it."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from woodduck.columns.column import Column, name_words
from woodduck.splits.dates import YEARS, may_tell_time

TIME_OF_DAY, COORDINATE = "time of day", "coordinate"
_COORDINATE_WORDS = {"lat", "latitude", "lon", "lng", "long", "longitude"}
# The words that name a part of a date, and the values that such a part can take.
_CALENDAR_PARTS = (
    ({"year", "yr"}, *YEARS),
    ({"quarter", "qtr"}, 0, 4),
    ({"month", "mnth", "mo"}, 0, 12),
    ({"week", "wk", "weekofyear"}, 0, 53),
    ({"day", "weekday", "dow", "doy", "dayofweek", "dayofyear"}, 0, 366),
    ({"hour", "hr"}, 0, 24),
    ({"minute"}, 0, 59),
)
# Beside one of these, a calendar word is a unit: hours_per_week, stays_in_week_nights.
_AMOUNT_WORDS = {"per", "count", "total", "days", "nights", "hours", "last", "past"}
_DATE_WORDS = {"date", "datetime", "timestamp", "epoch"}
# Whole numbers that all lie here are years, whatever their name; prices and weights stray outside.
_RECENT_YEARS = (1900, 2100)
# Seconds and milliseconds since 1970, from 2001 to 2039.
_EPOCHS = ((1e9, 2.2e9), (1e12, 2.2e12))
# The share of a counter's steps that go one way. The rest are restarts, as for each customer.
_ONE_WAY = 0.9
# The share of a step by which rounding may move a counter's value.
_OFF_STEP = 0.01
# With this many values, it is no accident that none ends in 60 to 99.
_FEWEST_CLOCK_TIMES = 30
# In the singular and alone, these name a thing and not a count of things.
_THINGS = {"agent", "branch", "company", "customer", "department", "dept", "district", "flight"}
_THINGS |= {"item", "product", "region", "route", "shop", "station", "store", "supplier", "vendor"}
# Labels are handed out in turn, so they fill this much of their range; engine sizes don't.
_FEWEST_LABELS, _LEAST_DENSITY = 20, 0.1
# A heap is this many times as common as its neighbours, and holds this share of the rows.
_HEAP, _HEAP_SHARE = 5, 0.005
# Labels have several heaps at numbers that nobody rounds to, and heaps hold this share in all.
_FEWEST_HEAPS, _HEAPED = 2, 0.25


def is_clock(column: Column) -> bool:
    """Whether a number says when a row happened, or counts rows. Its zero means nothing."""
    return (
        may_tell_time(column)
        or _is_calendar_part(column)
        or _holds_dates(column)
        or (_counts_along(column) and not _is_time_of_day(column))
    )


def is_label(column: Column) -> bool:
    """Whether whole numbers stand for things, such as agents, though they are read as numbers."""
    if not column.is_whole or _is_time_of_day(column):
        return False
    words = name_words(column.name)
    if words and set(words) <= _THINGS:
        return True
    values = column.distinct
    if len(values) < _FEWEST_LABELS or len(values) < _LEAST_DENSITY * np.ptp(values):
        return False
    # Amounts heap up only at round numbers. Any label can be far commoner than its neighbours.
    counts = np.bincount(column.codes)[: len(values)]
    around = np.median(sliding_window_view(np.pad(counts, 3, mode="reflect"), 7), axis=1)
    heaped = (counts > _HEAP * (around + 1)) & (counts > _HEAP_SHARE * counts.sum())
    odd_heaps = (np.gcd(values[heaped].astype(np.int64), 2 * 3 * 5) == 1).sum()
    return bool(odd_heaps >= _FEWEST_HEAPS and counts[heaped].sum() >= _HEAPED * counts.sum())


def position_kind(column: Column) -> str | None:
    """If a number is a place on a clock face or a map, and no amount, say which."""
    if _COORDINATE_WORDS & set(name_words(column.name)) and column.within(-180, 360):
        return COORDINATE
    return TIME_OF_DAY if _is_time_of_day(column) else None


def _is_time_of_day(column: Column) -> bool:
    """Whether whole numbers are hours and minutes, such as 1745."""
    values = column.distinct
    return bool(
        column.is_whole
        and len(values) >= _FEWEST_CLOCK_TIMES
        and column.within(0, 2400)
        and values[-1] >= 1000
        and (values % 100 < 60).all()
        # Round prices end in 00 or 50, and times in all the tens.
        and len(np.unique(values % 100)) > 3
    )


def _is_calendar_part(column: Column) -> bool:
    words = set(name_words(column.name))
    if not column.is_whole or words & _AMOUNT_WORDS:
        return False
    return any(words & names and column.within(low, high) for names, low, high in _CALENDAR_PARTS)


def _holds_dates(column: Column) -> bool:
    words = set(name_words(column.name))
    if words & _DATE_WORDS and not words & {*_AMOUNT_WORDS, "to", "since"}:
        return True
    if any(column.within(*span) for span in (_RECENT_YEARS, *_EPOCHS)):
        return column.is_whole
    # 202401, or 20240131.
    months = column.distinct // 100 if column.distinct[0] > 1e7 else column.distinct
    years, month = np.divmod(months, 100)
    first, last = _RECENT_YEARS
    real = (first <= years) & (years <= last) & (month >= 1) & (month <= 12)
    return column.is_whole and bool(real.all())


def _counts_along(column: Column) -> bool:
    """Whether it moves one way down the file, over evenly spaced values."""
    steps = np.diff(column.present)
    rising = (steps[steps != 0] > 0).mean()
    gaps = np.diff(column.distinct)
    # Rows that were held out or not sampled leave gaps of several steps.
    multiples = gaps / gaps.min()
    even = np.allclose(multiples, np.round(multiples), atol=_OFF_STEP)
    return bool(max(rising, 1 - rising) >= _ONE_WAY and even)
