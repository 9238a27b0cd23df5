"""Make `source` and its related tables, whether the study gives its rows or [label] makes them."""

from collections.abc import Mapping
from dataclasses import replace

import duckdb

from woodduck import sources
from woodduck.errors import WoodduckError, first_few, first_line
from woodduck.findings import Finding
from woodduck.related import labels
from woodduck.related.later import filled_later, is_named_latest, telling_dates
from woodduck.related.loading import Loaded, join_tables, read_table, read_tables, record_of
from woodduck.related.tables import SOURCE, RelatedTable, Relations
from woodduck.related.times import reading_advice
from woodduck.settings.related import table_name
from woodduck.settings.study import Study
from woodduck.sources.names import find_column, key
from woodduck.sources.type_rules import Rule
from woodduck.sqltext import identifier, identifiers
from woodduck.warehouse import Database, comment
from woodduck.warehouse.types import family_of
from woodduck.wording.prose import listed

_ENTITIES, _SNAPSHOTS = "memory.main.entities", "memory.main.snapshots"
_TELLS = "It changes after the row's moment, so even a blank in its place would tell of the future."


def with_related(db: Database, study: Study) -> Loaded:
    """For a source that holds the study's rows."""
    as_of = study.as_of and _moment_column(db, study)
    if not study.tables:
        return Loaded(Relations(as_of=as_of))
    return _barring_dates(db, study, join_tables(db, study, read_tables(db, study), as_of))


def from_label(db: Database, study: Study) -> tuple[sources.Reading, Loaded]:
    """Create source: one row for each entity and snapshot."""
    assert study.label is not None
    study = study.model_copy(update={"label": labels.with_defaults(study.label)})
    tables = read_tables(db, study)
    given = None if study.data is None else read_table(db, SOURCE, study.data, study)
    reading = given.reading if given else _keys_of_events(db, study, tables)
    if given:
        db.run(f"create table {SOURCE} as from {given.relation}")
    has_moments = bool(given and study.as_of and key(study.as_of) in map(key, reading.rules))
    as_of = _moment_column(db, study) if has_moments else study.as_of or labels.SNAPSHOT
    _refuse_taken_names(study, reading, None if has_moments else as_of)
    loaded = join_tables(db, study, tables, as_of if has_moments else None)
    loaded = replace(
        loaded, relations=replace(loaded.relations, as_of=as_of, makes_rows=not has_moments)
    )
    if has_moments:
        db.run(f"create table {_SNAPSHOTS} as from {SOURCE}")
    else:
        loaded = _with_entities(db, study, loaded, given)
        _refuse_one_offs_alone(db, loaded.relations)
        _take_snapshots(db, loaded.relations)
    labelled = labels.labelled_sql(db, loaded.relations, _SNAPSHOTS, study.target)
    try:
        db.run(f"create or replace table {SOURCE} as {labelled}; drop table {_SNAPSHOTS}")
    except (duckdb.DataError, duckdb.InvalidInputException) as error:
        raise WoodduckError(f"Under [label], value fails: {first_line(error)}.") from None
    comment(db, SOURCE, "One row per entity and snapshot.", {})
    types = db.column_types(SOURCE)
    rules = {name: reading.rules.get(name, Rule(types[name])) for name in list(types)[1:]}
    reading = replace(reading, target=study.target, rules=rules, headers=())
    return reading, _barring_dates(db, study, loaded)


def _moment_column(db: Database, study: Study) -> str:
    types, data = db.column_types(SOURCE), sources.describe(study.data)
    name = find_column(str(study.as_of), list(types)[1:], role="--as-of", source=data)
    if family_of(types[name]) != "date":
        advice = reading_advice(db, SOURCE, name)
        raise WoodduckError(f"--as-of names {name!r}, which was not read as dates. {advice}")
    return name


def _refuse_taken_names(study: Study, reading: sources.Reading, as_of: str | None) -> None:
    taken = set(map(key, reading.rules))
    for setting, name in (("target", study.target), ("as_of", as_of)):
        if name and key(name) in taken:
            raise WoodduckError(
                f"[label] makes the column {name!r}, which the data already has. Give {setting} "
                "another name."
            )
        taken.add(key(name or ""))


def _keys_of_events(db: Database, study: Study, tables: dict[str, RelatedTable]) -> sources.Reading:
    """With no data, source starts as the keys of the table that the label's events come under."""
    assert study.label is not None
    name, seen = study.label.events, set[str]()
    while (parent := table_name(study.tables[name].parent or "")) in tables.keys() - seen:
        seen.add(name := parent)
    table, on = tables[name], study.tables[name].on
    if not on:
        raise WoodduckError(
            f'Say whose events they are, with on = "COL" under [tables.{name}]. Its columns are '
            f"{first_few(list(table.types))}."
        )
    role = f"Under [tables.{name}], on ="
    own = {find_column(n, table.types, role=role, source=name): on[n] for n in on}
    own = {name: name if key(name) == key(new) else new for name, new in own.items()}
    db.run(f"create table {SOURCE} as {_numbered(_keys_sql(table.relation, own))}")
    return sources.Reading("", {new: table.reading.rules[name] for name, new in own.items()})


