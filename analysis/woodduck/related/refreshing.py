"""Read a run's related tables again for new rows, and say if they look out of date."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from woodduck import sources, sqltext
from woodduck.errors import WoodduckError, first_few
from woodduck.findings import Finding
from woodduck.related import labels
from woodduck.related.gathering import entities_of
from woodduck.related.keys import match_keys, merged_keys
from woodduck.related.loading import explaining_options, own_findings
from woodduck.related.tables import SOURCE, RelatedTable, Relations, stored_relation
from woodduck.settings.reading import ReadingSettings
from woodduck.settings.related import TableSettings
from woodduck.sources.paths import matching_files
from woodduck.sources.type_rules import is_exact
from woodduck.sqltext import identifier
from woodduck.warehouse import Database, Record
from woodduck.wording.formats import percent, short_time
from woodduck.wording.prose import counted, listed

_SCHEMA, _LATEST = "memory.related_now", "memory.main.latest_rows"
# The run has settled the joins, but the `tables` that it was given may be given again.
_NOT_READING = TableSettings.model_fields.keys() - ReadingSettings.model_fields.keys()
# A table is out of date if it has been silent this many times as long as ever in its last active
# days, and for longer than a weekend.
_LONGER_SILENCE, _ACTIVE_DAYS, _WEEKEND_DAYS = 1.5, 365, 3
# Of this many rows, under this part of the usual share can't find no match by chance.
_FEWEST_JUDGED, _PART_OF_USUAL = 20, 0.2


def read_again(
    db: Database, relations: Relations, named: Mapping[str, Mapping[str, Any]], *, entities: bool
) -> tuple[Relations, list[Finding]]:
    """Read each table from where `named` says, or else from where the run read it."""
    if unknown := sorted(named.keys() - relations.tables.keys()):
        known = list(relations.tables)
        advice = (
            f" Name it, as in --with {known[0]}=FILE. It has {first_few(known)}." if known else ""
        )
        raise WoodduckError(f"This run has no related table called {unknown[0]}.{advice}")
    findings: list[Finding] = []
    for record in db.records("from related_tables order by position"):
        table = relations.tables.get(record["name"]) or (relations.entities if entities else None)
        if table:
            table, found = _read(db, table, record, named.get(table.name, {}))
            relations = relations.with_table(table)
            findings += own_findings(table, found)
    return relations, findings


def _read(
    db: Database, table: RelatedTable, record: Record, given: Mapping[str, Any]
) -> tuple[RelatedTable, list[Finding]]:
    data, options = given.get("data"), {k: v for k, v in given.items() if k not in _NOT_READING}
    if data is None:
        data, options = _recorded(table, record), json.loads(record["settings"]) | options
    elif sources.describe(data) == record["data"]:
        options = json.loads(record["settings"]) | options
    with explaining_options(table.name):
        settings = ReadingSettings.checked(options)
        rows = sources.read_new_rows(db, data, table.reading, settings, preferred=table.name)
    if lacking := [name for name in record["required"] if name not in rows.typed]:
        raise WoodduckError(
            f"{sources.describe(data)} lacks columns of {table.name} that the model needs: "
            f"{first_few(lacking)}. Add them under these names."
        )
    values = {}
    for name, kind in table.reading.types.items():
        value = rows.typed.get(name, "null")
        # Whole numbers may gain fractions. Dates gain no times, which would change what steps mean.
        values[name] = value if name in rows.typed and is_exact(kind) else f"({value})::{kind}"
    items = "".join(f", {sql} as {identifier(name)}" for name, sql in values.items())
    relation = f"{_SCHEMA}.{identifier(table.name)}"
    db.run(f"create schema if not exists {_SCHEMA}")
    db.run(f"create or replace table {relation} as select _row{items} from {rows.relation}")
    db.run(f"drop table {rows.relation}")
    return replace(table, relation=relation), rows.findings


def _recorded(table: RelatedTable, record: Record) -> Path:
    if record["path"] and matching_files(Path(record["path"])):
        return Path(record["path"])
    where = f"is no longer at {record['path']}" if record["path"] else "came from a data frame"
    if table.kind == "entities":
        raise WoodduckError(f"The study's data {where}. Give it as the rows to predict.")
    raise WoodduckError(
        f"The model reads the table {table.name}, which {where}. Give it with "
        f"--with {table.name}=FILE, or in Python with tables=."
    )


def latest_rows(db: Database, relations: Relations) -> sources.NewRows:
    """Under [label]: every entity that is active once all events are known."""
    moments = f"select {labels.latest_moment(db, relations)} as _moment"
    rows = labels.snapshots_sql(db, relations, entities_of(db, relations), moments)
    db.run(f"create or replace table {_LATEST} as {rows}")
    columns = list(db.column_types(_LATEST))[1:]
    count = db.value(f"select count(*) from {_LATEST}")
    return sources.NewRows(
        _LATEST, columns, {name: identifier(name) for name in columns}, count, []
    )


def at_their_moments(db: Database, relations: Relations, rows: sources.NewRows) -> sources.NewRows:
    """Under [label], rows with no moment are for the latest, and later dates are blanked."""
    as_of = relations.as_of
    if not (relations.makes_rows and as_of):
        return rows
    if as_of not in rows.typed:
        moment = labels.latest_moment(db, relations)
        dated = f"select *, {moment} as {identifier(as_of)} from {rows.relation}"
        db.run(f"create or replace table {rows.relation} as {dated}")
        added = {as_of: identifier(as_of)}
        rows = replace(rows, columns=[*rows.columns, as_of], typed=rows.typed | added)
    return replace(rows, typed=as_then_known(relations, rows.typed))


def as_then_known(relations: Relations, values: Mapping[str, str]) -> dict[str, str]:
    """Blank what an entity's row says of times after its moment. `values` is SQL by column."""
    known_from = relations.entities.known_from if relations.entities else {}
    moment = values.get(str(relations.as_of))
    return dict(values) | {
        name: f"case when {values.get(date, 'null')} < {moment} then {values[name]} end"
        for name, date in known_from.items()
        if name in values
    }


