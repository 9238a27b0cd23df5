"""Write the series, periods and observations of a panel."""

import numpy as np

from woodduck import sqltext
from woodduck.forecasting.panel.calendars import holiday_names
from woodduck.forecasting.panel.census import Census, refuse_size
from woodduck.forecasting.panel.grid import Every
from woodduck.forecasting.panel.layout import Layout, Panel
from woodduck.forecasting.panel.requests import write_requests
from woodduck.forecasting.panel.rows import Rows, same_series
from woodduck.forecasting.panel.span import Span
from woodduck.sqltext import identifier
from woodduck.tasks.forecast import HOLIDAY
from woodduck.warehouse import Database
from woodduck.warehouse.types import family_of, number_sql

# Series times periods, where absent periods become rows of 0.
MOST_FILLED = 150_000_000
# A series that has been silent for no more periods than this has not ended.
_GRACE: dict[Every, int] = {"hour": 168, "day": 14, "week": 6, "month": 3, "quarter": 2, "year": 1}
# Where silence means 0, it says less.
_GRACE_FOR_ZEROS = 4


def write_panel(
    db: Database, schema: str, rows: Rows, layout: Layout, span: Span, census: Census
) -> Panel:
    origin = span.origin - span.first
    if layout.absent == "zero" and census.absent:
        refuse_size(census.series, origin + 1, layout, MOST_FILLED)
    _write_periods(db, schema, layout, span)
    _write_series(db, schema, rows, layout, span, census)
    findings = write_requests(db, schema, rows, layout, span)
    _write_observations(db, schema, rows, layout, span, census)
    db.run(f"drop table {census.table}")
    return Panel(schema, layout, origin, [*span.findings, *findings])


def _write_periods(db: Database, schema: str, layout: Layout, span: Span) -> None:
    ticks = np.arange(span.first, span.origin + layout.horizon + 1)
    columns = {"tick": ticks, "moment": layout.grid.times(ticks), "open": span.expected(layout)}
    holiday = ""
    if layout.holidays:
        each = holiday_names(layout.holidays, layout.grid, ticks)
        names, columns["holiday"] = np.unique(each, return_inverse=True)
        listed = ", ".join(map(sqltext.literal, names.tolist()))
        holiday = f", nullif([{listed}][holiday + 1], '') as {HOLIDAY}"
    time = f"{layout.grid.time_sql('moment')} as {identifier(layout.time)}"
    with db.registered("panel_periods", columns) as view:
        db.run(
            f"create table {schema}.periods as select (tick - {span.first})::integer as _period, "
            f"{time}, open as _expected{holiday} from {view} order by tick"
        )


def _write_series(
    db: Database, schema: str, rows: Rows, layout: Layout, span: Span, census: Census
) -> None:
    keys = "".join(f", {identifier(name)}" for name in layout.series)
    futures = [f"select 1{keys} from {rows.history} where _tick > {span.origin}"]
    futures += [f"select 1{keys} from {rows.asked}"] if rows.asked else []
    is_zero = layout.absent == "zero"
    query = sqltext.load(
        "forecast/panel_series",
        census=census.table,
        columns="".join(f", {identifier(name)}" for name in (*layout.series, *layout.static)),
        future=" union ".join(futures),
        same_series=same_series(layout, "census", "future"),
        origin=span.origin - span.first,
        grace=_GRACE.get(layout.every, 3) * (_GRACE_FOR_ZEROS if is_zero else 1),
        is_zero=is_zero,
    )
    db.run(f"create table {schema}.series as {query}")


def _write_observations(
    db: Database, schema: str, rows: Rows, layout: Layout, span: Span, census: Census
) -> None:
    types = db.column_types(rows.history)
    target, inputs = identifier(layout.target), (*layout.known, *layout.past_only)

    def cells(relation: str, amount: str, names: tuple[str, ...], *, merges: bool) -> str:
        values = "".join(f", {_value(n, types[n], merges)} as {identifier(n)}" for n in names)
        return sqltext.load(
            "forecast/panel_cells",
            schema=schema,
            rows=relation,
            values=f"{amount} as {target}{values}",
            same_series=same_series(layout, "given", "series"),
            first=span.first,
            grouping="group by all" if merges else "",
        )

    # Without --every, only a clock change repeats an hour, and the two are alike.
    merged = f"{'sum' if layout.sums else 'avg'}(_amount)"
    history = f"(from {rows.history} where _tick <= {span.origin})"
    amount = merged if census.repeats else "_amount"
    parts = [cells(history, amount, inputs, merges=census.repeats)]
    if layout.absent == "zero":
        parts.append(_zeros(schema, layout, census))
    if layout.known:
        parts.append(cells(_future(rows, layout, span), "null::double", layout.known, merges=True))
    others = " union all by name ".join(["from history", *(f"({part})" for part in parts[1:])])
    db.run(
        f"create table {schema}.observations as with history as ({parts[0]}) "
        f"from ({others}) order by _series, _period"
    )


def _value(name: str, kind: str, merges: bool) -> str:
    value = f"given.{identifier(name)}"
    if family_of(kind) == "number":
        return f"avg({number_sql(value, kind)})" if merges else number_sql(value, kind)
    return f"arg_max({value}, (_moment, _row))" if merges else value


def _zeros(schema: str, layout: Layout, census: Census) -> str:
    """Left blank, a known column would give away that the target is 0, so it is carried on."""
    zeros = sqltext.load(
        "forecast/panel_zeros", schema=schema, census=census.table, target=identifier(layout.target)
    )
    if not layout.known:
        return zeros
    known = "".join(f", history.{identifier(name)}" for name in layout.known)
    return (
        f"select zeros.*{known} from ({zeros}) as zeros asof join history using (_series, _period)"
    )


def _future(rows: Rows, layout: Layout, span: Span) -> str:
    """The rows past the origin. The rows to predict replace the table's own."""
    within = f"_tick between {span.origin + 1} and {span.origin + layout.horizon}"
    own = f"from {rows.history} as own where {within}"
    if not rows.asked:
        return f"({own})"
    asked = f"from {rows.asked} as asked where {within}"
    replaced = f"{asked} and asked._tick = own._tick and {same_series(layout, 'own', 'asked')}"
    given = [identifier(name) for name in layout.known if name in rows.asked_columns]
    blanked = ", ".join(f"if(exists ({replaced}), null, {name}) as {name}" for name in given)
    return f"(select * {f'replace ({blanked})' if given else ''} {own} union all by name {asked})"
