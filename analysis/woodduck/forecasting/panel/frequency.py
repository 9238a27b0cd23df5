"""Find the period from the gaps between a table's times."""

from dataclasses import dataclass, field, replace

import numpy as np

from woodduck.arrays import Integers
from woodduck.errors import WoodduckError
from woodduck.findings import Finding
from woodduck.forecasting.panel.clocks import Clock
from woodduck.forecasting.panel.grid import DAY, HOUR, LENGTHS, MONTHS, Every, Grid, months_of
from woodduck.warehouse import Database
from woodduck.wording.prose import listed

_LATEST_TIMES = 5_000
# Months differ in length, and a clock change or a holiday moves a time a little.
_NEAR = 0.15
# The share of gaps that must be one period, and that may be far less than one.
_REGULAR, _SHORTER = 0.4, 0.02
# Local midnights are from 13 hours before those of UTC to 11 hours after.
_FURTHEST_EAST = 13 * HOUR
# The last working day of a month is this near to its end.
_MONTH_END = 4 * DAY


@dataclass(frozen=True)
class Frequency:
    clock: Clock
    grid: Grid
    reason: str
    # Whether the rows' times are finer than the periods.
    is_finer: bool = False
    findings: list[Finding] = field(default_factory=list)


def find_frequency(db: Database, clock: Clock, every: Every | None) -> Frequency:
    moments = _moments(db, clock)
    name = listed(clock.columns)
    if clock.is_step:
        return _steps(clock, moments, every)
    own = own_period(moments)
    if own and every in (None, own):
        clock, moments = _local(clock, moments, own)
        reason = f"The times in {name} are most often one {own} apart."
        return Frequency(clock, _fitted(own, moments), reason)
    usual = float(np.median(np.diff(moments)))
    if every is None:
        fitting = next((e for e in LENGTHS if LENGTHS[e] >= usual and e != "hour"), "year")
        raise WoodduckError(
            f"The times in {name!r} are not one hour, day, week, month, quarter or year apart. "
            f"To sum the rows to periods, give --every, such as --every {fitting}.",
            about=["every"],
        )
    if own and LENGTHS[own] > LENGTHS[every]:
        raise WoodduckError(
            f"The times in {name!r} are one {own} apart, so they can't be split by {every}. "
            f"Give --every {own}, or a longer period."
        )
    reason = f"The rows are summed by {'ISO week' if every == 'week' else every} of {name}"
    reason += ", as --every asks."
    if clock.may_be_zoned:
        reason += " Any time with a zone is read in UTC."
    message = (
        f"Each week counts whole in the {every} that its time is in, so some {every}s hold a week "
        "more than others."
    )
    uneven = [Finding("uneven_periods", message, clock.columns)] if own == "week" else []
    return Frequency(replace(clock, writes=()), Grid.of_calendar(every), reason, True, uneven)


def _moments(db: Database, clock: Clock) -> Integers:
    distinct = f"select distinct epoch_us({clock.reads}) as moment from source"
    latest = f"from ({distinct}) where moment is not null order by 1 desc limit {_LATEST_TIMES}"
    moments: Integers = db.arrays(latest)["moment"][::-1]
    if len(moments) < 2:
        held = "the same time in every row" if len(moments) else "no time that can be read"
        raise WoodduckError(
            f"{listed(clock.columns)!r} holds {held}. Name another column with --time.",
            about=["time"],
        )
    return moments


def _steps(clock: Clock, moments: Integers, every: Every | None) -> Frequency:
    name, length = clock.columns[0], int(np.gcd.reduce(np.diff(moments)))
    if every:
        raise WoodduckError(
            f"--every needs dates, but {name!r} holds plain numbers. Leave --every out, or give "
            "--time a column of dates."
        )
    reason = f"{name} is a plain number that rises in steps of {length:,}."
    return Frequency(clock, Grid("step", length, int(moments[0] % length)), reason)


def own_period(moments: Integers) -> Every | None:
    gaps = np.diff(moments)
    for every, length in LENGTHS.items():
        regular = (np.abs(gaps / length - 1) <= _NEAR).mean() >= _REGULAR
        if regular and (gaps < length / 2).mean() <= _SHORTER:
            return every
    return None


def _local(clock: Clock, moments: Integers, every: Every) -> tuple[Clock, Integers]:
    """In UTC, a local midnight moves by an hour in summer, and may fall on the day before."""
    changes = np.diff(np.unique(moments % DAY)).tolist()
    if not clock.may_be_zoned or every == "hour" or changes not in ([HOUR], [DAY - HOUR]):
        return clock, moments
    reads = f"date_trunc('day', {clock.reads} + to_microseconds({_FURTHEST_EAST}))"
    return replace(clock, reads=reads, writes=()), (moments + _FURTHEST_EAST) // DAY * DAY


def _fitted(every: Every, moments: Integers) -> Grid:
    """Future periods are named as the data names its own."""
    grid = Grid.of_calendar(every)
    if every in MONTHS:
        months, monthly = months_of(moments), Grid.of_calendar("month")
        at_end = np.median(monthly.starts(months + 1) - moments) <= _MONTH_END
        label = 0 if at_end else _commonest(moments - monthly.starts(months))
        return Grid(every, grid.length, _commonest(months % grid.length), label, bool(at_end))
    label = _commonest(moments % grid.length)
    if every == "week":
        # A time that a holiday has moved belongs to the nearest week.
        return Grid(every, grid.length, label // DAY * DAY - 3 * DAY, 3 * DAY + label % DAY)
    return replace(grid, label=label)


def _commonest(values: Integers) -> int:
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()])
