"""Which columns the chosen model relies on, and which way each one pushes."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, islice
from typing import NamedTuple

from woodduck.reporting.blocks import Block, Cell, Chart, Section, Table, figures, in_pairs, words
from woodduck.reporting.charts.axes import Axis, level_axis, number_axis, time_axis
from woodduck.reporting.charts.inline import bar
from woodduck.reporting.charts.plot import MOST_SERIES, Plot
from woodduck.reporting.formats import day, percent, trimmed
from woodduck.reporting.prose import (
    capitalised,
    clipped,
    counted,
    named,
    sentence,
    together,
    told_apart,
)
from woodduck.reporting.run import Row, Run
from woodduck.reporting.scores import Score
from woodduck.reporting.sections.coefficients import coefficients
from woodduck.sqltext import literal

MOST_COLUMNS, MOST_EFFECTS, MOST_LEVELS, FEW_VALUES = 10, 4, 8, 6
LONG_NAME = 40
# An effect is flat if it is under this part of what the column's importance suggests.
FLAT = 0.15


class _Effect(NamedTuple):
    """A column's effect: one series of points, or one for each class."""

    name: str
    kind: str
    series: list[list[Row]]
    sql: str
    share: float


def what_drives_it(run: Run) -> Section | None:
    if run.chosen is run.baseline:
        return None
    found = list(islice(_effects(run), MOST_EFFECTS))
    # One scale for all, so that a weak effect looks weak.
    values = [point.prediction for effect in found for points in effect.series for point in points]
    effects = [_explained(run, _effect_chart(run, e, values), e, found[0]) for e in found]
    blocks = [*_importance(run, with_effects=bool(effects)), *in_pairs(effects), *coefficients(run)]
    return Section("What drives it", blocks) if blocks else None


def _importance(run: Run, *, with_effects: bool) -> Iterator[Block]:
    if not (rows := run.importance.rows[:MOST_COLUMNS]):
        return
    scores, show = [Score(row.increase, row.low, row.high) for row in rows], run.format()
    among = [value for score in scores for value in (score.value, score.high) if value]
    bars = [bar(score.value or 0, among, interval=score.interval, width=200) for score in scores]
    columns = [
        words("Column", [clipped(row.name) for row in rows]),
        words("", [Cell(drawing=drawing) for drawing in bars]),
        figures(
            f"{capitalised(run.metric.title)} worse by", [show(score.value) for score in scores]
        ),
        figures("95% interval", [Cell(aside=score.span(show)) for score in scores]),
        figures("Share", [percent(row.share) for row in rows]),
    ]
    note = (
        f"Each column was shuffled in turn on {counted(rows[0].rows, 'holdout row')}. Columns that "
        "say the same thing can cover for each other."
    )
    if with_effects:
        note += " Each effect sets one column to each value in turn, and averages the predictions."
    takeaway = "Shuffling no single column reliably worsens the score."
    tried, reliable = len(run.importance.rows), len(run.drivers)
    if reliable:
        takeaway = together(
            f"Shuffling {named(run.drivers[0].name)} does the most harm.",
            tried > 1
            and f"Of the {tried} columns tried, {'all' if reliable == tried else reliable} "
            f"reliably {'matter' if run.drivers[1:] else 'matters'}.",
        )
    yield Table("Importance", takeaway, columns, queries=[run.importance.sql], note=note)


def _effects(run: Run) -> Iterator[_Effect]:
    for column in run.drivers[:MOST_COLUMNS]:
        effects = run.query("effects", name=literal(column.name))
        for kind, rows in groupby(effects.rows, lambda row: row.kind):
            series = [list(points) for _, points in groupby(rows, lambda row: row.class_index)]
            if any(_swing(points) > 0 for points in series):
                yield _Effect(column.name, kind, series, effects.sql, column.share)


def _swing(points: list[Row]) -> float:
    return float(max(p.prediction for p in points) - min(p.prediction for p in points))


