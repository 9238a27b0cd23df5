"""What has changed since the last good run, and how earlier runs' forecasts turned out."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from woodduck.reporting.blocks import Block, DataTable, ReportSection, figures, words
from woodduck.reporting.forecast.facts import MOST_LISTED, ForecastFacts
from woodduck.reporting.sections.what_changed import what_changed
from woodduck.sqltext import identifier
from woodduck.wording.formats import BLANK, alike, count, percent, signed
from woodduck.wording.prose import capitalised, counted


class _Outcome(NamedTuple):
    started: datetime | None
    origin: int | None
    outcomes: int
    steps: int
    miss: float
    naive_miss: float | None
    bias: float | None
    covered: float | None


def what_has_changed(run: ForecastFacts) -> ReportSection | None:
    return what_changed(run, outcomes=_past_forecasts(run))


def _past_forecasts(run: ForecastFacts) -> Iterator[Block]:
    time = identifier(run.info.time_column or "")
    found = run.query(_Outcome, "forecast/past", time=time, most=MOST_LISTED)
    if not (rows := found.rows):
        return
    show = alike(miss for row in rows for miss in (row.miss, row.naive_miss))
    started = [f"{r.started.day} {r.started:%b %Y, %H:%M}" if r.started else BLANK for r in rows]
    columns = [
        words("Run (UTC)", started),
        words("Origin", [BLANK if r.origin is None else run.periods.name(r.origin) for r in rows]),
        figures(f"{capitalised(run.every)}s ahead", [f"to {count(row.steps)}" for row in rows]),
        figures("Outcomes", [count(row.outcomes) for row in rows]),
        figures("Miss", [show(row.miss) for row in rows]),
        figures("Naive miss", [show(row.naive_miss) for row in rows]),
        figures("Bias", [signed(row.bias, lambda v: percent(v, 1)) for row in rows]),
        figures("In band", [percent(row.covered) for row in rows]),
    ]
    takeaway = (
        f"The latest run with outcomes missed {counted(rows[0].outcomes, 'value')} by "
        f"{show(rows[0].miss)} on average, and its seasonal naive forecast by "
        f"{show(rows[0].naive_miss)}."
    )
    note = (
        "These are real forecasts, not backtests. Misses are averages, and bias is net error as "
        "a share of what happened. Runs with different steps or periods are not alike."
    )
    title = "How earlier forecasts turned out"
    yield DataTable(title, takeaway, columns, queries=[found.sql], note=note)
