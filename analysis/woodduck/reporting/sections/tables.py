"""The related tables: how they are joined, and what a row may see of them."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import NamedTuple

from woodduck.related.tables import SOURCE, RelatedTable
from woodduck.reporting.blocks import Block, Chart, Points
from woodduck.reporting.charts.joins import JoinedTable, joins
from woodduck.reporting.related import columns_read, tables_read, title_of
from woodduck.reporting.run import RunFacts
from woodduck.wording.formats import count
from woodduck.wording.prose import counted, listed, named, names, together

_KINDS = {
    "events": "events have a time",
    "lookup": "a lookup has one row for a key",
    "list": "a list has several rows for a key, and no time",
}


class _JoinRow(NamedTuple):
    name: str
    data: str
    rows: int
    rows_matched: int
    parent_rows: int
    parent_rows_matched: int
    first_time: datetime | None
    last_time: datetime | None


def related_tables(run: RunFacts) -> Iterator[Block]:
    if not (tables := run.relations.tables):
        return
    stored = run.query(_JoinRow, "joins")
    boxes = [_source(run), *_below(run, SOURCE, {row.name: row for row in stored.rows})]
    takeaway = together(
        "Each table is set in below the one that it joins.",
        any(box.dashed for box in boxes) and "The models use no feature of a dashed one.",
    )
    kinds = [words for kind, words in _KINDS.items() if kind in {t.kind for t in tables.values()}]
    note = together(
        f"Kinds of table: {'; '.join(kinds)}.",
        any(table.time for table in tables.values()) and "Matches are by key alone, at any time.",
    )
    yield Chart(
        "How the tables are joined", takeaway, joins(boxes), queries=[stored.sql], note=note
    )
    if seen := list(_what_is_seen(run)):
        yield Points("What a row can see", seen)


def _source(run: RunFacts) -> JoinedTable:
    info, rows = run.info, counted(run.info.rows_read, "row")
    facts = [f"{rows} · {info.data}"]
    if run.relations.makes_rows:
        facts = [f"{rows}, one for each entity and snapshot"]
        facts += [f"entities from {info.data}"] if run.relations.entities else []
    facts += [f"moment: {info.as_of_column}"] if info.as_of_column else []
    return JoinedTable(f"{SOURCE} (the rows to predict)", 0, facts, shaded=True)


def _below(run: RunFacts, parent: str, rows: Mapping[str, _JoinRow]) -> Iterator[JoinedTable]:
    # Under [label], tables were matched to the entities, before any snapshot was taken.
    of_entities = parent == SOURCE and run.relations.makes_rows
    theirs = "known entities" if of_entities else f"rows of {parent}"
    for table in run.relations.children(parent):
        row = rows[table.name]
        keys = [own if own == other else f"{own} = {other}" for own, other in table.on.items()]
        yield JoinedTable(
            f"{table.name} ({table.kind})",
            len(run.relations.chain(table.name)),
            [f"{counted(row.rows, 'row')} · {row.data}", *_time(run, table, row)],
            f"joins {parent} on {listed(keys)}",
            [
                _match(row.rows_matched, row.rows, "rows", "its"),
                _match(row.parent_rows_matched, row.parent_rows, theirs, "the"),
            ],
            dashed=table not in tables_read(run),
        )
        yield from _below(run, table.name, rows)


def _match(matched: int, rows: int, what: str, whose: str) -> tuple[float, str]:
    share = "all" if matched == rows else count(matched)
    return matched / max(rows, 1), f"{share} of {whose} {count(rows)} {what} matched"


def _time(run: RunFacts, table: RelatedTable, row: _JoinRow) -> list[str]:
    if not table.time:
        clock = run.relations.clock(table.name) if table.kind == "events" else None
        return [f"takes its time from {clock.name}"] if clock else []
    # The first and the last time are each one row's.
    hidden = run.fewest_rows > 1 or run.is_masked(table.qualified(table.time))
    if hidden or not (row.first_time and row.last_time):
        return [f"timed by {table.time}"]
    return [f"timed by {table.time}: {row.first_time.date()} to {row.last_time.date()}"]


def _what_is_seen(run: RunFacts) -> Iterator[str]:
    relations = run.relations
    if not relations.as_of:
        return
    if any(table.kind == "events" for table in relations.tables.values()):
        yield together(
            f"A row sees only the events from before its {named(relations.as_of)}.",
            any(feature.recipe == "related" for feature in run.features.values())
            and "With none, a count or a total is 0, and a mean or the days since the last is "
            "missing.",
        )
    for table in filter(None, [relations.entities, *relations.tables.values()]):
        if table.dates:
            yield _blanked(run, table)


def _blanked(run: RunFacts, table: RelatedTable) -> str:
    verb = "are each" if table.dates[1:] else "is"
    title = named(title_of(run, table))
    sentences = [f"In {title}, {names(table.dates)} {verb} blank until that date has passed."]
    for date in dict.fromkeys(table.filled_at.values()):
        filled = [name for name, at in table.filled_at.items() if at == date]
        verb = "seem" if filled[1:] else "seems"
        sentences.append(
            f"{names(filled)} {verb} to be filled in at {named(date)}, and so "
            f"{'are' if filled[1:] else 'is'} blank until then."
        )
    return together(*sentences)


def hindsight_caveat(run: RunFacts) -> str:
    """What no test can show: that a value was rewritten after a row's moment."""
    if not run.relations.as_of:
        return ""
    timeless, events = [], []
    for table in filter(None, [run.relations.entities, *run.relations.tables.values()]):
        read = {*columns_read(run, table)}
        if table.kind == "events" and read - {table.time, *table.on, *table.known_from}:
            events.append(table.name)
        elif table.kind != "events" and read:
            timeless.append(title_of(run, table))
    taken = [f"{names(timeless)} as timeless"] if timeless else []
    taken += [f"the values in {names(events)} as known at each event's time"] if events else []
    if not taken:
        return ""
    return f"It takes {', and '.join(taken)}. Values updated later would flatter the score."
