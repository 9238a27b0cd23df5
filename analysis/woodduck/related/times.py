"""Work out whether a table's rows are events, and when each happened."""

from collections.abc import Collection
from dataclasses import replace
from typing import Literal

from woodduck.columns.column import name_words, named_like_timestamp
from woodduck.columns.identifiers import named_like_code
from woodduck.errors import WoodduckError, first_few
from woodduck.related.joins import Join
from woodduck.related.later import is_named_closing, is_named_latest, later_share
from woodduck.related.tables import SOURCE, RelatedTable
from woodduck.sources.column_types.messages import type_option
from woodduck.sources.names import find_column
from woodduck.sqltext import identifier, identifiers, readable_identifier
from woodduck.warehouse import Database
from woodduck.warehouse.types import family_of
from woodduck.wording.prose import listed

_OPENING = {"opened", "open", "created", "placed", "ordered", "order", "purchase", "purchased"}
_OPENING |= {"submitted", "booked", "booking", "requested", "raised", "reported", "invoice"}
_OPENING |= {"creation", "start", "started", "posted"}
# A date in this share of the rows is always there; one order in this share always holds.
_ALWAYS = 0.98
# A table with a row for fewer of the keys lists those to which something happened.
_COVERS = 0.95
# Unix times from 1989 to 2039, in seconds.
_UNIX_TIMES = 6e8, 2.2e9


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
        time: str | None = _stated(db, table, stated)
    elif stated is False:
        time = None
    elif own.is_unique and not (inherits or is_label):
        time = _of_a_one_off(db, table, join) if has_moments else None
    else:
        time = _likeliest(db, table, repeats=not own.is_unique, optional=inherits)
    if time or inherits:
        return replace(table, kind="events", time=time)
    return replace(table, kind="lookup" if own.is_unique else "list")


def _stated(db: Database, table: RelatedTable, name: str) -> str:
    under, types = f"Under [tables.{table.name}]", table.reading.types
    time = find_column(name, types, role=f"{under}, time =", source=table.name)
    if family_of(types[time]) != "date":
        advice = reading_advice(db, table.relation, time)
        raise WoodduckError(f"{under}, time names {time!r}, which was not read as dates. {advice}")
    return time


def refuse_numbered_times(db: Database, table: RelatedTable, exempt: Collection[str]) -> None:
    """Read as an amount, a time after the row's moment would not be hidden."""
    for name, kind in table.types.items():
        if family_of(kind) != "number" or name in {*exempt, *table.on} or named_like_code(name):
            continue
        is_named = named_like_timestamp(name) or any(w.endswith("ed") for w in name_words(name))
        if (is_named and _unix_unit(db, table.relation, name)) or _holds_days(db, table, name):
            advice = reading_advice(db, table.relation, name)
            raise WoodduckError(
                f"{table.qualified(name)} seems to hold times, but was read as numbers, so later "
                f"ones could not be hidden. {advice} If they are no times, put "
                f'types = {{ "{name}" = "number" }} under [tables.{table.name}].'
            )


def reading_advice(db: Database, relation: str, column: str) -> str:
    """Say how to have a column read as dates."""
    if not (unit := _unix_unit(db, relation, column)):
        # As a date, a number may be 20240131 or a spreadsheet's 45322.
        form = "date" if family_of(db.column_types(relation)[column]) == "number" else "%d/%m/%Y"
        setting = f'types = {{ "{column}" = "{form}" }}'
        option = type_option(column, form) if relation == SOURCE else setting
        return f"Say how they are written, as in {option}."
    name = readable_identifier(column)
    seconds = name if unit == 1 else f"{name} / {unit}"
    return (
        "For Unix times, give a .sql file in place of the file, with select * replace "
        f"(to_timestamp({seconds}) as {name}) from 'FILE'."
    )


def _unix_unit(db: Database, relation: str, column: str) -> int | None:
    """How many of a column's units make a second, if it holds Unix times. 0 may mean never."""
    value = f"nullif(try_cast({identifier(column)} as double), 0)"
    [(least, most)] = db.rows(f"select min({value}), max({value}) from {relation}")
    first, last = _UNIX_TIMES
    units = (1000**power for power in range(4))
    return next((u for u in units if least and first * u <= least and most <= last * u), None)


def _holds_days(db: Database, table: RelatedTable, column: str) -> bool:
    """Whether each value is a day, such as 20240131."""
    value = identifier(column)
    day = f"try_strptime(try_cast({value} as bigint)::varchar, '%Y%m%d')"
    is_day = f"case when {value} between 19000101 and 21000101 then {day} end is not null"
    return bool(db.value(f"select bool_and({is_day}) from {table.relation} where {value} != 0"))


def _filled_shares(db: Database, table: RelatedTable) -> dict[str, float]:
    return {
        name: db.value(f"select count({identifier(name)}) / count(*) from {table.relation}")
        for name in table.dates
    }


def _of_a_one_off(db: Database, table: RelatedTable, join: Join) -> str | None:
    """Being in a list of cancellations gives the future away, though each key is there once."""
    parent = join.match.parent
    if join.parent.name != SOURCE or parent.rows_matched >= _COVERS * parent.keyed_rows:
        return None
    dates = [name for name, share in _filled_shares(db, table).items() if share >= _ALWAYS]
    if as_of := join.parent.moment:
        dates = [name for name in dates if later_share(db, table, name, as_of)[0]]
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
    closing = {name for name in dates if is_named_closing(name) or is_named_latest(name)}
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
