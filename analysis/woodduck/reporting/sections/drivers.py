"""Which columns the chosen model relies on, and which way each one pushes."""

import math
from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple

from woodduck.reporting.blocks import Block, Cell, Chart, Section, Table, figures, in_pairs, words
from woodduck.reporting.charts.axes import level_axis, number_axis, time_axis
from woodduck.reporting.charts.inline import bar
from woodduck.reporting.charts.plot import MOST_SERIES, Plot
from woodduck.reporting.formats import day, number, percent, signed, trimmed
from woodduck.reporting.prose import capitalised, clipped, counted, named, together
from woodduck.reporting.run import Row, Run
from woodduck.reporting.scores import Score
from woodduck.reporting.sections.answer import drivers_sentence
from woodduck.sqltext import literal

MOST_COLUMNS, MOST_EFFECTS, MOST_TERMS, MOST_LEVELS = 10, 4, 10, 8


class _Effect(NamedTuple):
    """A column's effect: one series of points, or one for each class."""

    name: str
    kind: str
    series: list[list[Row]]
    sql: str


def what_drives_it(run: Run) -> Section | None:
    found = list(islice(_effects(run), MOST_EFFECTS))
    # One scale for all, so that a weak effect looks weak.
    values = [point.prediction for effect in found for points in effect.series for point in points]
    effects = [_effect_chart(run, effect, values) for effect in found]
    blocks = [*_importance(run), *in_pairs(effects), *_coefficients(run)]
    return Section("What drives it", blocks) if blocks else None


def _importance(run: Run) -> Iterator[Block]:
    if not (rows := run.importance.rows[:MOST_COLUMNS]):
        return
    scores, show = [Score(row.increase, row.low, row.high) for row in rows], run.format()
    among = [value for score in scores for value in (score.value, score.high) if value]
    bars = [bar(score.value or 0, among, interval=score.interval, width=200) for score in scores]
    columns = [
        words("Column", [clipped(row.name) for row in rows]),
        words("", [Cell(drawing=drawing) for drawing in bars]),
        figures(
            f"{capitalised(run.metric.name)} worse by", [show(score.value) for score in scores]
        ),
        figures("95% interval", [Cell(aside=score.span(show)) for score in scores]),
        figures("Share", [percent(row.share) for row in rows]),
    ]
    note = (
        f"Each column was shuffled in turn on {counted(rows[0].rows, 'holdout row')}. Columns that "
        "say the same thing can cover for each other. Each chart below sets one column to each "
        "value in turn, and shows the mean prediction."
    )
    yield Table(
        "Importance", drivers_sentence(run), columns, queries=[run.importance.sql], note=note
    )


def _effects(run: Run) -> Iterator[_Effect]:
    for column in run.importance.rows[:MOST_COLUMNS]:
        effects = run.query("effects", name=literal(column.name))
        for kind, rows in groupby(effects.rows, lambda row: row.kind):
            series = [list(points) for _, points in groupby(rows, lambda row: row.class_index)]
            if any(_swing(points) > 0 for points in series):
                yield _Effect(column.name, kind, series, effects.sql)


def _swing(points: list[Row]) -> float:
    return float(max(p.prediction for p in points) - min(p.prediction for p in points))


