"""Find a plain number that keeps time, such as `day` running from 1 to 200."""

from collections.abc import Sequence

import numpy as np

from woodduck.arrays import Floats, Integers
from woodduck.columns import association
from woodduck.columns.association import additive_residuals, is_autocorrelated, level_sums
from woodduck.columns.column import MOST_MISSING, Column, name_words
from woodduck.columns.identifiers import named_like_id

_CYCLING_WORDS = {"second", "minute", "hour", "day", "week", "month", "quarter"}
_RUNNING_WORDS = {"t", "time", "tick", "step", "timestep", "period", "elapsed", "cycle", "frame"}
_RUNNING_WORDS |= {"year", "wave", "sec"}
_TIME_WORDS = {word + s for word in _CYCLING_WORDS | _RUNNING_WORDS for s in ("", "s")}
# These only restate the file's order.
_ORDER_WORDS = {"order", "index", "row", "no", "nr", "number", "serial", "rank", "obs", "column"}
_FEWEST_TICKS = 12
# A clock may start again for each machine or shop, but the minutes of an hour are no clock.
_LONGEST_CYCLE = 60
# The share of steps that go one way, and of those that are this near to the usual step.
_ONE_WAY, _EVEN, _NEAR_STEP = 0.95, 0.6, 0.25
# What neighbours must share of their errors, and the standard errors that it must stand out by.
_BY_ROW, _BY_TICK = (0.15, 4), (0.3, 3)
# The share of the errors' variance that the means of ticks must hold.
_TICKS_SHARE = 0.15
# A sharp bend that the trend misses makes a few large errors, which must not decide.
_CLIPPED_AT = 0.9
# A dose may act along any smooth curve. Under the name of a time, a wavy one is a season.
_TICKS_A_KNOT, _MOST_KNOTS, _KNOTS_IN_TIME = 20, 25, 2
# Price tiers and pay bands jump, by this many times the usual change from one value to the next.
_JUMP, _MOST_JUMPS = 5, 25
_MOST_ROWS = 50_000


def find_clock(columns: Sequence[Column], outcome: Floats) -> str | None:
    """Return a number that rises in even steps, and whose neighbours share their errors."""
    ticking = [column for column in columns if _ticks(column)]
    # Of several, trust the name, and then the one that tells the most moments apart.
    ranked = sorted(ticking, key=lambda c: (not _is_named_like_time(c), -len(c.distinct)))
    others = [c for c in columns if c not in ticking and c.family in ("number", "boolean", "text")]
    others = association.covariates(others)
    for clock in ranked:
        in_time = _is_named_like_time(clock)
        if not in_time and (_only_counts_rows(clock) or association.is_sorted_by(outcome)):
            continue
        rows = np.flatnonzero(~clock.missing)[:_MOST_ROWS]
        if _shares_errors(clock.take(rows), [c.take(rows) for c in others], outcome[rows], in_time):
            return clock.name
    return None


def _is_named_like_time(column: Column) -> bool:
    """A plural that leads, as in `years_experience`, is how long something has lasted."""
    words = name_words(column.name)
    lasted = len(words) > 1 and words[0].endswith("s")
    return bool(_TIME_WORDS & set(words[lasted:]))


def _only_counts_rows(column: Column) -> bool:
    words = name_words(column.name)
    unnamed = len("".join(words)) <= 1 and len(column.distinct) == len(column.present)
    return unnamed or named_like_id(column.name) or bool(_ORDER_WORDS & set(words))


def _ticks(column: Column) -> bool:
    if column.family != "number" or len(column.distinct) < _FEWEST_TICKS:
        return False
    steps = np.diff(column.present)
    steps = steps[steps != 0]
    shares = steps / (np.median(steps) or 1.0)
    if (shares > 0).mean() < _ONE_WAY or (np.abs(shares - 1) < _NEAR_STEP).mean() < _EVEN:
        return False
    if (shares < -len(column.distinct) / 4).any():
        words = set(name_words(column.name))
        may_cycle = bool(words & _CYCLING_WORDS or not words & _RUNNING_WORDS)
        if may_cycle and len(column.distinct) <= _LONGEST_CYCLE:
            return False
    return bool(column.missing.mean() < MOST_MISSING)


def _shares_errors(clock: Column, others: Sequence[Column], outcome: Floats, in_time: bool) -> bool:
    ticks = len(clock.distinct)
    knots = _KNOTS_IN_TIME if in_time else int(np.clip(ticks // _TICKS_A_KNOT, 3, _MOST_KNOTS))
    errors = association.centred(outcome)
    basis = _spline(ticks, knots)
    if not in_time:
        basis = np.hstack([basis, _jumps(clock.codes, additive_residuals(others, errors))])
    for _ in range(2):
        errors = additive_residuals(others, _without_trend(clock.codes, errors, basis))
        errors = _without_trend(clock.codes, errors, basis)
    errors = association.winsorised(errors, _CLIPPED_AT)
    by_row = is_autocorrelated(errors, *_BY_ROW)
    if ticks == len(errors) or (in_time and by_row):
        return by_row
    # Rows of one value may be a group, as of a batch. In a clock, neighbouring values go together.
    sizes, sums = level_sums(clock.codes, errors)
    means = sums / sizes
    matters = (sizes * means**2).sum() > _TICKS_SHARE * (errors**2).sum()
    return bool(matters) and is_autocorrelated(means, *_BY_TICK)


def _spline(ticks: int, knots: int) -> Floats:
    """The terms of a cubic spline in the rank of the clock."""
    place = np.linspace(0, 1, ticks)[:, None]
    bends = np.maximum(place - np.arange(1, knots + 1) / (knots + 1), 0) ** 3
    return np.hstack([place ** np.arange(4), bends])


def _jumps(codes: Integers, values: Floats) -> Floats:
    """One term for each place where the level jumps."""
    sizes, changes = np.bincount(codes), np.diff(association.level_means(codes, values[:, 0]))
    changes = np.abs(changes - np.median(changes)) / np.sqrt(1 / sizes[1:] + 1 / sizes[:-1])
    largest = np.argsort(-changes)[:_MOST_JUMPS]
    places = largest[changes[largest] > _JUMP * np.median(changes)]
    return (np.arange(len(sizes))[:, None] > places).astype(float)


def _without_trend(codes: Integers, values: Floats, basis: Floats) -> Floats:
    sizes, sums = level_sums(codes, values)
    weight = np.sqrt(sizes)
    fitted = basis @ np.linalg.lstsq(basis * weight, sums / weight, rcond=None)[0]
    return np.asarray(values - fitted[codes])
