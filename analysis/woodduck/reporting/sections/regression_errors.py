"""A regression's errors: by the size of the target, and in the round."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from woodduck.reporting.blocks import (
    Block,
    Cell,
    Chart,
    DataTable,
    TableColumn,
    figures,
    in_pairs,
    words,
)
from woodduck.reporting.charts.drawing import bar
from woodduck.reporting.charts.plot import Axis, Plot
from woodduck.reporting.privacy.crowds import HistogramBar, crowded_bars
from woodduck.reporting.rows import CloudPoint
from woodduck.reporting.run import RunFacts
from woodduck.sqltext import load
from woodduck.wording.formats import decimals_for, percent, signed, trimmed
from woodduck.wording.prose import together

SIZE_BANDS = 5
# Metrics whose shares of the error differ by this much can disagree about models.
NOTABLE_GAP = 0.1


class _SizeBand(NamedTuple):
    low: float
    high: float
    mean: float
    rows: int
    share: float
    bias: float
    mae: float
    absolute: float
    squared: float
    logarithmic: float


class _ErrorBar(NamedTuple):
    counted: HistogramBar
    too_high: float


def regression_errors(run: RunFacts) -> list[Block]:
    # A lone target has this chart on page one.
    fit = [] if run.alone else [against_actual(run)]
    return [*run.details(_by_size(run)), *in_pairs([*fit, *_spread(run)])]


def _shares(title: str, shares: Sequence[float]) -> TableColumn:
    shares = [share if math.isfinite(share) else 0 for share in shares]
    return figures(title, [Cell(percent(s), drawing=bar(s, [1], width=56)) for s in shares])


def _range(run: RunFacts, band: _SizeBand) -> str:
    if run.fewest_rows > 1:
        # The ends of a band are single rows' values.
        return f"about {trimmed(band.mean, decimals_for(band.mean))}"
    return " to ".join(dict.fromkeys(map(trimmed, (band.low, band.high))))


def _by_size(run: RunFacts) -> Iterator[DataTable]:
    bands = run.query(
        _SizeBand, "error_by_size", bands=min(SIZE_BANDS, run.scored_rows // run.fewest_rows)
    )
    if not (rows := [row for row in bands.rows if row.rows >= run.fewest_rows]):
        return
    show, has_log = run.plain_format, run.score("rmsle").value is not None
    columns = [
        words(f"Actual {run.target}", [_range(run, row) for row in rows]),
        figures("Rows", [percent(row.share) for row in rows]),
        figures("Mean error", [signed(row.bias, show) for row in rows]),
        figures("Average miss", [show(row.mae) for row in rows]),
        _shares("Part of MAE", [row.absolute for row in rows]),
        _shares("Part of RMSE²", [row.squared for row in rows]),
    ]
    top, bottom = rows[-1], rows[0]
    parts = [top.squared, top.absolute]
    if has_log:
        columns.append(_shares("Part of RMSLE²", [row.logarithmic for row in rows]))
        parts.append(top.logarithmic)
    takeaway = together(
        f"The largest {percent(top.share)} of targets carry {percent(top.squared)} of the squared",
        f"error behind RMSE, and {percent(top.absolute)} of the plain error behind MAE.",
        has_log
        and f"RMSLE counts ratios instead: they carry {percent(top.logarithmic)} of it, and the "
        f"smallest targets {percent(bottom.logarithmic)}.",
        max(parts) - min(parts) >= NOTABLE_GAP
        and "That is why the metrics can rank models differently.",
    )
    note = "An error is the prediction minus the actual value."
    yield DataTable("Error by size of target", takeaway, columns, queries=[bands.sql], note=note)


def against_actual(run: RunFacts, height: float = Plot.height) -> Chart:
    crowded = run.fewest_rows > 1
    points = load("report/predicted_points")
    has_wild = any(row.kind == "outlying_target" for row in run.findings)
    if has_wild:
        points = load("report/drawn_points", points=points)
    cloud = run.query(CloudPoint, "crowds" if crowded else "cloud", points=points)
    values = [value for row in cloud.rows for value in (row.x, row.y)]
    plot = Plot(Axis(values, "actual"), Axis(values, "predicted"), height=height)
    plot.add("cloud", cloud.rows)
    plot.add("guide", [(-math.inf, -math.inf), (math.inf, math.inf)])
    explained = run.score("r2").value
    takeaway = together(
        explained
        and explained > 0
        and f"The model explains {percent(explained)} of the variation.",
        "Perfect predictions lie on the dashed line; darker dots hold more rows.",
        has_wild and "Targets far beyond the rest are left out.",
        crowded and f"Each dot is the mean of {run.fewest_rows} rows or more.",
    )
    return Chart("Predicted against actual", takeaway, plot, queries=[cloud.sql])


def _spread(run: RunFacts) -> Iterator[Chart]:
    spread = run.query(_ErrorBar, "error_spread")
    total = sum(row.counted.weight for row in spread.rows)
    shown = crowded_bars([row.counted for row in spread.rows], run.fewest_rows)
    if not (bars := [(row.low, row.high, row.weight / total) for row in shown]):
        return
    plot = Plot(
        Axis([0, bars[0][0], bars[-1][1]], "predicted minus actual"),
        Axis([0, *(share for *_, share in bars)], "share of rows", "percent"),
    )
    plot.add("bars", bars)
    plot.add("guide", [(0, 0), (0, math.inf)])
    takeaway = together(
        f"{percent(sum(row.too_high for row in spread.rows) / total)} of predictions are too high.",
        "The outermost bars also hold the errors that lie beyond them."
        if run.fewest_rows == 1
        else f"Bars of under {run.fewest_rows} rows are left out.",
    )
    yield Chart("The errors", takeaway, plot, queries=[spread.sql])
