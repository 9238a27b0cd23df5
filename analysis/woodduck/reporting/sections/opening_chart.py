"""The one chart of page one: what the model found, for a reader who knows no metric."""

from collections.abc import Iterator
from typing import NamedTuple

from woodduck.models.candidates import WITHOUT_SUSPECTS
from woodduck.reporting.blocks import Chart
from woodduck.reporting.charts.plot import Axis, Plot, share_axis
from woodduck.reporting.decision import Decision
from woodduck.reporting.run import RunFacts
from woodduck.reporting.sections.regression_errors import against_actual
from woodduck.wording.formats import percent
from woodduck.wording.prose import named, together

_HEIGHT, _BAR, _MOST_CLASSES = 115, 17, 7


class _Gain(NamedTuple):
    model: str
    share: float
    caught: float


def opening_chart(run: RunFacts, decision: Decision) -> Iterator[Chart]:
    if decision.outcomes:
        yield gains_chart(run, decision)
    elif run.task.classifies:
        yield from _classes_found(run)
    elif run.scored_rows >= run.fewest_rows:
        yield against_actual(run, height=_HEIGHT)


def gains_chart(run: RunFacts, decision: Decision) -> Chart:
    gains, tenth = run.query(_Gain, "gains"), decision.outcomes["tenth"]
    models = [run.info.model, *{WITHOUT_SUSPECTS} & run.models.keys()]
    plot = Plot(
        share_axis("share of rows, the likeliest first"),
        share_axis("share caught"),
        height=_HEIGHT,
        legend=["the model", "without the suspects"] if models[1:] else (),
    )
    plot.add("guide", [(0, 0), (1, 1)])
    # Each step must rest on enough rows to be shown.
    step = 1 if run.fewest_rows == 1 else 10
    for series, model in enumerate(models):
        points = [(row.share, row.caught) for row in gains.rows if row.model == model]
        plot.add("line", [(0, 0), *points[step - 1 :: step]], series)
    plan = decision.plan if decision.is_sound and decision.is_asked else tenth
    plot.add("halos", [(plan.share, plan.caught)])
    half = next(r for r in gains.rows if r.model == run.info.model and r.share == 0.5)
    takeaway = together(
        not decision.leads and decision.finding(),
        f"The top half holds {percent(half.caught)} of the rows {decision.those}.",
        f"For the top 10%, the 95% interval is {percent(tenth.caught_low)} to",
        f"{percent(tenth.caught_high)}.",
        "Picking at random would follow the dashed line. The ring marks",
        "the top 10%." if plan is tenth else "the picks that are described above.",
    )
    return Chart("What the top of the list catches", takeaway, plot, queries=[gains.sql])


def _classes_found(run: RunFacts) -> Iterator[Chart]:
    every = run.class_scores.rows
    commonest = sorted(every, key=lambda row: -row.rows)[:_MOST_CLASSES]
    if not (rows := sorted(commonest, key=lambda row: -row.recall)):
        return
    labels = [run.class_name(row.class_index) for row in rows]
    plot = Plot(
        share_axis("share of its rows found"),
        Axis([], levels=labels),
        height=max(_BAR * len(rows), _HEIGHT // 2),
        level_bars=[(row.recall, percent(row.recall), None) for row in rows],
    )
    best, worst = (f"{percent(rows[k].recall)} of the {named(labels[k])} rows" for k in (0, -1))
    takeaway = together(
        f"In the test, the model found {best}" + (f", and {worst}." if rows[1:] else "."),
        len(rows) < len(run.classes)
        and f"These are the test's commonest {len(rows)} of the {len(run.classes)} classes.",
    )
    yield Chart("How much of each class it finds", takeaway, plot, queries=[run.class_scores.sql])
