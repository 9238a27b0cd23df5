"""Find the periods that history covers: its complete ones, and those that can have rows."""

from dataclasses import dataclass

import numpy as np

from woodduck import sqltext
from woodduck.arrays import Array, Floats, Integers, Mask
from woodduck.errors import WoodduckError
from woodduck.findings import Finding
from woodduck.forecasting.panel.grid import DAY, HOUR, Grid, months_of, written
from woodduck.forecasting.panel.layout import Layout
from woodduck.problem.target import coded_rows
from woodduck.sqltext import identifier
from woodduck.tasks.forecast import CYCLES
from woodduck.warehouse import Database
from woodduck.warehouse.types import is_one_of
from woodduck.wording.formats import number
from woodduck.wording.prose import capitalised, counted, listed

# Over 50 years of hours.
MOST_PERIODS = 500_000
# Times such as 1900-01-01 are in few rows, and further from the rest than those are long.
_STRAY_SHARE = 0.01
# An end is judged against two cycles before it, or this many periods, and never fewer than these.
_USUAL_PERIODS, _FEWEST_USUAL = 14, 3
# Rows that stop short by this share of a period, beyond what is usual, leave it unfinished.
_USUAL_SLACK, _SHORT_BY = 0.95, 0.02
# The last period has lost rows or collapsed if it is under this share of the least before it, and
# further below that than this many standard deviations of those before it.
_FEWER_ROWS, _COLLAPSE, _DEVIATIONS = 0.8, 0.5, 2
# A place in the cycle is closed once it has come round this often with no row.
_FEWEST_ROUNDS = 4


@dataclass(frozen=True)
class Span:
    # Ticks: of period 0, of the last complete period, and of the last with a target.
    first: int
    origin: int
    latest: int
    # The ticks that have a target.
    seen: Integers
    # For each of those, the columns of panel_periods.sql.
    facts: dict[str, Array]
    findings: list[Finding]

    def expected(self, layout: Layout) -> Mask:
        """For each period up to the horizon, whether it can have a row."""
        ticks = np.arange(self.first, self.origin + layout.horizon + 1)
        cycle, seen = CYCLES.get(layout.every, 1), np.isin(ticks, self.seen)
        # A year is no whole number of weeks.
        can_tell = layout.every != "week" and self.origin - self.first >= _FEWEST_ROUNDS * cycle - 1
        is_open = np.isin(ticks % cycle, self.seen % cycle) | (not can_tell)
        skipped = at_clock_change(layout, ticks) & (ticks <= self.origin)
        return np.asarray(seen | (is_open & ~skipped))


