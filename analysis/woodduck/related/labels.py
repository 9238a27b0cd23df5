"""Take snapshots of the entities, and label each from the window after it."""

from datetime import datetime

import duckdb

from woodduck import sqltext
from woodduck.errors import WoodduckError
from woodduck.related.pairs import MOMENT, Window, as_known, stays_sql, window_sql
from woodduck.related.tables import RelatedTable, Relations
from woodduck.settings.related import Label
from woodduck.sqltext import identifier, identifiers, literal
from woodduck.warehouse import Database
from woodduck.wording.formats import short_time
from woodduck.wording.prose import counted

SNAPSHOT, LATEST_PREDICTIONS = "snapshot", "latest_predictions"
_ACTIVE_WINDOWS = 4
# Older snapshots go once there are this many rows, as models would only sample them.
_MOST_ROWS, _MOST_SNAPSHOTS = 5_000_000, 2_000
# So few events, after a whole window with none, are mistyped dates.
_STRAY_SHARE, _STRAY_ROWS = 0.001, 2
# SQL gives NULL for these over no rows, where people mean nought or no.
_OF_NO_ROWS = {"sum": "0", "count_if": "0", "countif": "0", "bool_or": "false"}
_VALUE = "Under [label], value"
_CANDIDATES = "memory.main.snapshot_candidates"
# A month of the calendar may be this much longer than DuckDB's usual one.
_LONGEST_MONTH = 31 / 30


def with_defaults(label: Label) -> Label:
    count, unit = label.within.split()
    active = f"{_ACTIVE_WINDOWS * int(count)} {unit.removesuffix('s')}s"
    return label.model_copy(
        update={"every": label.every or label.within, "active": label.active or active}
    )


def interval(span: str | None) -> str:
    return f"interval {literal(span)}"


def _seconds(db: Database, span: str | None) -> float:
    return _LONGEST_MONTH * float(db.value(f"select epoch({interval(span)})"))


def _grain(label: Label) -> str:
    """Snapshots fall on whole units of this."""
    return next((u for u in ("minute", "hour") if u in f"{label.within} {label.every}"), "day")


def moment_type(label: Label) -> str:
    return "DATE" if _grain(label) == "day" else "TIMESTAMP"


def _clock(relations: Relations) -> RelatedTable:
    assert relations.label is not None
    name = relations.label.events
    if not (clock := relations.clock(name)):
        raise WoodduckError(
            f'[label] needs the time of each row of {name}. Name it with time = "COL" under '
            f"[tables.{name}]."
        )
    return clock


def signs_of_life(relations: Relations) -> list[RelatedTable]:
    """The tables whose events show that an entity is there: the first with a time, on each path."""
    keys = {*relations.chain(_clock(relations).name)[0].on.values()}
    chains = map(relations.chain, relations.tables)
    return [
        chain[-1]
        for chain in chains
        if {*chain[0].on.values()} == keys and [t for t in chain if t.time] == chain[-1:]
    ]


def last_whole_moment(db: Database, relations: Relations) -> datetime:
    """The start of the last event's day, up to which the label's events are complete."""
    label = relations.label
    assert label is not None
    clock = _clock(relations)
    times = " union all ".join(
        f"select {identifier(str(table.time))}::timestamp as moment, {table is clock} as is_own "
        f"from {table.relation}"
        for table in relations.tables.values()
        if table.time
    )
    slots = {"times": times, "within": interval(label.within)}
    [(last, total, resumed, stray)] = db.rows(
        sqltext.load("related/last_event", grain=_grain(label), **slots)
    )
    if last is None:
        raise WoodduckError(f"{clock.name} has no row with a {clock.time}. Check its file.")
    if stray and stray <= max(_STRAY_ROWS, _STRAY_SHARE * total) and stray < total / 2:
        raise WoodduckError(
            f"{clock.name} has no event for over {label.within}, and then only "
            f"{counted(stray, 'row')}, from {short_time(str(resumed))} on. Snapshots count back "
            "from the last event, so the labels would be wrong. Correct or remove those dates."
        )
    moment: datetime = last
    return moment


def latest_moment(db: Database, relations: Relations) -> str:
    """SQL for the first moment at which all of the label's events are known."""
    assert relations.label is not None
    last, grain = last_whole_moment(db, relations), _grain(relations.label)
    return f"(timestamp '{last}' + interval 1 {grain})::{moment_type(relations.label)}"


