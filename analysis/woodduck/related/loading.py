"""Read a study's related tables into the warehouse, and join each to its parent."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from woodduck import sources
from woodduck.errors import WoodduckError
from woodduck.findings import Finding
from woodduck.related.joins import Join, join_setting
from woodduck.related.keys import Match
from woodduck.related.later import filled_later
from woodduck.related.placing import place_tables
from woodduck.related.tables import (
    SCHEMA,
    SOURCE,
    RelatedTable,
    Relations,
    as_record,
    named_in,
    stored_relation,
)
from woodduck.settings.reading import ReadingSettings
from woodduck.settings.related import TableSettings
from woodduck.settings.study import Study
from woodduck.sources.identity import files_of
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
    if taken := next((column for column in reading.rules if key(column) == "_age"), None):
        raise WoodduckError(
            f"{name} has a column {taken}, which is woodduck's name for the age of an event. "
            "Rename it."
        )
    return RelatedTable(name, stored_relation(name), reading)


@contextmanager
def explaining_options(name: str) -> Iterator[None]:
    try:
        yield
    except WoodduckError as error:
        if " --" in str(error) and name != SOURCE:
            error.add_note(_option_note(name))
        raise


def _option_note(name: str) -> str:
    return f"For a related table, such an option is a key under [tables.{name}]."


def _reading_settings(study: Study, own: TableSettings) -> ReadingSettings:
    given = own.model_dump(include=set(ReadingSettings.model_fields), exclude_defaults=True)
    return ReadingSettings(**study.model_dump(include=_SHARED_SETTINGS) | given)


def join_tables(
    db: Database, study: Study, tables: Mapping[str, RelatedTable], as_of: str | None
) -> Loaded:
    """Source must have its keys. Under [label], it has no moments yet."""
    tables, joins = place_tables(db, study, tables, as_of)
    relations = Relations(tables, as_of, study.label)
    records, findings = {}, list[Finding]()
    for name, table in tables.items():
        exempt = [*relations.join_keys(name), *named_in(study.keep, table)]
        later = filled_later(db, table, exempt) if study.as_of or study.label else {}
        table = replace(table, filled_at=later, hidden=_hidden(study, table))
        relations, own = relations.with_table(table), study.tables[name]
        records[name] = record_of(db, table, own.data, _reading_settings(study, own))
        records[name] |= _match_record(joins[name].match)
        findings += _findings(table, joins[name], records[name])
        findings += _all_later(db, table, as_of) if as_of and table.time else []
    return Loaded(relations, records, tuple(findings))


def _all_later(db: Database, table: RelatedTable, as_of: str) -> Iterator[Finding]:
    first = f"(select min({identifier(str(table.time))}) from {table.relation})"
    if db.value(f"select max({identifier(as_of)}) <= {first} from {SOURCE}"):
        message = (
            f"No {table.time} of {table.name} is before any row's {as_of}, so no row sees an "
            "event. Check that these are the right columns, and that their dates are read rightly."
        )
        yield Finding("no_earlier_events", message, warning=True)


def _hidden(study: Study, table: RelatedTable) -> tuple[str, ...]:
    """Earlier events may be named like the target; other such columns hold held-out labels."""
    data = study.tables[table.name].data
    is_labelled = any(_overlap(data, rows) for rows in (study.data, study.test))
    if table.kind == "events" and not is_labelled:
        return ()
    kept = named_in(study.keep, table)
    return tuple(n for n in table.types if key(n) in map(key, study.all_targets) and n not in kept)


def _overlap(one: sources.Data, other: sources.Data) -> bool:
    own, others = ({file.resolve() for file in files_of(data)} for data in (one, other))
    return one is other or bool(own & others)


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
        message = f"In the table {table.name}: {found.message}"
        if " --" in message and table.name != SOURCE:
            message += f" {_option_note(table.name)}"
        yield replace(found, message=message, columns=columns)


def _findings(table: RelatedTable, join: Join, record: Record) -> Iterator[Finding]:
    yield from own_findings(table, table.reading.findings)
    name, keys, match = table.name, listed(list(table.on)), join.match
    if join.is_a_guess:
        message = (
            f"{keys} of {name} is taken to be {listed(list(table.on.values()))} of "
            f"{join.parent.title}, only because their numbers overlap. If that is right, put "
            f"{join_setting(join.parent, table.on)} under [tables.{name}]. If not, name the "
            "key there."
        )
        yield Finding("guessed_join", message, warning=True)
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
    if match.own.keyed_rows < _WELL_MATCHED * match.own.rows:
        message = (
            f"{keys} is blank in {percent(1 - match.own.keyed_rows / match.own.rows)} of {name}, "
            f"and those rows are left out. If {name} belongs to another table, name that with "
            f"parent under [tables.{name}]."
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