def _effect_chart(run: Run, effect: _Effect, values: list[float]) -> Chart:
    name, kind, series, sql, _ = effect
    by_level = kind == "category" or (kind == "number" and _takes_few_values(run, effect))
    if by_level:
        series = [points[:MOST_LEVELS] for points in series]
    series = sorted(series, key=_swing, reverse=True)[:MOST_SERIES]
    if kind == "category":
        order = {point.position: -point.prediction for point in series[0]}
        series = [sorted(points, key=lambda point: order[point.position]) for points in series]
    liveliest = series[0]
    series.sort(key=lambda points: points[0].class_index or 0)

    def where(point: Row) -> str:
        if kind == "category" or (by_level and name.lower() in run.labels):
            return run.label(name, "missing" if point.value is None else point.value)
        if kind == "date":
            return day(point.number)
        return trimmed(point.number) + ":00" * (kind == "hour")

    legend = [run.class_name(points[0].class_index) for points in series] if len(series) > 1 else []
    about = f"predicted {run.info.target}"
    if not run.regression:
        about = "probability" + f" of {run.class_name(liveliest[0].class_index)}" * (not legend)
    show = run.format("mae") if run.regression else percent
    outcome = number_axis([*values, *[0] * by_level], about, as_percent=not run.regression)
    if by_level:
        levels = level_axis([where(point) for point in liveliest], ruled=bool(legend))
        plot = Plot(outcome, levels, height=119, legend=legend, markers=True)
        for place, points in enumerate(series):
            if legend:
                plot.marks([(point.prediction, -at) for at, point in enumerate(points)], place)
            else:
                plot.level_bars([(point.prediction, show(point.prediction)) for point in points])
    else:
        plot = Plot(_axis(effect), outcome, height=105, legend=legend)
        for place, points in enumerate(series):
            plot.line([(point.number, point.prediction) for point in points], place)
    low = min(liveliest, key=lambda point: point.prediction)
    high = max(liveliest, key=lambda point: point.prediction)
    start, end = sorted([low, high], key=lambda point: point.number or 0)
    subject = "The mean prediction"
    if not run.regression:
        subject = f"The probability of {named(run.class_name(low.class_index))}"
    column = named(name) if len(name) <= LONG_NAME else "the column"
    at, again = ("at", "at") if kind == "hour" else (f"when {column} is", "when it is")
    first, last = told_apart([where(start), where(end)])
    verb = "" if kind == "category" else "rises to " if start is low else "falls to "
    takeaway = (
        f"{subject} is {show(start.prediction)} {at} {first}, and "
        f"{verb}{show(end.prediction)} {again} {last}"
    )
    heading = f"Effect of {'the hour of ' * (kind == 'hour')}{named(clipped(name, 2 * LONG_NAME))}"
    return Chart(heading, sentence(takeaway), plot.drawing, queries=[sql])


def _explained(run: Run, chart: Chart, effect: _Effect, top: _Effect) -> Chart:
    """Say why an important column can have a flat effect."""
    own, greatest = (max(map(_swing, one.series)) for one in (effect, top))
    if own * top.share >= FLAT * greatest * effect.share:
        return chart
    profile = run.profiles.get(effect.name)
    how = "with other columns" + ", or by being missing" * bool(profile and profile.missing)
    return replace(chart, takeaway=f"{chart.takeaway} It seems to matter mainly {how}.")


def _takes_few_values(run: Run, effect: _Effect) -> bool:
    """A line would suggest values between them."""
    most = MOST_LEVELS if effect.name.lower() in run.labels else FEW_VALUES
    return len(effect.series[0]) <= most


def _axis(effect: _Effect) -> Axis:
    numbers = [point.number for point in effect.series[0]]
    if effect.kind == "date":
        return time_axis(numbers, effect.name)
    if effect.kind == "hour":
        return Axis(0, 24, [(hour, f"{hour}:00") for hour in range(0, 25, 6)], "hour of the day")
    return number_axis(numbers, effect.name, whole=all(n == round(n) for n in numbers))
