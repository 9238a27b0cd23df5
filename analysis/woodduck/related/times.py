"""Work out whether a table's rows are events, when each happened, and what is filled in later."""

from dataclasses import replace
from typing import Literal

import numpy as np

from woodduck.arrays import Floats
from woodduck.columns.association import centred, explained_by
from woodduck.columns.column import Column, name_words, read_columns
from woodduck.errors import WoodduckError, first_few
from woodduck.related.joins import Join
from woodduck.related.keys import keys_equal
from woodduck.related.tables import SOURCE, RelatedTable
from woodduck.sources.names import find_column
from woodduck.sqltext import identifier, identifiers
from woodduck.warehouse import Database
from woodduck.warehouse.types import family_of
from woodduck.wording.prose import listed

_OPENING = {"opened", "open", "created", "placed", "ordered", "order", "purchase", "purchased"}
_OPENING |= {"submitted", "booked", "booking", "requested", "raised", "reported", "invoice"}
_CLOSING = {"closed", "close", "resolved", "shipped", "ship", "delivered", "delivery", "paid"}
_CLOSING |= {"due", "updated", "modified", "returned", "completed", "cancelled", "refunded"}
# A date in this share of the rows is always there; one order in this share always holds.
_ALWAYS = 0.98
# A table with a row for fewer of the keys lists those to which something happened.
_COVERS = 0.95
# A column that tells this much of whether, or how late, a date comes is filled in with it.
_TELLS = 0.9
# Fewer rows can't show that a column waits for a date; it must be filled in this share of the rest.
_FEWEST_WAITING, _OFTEN_FILLED = 20, 0.2
_JUDGED_ROWS = 50_000
# A date that is blanked in fewer of the rows can give little away.
_FEW_BLANKED = 0.02


def with_time(
    db: Database,
    table: RelatedTable,
    join: Join,
    stated: str | Literal[False] | None,
    *,
    has_moments: bool,
    is_label: bool,
) -> RelatedTable:
    """Settle a joined table's kind and its time."""
    own, parent = join.match.own, join.match.parent
    inherits = join.parent.is_timed and (parent.is_unique or not own.is_unique)
    if stated:
        time: str | None = _stated(table, stated)
    elif stated is False:
        time = None
    elif own.is_unique and not (inherits or is_label):
        time = _of_a_one_off(db, table, join) if has_moments else None
    else:
        time = _likeliest(db, table, repeats=not own.is_unique, optional=inherits)
    if time or inherits:
        return replace(table, kind="events", time=time)
    return replace(table, kind="lookup" if own.is_unique else "list")


def _stated(table: RelatedTable, name: str) -> str:
    under, types = f"Under [tables.{table.name}]", table.reading.types
    time = find_column(name, types, role=f"{under}, time =", source=table.name)
    if family_of(types[time]) != "date":
        raise WoodduckError(
            f"{under}, time names {time!r}, which was not read as dates. Say how they are written, "
            f'as in types = {{ "{time}" = "%Y%m%d" }}, or convert them in a .sql file.'
        )
    return time


def _filled_shares(db: Database, table: RelatedTable) -> dict[str, float]:
    shares = "".join(f", count({identifier(name)}) / count(*)" for name in table.dates)
    return dict(
        zip(
            table.dates,
            db.rows(f"select count(*){shares} from {table.relation}")[0][1:],
            strict=True,
        )
    )


def _of_a_one_off(db: Database, table: RelatedTable, join: Join) -> str | None:
    """Being in a list of cancellations gives the future away, though each key is there once."""
    parent = join.match.parent
    if join.parent.name != SOURCE or parent.rows_matched >= _COVERS * parent.keyed_rows:
        return None
    dates = [name for name, share in _filled_shares(db, table).items() if share >= _ALWAYS]
    if as_of := join.parent.moment:
        dates = [name for name in dates if _later_share(db, table, name, as_of)[0]]
    return _first_of(db, table, dates) if dates else None


def _likeliest(db: Database, table: RelatedTable, *, repeats: bool, optional: bool) -> str | None:
    filled = _filled_shares(db, table)
    # A date that a key's rows all share, such as a birthday, tells nothing of each.
    dates = [name for name in filled if optional or not repeats or _varies(db, table, name)]
    fullest = 1.0 if optional else max(map(filled.__getitem__, dates), default=0)
    dates = [name for name in dates if filled[name] >= _ALWAYS * fullest]
    return _first_of(db, table, dates) if dates else None


