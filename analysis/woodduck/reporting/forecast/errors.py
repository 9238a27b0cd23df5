"""Where a forecast was wrong: against what happened, by step and by series."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from woodduck.reporting.blocks import (
    Block,
    Chart,
    DataTable,
    Pair,
    Paragraph,
    ReportSection,
    figures,
    words,
)
from woodduck.reporting.charts.drawing import PAGE_WIDTH
from woodduck.reporting.charts.plot import Axis, Plot
from woodduck.reporting.forecast.facts import MOST_LISTED, ForecastFacts
from woodduck.wording.formats import alike, count, number, percent
from woodduck.wording.prose import counted, together

_MOST_STEPS_DRAWN = 30
# A series is doubtful if its misses are this many times the usual share of its size.
_DOUBTFUL = 1.5


class _Tested(NamedTuple):
    period: int
    origin: int
    held: bool
    series: int
    actual: float
    predicted: float
    baseline: float
    low: float | None
    high: float | None


class _Steps(NamedTuple):
    first: int
    last: int
    forecasts: int
    origins: int
    miss: float
    naive_miss: float


class _Contest(NamedTuple):
    won: int
    lost: int


class _Doubtful(NamedTuple):
    keys: list[str | None]
    doubtful: int
    actual: float
    predicted: float
    miss: float
    naive_miss: float
    covered: float | None


def where_it_was_wrong(run: ForecastFacts) -> ReportSection | None:
    blocks = [*_backtests(run), *_by_step(run), *(() if run.is_single else _by_series(run))]
    return ReportSection("Where it was wrong", blocks) if blocks else None


def _backtests(run: ForecastFacts) -> Iterator[Block]:
    first = run.origin + 1 - max(run.shown_periods, 3 * run.setup.horizon)
    found = run.query(_Tested, "forecast/backtests", first=first)
    rows, at = found.rows, run.periods.places
    if not (held := [row for row in rows if row.held]):
        return
    band = [(at[r.period], r.low, r.high) for r in held if r.low is not None and r.high is not None]
    values = [y for row in rows for y in (row.actual, row.predicted)]
    up = Axis([*values, *(y for _, *ends in band for y in ends)], run.info.target)
    start = max(rows[0].origin, rows[0].period - 1)
    along, legend = run.periods.axis(start, rows[-1].period), ["What happened", "Backtest"]
    plot = Plot(along, up, width=PAGE_WIDTH, height=130, legend=legend)
    plot.add("band", band, 1)
    origins = sorted({row.origin for row in rows if row.origin >= start})
    # Where every period is an origin, the guides would say nothing.
    guided = len(origins) < len(rows)
    ends = (-math.inf, math.inf, math.nan)
    plot.add("guide", [(at[origin], y) for origin in origins if guided for y in ends])
    plot.add("line", [(at[row.period], row.actual) for row in rows])
    plot.add("line", [(at[row.period], row.predicted) for row in rows], 1)
    sizes = [row.series for row in rows]
    note = together(
        "Each upright line is an origin, from which a new forecast starts."
        if guided
        else "Each point is forecast from an origin of its own.",
        band and f"The band is the last origin's {percent(run.info.interval_level)} interval.",
        min(sizes) < max(sizes)
        and f"Both lines add up only the series with an outcome, of which there are "
        f"{count(min(sizes))} to {count(max(sizes))}.",
    )
    title = "Backtests against what happened" + ("" if run.is_single else ", in total")
    yield Chart(title, _last_origin(run, held), plot, queries=[found.sql], note=note)


def _last_origin(run: ForecastFacts, held: Sequence[_Tested]) -> str:
    miss = fmean(abs(row.predicted - row.actual) for row in held)
    naive = fmean(abs(row.baseline - row.actual) for row in held)
    inside = [r.low <= r.actual <= r.high for r in held if r.low is not None and r.high is not None]
    show = alike([miss, naive])
    against = "" if run.chosen is run.naive else f", and the seasonal naive one by {show(naive)}"
    return together(
        f"From the last origin, the {'forecast' if run.is_single else 'forecast of the total'}",
        f"missed by {show(miss)}{' on average' if held[1:] else ''}{against}.",
        inside
        and f"What happened lay in the band in {count(sum(inside))} of "
        f"{run.periods.counted(len(inside))}.",
    )


def _by_step(run: ForecastFacts) -> Iterator[Block]:
    width = math.ceil(run.setup.horizon / _MOST_STEPS_DRAWN)
    found = run.query(_Steps, "forecast/steps", paired=run.paired, width=width)
    if len(rows := found.rows) < 2:
        return
    lines = {"The model": [r.miss for r in rows], "Seasonal naive": [r.naive_miss for r in rows]}
    if run.chosen is run.naive:
        del lines["The model"]
    steps = [(row.first + row.last) / 2 for row in rows]
    along = Axis([1, rows[-1].last], f"{run.every}s ahead", "whole")
    up = Axis([0, *(miss for line in lines.values() for miss in line)], "average miss")
    plot = Plot(along, up, height=100, legend=list(lines))
    for place, line in enumerate(lines.values()):
        plot.add("line", zip(steps, line, strict=True), place)
    near, far = rows[: len(rows) // 2], rows[len(rows) // 2 :]
    origins = [row.origins for row in rows]
    takeaway = together(
        f"Over all backtests, the average miss{'' if run.is_single else ' of one series'} is",
        f"{_miss_over(run, near)}, and {_miss_over(run, far)}.",
        min(origins) < max(origins) and "Not every origin reaches every step.",
        run.setup.season > 1
        and "The steps fall on different parts of the season, which moves their errors too.",
    )
    yield Pair([Chart("Error by step", takeaway, plot, queries=[found.sql])])


def _miss_over(run: ForecastFacts, rows: Sequence[_Steps]) -> str:
    miss = fmean([row.miss for row in rows], [row.forecasts for row in rows])
    first, last = rows[0].first, rows[-1].last
    start = f"{count(first)} to " if first < last else ""
    return f"{number(miss)} at {start}{run.periods.counted(last)} ahead"


def _by_series(run: ForecastFacts) -> Iterator[Block]:
    slots = {"paired": run.paired, "keys": run.keys, "ratio": _DOUBTFUL, "most": MOST_LISTED}
    found = run.query(_Doubtful, "forecast/doubtful", **slots)
    contest = run.query(_Contest, "forecast/contest", paired=run.paired)
    ((won, lost),), rows = contest.rows, found.rows
    against = (
        run.chosen is not run.naive
        and f"From the last origin, the model missed by less than the seasonal naive forecast in "
        f"{count(won)} of {count(run.counts.holdout_series)} series, and by more in {count(lost)}."
    )
    if not rows:
        yield from [Paragraph(against)] if against else []
        return
    show = alike(value for row in rows for value in (row.actual, row.predicted, row.miss))
    columns = [
        words("Series", [run.series_name(row.keys) for row in rows]),
        figures("Happened", [show(row.actual) for row in rows]),
        figures("Backtest", [show(row.predicted) for row in rows]),
        figures("Miss", [show(row.miss) for row in rows]),
        figures("Naive miss", [show(row.naive_miss) for row in rows]),
        figures("In band", [percent(row.covered) for row in rows]),
    ]
    takeaway = together(
        against,
        f"In {counted(rows[0].doubtful, 'running series', 'running series')}, the misses were",
        f"over {_DOUBTFUL} times what is usual for such a size.",
        rows[0].doubtful > len(rows) and f"These {len(rows)} went furthest beyond that.",
    )
    note = f"Averages per {run.every}, after the last origin."
    queries = [found.sql, contest.sql]
    yield DataTable("Series to distrust", takeaway, columns, queries=queries, note=note)
