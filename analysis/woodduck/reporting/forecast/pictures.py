"""History, forecast and band, for the total and the largest series; and the forecast's parts."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from woodduck.reporting.blocks import (
    Block,
    Chart,
    DataTable,
    Paragraph,
    ReportSection,
    figures,
    in_pairs,
    words,
)
from woodduck.reporting.charts.drawing import PAGE_WIDTH
from woodduck.reporting.charts.plot import Axis, Plot
from woodduck.reporting.forecast.facts import ForecastFacts, Sum
from woodduck.reporting.run import Result
from woodduck.wording.formats import alike, compact, count, percent, signed
from woodduck.wording.prose import named, together

_MOST_DRAWN, _MOST_COLUMNS = 4, 3
# A total is drawn where the series with a value make up this share of its size.
_KNOWN_SHARE = 0.8


class _Point(NamedTuple):
    """It has either what happened, or a forecast."""

    period: int
    series: int
    unknown: int | None
    actual: float | None
    predicted: float | None
    low: float | None
    high: float | None


def the_total(run: ForecastFacts) -> Iterator[Block]:
    found = _points(run, "true", "from subtotals where name is null and part = 'future'")
    if not any(point.predicted is not None for point in found.rows):
        if run.fewest_rows > 1:
            yield Paragraph(
                f"There is no chart, as its points would rest on under {run.fewest_rows} values.",
                "note",
            )
        return
    title = "History and forecast" if run.is_single else "The total: history and forecast"
    plot = _plot(run, found.rows, Plot(Axis([]), Axis([], run.info.target), width=PAGE_WIDTH))
    note = together(
        f"The band is the {percent(run.info.interval_level)} interval for each {run.every}.",
        run.setup.horizon > 1 and f"Its ends can't be added up over {run.every}s.",
        *_makeup(run, found.rows),
    )
    yield Chart(title, _ends(run, found.rows), plot, queries=[found.sql], note=note)


def _points(run: ForecastFacts, which: str, ahead: str) -> Result[_Point]:
    first = run.origin + 1 - run.shown_periods
    slots = {"which": which, "ahead": ahead, "first": first, "known_share": _KNOWN_SHARE}
    return run.query(_Point, "forecast/picture", **slots, **run.slots)


def _plot(run: ForecastFacts, points: Sequence[_Point], plot: Plot) -> Plot:
    at = run.periods.places
    past = [
        (at[p.period], math.nan if p.actual is None else p.actual)
        for p in points
        if p.period <= run.origin
    ]
    ahead = [(at[p.period], p.predicted) for p in points if p.predicted is not None]
    band = [
        (at[p.period], p.low, p.high) for p in points if p.low is not None and p.high is not None
    ]
    plot.x = run.periods.axis(points[0].period, points[-1].period)
    plot.y = plot.y._replace(values=[y for _, *ys in (*past, *ahead, *band) for y in ys])
    plot.legend = ["What happened", "Forecast"]
    plot.add("band", band, 1)
    plot.add("line", past)
    plot.add("line", ahead, 1)
    return plot


def _ends(run: ForecastFacts, points: Sequence[_Point]) -> str:
    ahead = [point for point in points if point.predicted is not None]
    first, last = ahead[0], ahead[-1]

    def stated(point: _Point, interval: str = "") -> str:
        ends = f" ({interval}{compact(point.low)} to {compact(point.high)})"
        value = compact(point.predicted) + ("" if point.low is None else ends)
        return f"{value} for {run.periods.name(point.period)}"

    start = stated(first, f"{percent(run.info.interval_level)} interval ")
    return f"The forecast is {start}{'' if last is first else f', and {stated(last)}'}."


def _makeup(run: ForecastFacts, points: Sequence[_Point]) -> Iterator[str]:
    """Say what, besides the target itself, moves or breaks the line."""
    past = [point for point in points if point.period <= run.origin]
    drawn = [point for point in past if point.actual is not None]
    sizes = [point.series for point in (*drawn, points[-1])]
    if min(sizes) < max(sizes):
        yield (
            f"Series start or end, which moves the total: it holds {count(min(sizes))} to "
            f"{count(max(sizes))} of them, {count(sizes[0])} at first and {count(sizes[-1])} in "
            "the forecast."
        )
    if unknown := sum(point.unknown or 0 for point in drawn):
        share = percent(unknown / sum(point.series for point in drawn), 1)
        yield f"Where a value is unknown ({share} of them), its series' average stands in."
    if len(drawn) < len(past):
        yield f"The line breaks where {'a value' if run.is_single else 'too much'} is unknown."


def the_parts(run: ForecastFacts) -> ReportSection | None:
    """With several series columns, each has subtotals of its own."""
    if run.is_single:
        return None
    columns = run.setup.series_columns
    blocks = in_pairs(list(_largest(run)))
    blocks += _table(run, run.largest, None)
    for column in columns[:_MOST_COLUMNS] if columns[1:] else ():
        blocks += _table(run, run.subtotals(column), column)
    return ReportSection("The forecast in parts", blocks) if blocks else None


def _largest(run: ForecastFacts) -> Iterator[Block]:
    """Each point of a series is one of the data's values."""
    for row in run.largest.rows[: _MOST_DRAWN if run.fewest_rows == 1 else 0]:
        which = f"_series = {row.id}"
        ahead = f"select *, prediction as predicted, 1 as series_count from forecasts where {which}"
        found = _points(run, which, ahead)
        plot = _plot(run, found.rows, Plot(Axis([]), Axis([]), height=100))
        in_all = " in all" if row.forecasts > 1 else ""
        takeaway = f"The forecast of {run.target} is {compact(row.predicted)}{in_all}."
        yield Chart(run.series_name(row.keys), takeaway, plot, queries=[found.sql])


def _table(run: ForecastFacts, sums: Result[Sum], column: str | None) -> Iterator[Block]:
    if not sums.rows or sums.rows[0].groups == 1:
        return
    names = [
        run.key_name(column, r.keys[0]) if column else run.series_name(r.keys) for r in sums.rows
    ]
    rows, titles = [*sums.rows, *run.total.rows], [*names, *["Total"][: len(run.total.rows)]]
    show, groups = alike(row.predicted for row in rows), sums.rows[0].groups

    def shares(values: Sequence[float | None], *, sign: bool = False) -> list[str]:
        return [signed(v, _share) if sign else _share(v) for v in values]

    columns = [
        words(column or "Series", titles),
        figures("Forecast", [show(row.predicted) for row in rows]),
        figures("Change", shares([row.change for row in rows], sign=True)),
        figures("Miss", shares([row.miss for row in rows])),
        figures("Naive miss", shares([row.naive_miss for row in rows])),
        figures("Bias", shares([row.bias for row in rows], sign=True)),
        figures("In band", [percent(row.covered) for row in rows]),
    ]
    kind = f"values of {named(column)}" if column else "series"
    which = "All" if groups == len(names) else f"The {len(names)} largest of the"
    takeaway = f"{which} {count(groups)} {kind}, each added up over the forecast's {run.every}s."
    note = (
        "As above, but these are the errors of each subtotal, in which series' errors may cancel."
        if column and run.largest.rows
        else f"Change is against {run.like_span}, where both are known. The rest is from the last "
        "origin: the misses of the model and of the seasonal naive forecast, and the model's net "
        "error, as shares of what happened; and how often that lay in the band. In a total, "
        "series' errors may cancel."
    )
    title = f"By {named(column)}" if column else "By series"
    yield DataTable(title, takeaway, columns, queries=[sums.sql, run.total.sql], note=note)


def _share(value: float | None) -> str:
    return percent(value, 1)
