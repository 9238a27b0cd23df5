"""Which columns a discovered feature may combine, so that a reader can believe it."""

import numpy as np

from woodduck.checks.columns import Column, name_words
from woodduck.checks.timing import may_tell_time

# The words that name a part of a date, and the values that such a part can take.
_CALENDAR_PARTS = (
    ({"year", "yr"}, 1800, 2100),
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
# With this many values, it is no accident that none ends in 60 to 99.
_FEWEST_CLOCK_TIMES = 30


def is_clock(column: Column) -> bool:
    """Whether a number says when a row happened, or counts rows. Its zero means nothing."""
    return (
        may_tell_time(column)
        or _is_calendar_part(column)
        or _holds_dates(column)
        or _counts_along(column)
    )


def is_time_of_day(column: Column) -> bool:
    """Whether whole numbers are hours and minutes, such as 1745."""
    values = column.distinct
    return bool(
        column.is_whole
        and len(values) >= _FEWEST_CLOCK_TIMES
        and _within(column, 0, 2400)
        and values[-1] >= 1000
        and (values % 100 < 60).all()
        # Round prices end in 00 or 50, and times in all the tens.
        and len(np.unique(values % 100)) > 3
    )


def _within(column: Column, low: float, high: float) -> bool:
    return bool(low <= column.distinct[0] and column.distinct[-1] <= high)


def _is_calendar_part(column: Column) -> bool:
    words = set(name_words(column.name))
    if not column.is_whole or words & _AMOUNT_WORDS:
        return False
    return any(words & names and _within(column, low, high) for names, low, high in _CALENDAR_PARTS)


def _holds_dates(column: Column) -> bool:
    words = set(name_words(column.name))
    if words & _DATE_WORDS and not words & {*_AMOUNT_WORDS, "to", "since"}:
        return True
    if any(_within(column, *span) for span in (_RECENT_YEARS, *_EPOCHS)):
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
    even = np.allclose(multiples, np.round(multiples), atol=0.01)
    return bool(max(rising, 1 - rising) >= _ONE_WAY and even)
