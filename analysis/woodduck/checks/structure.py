"""Notice how rows hang together: in time, in groups, or as duplicates."""

from collections.abc import Sequence

import numpy as np

from woodduck.checks.columns import SECONDS_A_DAY, Column, name_words
from woodduck.checks.identifiers import is_numeric_code, named_like_id, numbers_rows
from woodduck.checks.signal import explained, neighbour_correlation, unexplained
from woodduck.estimators.inputs import Floats, Integers

_BIRTH_WORDS = {"birth", "birthday", "birthdate", "dob", "born", "dateofbirth", "geburtsdatum"}
_FEWEST_TIMES = 8
_FEWEST_GROUPS = 15


def find_time(columns: Sequence[Column], outcome: Floats) -> tuple[str, str] | None:
    """Return the date column that says when each row happened, and how that shows."""
    dates = [
        column
        for column in columns
        if column.family == "date"
        and len(column.distinct) >= _FEWEST_TIMES
        and column.missing.mean() < 0.2
        and not _BIRTH_WORDS & set(name_words(column.name))
    ]
    if not dates:
        return None
    orders = [_orderliness(date) for date in dates]
    if max(orders) > 0.9:
        return dates[int(np.argmax(orders))].name, "the file is in its order"
    keys = [c for c in columns if c.family == "text" or c.is_whole]
    keys = [key for key in keys if 1 < len(key.distinct) <= len(outcome) / 2][:50]
    for date in dates:
        for key in keys:
            if _in_order_within(date, key):
                return date.name, f"the rows of each {key.name} are in its order"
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
    return bool(days > 25 * 365 and steps.std() > 0.5 * steps.mean())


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


def find_group(columns: Sequence[Column], outcome: Floats, *, classifies: bool) -> str | None:
    """Return the repeated identifier that all but fixes the label."""
    best, strongest = None, 0.8 if classifies else 0.93
    for column in columns:
        levels, rows = len(column.distinct), len(outcome)
        if not _FEWEST_GROUPS <= levels <= 0.9 * len(column.present) or column.missing.mean() > 0.2:
            continue
        many = levels >= max(min(100, rows / 25), 0 if column.family == "text" else 30)
        if not (column.family == "text" or column.is_whole) or not (
            many or named_like_id(column.name)
        ):
            continue
        repeated = (np.bincount(column.codes)[column.codes] > 1) & ~column.missing
        shared = outcome[repeated] - outcome[repeated].mean(axis=0)
        strength = explained(column.codes[repeated], shared)
        if strength <= strongest or repeated.mean() < 0.3:
            continue
        if (
            column.family == "text"
            or is_numeric_code(column, outcome)
            or _is_jumbled(column, outcome)
        ):
            best, strongest = column.name, strength
    return best


def _is_jumbled(column: Column, outcome: Floats) -> bool:
    """Whether neighbouring values have unrelated labels, as a measurement's would not."""
    one_each = np.unique(column.codes, return_index=True)[1]
    return neighbour_correlation(outcome[one_each]) < 0.4


def duplicate_sets(columns: Sequence[Column], target: Floats) -> Integers | None:
    """Number the sets of rows that are equal but for their ids; None if there is no need."""
    rows = len(target)
    telling = [c for c in columns if not _labels_rows(c)] + [Column("", "DOUBLE", target)]
    if any(len(column.distinct) == rows for column in telling):
        return None
    keys = np.zeros(rows, dtype=np.uint64)
    chance = 1.0
    for column in telling:
        keys = (keys ^ (keys >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)
        keys += column.codes.astype(np.uint64) + np.uint64(1)
        chance *= float(((np.bincount(column.codes) / rows) ** 2).sum())
    distinct, sets = np.unique(keys, return_inverse=True)
    # Where independent rows would often coincide too, repeats are natural.
    natural = len(distinct) * chance > 0.1 or len(distinct) < 2 * _FEWEST_GROUPS
    return None if natural or len(distinct) == rows else sets


def _labels_rows(column: Column) -> bool:
    unique = len(column.distinct) == len(column.values)
    return unique and (column.family == "text" or numbers_rows(column) is not None)
