"""Whether the model's error, or the target itself, moves through the holdout's period."""

from collections.abc import Iterator
from typing import NamedTuple

from woodduck.reporting.blocks import Block, Chart, Pair
from woodduck.reporting.charts.plot import Axis, Plot
from woodduck.reporting.run import Result, RunFacts
from woodduck.sqltext import identifier
from woodduck.wording.formats import day, percent, trimmed

MOST_SPANS = 24
_OF_AMOUNTS = {"actual": "actual", "predicted": "predicted", "error": "abs(predicted - actual)"}
_OF_CLASSES = {
    "actual": "(actual::varchar = (select label from target_classes where class = 1))::double",
    "predicted": "probabilities[2]",
    "error": "(predicted != actual)::double",
}


class _Span(NamedTuple):
    moment: float
    outcome: float
    expected: float
    error: float


def errors_over_time(run: RunFacts) -> Iterator[Block]:
    dates = (
        name for name, p in run.profiles.items() if p.kind == "date" and not run.is_masked(name)
    )
    clock = run.profiles.get(run.info.time_column or next(dates, ""))
    if not clock or clock.kind not in ("date", "number") or run.is_masked(clock.name):
        return
    dated, column = clock.kind == "date", f"source.{identifier(clock.name)}"
    # A share of wrong classes needs more rows than a mean to hold still.
    rows_per_span, measures = (60, _OF_CLASSES) if run.task.classifies else (20, _OF_AMOUNTS)
    most = min(MOST_SPANS, max(4, run.scored_rows // rows_per_span))
    time = f"epoch({column})" if dated else f"{column}::double"
    spans = run.query(_Span, "error_over_time", time=time, spans=most, **measures)
    if len(spans.rows) >= 3:
        axis = Axis([row.moment for row in spans.rows], clock.name, "time" if dated else "number")
        yield Pair(list(_charts(run, spans, axis)))


def _charts(run: RunFacts, spans: Result[_Span], time: Axis) -> Iterator[Chart]:
    rows, when = spans.rows, day if time.kind == "time" else trimmed
    show, what, error, scale = run.plain_format, "means", "average miss", Axis([])
    if run.task.classifies:
        show, what, error = percent, f"shares of {run.positive}", "share wrong"
        scale = Axis([0], kind="percent")
    if "timeline" in run.task.report_parts:
        values = [*scale.values, *(value for row in rows for value in (row.outcome, row.expected))]
        levels = Plot(
            time, Axis(values, "", scale.kind), height=105, legend=["actual", "predicted"]
        )
        levels.add("line", [(row.moment, row.outcome) for row in rows])
        levels.add("line", [(row.moment, row.expected) for row in rows], 1)
        apart = max(rows, key=lambda row: abs(row.expected - row.outcome))
        gap = (
            f"The {what} are furthest apart around {when(apart.moment)}: "
            f"{show(apart.expected)} predicted, {show(apart.outcome)} actual."
        )
        yield Chart("Actual and predicted over time", gap, levels, queries=[spans.sql])
    misses = Plot(time, Axis([0, *(row.error for row in rows)], error, scale.kind), height=108)
    misses.add("line", [(row.moment, row.error) for row in rows])
    best, *_, worst = sorted(rows, key=lambda row: row.error)
    peak = (
        f"The {error} peaks around {when(worst.moment)}, at {show(worst.error)}. "
        f"At its lowest it is {show(best.error)}."
    )
    if worst.error == best.error:
        peak = f"The {error} is {show(best.error)} throughout."
    yield Chart("Error over time", peak, misses, queries=[spans.sql])
