"""Each leading driver's effect on predictions, drawn and worded beside the actual means."""

from collections.abc import Sequence
from itertools import islice

from woodduck.reporting.agreement import agreement
from woodduck.reporting.blocks import Chart
from woodduck.reporting.charts.plot import Axis, Plot
from woodduck.reporting.effects import Effect, EffectPoint, effects_of
from woodduck.reporting.rows import ImportanceRow
from woodduck.reporting.run import RunFacts
from woodduck.wording.formats import Format, count, percent
from woodduck.wording.prose import clipped, counted, named, names, sentence, together, told_apart

MOST_EFFECTS, MOST_NAMED = 4, 3
LONG_NAME = 40
# An effect is flat if it is under this part of what the column's importance suggests.
FLAT = 0.15
_DISAGREEMENTS = {
    "opposite": "runs against this effect",
    "partly": "runs against this effect in places",
    "weaker": "varies far more than this effect",
}


def effect_charts(run: RunFacts, drivers: Sequence[ImportanceRow]) -> list[Chart]:
    effects = list(islice(effects_of(run, drivers), MOST_EFFECTS))
    points = [point for effect in effects for series in effect.series for point in series]
    # One scale for all, so that a weak effect looks weak.
    extent = [point.prediction for point in points] + [actual for _, actual in _actuals(points)]
    return [
        Chart(
            _heading(effect),
            _takeaway(run, effect, effects[0]),
            _plot(run, effect, extent),
            queries=[effect.sql],
            note=_note(effect),
        )
        for effect in effects
    ]


def _heading(effect: Effect) -> str:
    name = named(clipped(effect.name, 3 * LONG_NAME))
    return f"Effect of the hour of {name}" if effect.kind == "hour" else f"Effect of {name}"


def _note(effect: Effect) -> str:
    levels = effect.points[0].levels or 0
    left_out = levels - len(effect.points)
    if not effect.by_level or left_out <= 0:
        return ""
    verb = "is" if left_out == 1 else "are"
    return f"Of its {counted(levels, 'value')}, {count(left_out)} {verb} left out."


def _takeaway(run: RunFacts, effect: Effect, top: Effect) -> str:
    low = min(effect.points, key=lambda point: point.prediction)
    high = max(effect.points, key=lambda point: point.prediction)
    start, end = sorted([low, high], key=lambda point: point.number or 0)
    disagreement = _disagreement(effect, low, high)
    return together(
        _predicted(run, effect, start, end),
        not disagreement and _flatness(run, effect, top),
        _actual(run, start, end),
        disagreement,
    )


def _column(effect: Effect) -> str:
    if len(effect.name) <= LONG_NAME:
        return named(effect.name)
    return "the column" if effect.field == effect.name else "the feature"


def _format(run: RunFacts) -> Format:
    return percent if run.task.classifies else run.plain_format


def _predicted(run: RunFacts, effect: Effect, start: EffectPoint, end: EffectPoint) -> str:
    what = "mean prediction"
    if run.task.classifies:
        what = f"predicted probability of {named(run.class_name(start.class_index))}"
    opening = "With other columns fixed,"
    if start.moved_with:
        opening = f"With {names(start.moved_with, MOST_NAMED)} moving along,"
    at, again = f"when {_column(effect)} is", "when it is"
    if effect.kind == "hour":
        at = again = "at"
    first, last = told_apart([effect.where(run, start), effect.where(run, end)])
    show = _format(run)
    before, after = show(start.prediction), show(end.prediction)
    if effect.kind != "category" and before != after:
        after = f"{'rises' if end.prediction > start.prediction else 'falls'} to {after}"
    return sentence(f"{opening} the {what} is {before} {at} {first}, and {after} {again} {last}")


def _actual(run: RunFacts, start: EffectPoint, end: EffectPoint) -> str:
    if start.actual is None or end.actual is None:
        return ""
    show = _format(run)
    where = "near" if start.is_range or end.is_range else "at"
    return (
        f"The actual {'shares' if run.task.classifies else 'means'} {where} those values are "
        f"{show(start.actual)} ({counted(start.rows or 0, 'row')}) "
        f"and {show(end.actual)} ({counted(end.rows or 0, 'row')})."
    )


def _disagreement(effect: Effect, low: EffectPoint, high: EffectPoint) -> str:
    verdict = agreement(effect.points, low, high)
    if verdict == "agrees":
        return ""
    if verdict == "unsure":
        return "That gap runs the other way, but could be chance."
    how = _DISAGREEMENTS[verdict]
    if not low.credited:
        return f"The data {how}, and no other column clearly takes the credit."
    return (
        f"The data {how}: rows that differ in {_column(effect)} also differ in "
        f"{names(low.credited)}, which {'take' if low.credited[1:] else 'takes'} the credit."
    )


def _flatness(run: RunFacts, effect: Effect, top: Effect) -> str:
    """Say why an important column can have a flat effect."""
    if effect.swing * top.share >= FLAT * top.swing * effect.share:
        return ""
    profile = run.profiles.get(effect.name)
    if profile and profile.missing:
        return "It seems to matter mainly with other columns, or by being missing."
    return "It seems to matter mainly with other columns."


def _actuals(points: Sequence[EffectPoint]) -> list[tuple[int, float]]:
    return [(at, point.actual) for at, point in enumerate(points) if point.actual is not None]


def _plot(run: RunFacts, effect: Effect, extent: Sequence[float]) -> Plot:
    series = sorted(effect.series, key=lambda points: points[0].class_index or 0)
    legend = [run.class_name(points[0].class_index) for points in series] if series[1:] else []
    values = [*extent, 0] if effect.by_level else extent
    outcome, key = Axis(values, f"predicted {run.info.target}"), "actual mean"
    if run.task.classifies:
        of_class = "" if legend else f" of {run.class_name(effect.points[0].class_index)}"
        outcome, key = Axis(values, f"probability{of_class}", "percent"), "actual share"
    key = key if _actuals(effect.points) else ""
    if effect.by_level:
        levels = Axis([], levels=[effect.where(run, point) for point in effect.points])
        plot = Plot(outcome, levels, height=119, legend=legend, rings=key)
        _add_levels(plot, series, _format(run))
        return plot
    plot = Plot(_axis(effect), outcome, height=105, legend=legend, rings=key)
    for place, points in enumerate(series):
        plot.add("line", [(point.number, point.prediction) for point in points], place)
        plot.add("rings", [(points[at].number, actual) for at, actual in _actuals(points)], place)
    return plot


def _add_levels(plot: Plot, series: Sequence[Sequence[EffectPoint]], show: Format) -> None:
    for place, points in enumerate(series):
        if len(series) > 1:
            plot.add("marks", [(point.prediction, -at) for at, point in enumerate(points)], place)
        else:
            plot.level_bars = [(p.prediction, show(p.prediction), p.actual) for p in points]
        plot.add("rings", [(actual, -at) for at, actual in _actuals(points)], place)


def _axis(effect: Effect) -> Axis:
    numbers = [point.number for point in effect.points]
    if effect.kind == "date":
        return Axis(numbers, effect.name, "time")
    if effect.kind == "hour":
        return Axis(numbers, "hour of the day", "hour")
    return Axis(numbers, effect.name, "whole" if all(n == round(n) for n in numbers) else "number")
