"""Find the column that says when each row happened."""

import re
from collections.abc import Sequence

import numpy as np

from woodduck.arrays import Floats
from woodduck.columns.association import neighbour_correlation, unexplained
from woodduck.columns.column import SECONDS_A_DAY, Column, name_words
from woodduck.columns.identifiers import numbers_rows
from woodduck.splits.periods import Period

_BIRTH = re.compile(r"birth|\b(dob|born|bday)\b|gebur|gebor|naissance|nacimiento|nascita")
_TIME_WORDS = {"date", "datetime", "day", "epoch", "month", "period", "time", "timestamp", "ts"}
_TIME_WORDS |= {"at", "week", "yearmonth", "yyyymm", "yyyymmdd"}
_YEAR_NAMES = {"year", "yr", "fiscal year", "calendar year", "season"}
# 202401, 20240131, and seconds and milliseconds since 1970.
_NUMBERED_TIMES = ((190_001, 210_053), (19_000_101, 21_001_231), (6e8, 4e9), (6e11, 4e12))
_FEWEST_TIMES = 5
_FEWEST_UNORDERED_TIMES = 8


def may_tell_time(column: Column) -> bool:
    """Whether a column holds dates, or numbers that its name and size mark as dates."""
    if len(column.distinct) < _FEWEST_TIMES or column.missing.mean() >= 0.2:
        return False
    words = name_words(column.name)
    if _BIRTH.search(" ".join(words)):
        return False
    if column.family != "number":
        return column.family == "date"
    ranges = _NUMBERED_TIMES if _TIME_WORDS & set(words) else ()
    return any(
        low <= column.distinct[0] and column.distinct[-1] <= high
        for low, high in ([(1800, 2100)] if " ".join(words) in _YEAR_NAMES else ranges)
    )


def find_time(
    dates: Sequence[Column], columns: Sequence[Column], outcome: Floats
) -> tuple[str, str] | None:
    """Return the one of `dates` that says when each row happened, and how that shows."""
    # Of a date and its year, the date says more.
    dates = sorted(dates, key=lambda date: -len(date.distinct))
    if not dates:
        return None
    orders = [_orderliness(date) for date in dates]
    if max(orders) > 0.9:
        date = dates[int(np.argmax(orders))]
        steps = np.diff(date.present)
        is_sorted = (steps >= 0).all() or (steps <= 0).all()
        return date.name, "the file is sorted by it" if is_sorted else "long runs of rows follow it"
    keys = [c for c in columns if c.family == "text" or c.is_whole]
    keys = [key for key in keys if 1 < len(key.distinct) <= len(outcome) / 2][:50]
    for date in dates:
        for key in keys:
            if _in_order_within(date, key):
                return date.name, f"the rows of each {key.name} are sorted by it"
    # In no order, a year or a few dates are as likely to describe a thing, as a vintage does.
    dates = [
        date
        for date in dates
        if len(date.distinct) >= _FEWEST_UNORDERED_TIMES
        and (date.family == "date" or date.distinct[0] > 2100)
    ]
    if not dates:
        return None
    named = {date.name for date in dates}
    columns, keys = ([c for c in group if c.name not in named] for group in (columns, keys))
    others = [c for c in columns if c.family in ("number", "boolean") or c in keys]
    others = [c for c in others if c.family != "text" or len(c.distinct) <= len(outcome) / 10]
    errors = unexplained([c for c in others if not numbers_rows(c)][:50], outcome)
    # A fixed shuffle, so that the file's own order can't make neighbours of rows with equal dates.
    shuffled = np.random.default_rng(0).permutation(len(errors))
    for date in dates:
        rows = shuffled[~date.missing[shuffled]]
        shared = neighbour_correlation(errors[rows[np.argsort(date.values[rows], kind="stable")]])
        if shared > max(0.1, 4 / np.sqrt(len(rows))) and not _spans_a_lifetime(date):
            return date.name, "rows close in time share their errors"
    return None


def _spans_a_lifetime(date: Column) -> bool:
    """Dates scattered thinly over decades tell ages, not when rows happened."""
    days = np.ptp(date.distinct) / SECONDS_A_DAY
    steps = np.diff(date.distinct)
    return (
        date.family == "date"
        and not isinstance(date, Period)
        and bool(days > 25 * 365 and steps.std() > 0.5 * steps.mean())
    )


def _orderliness(date: Column) -> float:
    """Near 1 if dates rise or fall through the file, even with restarts or some jitter."""
    codes = date.codes[~date.missing]
    changes = codes[np.diff(codes, prepend=-1) != 0]
    rising = float((np.diff(changes) > 0).mean())
    share = max(rising, 1 - rising)
    return max(share, neighbour_correlation(changes[:, None].astype(float)))


def _in_order_within(date: Column, key: Column) -> bool:
    rows = np.flatnonzero(~date.missing)
    rows = rows[np.argsort(key.codes[rows], kind="stable")]
    steps = np.diff(date.values[rows])[np.diff(key.codes[rows]) == 0]
    steps = steps[steps != 0]
    return len(steps) >= 20 and abs(float(np.sign(steps).mean())) > 0.9
