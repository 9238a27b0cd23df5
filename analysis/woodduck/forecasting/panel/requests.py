"""List the rows of predictions.csv."""

from woodduck import sqltext
from woodduck.errors import WoodduckError, first_few
from woodduck.findings import Finding
from woodduck.forecasting.panel.layout import Layout
from woodduck.forecasting.panel.rows import Rows, same_series
from woodduck.forecasting.panel.span import Span
from woodduck.sources import NewRows
from woodduck.sources.names import key
from woodduck.sqltext import identifier
from woodduck.warehouse import Database
from woodduck.wording.prose import counted


def refuse_unplaced(new: NewRows, layout: Layout, source: str) -> None:
    if lacking := [n for n in (*layout.series, *layout.clock.columns) if n not in new.typed]:
        raise WoodduckError(
            f"{source} lacks {first_few(lacking)}. Each row to forecast needs its time and its "
            "series. Add what is missing."
        )
    if not new.count:
        raise WoodduckError(f"{source} has no rows. Give it one for each forecast that you want.")


def steps_asked(db: Database, asked: str, layout: Layout, span: Span) -> int:
    """Return how far past the origin the rows to predict reach."""
    [(first, last, untimed)] = db.rows(
        f"select min(_tick), max(_tick), min(_row) filter (_tick is null) from {asked}"
    )
    if untimed is not None:
        raise WoodduckError(
            f"Row {untimed + 1:,} of those to predict has no time that can be read in "
            f"{layout.time!r}. Write it as the history does, or remove the row."
        )
    if first <= span.origin:
        raise WoodduckError(
            f"The rows to predict start at {layout.grid.name(first)}, but the history runs to "
            f"{layout.grid.name(span.origin)}. Give only later rows, or end the history earlier."
        )
    return int(last - span.origin)


def write_requests(
    db: Database, schema: str, rows: Rows, layout: Layout, span: Span
) -> list[Finding]:
    if rows.given is None:
        db.run(f"create table {schema}.requests as {_every_step(schema, layout, span)}")
        return []
    spellings = {key(name): name for name in rows.given.columns}
    names = (*layout.series, *layout.clock.columns)
    query = sqltext.load(
        "forecast/panel_asked",
        schema=schema,
        asked=rows.asked,
        given=rows.given.relation,
        columns=", ".join(
            f"given.{identifier(spellings[key(n)])} as {identifier(n)}" for n in names
        ),
        same_series=same_series(layout, "asked", "series"),
        first=span.first,
    )
    db.run(f"create table {schema}.requests as {query}")
    [(new, shared)] = db.rows(
        "select count(*) - count(_series), count(_series) - count(distinct (_series, _period)) "
        f"filter (_series is not null) from {schema}.requests"
    )
    findings = []
    if new:
        message = f"There is no history for the series of {counted(new, 'row')} to predict."
        findings.append(Finding("new_series", message, layout.series, warning=True))
    if shared:
        message = (
            f"Some rows to predict share a series and {layout.every}. Each gets the forecast for "
            f"the whole {layout.every}, so don't add them up."
        )
        findings.append(Finding("shared_period", message, layout.clock.columns, warning=True))
    return findings


def _every_step(schema: str, layout: Layout, span: Span) -> str:
    clock = layout.clock
    times = zip(clock.columns, clock.writes or ("_time",), strict=False)
    columns = [f"series.{identifier(name)}" for name in layout.series]
    columns += [f"{sql} as {identifier(name)}" for name, sql in times]
    return sqltext.load(
        "forecast/panel_steps",
        schema=schema,
        time=identifier(layout.time),
        columns=", ".join(columns),
        origin=span.origin - span.first,
    )
