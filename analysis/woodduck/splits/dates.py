"""Find the column that says when each row happened."""

import re
from collections.abc import Sequence
from itertools import product

import numpy as np

from woodduck.arrays import Floats
from woodduck.columns.association import (
    additive_residuals,
    autocorrelation,
    covariates,
    is_autocorrelated,
)
from woodduck.columns.column import (
    MOST_MISSING,
    SECONDS_A_DAY,
    Column,
    name_words,
    named_like_timestamp,
)
from woodduck.columns.identifiers import numbers_rows
from woodduck.splits.periods import Period

_BIRTH = re.compile(r"birth|\b(dob|born|bday)\b|gebur|gebor|naissance|nacimiento|nascita")
_YEAR_NAMES = {"year", "yr", "fiscal year", "calendar year", "season"}
# 202401, 20240131, and seconds and milliseconds since 1970.
_NUMBERED_TIMES = ((190_001, 210_053), (19_000_101, 21_001_231), (6e8, 4e9), (6e11, 4e12))
YEARS = (1800, 2100)
# Bounds the time that a wide table takes.
_MOST_KEYS = 50
# In no order, a year or a few dates are as likely to describe a thing, as a vintage does.
_FEWEST_TIMES, _FEWEST_UNORDERED_TIMES = 5, 8
# How nearly the steps must all go one way, and how many it takes for that to be no accident.
_IN_ORDER, _FEWEST_STEPS = 0.9, 20
# What neighbours must share of their errors, and the standard errors that it must stand out by.
_SHARED_ERROR = (0.1, 4)
# Dates of birth span decades, and the gaps between them vary by this much of their mean.
_LIFETIME_DAYS, _SCATTER = 25 * 365, 0.5


def is_birth(name: str) -> bool:
    return bool(_BIRTH.search(" ".join(name_words(name))))


def may_tell_time(column: Column) -> bool:
    """Whether a column holds dates, or numbers that its name and size mark as dates."""
    if len(column.distinct) < _FEWEST_TIMES or column.missing.mean() >= MOST_MISSING:
        return False
    if is_birth(column.name):
        return False
    if column.family != "number":
        return column.family == "date"
    if " ".join(name_words(column.name)) in _YEAR_NAMES:
        return column.within(*YEARS)
    return named_like_timestamp(column.name) and any(
        column.within(*span) for span in _NUMBERED_TIMES
    )


def find_time(
    dates: Sequence[Column], columns: Sequence[Column], outcome: Floats
) -> tuple[str, str] | None:
    """Return the one of `dates` that says when each row happened, and how that shows."""
    if not dates:
        return None
    # Of a date and its year, the date says more.
    dates = sorted(dates, key=lambda date: -len(date.distinct))
    if _orderliness(date := max(dates, key=_orderliness)) > _IN_ORDER:
        steps = np.diff(date.present)
        is_sorted = (steps >= 0).all() or (steps <= 0).all()
        return date.name, "the file is sorted by it" if is_sorted else "long runs of rows follow it"
    keys = [c for c in columns if c.family == "text" or c.is_whole]
    keys = [c for c in keys if 1 < len(c.distinct) <= len(outcome) / 2][:_MOST_KEYS]
    for date, key in product(dates, keys):
        if _in_order_within(date, key):
            return date.name, f"the rows of each {key.name} are sorted by it"
    return _shares_errors(list(filter(_is_detailed, dates)), columns, keys, outcome)


def _is_detailed(date: Column) -> bool:
    is_year = date.family != "date" and date.distinct[0] <= YEARS[1]
    return len(date.distinct) >= _FEWEST_UNORDERED_TIMES and not is_year


def _shares_errors(
    dates: Sequence[Column], columns: Sequence[Column], keys: Sequence[Column], outcome: Floats
) -> tuple[str, str] | None:
    if not dates:
        return None
    named = {date.name for date in dates}
    others = [c for c in columns if c.family in ("number", "boolean") or c in keys]
    others = [c for c in others if c.name not in named and not numbers_rows(c)]
    errors = additive_residuals(covariates(others), outcome)
    # A fixed shuffle, so that the file's own order can't make neighbours of rows with equal dates.
    shuffled = np.random.default_rng(0).permutation(len(errors))
    for date in dates:
        rows = shuffled[~date.missing[shuffled]]
        rows = rows[np.argsort(date.values[rows], kind="stable")]
        if is_autocorrelated(errors[rows], *_SHARED_ERROR) and not _spans_a_lifetime(date):
            return date.name, "rows close in time share their errors"
    return None


def _spans_a_lifetime(date: Column) -> bool:
    """Dates scattered thinly over decades tell ages, not when rows happened."""
    days = np.ptp(date.distinct) / SECONDS_A_DAY
    steps = np.diff(date.distinct)
    is_date = date.family == "date" and not isinstance(date, Period)
    return is_date and bool(days > _LIFETIME_DAYS and steps.std() > _SCATTER * steps.mean())


def _orderliness(date: Column) -> float:
    """Near 1 if dates rise or fall through the file, even with restarts or some jitter."""
    codes = date.codes[~date.missing]
    changes = codes[np.diff(codes, prepend=-1) != 0]
    rising = float((np.diff(changes) > 0).mean())
    share = max(rising, 1 - rising)
    return max(share, autocorrelation(changes[:, None].astype(float)))


def _in_order_within(date: Column, key: Column) -> bool:
    rows = np.flatnonzero(~date.missing)
    rows = rows[np.argsort(key.codes[rows], kind="stable")]
    steps = np.diff(date.values[rows])[np.diff(key.codes[rows]) == 0]
    steps = steps[steps != 0]
    return len(steps) >= _FEWEST_STEPS and abs(float(np.sign(steps).mean())) > _IN_ORDER
