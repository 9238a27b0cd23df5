"""Read a study's related tables into the warehouse, and join each to its parent."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from woodduck import sources
from woodduck.errors import WoodduckError, did_you_mean, first_few
from woodduck.findings import Finding
from woodduck.related.joins import Join, Parent, find_join, refuse_unsound, stated_join
from woodduck.related.keys import Match
from woodduck.related.tables import (
    SCHEMA,
    SOURCE,
    RelatedTable,
    Relations,
    as_record,
    stored_relation,
)
from woodduck.related.times import filled_later, with_time
from woodduck.settings.reading import ReadingSettings
from woodduck.settings.related import TableSettings, table_name
from woodduck.settings.study import Study
from woodduck.sources.names import key
from woodduck.sqltext import identifier
from woodduck.warehouse import Database, Record
from woodduck.wording.formats import percent
from woodduck.wording.prose import counted, listed

# A person writes dates and numbers one way in all their files.
_SHARED_SETTINGS = {"date_order", "decimal"}
# If neither side finds this share of its keys in the other, the reader should check the join.
_WELL_MATCHED = 0.5


@dataclass(frozen=True)
class Loaded:
    """The related tables of a run, with what reading them showed."""

    relations: Relations = field(default_factory=Relations)
    # Each one's row of `related_tables`.
    records: Mapping[str, Record] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    # The columns that no feature may be made from, and why. A table's read as in orders.amount.
    barred: Mapping[str, str] = field(default_factory=dict)


def read_tables(db: Database, study: Study) -> dict[str, RelatedTable]:
    """They are not joined yet."""
    return {
        name: read_table(db, name, settings.data, _reading_settings(study, settings))
        for name, settings in study.tables.items()
    }


def read_table(
    db: Database, name: str, data: sources.Data, settings: ReadingSettings
) -> RelatedTable:
    db.run(f"create schema if not exists {SCHEMA}")
    with explaining_options(name):
        reading = sources.read_table(db, data, settings, into=stored_relation(name), preferred=name)
    return RelatedTable(name, stored_relation(name), reading)


@contextmanager
def explaining_options(name: str) -> Iterator[None]:
    try:
        yield
    except WoodduckError as error:
        if " --" in str(error) and name != SOURCE:
            error.add_note(f"For a related table, such an option is a key under [tables.{name}].")
        raise


def _reading_settings(study: Study, own: TableSettings) -> ReadingSettings:
    given = own.model_dump(include=set(ReadingSettings.model_fields), exclude_defaults=True)
    return ReadingSettings(**study.model_dump(include=_SHARED_SETTINGS) | given)


def join_tables(
    db: Database, study: Study, tables: Mapping[str, RelatedTable], as_of: str | None
) -> Loaded:
    """Source must have its keys. Under [label], it has no moments yet."""
    types = db.column_types(SOURCE)
    keyable = {name: types[name] for name in types if name not in ("_row", study.target)}
    subject = sources.describe(study.main_data).split(".")[0]
    joiner = _Joiner(db, study, {SOURCE: Parent(SOURCE, subject, SOURCE, keyable, moment=as_of)})
    # A table with no dates may need the time of one that has them.
    waiting = sorted(tables.values(), key=lambda table: (not table.dates, table.name))
    while waiting:
        tries = ((table, by_values) for by_values in (False, True) for table in waiting)
        placed = next((table for table, how in tries if joiner.place(table, how)), None)
        if not placed:
            raise WoodduckError(joiner.why_unplaced(waiting[0]))
        waiting.remove(placed)
    relations = Relations(joiner.tables, as_of, study.label)
    for table in relations.tables.values():
        later = (
            filled_later(db, table, relations.join_keys(table.name)) if joiner.has_moments else {}
        )
        relations = relations.with_table(
            replace(table, filled_at=later, hidden=_hidden(study, table))
        )
    records = {
        name: record_of(
            db, table, study.tables[name].data, _reading_settings(study, study.tables[name])
        )
        | _match_record(joiner.matches[name])
        for name, table in relations.tables.items()
    }
    findings = [
        finding
        for name, table in relations.tables.items()
        for finding in _findings(table, joiner.matches[name], records[name])
    ]
    return Loaded(relations, records, tuple(findings))


@dataclass
class _Joiner:
    db: Database
    study: Study
    parents: dict[str, Parent]
    tables: dict[str, RelatedTable] = field(default_factory=dict)
    matches: dict[str, Match] = field(default_factory=dict)

    @property
    def has_moments(self) -> bool:
        return bool(self.study.as_of or self.study.label)

    def place(self, table: RelatedTable, by_values: bool) -> bool:
        """Join a table to one of those that are placed already, if it can be."""
        settings = self.study.tables[table.name]
        parents = list(self.parents.values())
        if settings.parent:
            parents = [parent for parent in parents if parent.name == table_name(settings.parent)]
        if settings.on:
            join = stated_join(self.db, table, settings.on, parents)
        else:
            join = find_join(self.db, table, parents, by_values=by_values)
        if join:
            refuse_unsound(self.db, table, join)
            self._add(table, join, settings)
        return join is not None

    def _add(self, table: RelatedTable, join: Join, settings: TableSettings) -> None:
        table = replace(table, parent=join.parent.name, on=join.match.on, loose=join.match.loose)
        is_label = bool(self.study.label and self.study.label.events == table.name)
        table = with_time(
            self.db, table, join, settings.time, has_moments=self.has_moments, is_label=is_label
        )
        under = f"under [tables.{table.name}] in study.toml"
        if table.time and not self.has_moments:
            raise WoodduckError(
                f"{table.name} has a time, {table.time}, so each row may see only its earlier "
                "events. Name the column that holds the moment of each prediction with --as-of "
                f"COL. If all of {table.name} was known beforehand, put time = false {under}."
            )
        if table.kind == "list" and self.has_moments and settings.time is not False:
            raise WoodduckError(
                f"{table.name} has several rows for one {listed(list(table.on))}, but no date that "
                f"says when each became known, so some may lie in the future. Name it with time = "
                f'"COL" {under}; or, if all were known from the start, put time = false there.'
            )
        self.tables[table.name], self.matches[table.name] = table, join.match
        is_timed = table.kind == "events"
        self.parents[table.name] = Parent(
            table.name, table.name, table.relation, table.types, is_timed
        )

    def why_unplaced(self, table: RelatedTable) -> str:
        settings, under = self.study.tables[table.name], f"[tables.{table.name}]"
        if not (parent := self.parents.get(table_name(settings.parent or SOURCE))):
            others = self.study.tables.keys() - {table.name, settings.parent}
            return (
                f"Under {under}, parent names {settings.parent!r}, which is no table that joins "
                f"the data.{did_you_mean(str(settings.parent), others)}"
            )
        problem = f"No column of {table.name} matches one of {parent.title}, by name or by values."
        if settings.on:
            problem = f"There is no {first_few(list(settings.on.values()))} in {parent.title}."
        return (
            f'{problem} Name the key with on = {{ its_own = "theirs" }} under {under} '
            f"in study.toml. The columns of {table.name} are {first_few(list(table.types))}, and "
            f"those of {parent.title} are {first_few(list(parent.types))}."
        )


def _hidden(study: Study, table: RelatedTable) -> tuple[str, ...]:
    """Earlier events may be named like the target; other such columns hold held-out labels."""
    data = study.tables[table.name].data
    is_the_data = data is study.data or (isinstance(data, Path) and data == study.data)
    if table.kind == "events" and not is_the_data:
        return ()
    kept = set(map(key, study.keep))
    same = (name for name in table.types if key(name) == key(study.target))
    return tuple(name for name in same if key(table.qualified(name)) not in kept)


def record_of(
    db: Database, table: RelatedTable, data: sources.Data, settings: ReadingSettings
) -> Record:
    time = f"{identifier(table.time)}::timestamp" if table.time else "null"
    [(rows, timed, first, last)] = db.rows(
        f"select count(*), count({time}), min({time}), max({time}) from {table.relation}"
    )
    return as_record(table) | {
        "data": sources.describe(data),
        "path": str(data) if isinstance(data, Path) else None,
        "rows": rows,
        "rows_untimed": rows - timed if table.time else None,
        "first_time": first,
        "last_time": last,
        "settings": json.dumps(
            settings.model_dump(include=set(ReadingSettings.model_fields), exclude_defaults=True)
        ),
    }


def _match_record(match: Match) -> Record:
    return {
        "rows_matched": match.own.rows_matched,
        "parent_rows": match.parent.rows,
        "parent_rows_matched": match.parent.rows_matched,
    }


def own_findings(table: RelatedTable, findings: list[Finding]) -> Iterator[Finding]:
    """What reading a table showed, about its columns and not those of source."""
    for found in findings:
        columns = tuple(map(table.qualified, found.columns))
        yield replace(found, message=f"In the table {table.name}: {found.message}", columns=columns)


def _findings(table: RelatedTable, match: Match, record: Record) -> Iterator[Finding]:
    yield from own_findings(table, table.reading.findings)
    name, keys = table.name, listed(list(table.on))
    if table.loose:
        message = (
            f"The {keys} of {name} is not always spelt as in the table that it joins, so it is "
            "matched in spite of letter case, spaces and leading zeros."
        )
        yield Finding("mended_key", message)
    if max(match.shares) < _WELL_MATCHED:
        own, theirs = map(percent, match.shares)
        message = (
            f"Only {own} of the values of {keys} in {name} are in the table that it joins, and "
            f"{theirs} the other way round. Check that this is the right key."
        )
        yield Finding("weak_join", message, warning=True)
    if untimed := record["rows_untimed"]:
        verb = "is" if untimed == 1 else "are"
        message = f"{counted(untimed, 'row')} of {name} with no {table.time} {verb} left out."
        yield Finding("untimed_events", message)
    for column in table.hidden:
        message = (
            f"{table.qualified(column)} is left out, as it is named like the target and may give "
            f"away held-out rows. If it is known in time, pass --keep {table.qualified(column)}."
        )
        yield Finding("hidden_column", message, (table.qualified(column),))
