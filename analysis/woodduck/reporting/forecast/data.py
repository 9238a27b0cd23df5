"""How the data was read as series, and what became of each column."""

from woodduck.reporting.blocks import Block, DataTable, Paragraph, ReportSection, words
from woodduck.reporting.forecast.facts import ForecastFacts
from woodduck.reporting.rows import ColumnRow
from woodduck.reporting.sections.data import MOST_ON_PAPER, also_noticed, masked_columns
from woodduck.wording.formats import count
from woodduck.wording.prose import capitalised, clipped, counted, together


def the_data(run: ForecastFacts) -> ReportSection:
    setup, counts = run.setup, run.counts
    ended = counts.series - counts.forecast
    reading = together(
        f"The history covers {run.periods.span(0, run.origin)},",
        f"in {counted(counts.series, 'series', 'series')}.",
        ended and f"Of these, {count(ended)} {'has' if ended == 1 else 'have'} ended.",
        setup.every_reason,
        setup.series_reason,
        setup.holidays and f"Holidays are those of the calendar {setup.holidays}.",
    )
    blocks = [Paragraph(reading), _columns(run), *masked_columns(run), *also_noticed(run)]
    return ReportSection("The data", blocks)


def _columns(run: ForecastFacts) -> Block:
    rows = list(run.columns.values())
    # In a wide table, those that are left out give way.
    shown = rows if len(rows) <= MOST_ON_PAPER else sorted(rows, key=lambda row: not row.used)
    shown = shown[:MOST_ON_PAPER]
    columns = [
        words("Column", [clipped(row.name) for row in shown]),
        words("Type", [clipped(row.type, 30) for row in shown]),
        words("How it is used", [_use(row) for row in shown]),
    ]
    more = len(rows) - len(shown)
    takeaway = (
        "A column is read at the forecast date only if the future's rows give it."
        if run.reads_columns
        else f"The chosen model reads only the past of {run.target}, though others could read more."
    )
    note = f"The warehouse lists {count(more)} more." if more else ""
    return DataTable("The columns", takeaway, columns, queries=["from columns"], note=note)


def _use(row: ColumnRow) -> str:
    if row.used or row.role in ("target", "date"):
        return row.reason or ""
    left_out = "Left out." if row.role in ("unused", "identifier") else "No feature reads it."
    return together(left_out, capitalised(row.reason or ""))
