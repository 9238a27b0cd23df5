"""Find what a row comes to hold only later: its further dates, and what comes with them."""

from collections.abc import Collection, Sequence

import numpy as np

from woodduck.arrays import Floats
from woodduck.columns.association import centred, explained_by
from woodduck.columns.column import Column, name_words, read_columns
from woodduck.related.keys import keys_equal
from woodduck.related.tables import SOURCE, RelatedTable
from woodduck.sqltext import identifier
from woodduck.warehouse import Database

_CLOSED = {"closed", "resolved", "solved", "shipped", "delivered", "paid", "returned", "refunded"}
_CLOSED |= {"completed", "finished", "ended", "cancelled", "canceled", "churned"}
_CLOSING = _CLOSED | {"close", "ship", "delivery", "end", "due"}
_LATEST = {"last", "latest", "updated", "update", "modified", "edited", "changed"}
# Where nearly every row is closed, the values can't show that these wait for it.
_OUTCOMES = {"status", "outcome", "result", "resolution", "rating", "satisfaction", "csat"}
# A column that tells this much of whether, or how late, a date comes is filled in with it.
_TELLS = 0.9
# Fewer rows can't show that a column waits for a date; it must be filled in this share of the rest.
_FEWEST_WAITING, _OFTEN_FILLED = 20, 0.2
_JUDGED_ROWS = 50_000
# A date that is blanked in fewer of the rows can give little away.
_FEW_BLANKED = 0.02


def is_named_closing(date: str) -> bool:
    return not _CLOSING.isdisjoint(name_words(date))


def is_named_latest(date: str) -> bool:
    """A date such as last_login or updated_at is written over each time."""
    return not _LATEST.isdisjoint(name_words(date))


def later_share(db: Database, table: RelatedTable, date: str, as_of: str) -> tuple[float, float]:
    """The shares of source's matched rows whose date is yet to come, and is blank."""
    column, on = f"own.{identifier(date)}", keys_equal(table.on, "own", SOURCE, loose=table.loose)
    [(later, blank)] = db.rows(
        f"select avg(coalesce({column} >= source.{identifier(as_of)}, false)::int), "
        f"avg(({column} is null)::int) from {SOURCE} join {table.relation} as own on {on}"
    )
    return later or 0.0, blank or 0.0


def lies_ahead(db: Database, table: RelatedTable, date: str, as_of: str) -> bool:
    """Whether some row of source may meet a value of this date that it must not see."""
    if _is_looked_up_by_source(table):
        return bool(later_share(db, table, date, as_of)[0])
    earliest = f"(select min({identifier(as_of)}) from {SOURCE})"
    test = f"{identifier(date)} >= {earliest}"
    if table.time:
        # What precedes an event is known with it.
        test += f" and {identifier(date)} > {identifier(table.time)}"
    return bool(db.value(f"select bool_or({test}) from {table.relation}"))


def telling_dates(db: Database, table: RelatedTable, as_of: str) -> list[str]:
    """The dates whose blanking would tell which rows have a later one."""

    def tells(date: str) -> bool:
        if is_named_latest(date):
            return lies_ahead(db, table, date, as_of)
        if not _is_looked_up_by_source(table):
            return False
        later, blank = later_share(db, table, date, as_of)
        return later > max(_FEW_BLANKED, blank)

    return list(filter(tells, table.dates))


def _is_looked_up_by_source(table: RelatedTable) -> bool:
    return table.parent == SOURCE and table.kind != "events"


def filled_later(db: Database, table: RelatedTable, exempt: Collection[str]) -> dict[str, str]:
    """Find what comes with another date, as a ticket's status and rating come with its closing."""
    if not table.dates:
        return {}
    stride = 1 + db.value(f"select count(*) from {table.relation}") // _JUDGED_ROWS
    rows = f"(from {table.relation} where hash(_row) % {stride} = 0)"
    columns = {column.name: column for column in read_columns(db, rows, skip=list(table.on))}
    others = [c for c in columns.values() if c.family not in ("date", "nested")]
    others = [column for column in others if column.name not in exempt]
    by_name, by_values = dict[str, str](), dict[str, str]()
    # What changes at several dates is known only after the last of them.
    for date in _in_order([columns[name] for name in table.dates]):
        delay = date.values - columns[table.time].values if table.time in columns else None
        # A date before the event, such as a birthday, is known by then.
        if delay is None or (delay > 0).any():
            by_name |= {c.name: date.name for c in others if _is_named_for(c.name, date.name)}
            by_values |= {c.name: date.name for c in others if _waits(c, date) or _times(c, delay)}
    return by_name | by_values


def _in_order(dates: Sequence[Column]) -> list[Column]:
    def follows(date: Column, other: Column) -> bool:
        return bool((date.values > other.values).sum() > (date.values < other.values).sum())

    return sorted(dates, key=lambda date: sum(follows(date, other) for other in dates))


def _is_named_for(column: str, date: str) -> bool:
    """As closed_by and resolution are for closed_at."""
    marks = _OUTCOMES | _CLOSED.intersection(name_words(date))
    return is_named_closing(date) and not marks.isdisjoint(name_words(column))


def _waits(column: Column, date: Column) -> bool:
    waiting = date.missing
    if not waiting.any() or waiting.all():
        return False
    is_blank_until = (
        column.missing[waiting].all()
        and (~column.missing).mean() >= _OFTEN_FILLED * (~waiting).mean()
    )
    if is_blank_until and (waiting.sum() >= _FEWEST_WAITING or (column.missing == waiting).all()):
        return True
    return explained_by(column, centred(waiting[:, None].astype(float))) >= _TELLS


def _times(column: Column, delay: Floats | None) -> bool:
    """Whether a number says how long the date took to come."""
    if delay is None or column.family not in ("number", "clock"):
        return False
    both = np.isfinite(column.values) & np.isfinite(delay)
    values, delay = column.values[both], delay[both]
    if both.sum() < _FEWEST_WAITING or not (np.ptp(values) and np.ptp(delay)):
        return False
    return bool(np.corrcoef(values, delay)[0, 1] ** 2 >= _TELLS)