def at_clock_change(layout: Layout, ticks: Integers) -> Mask:
    """Clocks change in the small hours of a Sunday in spring or autumn."""
    if layout.every != "hour":
        return np.zeros(len(ticks), bool)
    moments = ticks * HOUR
    in_season = np.isin(months_of(moments) % 12 + 1, (3, 4, 9, 10, 11))
    return np.asarray(in_season & (moments // DAY % 7 == 3) & (ticks % 24 <= 3))


def find_span(db: Database, rows: str, layout: Layout) -> Span:
    facts = db.arrays(sqltext.load("forecast/panel_periods", rows=rows))
    if len(facts["tick"]) < 2:
        raise WoodduckError(
            f"{layout.target!r} has a value in {counted(len(facts['tick']), layout.every)}, which "
            "is too few to forecast from. Give a longer history."
        )
    kept, findings = _without_strays(facts["tick"], facts["rows"], layout.grid)
    facts = {name: values[kept] for name, values in facts.items()}
    ticks, grid = facts["tick"], layout.grid
    first, origin = int(ticks[0]), int(ticks[-1])
    if origin - first > MOST_PERIODS:
        raise WoodduckError(
            f"From {grid.name(first)} to {grid.name(origin)} is {origin - first:,} {grid.every}s, "
            f"and the limit is {MOST_PERIODS:,}. Give a shorter history, or use --every."
        )
    if layout.sums and _stands_out((facts["earliest"] - grid.starts(ticks))[::-1], grid):
        message = (
            f"The rows start on {written(int(facts['earliest'][0]))}, part of the way through "
            f"{grid.name(first)}, so that {grid.every} is left out."
        )
        findings.append(Finding("unfinished_period", message, layout.clock.columns))
        first += 1
    if unfinished := _unfinished(facts, layout):
        findings.append(unfinished)
        origin -= 1
    return Span(first, origin, int(ticks[-1]), ticks, facts, findings)


def unusable_rows(
    db: Database, history: str, layout: Layout, span: Span
) -> tuple[int, list[Finding]]:
    """Return how many rows have a usable target, and what is wrong with the others."""
    target = layout.target
    [(usable, untimed, coded, blank)] = db.rows(
        "select count(_amount), count(_amount) filter (_tick is null), "
        f"count(*) filter ({is_one_of(identifier(target), layout.sentinels)}), "
        f"count(*) filter (_amount is null and _tick <= {span.latest}) from {history}"
    )
    findings = coded_rows(target, layout.sentinels, coded)
    if untimed:
        message = f"Rows with no time in {listed(layout.clock.columns)} are left out: {untimed:,}."
        findings.append(Finding("missing_time", message, layout.clock.columns, warning=True))
    if blank > coded:
        message = f"{target} has no usable value in {counted(blank, 'row')} of the history. "
        message += "Such a value is taken as unknown, not as 0"
        message += ", and a sum is of its period's other rows." if layout.sums else "."
        findings.append(Finding("missing_target", message, (target,)))
    return usable, findings


def _without_strays(ticks: Integers, rows: Integers, grid: Grid) -> tuple[slice, list[Finding]]:
    shares = np.cumsum(rows) / rows.sum()
    low, high = (int(at) for at in np.searchsorted(shares, [_STRAY_SHARE, 1 - _STRAY_SHARE]))
    reach = max(ticks[high] - ticks[low], CYCLES.get(grid.every, 1))
    breaks = np.flatnonzero(np.diff(ticks) > reach) + 1
    start = int(max(breaks[breaks <= low], default=0))
    stop = int(min(breaks[breaks > high], default=len(ticks)))
    if not (lost := int(rows.sum() - rows[start:stop].sum())):
        return slice(None), []
    message = (
        f"Times far from all the others, such as {grid.name(int(ticks[0 if start else -1]))}, are "
        f"taken as mistakes, which leaves out {counted(lost, 'row')}."
    )
    return slice(start, stop), [Finding("stray_times", message, warning=True)]


def _stands_out(slack: Integers, grid: Grid) -> bool:
    """Whether the last of these periods has more time without rows at its edge than is usual."""
    if len(slack) < _FEWEST_USUAL:
        return False
    length = np.diff(grid.starts(np.arange(2)))[0]
    usual = np.quantile(slack[1:-1], _USUAL_SLACK, method="higher")
    return bool(slack[-1] > usual + _SHORT_BY * length)


def _unfinished(facts: dict[str, Array], layout: Layout) -> Finding | None:
    grid, ticks = layout.grid, facts["tick"]
    name, rows, totals = grid.name(int(ticks[-1])), facts["rows"], facts["total"]
    ending = f"is taken as unfinished: that {grid.every} is left out, and forecast instead."
    usual = slice(-1 - max(_USUAL_PERIODS, 2 * CYCLES.get(grid.every, 1)), -1)
    if layout.sums and (facts["latest"] > facts["earliest"]).any():
        if not _stands_out(grid.starts(ticks + 1) - facts["latest"], grid):
            return None
        stop = written(int(facts["latest"][-1]))
        message = f"The rows stop on {stop}, before the end of {name}, which {ending}"
        return Finding("unfinished_period", message, layout.clock.columns)
    if _falls(rows[-1], rows[usual], _FEWER_ROWS):
        fall = f"{counted(rows[-1], 'row')} with a value", f"{rows[usual].min():,}"
    elif _falls(totals[-1], totals[usual], _COLLAPSE):
        fall = f"a total of {number(totals[-1])}", number(totals[usual].min())
    else:
        return None
    message = (
        f"{capitalised(name)} has {fall[0]}, where each of the {len(rows[usual])} {grid.every}s "
        f"with values before it has at least {fall[1]}. It {ending}"
    )
    return Finding("unfinished_period", message, (layout.target,), warning=True)


def _falls(last: float, usual: Floats, share: float) -> bool:
    if len(usual) < _FEWEST_USUAL or usual.min() <= 0:
        return False
    return bool(last < min(share * usual.min(), usual.min() - _DEVIATIONS * usual.std()))