def _effect_chart(run: Run, effect: _Effect, values: list[float]) -> Chart:
    name, kind, series, sql = effect
    coded = kind == "number" and name.lower() in run.labels and len(series[0]) <= MOST_LEVELS
    by_level = coded or kind == "category"
    if by_level:
        series = [points[:MOST_LEVELS] for points in series]
    series = sorted(series, key=_swing, reverse=True)[:MOST_SERIES]
    liveliest = series[0]
    series.sort(key=lambda points: points[0].class_index or 0)

    def where(point: Row) -> str:
        if by_level:
            return run.label(name, "missing" if point.value is None else point.value)
        return (
            day(point.number)
            if kind == "date"
            else trimmed(point.number) + ":00" * (kind == "hour")
        )

    legend = [run.class_name(points[0].class_index) for points in series] if len(series) > 1 else []
    about = f"predicted {run.info.target}"
    if not run.regression:
        about = "probability" + f" of {run.class_name(liveliest[0].class_index)}" * (not legend)
    outcome = number_axis(values, about, as_percent=not run.regression)
    if by_level:
        levels = level_axis([where(point) for point in liveliest])
        plot = Plot(outcome, levels, height=119, legend=legend, markers=True)
        for place, points in enumerate(series):
            plot.marks([(point.prediction, -at) for at, point in enumerate(points)], place)
    else:
        numbers = [point.number for point in liveliest]
        title = "hour of the day" if kind == "hour" else name
        whole = all(value == round(value) for value in numbers)
        axis = (
            time_axis(numbers, title)
            if kind == "date"
            else number_axis(numbers, title, whole=whole)
        )
        plot = Plot(axis, outcome, height=105, legend=legend)
        for place, points in enumerate(series):
            plot.line([(point.number, point.prediction) for point in points], place)
    ranked = sorted(liveliest, key=lambda point: point.prediction)
    low, high = ranked[0], ranked[-1]
    show = run.format("mae") if run.regression else percent
    subject = "The prediction"
    if not run.regression:
        subject = f"The probability of {named(run.class_name(low.class_index))}"
    takeaway = (
        f"{subject} is lowest at {where(low)} ({show(low.prediction)}) and highest at "
        f"{where(high)} ({show(high.prediction)})."
    )
    heading = f"Effect of {'the hour of ' * (kind == 'hour')}{named(name)}"
    return Chart(heading, takeaway, plot.drawing, queries=[sql])


def _coefficients(run: Run) -> Iterator[Block]:
    if not (linear := run.fitted("linear")):
        return
    model = min(linear, key=lambda model: run.loss(model, "cv"))
    terms = run.query("coefficients", model=literal(model.model), most=MOST_TERMS)
    if not (rows := terms.rows):
        return
    multiplies = model.transform or model.link != "identity"
    effect = f"Adds to {run.target}"
    if run.regression and multiplies:
        effect = f"Multiplies {'1 + ' * bool(model.transform)}{run.target} by"
    elif multiplies:
        effect = "Multiplies the odds by"
    columns = [words("Term", [_term(run, row) for row in rows])]
    if model.link == "softmax":
        columns.append(words("Class", [run.class_name(row.output) for row in rows]))
    steps = [row.coefficient * _unit(row) for row in rows]
    columns.append(figures("Coefficient" if multiplies else effect, list(map(signed, steps))))
    if multiplies:
        factors = [number(math.exp(min(step, 700)), 4) for step in steps]
        columns.append(figures(effect, factors))
    pulls = [row.pull for row in rows]
    columns.append(words("Typical pull", [Cell(drawing=bar(pull, pulls)) for pull in pulls]))
    takeaway = together(
        f"The strongest {len(rows)} of {counted(rows[0].terms, 'term')} in {named(model.model)},",
        "each in its own units with the others held fixed.",
        run.binary and f"The odds are those of {named(run.class_name(1))}.",
    )
    note = "The pull is a coefficient times its term's standard deviation."
    yield Table(
        "The linear model's coefficients", takeaway, columns, queries=[terms.sql], note=note
    )


def _unit(term: Row) -> float:
    """Return a round step of a number that is big enough to show, and small enough to occur."""
    if term.kind != "number" or not term.spread or 0.1 <= term.spread < 100:
        return 1.0
    return float(10.0 ** math.floor(math.log10(term.spread)))


def _term(run: Run, term: Row) -> str:
    feature = named(term.feature)
    if term.kind == "number":
        step = f"{feature}, per {trimmed(_unit(term))}"
        return step if term.bend is None else f"{step}: extra above {trimmed(term.bend)}"
    if term.kind == "level":
        return f"{feature} is {run.label(term.feature, term.level)}"
    return f"{feature} is {'missing' if term.kind == 'missing' else 'a rare value'}"
