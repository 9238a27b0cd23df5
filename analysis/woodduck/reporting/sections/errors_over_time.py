"""Whether the model's error, or the target itself, moves through the holdout's period."""

from collections.abc import Iterator

from woodduck.reporting.blocks import Block, Chart, Pair
from woodduck.reporting.charts.plot import Axis, Plot
from woodduck.reporting.run import Run
from woodduck.sqltext import identifier
from woodduck.wording.formats import day, percent, trimmed
from woodduck.wording.prose import named

MOST_SPANS = 24
_OF_AMOUNTS = {"actual": "actual", "predicted": "predicted", "error": "abs(predicted - actual)"}
_OF_CLASSES = {
    "actual": "(actual::varchar = (select label from target_classes where class = 1))::double",
    "predicted": "probabilities[2]",
    "error": "(predicted != actual)::double",
}


def errors_over_time(run: Run) -> Iterator[Block]:
    dates = (
        name
        for name, profile in run.profiles.items()
        if profile.kind == "date" and not run.is_masked(name)
    )
    name = run.info.time_column or next(dates, None)
    if name not in run.profiles or run.profiles[name].kind not in ("date", "number"):
        return
    if run.is_masked(name):
        return
    dated, column = run.profiles[name].kind == "date", f"source.{identifier(name)}"
    # A share of wrong classes needs more rows than a mean to hold still.
    rows_per_span = 20 if run.regression else 60
    spans = run.query(
        "error_over_time",
        time=f"epoch({column})" if dated else f"{column}::double",
        spans=min(MOST_SPANS, max(4, run.scored_rows // rows_per_span)),
        **(_OF_AMOUNTS if run.regression else _OF_CLASSES),
    )
    if len(rows := spans.rows) < 3:
        return
    time = Axis([row.moment for row in rows], name, "time" if dated else "number")
    when, shares = day if dated else trimmed, not run.regression
    show, error = (percent, "share wrong") if shares else (run.format("mae"), "average miss")
    charts = []
    if run.regression or run.binary:
        values = [value for row in rows for value in (row.outcome, row.expected)]
        means = Axis([*values, *[0] * shares], kind="percent" if shares else "number")
        levels = Plot(time, means, height=105, legend=["actual", "predicted"])
        levels.add("line", [(row.moment, row.outcome) for row in rows])
        levels.add("line", [(row.moment, row.expected) for row in rows], 1)
        apart = max(rows, key=lambda row: abs(row.expected - row.outcome))
        what = f"shares of {named(run.class_name(1))}" if shares else "means"
        gap = (
            f"The {what} are furthest apart around {when(apart.moment)}: "
            f"{show(apart.expected)} predicted, {show(apart.outcome)} actual."
        )
        charts += [Chart("Actual and predicted over time", gap, levels, queries=[spans.sql])]
    sizes = Axis([0, *(row.error for row in rows)], error, kind="percent" if shares else "number")
    misses = Plot(time, sizes, height=108)
    misses.add("line", [(row.moment, row.error) for row in rows])
    best, *_, worst = sorted(rows, key=lambda row: row.error)
    peak = (
        f"The {error} peaks around {when(worst.moment)}, at {show(worst.error)}. "
        f"At its lowest it is {show(best.error)}."
    )
    if worst.error == best.error:
        peak = f"The {error} is {show(best.error)} throughout."
    yield Pair([*charts, Chart("Error over time", peak, misses, queries=[spans.sql])])