def past_moments(db: Database, relations: Relations) -> str:
    """A SELECT of the `_moment` of each snapshot whose window is over."""
    label = relations.label
    assert label is not None
    last = f"timestamp '{last_whole_moment(db, relations)}' - {interval(label.within)}"
    moment = f"({last} - back * {interval(label.every)})::{moment_type(label)}"
    reach = min(_MOST_SNAPSHOTS, int(1000 * 365 * 86_400 / _seconds(db, label.every)))
    return f"select {moment} as _moment from range({reach}) as _ (back)"


def snapshots_sql(db: Database, relations: Relations, entities: str, moments: str) -> str:
    """A SELECT of `_row`, the keys, the moment and the rest of each entity that was active."""
    label, as_of = relations.label, identifier(str(relations.as_of))
    assert label is not None
    keys = list(relations.chain(label.events)[0].on.values())
    tables = signs_of_life(relations)
    span = {"active": interval(label.active), "as_of": as_of, "keys": identifiers(keys)}
    stays = " union all ".join(stays_sql(relations, table.name, entities) for table in tables)
    query = sqltext.load(
        "related/candidates",
        stays=stays,
        entities=entities,
        moments=moments,
        most=_MOST_ROWS,
        **span,
    )
    db.run(f"create or replace table {_CANDIDATES} as {query}")
    window = Window(f"{MOMENT} - {span['active']}", MOMENT, _seconds(db, label.active))
    active = " union ".join(
        f"select distinct _row from ({window_sql(relations, t.name, _CANDIDATES, window)})"
        for t in tables
    )
    names = [name for name in db.column_types(entities) if name not in ("_row", *keys)]
    known = {name: f"entities.{identifier(name)}" for name in names}
    if table := relations.entities:
        moment = f"snapshots.{as_of}"
        known = {n: as_known(table, n, sql, "entities", moment) for n, sql in known.items()}
    return sqltext.load(
        "related/snapshots",
        candidates=_CANDIDATES,
        active=active,
        entities=entities,
        keys=", ".join(f"snapshots.{identifier(name)}" for name in keys),
        as_of=as_of,
        others="".join(f", {sql} as {identifier(name)}" for name, sql in known.items()),
    )


def labelled_sql(db: Database, relations: Relations, rows: str, target: str) -> str:
    """A SELECT of some rows and their target, which is blank where the window is not over."""
    label, last = relations.label, last_whole_moment(db, relations)
    assert label is not None
    end = f"{MOMENT} + {interval(label.within)}"
    window = Window(MOMENT, end, _seconds(db, label.within))
    events = f"({window_sql(relations, label.events, rows, window)}) as {identifier(label.events)}"
    value = _value_sql(label.value)
    try:
        db.run(f"describe select _row, {value} from {events} group by _row")
        is_aggregate = len(db.rows(f"select {value} from {events} where false")) == 1
    except duckdb.Error as error:
        reason = str(error).split("\n\nLINE")[0]
        raise WoodduckError(
            f"{_VALUE} must be an aggregate over {label.events}. {reason}"
        ) from None
    if not is_aggregate:
        raise WoodduckError(f"{_VALUE} must be an aggregate, such as count(*) = 0 or sum(amount).")
    return sqltext.load(
        "related/labels",
        rows=rows,
        events=events,
        value=value,
        target=identifier(target),
        end=f"given.{identifier(str(relations.as_of))} + {interval(label.within)}",
        last=f"timestamp '{last}'",
    )


def _value_sql(value: str) -> str:
    sql = f"select {value}\n"
    if len(sqltext.parse_select(sql, file=_VALUE)["select_list"]) != 1:
        raise WoodduckError(f"{_VALUE} must be one expression, such as count(*) = 0.")
    [item] = sqltext.whole_tree(sql)["statements"][0]["node"]["select_list"]
    for node in [
        n for n in sqltext.walk(item) if n.get("function_name", "").lower() in _OF_NO_ROWS
    ]:
        nothing = _OF_NO_ROWS[node["function_name"].lower()]
        filled = f"select coalesce({sqltext.expression_sql(node)}, {nothing})"
        node.clear()
        node.update(sqltext.whole_tree(filled)["statements"][0]["node"]["select_list"][0])
    return sqltext.expression_sql(item | {"alias": ""})
