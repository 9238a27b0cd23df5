"""The study's own sections: each a SELECT, shown as a table or a chart."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import duckdb

from woodduck.errors import WoodduckError
from woodduck.reporting.blocks import (
    Block,
    Chart,
    DataTable,
    ReportSection,
    TableColumn,
    figures,
    words,
)
from woodduck.reporting.charts.drawing import PAGE_WIDTH, bar
from woodduck.reporting.charts.plot import MOST_SERIES, Axis, Plot
from woodduck.reporting.run import RunFacts
from woodduck.sqltext import identifier, load, located_error, parse_select, without_semicolon
from woodduck.warehouse.types import family_of
from woodduck.wording.formats import BLANK, alike, short_time, trimmed
from woodduck.wording.prose import clipped

MOST_ROWS, MOST_POINTS = 50, 1000


class _SectionRow(NamedTuple):
    title: str
    text: str | None
    sql: str
    show: str


def from_the_study(run: RunFacts) -> ReportSection | None:
    blocks = []
    for section in run.table(_SectionRow, "report_sections order by position"):
        where = f"The section {section.title!r}"
        parse_select(section.sql, file=where)
        try:
            blocks.append(_exhibit(run, section, f"(\n{without_semicolon(section.sql)}\n)"))
        except duckdb.Error as error:
            raise located_error(error, file=where, lines_before=1) from error
    return ReportSection("A closer look", blocks) if blocks else None


def _exhibit(run: RunFacts, section: _SectionRow, relation: str) -> Block:
    types = run.db.column_types(relation)
    series = [name for name in list(types)[1:] if family_of(types[name]) == "number"][:MOST_SERIES]
    if section.show != "table" and not series:
        raise _unsuited(section, "a column of numbers after its first column")
    build = _chart if section.show in ("line", "scatter") else _table
    return build(run, section, relation, types, series)


def _table(
    run: RunFacts, section: _SectionRow, relation: str, types: dict[str, str], series: list[str]
) -> DataTable:
    casts = {name: "double" if family_of(types[name]) == "number" else "varchar" for name in types}
    cells = [f"{identifier(name)}::{cast}" for name, cast in casts.items()]
    rows = run.db.rows(f"select {', '.join(cells)} from {relation} limit {MOST_ROWS + 1}")
    columns = []
    for place, (name, type_) in enumerate(types.items()):
        values = [row[place] for row in rows[:MOST_ROWS]]
        columns.append(_column(name, values, type_))
        if section.show == "bar" and name in series:
            columns.append(_bars(values, max(50, 260 / len(series))))
    note = f"The first {MOST_ROWS} rows." if len(rows) > MOST_ROWS else "" if rows else "No rows."
    return DataTable(section.title, section.text or "", columns, queries=[section.sql], note=note)


def _bars(values: Sequence[float | None], width: float) -> TableColumn:
    sizes = [value if value and abs(value) < 1e300 else 0 for value in values]
    return words("", [bar(size, sizes, width=width) for size in sizes])


def _column(name: str, values: Sequence[Any], type_: str) -> TableColumn:
    if family_of(type_) == "number":
        exact = all(value is None or value.is_integer() for value in values)
        return figures(name, list(map(trimmed if exact else alike(values), values)))
    show = short_time if type_.startswith("TIMESTAMP") else clipped
    return words(name, [BLANK if value is None else show(value) for value in values])


def _chart(
    run: RunFacts, section: _SectionRow, relation: str, types: dict[str, str], series: list[str]
) -> Chart:
    first, type_ = next(iter(types.items()))
    dated = family_of(type_) == "date"
    if not dated and family_of(type_) != "number":
        raise _unsuited(section, "numbers or dates in its first column")
    x = f"epoch({identifier(first)})" if dated else f"{identifier(first)}::double"
    scatter, clouds = section.show == "scatter", []
    for name in series[:1] if scatter else series:
        points = f"select {x} as x, {identifier(name)}::double as y, 1 as weight from {relation}"
        sql = load("report/cloud" if scatter else "report/line", points=points, most=MOST_POINTS)
        clouds.append(run.db.rows(sql))
    across, up = ([point[place] for point in chain(*clouds)] for place in (0, 1))
    title, legend = ("", series) if clouds[1:] else (series[0], [])
    along = Axis(across, first, "time" if dated else "number")
    plot = Plot(along, Axis(up, title), width=PAGE_WIDTH, height=190, legend=legend)
    for place, cloud in enumerate(clouds):
        plot.add("cloud" if scatter else "line", cloud, place)
    return Chart(section.title, section.text or "", plot, queries=[section.sql])


def _unsuited(section: _SectionRow, needed: str) -> WoodduckError:
    return WoodduckError(
        f"The section {section.title!r} is shown as a {section.show} chart, so its SELECT needs "
        f'{needed}. Change the SELECT, or set show = "table".'
    )
