"""What moves a forecast: the seasons, and the columns that are known in advance."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from woodduck.reporting.blocks import (
    Block,
    DataTable,
    Paragraph,
    ReportSection,
    figures,
    in_pairs,
    words,
)
from woodduck.reporting.charts.drawing import bar
from woodduck.reporting.forecast.facts import ForecastFacts
from woodduck.reporting.forecast.shapes import seasonal_shapes
from woodduck.tasks.forecast import HOLIDAY
from woodduck.wording.formats import alike, count, signed, trimmed
from woodduck.wording.prose import listed, named, together

_MOST_COLUMNS = 4


class _Effect(NamedTuple):
    name: str
    value: str | None
    lowest: float | None
    highest: float | None
    rows: int
    adds: float
    pull: float


def what_moves_it(run: ForecastFacts) -> ReportSection | None:
    blocks = [*in_pairs(list(seasonal_shapes(run))), *_known_columns(run)]
    return ReportSection("What moves it", blocks) if blocks else None


def _title(name: str) -> str:
    return "the holidays" if name == HOLIDAY else named(name)


def _known_columns(run: ForecastFacts) -> Iterator[Block]:
    known = [*run.setup.known_columns, *([HOLIDAY] if run.setup.holidays else [])]
    if not known:
        return
    if not run.reads_columns:
        yield Paragraph(
            f"The chosen model reads only the past of {run.target}, so it makes no use of "
            f"{listed([*map(_title, known)], 'or')}."
        )
        return
    found = run.query(_Effect, "forecast/known")
    by_column = [list(rows) for _, rows in groupby(found.rows, lambda row: row.name)]
    shown = [rows for rows in by_column if rows[1:] and rows[0].pull][:_MOST_COLUMNS]
    rest = [name for name in known if name not in {rows[0].name for rows in shown}]
    yield Paragraph(
        together(
            shown
            and f"Each table shows what a column added to the average forecast of {run.target} "
            "in validation. That is what the model did with it, and no proof of cause.",
            rest
            and f"There is no table for {listed([*map(_title, rest)], 'or')}, which added less, or "
            "varied too little in validation.",
        )
    )
    among = [row.adds for rows in shown for row in rows]
    yield from in_pairs([_table(run, rows, among, found.sql) for rows in shown])


def _table(run: ForecastFacts, rows: Sequence[_Effect], among: Sequence[float], sql: str) -> Block:
    show = alike([max(map(abs, among))])
    values = [_value(run, row, place) for place, row in enumerate(rows, 1)]
    columns = [
        words("Value", values),
        figures("Forecasts", [count(row.rows) for row in rows]),
        figures("Adds", [signed(row.adds, show) for row in rows]),
        words("", [bar(row.adds, among, width=70) for row in rows]),
    ]
    adds = [row.adds for row in rows]
    takeaway = f"The forecasts move by {signed(min(adds), show)} to {signed(max(adds), show)}."
    return DataTable(f"The effect of {_title(rows[0].name)}", takeaway, columns, queries=[sql])


def _value(run: ForecastFacts, row: _Effect, place: int) -> str:
    if row.name == HOLIDAY:
        return row.value or "no holiday"
    if row.value is not None:
        return run.label(row.name, row.value.removesuffix(".0"))
    if row.lowest is None:
        return "missing"
    # The end of a band may be one row's value.
    if run.is_masked(row.name) or run.fewest_rows > 1:
        return f"band {place}" + (" (lowest)" if place == 1 else "")
    return " to ".join(dict.fromkeys(map(trimmed, (row.lowest, row.highest))))