def _varies(db: Database, table: RelatedTable, date: str) -> bool:
    column = identifier(date)
    by_key = f"select min({column}) < max({column}) as varies from {table.relation}"
    return bool(
        db.value(f"select bool_or(varies) from ({by_key} group by {identifiers(table.on)})")
    )


def _first_of(db: Database, table: RelatedTable, dates: list[str]) -> str:
    """Of several, the earliest is the event's own only if the names say so too."""
    if len(dates) == 1:
        return dates[0]
    least = f"least({', '.join(f'{identifier(name)}::date' for name in dates)})"
    tests = ", ".join(f"avg(({identifier(name)}::date = {least})::int)" for name in dates)
    [shares] = db.rows(f"select {tests} from {table.relation}")
    closing = {name for name in dates if _CLOSING & set(name_words(name))}
    earliest = [n for n, share in zip(dates, shares, strict=True) if (share or 0) >= _ALWAYS]
    opening = [
        name
        for name in earliest
        if name not in closing
        and (_OPENING & {*name_words(name)} or len(closing) == len(dates) - 1)
    ]
    if len(opening) == 1:
        return opening[0]
    settings = listed([f'time = "{name}"' for name in dates], "or")
    raise WoodduckError(
        f"{table.name} has several dates that could say when a row became known: "
        f"{first_few(dates)}. Put {settings} under [tables.{table.name}] in study.toml."
    )


def _later_share(db: Database, table: RelatedTable, date: str, as_of: str) -> tuple[float, float]:
    """The shares of source's matched rows whose date is yet to come, and is blank."""
    column, on = f"own.{identifier(date)}", keys_equal(table.on, "own", SOURCE, loose=table.loose)
    [(later, blank)] = db.rows(
        f"select avg(coalesce({column} >= source.{identifier(as_of)}, false)::int), "
        f"avg(({column} is null)::int) from {SOURCE} join {table.relation} as own on {on}"
    )
    return later or 0.0, blank or 0.0


def overwritten_dates(db: Database, table: RelatedTable, as_of: str) -> list[str]:
    """Blanking a date such as last_login would tell which rows have a later one."""
    shares = {name: _later_share(db, table, name, as_of) for name in table.dates}
    return [name for name, (later, blank) in shares.items() if later > max(_FEW_BLANKED, blank)]


def has_later_dates(db: Database, table: RelatedTable, as_of: str) -> str | None:
    """Name a date of a table with no time that some row of source may not see."""
    earliest = f"(select min({identifier(as_of)}) from {SOURCE})"

    def is_later(date: str) -> bool:
        if table.parent == SOURCE:
            return bool(_later_share(db, table, date, as_of)[0])
        return bool(db.value(f"select max({identifier(date)}) >= {earliest} from {table.relation}"))

    return next(filter(is_later, table.dates), None)


def filled_later(db: Database, table: RelatedTable, keys: list[str]) -> dict[str, str]:
    """Find what comes with another date, as a ticket's status and rating come with its closing."""
    if not table.dates:
        return {}
    stride = 1 + db.value(f"select count(*) from {table.relation}") // _JUDGED_ROWS
    rows = f"(from {table.relation} where hash(_row) % {stride} = 0)"
    columns = {column.name: column for column in read_columns(db, rows, skip=[*table.on, *keys])}
    others = [c for c in columns.values() if c.family not in ("date", "nested")]
    found: dict[str, str] = {}
    for date in (columns[name] for name in table.dates if name in columns):
        start = columns[table.time].values if table.time in columns else None
        delay = None if start is None else date.values - start
        # A date before the event, such as a birthday, is known by then.
        if delay is None or (delay > 0).any():
            found |= {c.name: date.name for c in others if _waits(c, date) or _times(c, delay)}
    return found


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
    both = ~column.missing & ~np.isnan(delay)
    values, delay = column.values[both], delay[both]
    if both.sum() < _FEWEST_WAITING or not (np.ptp(values) and np.ptp(delay)):
        return False
    return bool(np.corrcoef(values, delay)[0, 1] ** 2 >= _TELLS)