def _with_entities(
    db: Database, study: Study, loaded: Loaded, given: RelatedTable | None
) -> Loaded:
    if not given:
        return loaded
    relations = loaded.relations
    assert relations.label is not None
    keys = list(relations.chain(relations.label.events)[0].on.values())
    filled = f"from (select {identifiers(keys)} from {SOURCE}) where columns(*) is not null"
    if db.value(f"select 1 {filled} group by {identifiers(keys)} having count(*) > 1"):
        raise WoodduckError(
            f"{sources.describe(study.data)} has several rows for one {listed(keys)}. With "
            "[label], give it one row for each, or name its column of moments with as_of, or "
            "leave data out."
        )
    entities = replace(given, kind="entities", on=dict(zip(keys, keys, strict=True)))
    kept = [name for name in entities.types if key(name) in map(key, study.keep)]
    later = filled_later(db, entities, [*relations.join_keys(), *kept])
    entities = replace(entities, filled_at=later)
    records = {**loaded.records, SOURCE: record_of(db, entities, study.data, study)}
    return replace(loaded, relations=relations.with_table(entities), records=records)


def entities_of(db: Database, relations: Relations) -> str:
    """Return a table of all entities: those of the data, or else the keys that have events."""
    if relations.entities:
        return relations.entities.relation
    assert relations.label is not None
    root = relations.chain(relations.label.events)[0]
    alike = (t for t in relations.children(SOURCE, "events") if not t.loose or t is root)
    keys = " union ".join(
        _keys_sql(table.relation, table.on)
        for table in alike
        if list(table.on.values()) == list(root.on.values())
    )
    db.run(f"create or replace table {_ENTITIES} as {_numbered(keys)}")
    return _ENTITIES


def _keys_sql(table: str, on: Mapping[str, str]) -> str:
    items = ", ".join(f"{identifier(own)} as {identifier(new)}" for own, new in on.items())
    return f"select distinct {items} from {table}"


def _numbered(keys: str) -> str:
    return f"select row_number() over () as _row, * from ({keys}) where columns(*) is not null"


def _refuse_one_offs_alone(db: Database, relations: Relations) -> None:
    """An entity would be seen only once its one event is over, so that all labels were alike."""
    table, *others = labels.signs_of_life(relations)
    keys = identifiers(table.on)
    repeats = f"select 1 from {table.relation} group by {keys} having count(*) > 1 limit 1"
    if not others and table.parent == SOURCE and not db.value(repeats):
        raise WoodduckError(
            f"{table.name} has one row for each {listed(list(table.on))}, so it can't tell who was "
            "there before that event. Add a table of other events, such as orders or sign-ups; or "
            "give data with a row for each entity and moment, and name that column with as_of."
        )


def _take_snapshots(db: Database, relations: Relations) -> None:
    moments = labels.past_moments(db, relations)
    snapshots = labels.snapshots_sql(db, relations, entities_of(db, relations), moments)
    db.run(f"create table {_SNAPSHOTS} as {snapshots}")
    assert relations.label is not None
    if not db.value(f"select count(*) from {_SNAPSHOTS}"):
        raise WoodduckError(
            f"{relations.label.events} covers less than {relations.label.within}, so no snapshot's "
            "window is over. Shorten within under [label], or give more history."
        )


def _barring_dates(db: Database, study: Study, loaded: Loaded) -> Loaded:
    relations, barred, findings = loaded.relations, dict[str, str](), list(loaded.findings)
    tables = [*relations.tables.values(), *filter(None, [relations.entities])]
    for table in tables if relations.as_of else []:
        dates = telling_dates(db, table, str(relations.as_of))
        names = [name for name, date in table.known_from.items() if date in dates]
        names = names if table.kind == "entities" else list(map(table.qualified, names))
        if names := [name for name in names if key(name) not in map(key, study.keep)]:
            barred |= dict.fromkeys(names, _TELLS)
            findings.append(_left_out(table, names, is_updated=any(map(is_named_latest, dates))))
    return replace(loaded, barred=barred, findings=tuple(findings))


def _left_out(table: RelatedTable, names: list[str], *, is_updated: bool) -> Finding:
    message = (
        f"Left out of the models: {listed(names)}. Dates after a row's moment are blanked, but "
        "here a blank would tell that a later date is to come."
    )
    if is_updated:
        whose = "the data" if table.kind == "entities" else table.name
        message += (
            f" Rows of {whose} were changed after the moments, so any total or score in them may "
            "tell of the future too. Leave such columns out with --drop."
        )
    return Finding("later_dates", message, tuple(names), warning=is_updated)