def rematched(db: Database, relations: Relations, rows: str) -> tuple[Relations, list[Finding]]:
    """New files may spell their keys in new ways. `rows` is a table that is typed like source."""
    findings = []
    usual = dict(db.rows("select name, parent_rows_matched / parent_rows from related_tables"))
    for table in relations.tables.values():
        parent = rows if table.parent == SOURCE else relations.tables[table.parent].relation
        match = match_keys(db, table.relation, parent, table.on)
        if table.kind == "lookup" and not match.own.is_unique:
            raise WoodduckError(
                f"{table.name} now has several rows for one {listed(list(table.on))}, and had one "
                "in training. Remove the repeats."
            )
        # Training's keys judge whether spellings may merge, so a lone row fares as in a batch.
        trained = f"warehouse.{SOURCE}" if table.parent == SOURCE else stored_relation(table.parent)
        loose = table.loose or (match.loose and not merged_keys(db, trained, match))
        relations = relations.with_table(replace(table, loose=loose))
        share, expected = match.parent.rows_matched / max(match.parent.rows, 1), usual[table.name]
        if expected * match.parent.rows >= _FEWEST_JUDGED and share < _PART_OF_USUAL * expected:
            whose = "the rows" if table.parent == SOURCE else f"the rows of {table.parent}"
            message = (
                f"{percent(share)} of {whose} have their {listed(list(table.on.values()))} in "
                f"{table.name}, against {percent(expected)} in training. Unless they are all new, "
                "check that it is the right file, and that both spell the key alike."
            )
            findings.append(Finding("weak_join", message, warning=True))
    return relations, findings


def out_of_date(db: Database, relations: Relations, rows: str) -> Iterator[Finding]:
    """Name the tables that end long before some rows' moments, and the rows that have none."""
    timed = [table for table in relations.tables.values() if table.time]
    if not timed:
        return
    moment = f"{identifier(str(relations.as_of))}::timestamp"
    [(total, blank)] = db.rows(f"select count(*), count(*) - count({moment}) from {rows}")
    if blank:
        message = (
            f"{relations.as_of} is blank in {blank:,} of {counted(total, 'row')}, so they see no "
            "events, and their predictions can't be trusted."
        )
        yield Finding("no_moment", message, (str(relations.as_of),), warning=True)
    for table in timed:
        query = sqltext.load(
            "related/silence",
            time=identifier(str(table.time)),
            events=table.relation,
            rows=rows,
            moment=moment,
        )
        [(last, late, latest)] = db.rows(
            query, days=_ACTIVE_DAYS, times=_LONGER_SILENCE, least=_WEEKEND_DAYS
        )
        if last is None and total:
            message = (
                f"{table.name} has no event with a {table.time}, so every row seems to have none."
            )
            yield Finding("stale_table", message, warning=True)
        elif late:
            message = (
                f"{table.name} ends on {short_time(str(last))}, long before the {relations.as_of} "
                f"of {late:,} of {counted(total, 'row')} (up to {short_time(str(latest))}). Its "
                "silence since then counts as real. If the file is out of date, use a newer one."
            )
            yield Finding("stale_table", message, warning=True)
