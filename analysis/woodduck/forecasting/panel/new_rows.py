"""Read newer history, or only rows to predict, as a finished run read its own."""

from dataclasses import replace

from woodduck import sources
from woodduck.errors import WoodduckError, first_few
from woodduck.findings import Finding
from woodduck.forecasting.panel.census import take_census
from woodduck.forecasting.panel.future import future_coverage, partly_known
from woodduck.forecasting.panel.layout import Layout, Panel
from woodduck.forecasting.panel.requests import refuse_unplaced, steps_asked
from woodduck.forecasting.panel.rows import Rows, placed, same_series, typed
from woodduck.forecasting.panel.span import Span, find_span, unusable_rows
from woodduck.forecasting.panel.tables import write_panel
from woodduck.settings.reading import ReadingSettings
from woodduck.sources.raw_table import scratch_name
from woodduck.warehouse import Database
from woodduck.wording.prose import counted, listed


def panel_of_new_rows(
    db: Database,
    layout: Layout,
    reading: sources.Reading,
    data: sources.Data,
    settings: ReadingSettings,
) -> Panel:
    """Only the file's own series are forecast. The warehouse may be read-only."""
    new, name = sources.read_new_rows(db, data, reading, settings), sources.describe(data)
    refuse_unplaced(new, layout, name)
    theirs = f"exists (from {typed(new)} as newer where {same_series(layout, 'own', 'newer')})"
    own = f"(from source as own where {theirs})"
    newer = placed(typed(new), layout).history
    if layout.target in new.typed and db.value(f"select count(_amount) from {newer}"):
        start = f"(select min(_moment) from {newer})"
        earlier = f"from {placed(own, layout).history} where _moment < {start}"
        rows = Rows(f"({earlier} union all by name from {newer})")
        span = find_span(db, rows.history, layout)
        findings = _joins(db, newer, layout, name) + _lacking(new, layout, name)
        findings += unusable_rows(db, newer, layout, span)[1]
    else:
        # The other series show as well as these where the history ends.
        span = find_span(db, placed("source", layout).history, layout)
        rows, findings = placed(own, layout, new), []
        _refuse_far_rows(db, rows, layout, span)
    census = take_census(db, rows.history, layout, span, layout.static)
    schema = f"memory.{scratch_name()}"
    db.run(f"create schema {schema}")
    panel = write_panel(db, schema, rows, layout, span, census)
    wanted, filled = future_coverage(db, panel, span)
    if unknown := [n for n in layout.known if n not in new.typed or (wanted and not filled[n])]:
        raise WoodduckError(
            f"The model reads {first_few(unknown)} at the forecast date, but {name} has no such "
            f"values after {layout.grid.name(span.latest)}. Add a row for each {layout.every} to "
            f"forecast, with these filled in and {layout.target!r} blank."
        )
    findings = [*new.findings, *findings, *panel.findings, *partly_known(wanted, filled)]
    return replace(panel, findings=findings)


def _refuse_far_rows(db: Database, rows: Rows, layout: Layout, span: Span) -> None:
    if (steps := steps_asked(db, rows.asked or "", layout, span)) > layout.horizon:
        raise WoodduckError(
            f"The rows to predict reach {counted(steps, layout.every)} past "
            f"{layout.grid.name(span.origin)}, where the history ends, but the model's horizon is "
            f"{layout.horizon}. Add the newer rows with their {layout.target!r}, or run again "
            f"with --horizon {steps}."
        )


def _joins(db: Database, newer: str, layout: Layout, name: str) -> list[Finding]:
    """Warn of periods that neither the run's data nor the file covers."""
    span = find_span(db, placed("source", layout).history, layout)
    start = db.value(f"select min(_tick) from {newer}")
    if start is None or start <= span.latest + 1:
        return []
    expected = span.expected(replace(layout, horizon=start - 1 - span.origin))
    if not (missing := int(expected[span.latest + 1 - span.first :].sum())):
        return []
    message = (
        f"The run's data ends at {layout.grid.name(span.latest)} and {name} starts at "
        f"{layout.grid.name(start)}, which leaves {counted(missing, layout.every)} with no rows, "
        f"taken as {layout.absent}."
    )
    return [Finding("history_gap", message, layout.clock.columns, warning=True)]


def _lacking(new: sources.NewRows, layout: Layout, name: str) -> list[Finding]:
    lacking = tuple(column for column in layout.past_only if column not in new.typed)
    message = (
        f"{name} lacks {listed(lacking)}, which the run's data had, so that is taken as blank."
    )
    return [Finding("lacking_columns", message, lacking, warning=True)] if lacking else []
