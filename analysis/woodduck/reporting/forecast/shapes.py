"""The seasonal shapes of the history, each from two stretches, so that chance shows."""

import calendar
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from woodduck.reporting.blocks import Chart
from woodduck.reporting.charts.plot import Axis, Plot
from woodduck.reporting.forecast.facts import ForecastFacts
from woodduck.sqltext import identifier
from woodduck.wording.formats import number, percent, signed
from woodduck.wording.prose import together

# The largest series make most of a total's shape.
_MOST_SERIES = 100
# The moving average takes a cycle, and each of the two stretches needs another.
_FEWEST_CYCLES = 3


class _Cycle(NamedTuple):
    title: str
    # DuckDB's function for a time's place in it, and the name of each place.
    part: str
    names: dict[int, str]
    periods: int
    # How many of the latest are read.
    repeats: int


class _Place(NamedTuple):
    place: int
    later: bool
    first: int
    last: int
    above: float
    level: float
    negative: bool


_HOURS = ("hour of the day", "hour", {hour: f"{hour}:00" for hour in range(24)})
_DAYS = ("day of the week", "isodow", dict(enumerate(calendar.day_abbr, 1)))
_MONTHS = ("month", "month", dict(enumerate(calendar.month_abbr[1:], 1)))
_CYCLES = {
    "hour": (_Cycle(*_HOURS, 24, 29), _Cycle(*_DAYS, 168, 9)),
    "day": (_Cycle(*_DAYS, 7, 27), _Cycle(*_MONTHS, 365, 5)),
    "week": (_Cycle(*_MONTHS, 52, 5),),
    "month": (_Cycle(*_MONTHS, 12, 7),),
    "quarter": (_Cycle("calendar quarter", "quarter", {q: f"Q{q}" for q in (1, 2, 3, 4)}, 4, 7),),
}


def seasonal_shapes(run: ForecastFacts) -> Iterator[Chart]:
    for cycle in () if run.periods.counter else _CYCLES.get(run.every, ()):
        if run.origin + 1 < _FEWEST_CYCLES * cycle.periods:
            continue
        found = run.query(
            _Place,
            "forecast/shape",
            first=run.origin + 1 - cycle.repeats * cycle.periods,
            before=cycle.periods // 2,
            after=(cycle.periods - 1) // 2,
            part=cycle.part,
            time=identifier(run.info.time_column or ""),
            most=_MOST_SERIES,
            **run.slots,
        )
        halves = [list(rows) for _, rows in groupby(found.rows, lambda row: row.later)]
        varies = any(abs(row.above) > 1e-9 * abs(row.level) for row in found.rows)
        if varies and len(halves) == 2 and len(halves[1]) > 1:
            yield _chart(run, cycle, halves, found.sql)


def _chart(run: ForecastFacts, cycle: _Cycle, halves: Sequence[list[_Place]], sql: str) -> Chart:
    as_share = all(row.level > 0 and not row.negative for half in halves for row in half)
    lines = [[(r.place, r.above / (r.level if as_share else 1)) for r in half] for half in halves]
    up = Axis(
        [0, *(y for line in lines for _, y in line)],
        f"{run.info.target}, against its level at the time",
        "percent" if as_share else "number",
    )
    plot = Plot(
        Axis(list(cycle.names), names=cycle.names), up, height=100, legend=["Lately", "Before"]
    )
    for place, line in enumerate(reversed(lines)):
        plot.add("line", line, place)
    lowest, *_, highest = sorted(lines[1], key=lambda point: point[1])
    high, low = (
        f"{cycle.names[place]} ({signed(y, percent if as_share else number)})"
        for place, y in (highest, lowest)
    )
    lately = run.periods.span(min(r.first for r in halves[1]), max(r.last for r in halves[1]))
    note = together(
        f"Lately is {lately}. Where the stretch before it differs, the shape is changing, or is",
        "chance.",
        run.counts.forecast > _MOST_SERIES and f"From the {_MOST_SERIES} largest series.",
    )
    takeaway = f"Lately the high point is {high}, and the low point {low}."
    return Chart(f"By {cycle.title}", takeaway, plot, queries=[sql], note=note)
