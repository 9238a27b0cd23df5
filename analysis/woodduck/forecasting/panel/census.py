"""Count each series' rows in one pass, and tell what an absent period means."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from woodduck import sqltext
from woodduck.errors import WoodduckError
from woodduck.forecasting.panel.layout import Layout
from woodduck.forecasting.panel.rows import series_name
from woodduck.forecasting.panel.span import Span, at_clock_change
from woodduck.sources.raw_table import scratch_name
from woodduck.sqltext import identifier, identifiers
from woodduck.warehouse import Database
from woodduck.wording.formats import percent
from woodduck.wording.prose import counted

# Series times periods. Each takes a few bits here.
_MOST_CELLS = 1_000_000_000
# Counts that are 1 this often would sometimes be 0.
_MANY_ONES = 0.02
# So would amounts that are absent this often, and whose least is this small beside their mean.
_OFTEN_ABSENT, _NEAR_ZERO = 0.2, 0.25


@dataclass(frozen=True)
class Census:
    # A scratch table, as panel_census.sql describes it.
    table: str
    series: int
    # Whether any series has several rows in one period.
    repeats: bool
    # The columns that change within a series, of those asked about.
    changing: list[str]
    # The periods between each series' first and last that have a row, and that could but don't.
    present: int
    absent: int
    # The mean, over series, of the least value as a share of the mean value.
    floor: float


def take_census(
    db: Database, rows: str, layout: Layout, span: Span, columns: Sequence[str]
) -> Census:
    keys, periods = identifiers(layout.series), span.origin - span.first + 1
    if keys and span.facts["rows"].sum() * periods > _MOST_CELLS:
        count = db.value(f"select count(*) from (select distinct {keys} from {rows})")
        refuse_size(count, periods, layout, _MOST_CELLS)
    table = f"memory.main.{scratch_name()}"
    query = sqltext.load(
        "forecast/panel_census",
        rows=rows,
        keys=f"{keys}," if keys else "",
        order=f"order by {keys}" if keys else "",
        name=series_name(layout),
        values="".join(f"max({name}) as {name}, " for name in map(identifier, columns)),
        changes=", ".join(_changes(identifier(name)) for name in columns),
        first=span.first,
        origin=span.origin,
    )
    db.run(f"create table {table} as {query}")
    found = db.arrays(f"select _first, _last, _present, _repeats, _floor from {table}")
    if not len(found["_first"]):
        raise WoodduckError(
            f"None of these series has a value of {layout.target!r} to forecast from. Add their "
            "history, or spell them as the run's data does."
        )
    changes = f"select distinct unnest(list_where(range({len(columns)}), _changes)) from {table}"
    places = sorted(db.values(changes)) if columns else []
    open_before = np.append(0, np.cumsum(span.expected(layout)))
    possible = int((open_before[found["_last"] + 1] - open_before[found["_first"]]).sum())
    present, repeats = int(found["_present"].sum()), bool(found["_repeats"].any())
    if repeats and not layout.sums:
        _refuse_repeats(db, rows, layout, span)
    return Census(
        table,
        len(found["_first"]),
        repeats,
        [columns[place] for place in places],
        present,
        max(0, possible - present),
        float(found["_floor"].mean()),
    )


def refuse_size(series: int, periods: int, layout: Layout, most: int) -> None:
    if series * periods > most:
        raise WoodduckError(
            f"{series:,} series of {periods:,} {layout.every}s make {series * periods:,} values, "
            f"and the limit is {most:,}. Give fewer --series columns, a longer period with "
            "--every, or a shorter history."
        )


def _changes(column: str) -> str:
    """A flag that is either set or blank changes too."""
    filled = f"count({column}) filter (_amount is not null)"
    return f"coalesce(min({column}) != max({column}) or {filled} not in (0, count(_amount)), false)"


def _refuse_repeats(db: Database, rows: str, layout: Layout, span: Span) -> None:
    """The hour that a clock change repeats is no mistake."""
    ticks = span.seen[at_clock_change(layout, span.seen)].tolist()
    query = sqltext.load(
        "forecast/panel_repeats", rows=rows, name=series_name(layout), origin=span.origin
    )
    for name, tick, count in db.rows(query, changes=ticks):
        whose = f" of {name!r}" if layout.series else ""
        summing = "" if layout.every == "step" else f"give --every {layout.every} to sum them, "
        raise WoodduckError(
            f"There are {count:,} rows{whose} for {layout.grid.name(tick)}. Remove the repeats, "
            f"{summing}or name all the columns that tell them apart with --series.",
            about=["series", "every"],
        )


def read_absence(
    layout: Layout, span: Span, census: Census, *, summed: bool
) -> tuple[Literal["zero", "unknown"], str]:
    facts, target, every = span.facts, layout.target, layout.every
    ones = facts["ones"].sum() / facts["rows"].sum()
    absent = census.absent / (census.absent + census.present)
    if summed:
        return "zero", "That follows from summing the rows."
    if zeros := int(facts["zeros"].sum()):
        written = counted(zeros, "row")
        return "unknown", f"The data writes 0 where {target} is 0 ({written}), so a gap is not one."
    if facts["least"].min() < 0:
        return "unknown", f"{target} can be negative, so a gap need not mean that there was none."
    if facts["whole"].all() and ones >= _MANY_ONES:
        return "zero", (
            f"{target} is never 0, though it is 1 in {percent(ones)} of rows, so the data seems "
            "to leave its zeros out."
        )
    if absent >= _OFTEN_ABSENT and census.floor < _NEAR_ZERO:
        return "zero", (
            f"{target} is never 0, though it comes near, and {percent(absent)} of the series' "
            f"{every}s have no row, so the data seems to leave its zeros out."
        )
    return "unknown", f"{target} is never 0, and too few of its values are near 0 to suggest it."
