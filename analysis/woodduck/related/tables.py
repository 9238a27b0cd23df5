"""What is known of each related table, and how that is stored."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from woodduck.settings.related import Label, TableSettings
from woodduck.sources import Reading
from woodduck.sources.names import key
from woodduck.sqltext import identifier
from woodduck.warehouse import Database, Record
from woodduck.warehouse.types import family_of

SOURCE = "source"
SCHEMA = "warehouse.related"
# Events have a time, their own or a parent's. Of tables with none, a lookup has one row for a key
# and a list has many. The entities are what [label] takes snapshots of.
TableKind = Literal["events", "lookup", "list", "entities"]


@dataclass(frozen=True)
class RelatedTable:
    name: str
    # SQL that names its typed rows.
    relation: str
    reading: Reading
    kind: TableKind = "lookup"
    parent: str = SOURCE
    # Each of its key columns, and the parent's column that it matches.
    on: Mapping[str, str] = field(default_factory=dict)
    # Whether keys match in spite of letter case, padding and leading zeros.
    loose: bool = False
    time: str | None = None
    # The columns that are filled in at one of its other dates, and that date.
    filled_at: Mapping[str, str] = field(default_factory=dict)
    # The columns that no step may read.
    hidden: tuple[str, ...] = ()

    @property
    def types(self) -> dict[str, str]:
        return {name: kind for name, kind in self.reading.types.items() if name not in self.hidden}

    @property
    def dates(self) -> list[str]:
        """Those besides its time and its keys."""
        dates = (name for name, kind in self.reading.types.items() if family_of(kind) == "date")
        return [name for name in dates if name != self.time and name not in self.on]

    @property
    def known_from(self) -> dict[str, str]:
        """Each column that is blank until one of its row's dates has passed, and that date."""
        return {name: name for name in self.dates} | dict(self.filled_at)

    def qualified(self, column: str) -> str:
        """What messages, `drop` and a feature's sources call one of its columns."""
        return f"{self.name}.{column}"

    @property
    def presence(self) -> str:
        """The column that stands for there being a row at all, as in a count."""
        return self.qualified(self.time or next(iter(self.on)))


@dataclass(frozen=True)
class Relations:
    """A run's related tables, parents first. A run on one table has none."""

    tables: Mapping[str, RelatedTable] = field(default_factory=dict)
    # The column of source that holds each row's moment.
    as_of: str | None = None
    label: Label | None = None
    entities: RelatedTable | None = None
    # Whether [label] took the snapshots, and so can take one at the latest moment.
    makes_rows: bool = False

    def chain(self, name: str) -> list[RelatedTable]:
        """The tables from source down to this one."""
        table = self.tables[name]
        return [table] if table.parent == SOURCE else [*self.chain(table.parent), table]

    def clock(self, name: str) -> RelatedTable | None:
        """The table whose time this one's rows take."""
        return next((table for table in reversed(self.chain(name)) if table.time), None)

    def children(self, name: str, *kinds: TableKind) -> list[RelatedTable]:
        own = (table for table in self.tables.values() if table.parent == name)
        return [table for table in own if not kinds or table.kind in kinds]

    def join_keys(self, name: str = SOURCE) -> list[str]:
        """A table's columns that others are joined to."""
        return list(dict.fromkeys(own for t in self.children(name) for own in t.on.values()))

    @property
    def required(self) -> list[str]:
        """The columns of source that place a row in time, and among the related tables."""
        return [*self.join_keys(), self.as_of] if self.as_of else self.join_keys()

    @property
    def columns(self) -> Iterator[str]:
        return (t.qualified(name) for t in self.tables.values() for name in t.reading.types)

    def with_table(self, table: RelatedTable) -> "Relations":
        if table.kind == "entities":
            return replace(self, entities=table)
        return replace(self, tables={**self.tables, table.name: table})


def named_in(names: Iterable[str], table: RelatedTable) -> list[str]:
    """The table's columns among those that a user lists, as in orders.amount."""
    listed = set(map(key, names))
    return [column for column in table.reading.types if key(table.qualified(column)) in listed]


def stored_relation(name: str) -> str:
    return f"{SCHEMA}.{identifier(name)}"


def as_settings(table: RelatedTable, given: TableSettings) -> TableSettings:
    """Its keys of study.toml, with all that was worked out."""
    parent = None if table.parent == SOURCE else table.parent
    time = table.time or given.time
    return given.model_copy(update={"on": dict(table.on), "time": time, "parent": parent})


def as_record(table: RelatedTable) -> Record:
    """The cells of `related_tables` from which `load_relations` makes it again."""
    return {
        "name": table.name,
        "kind": table.kind,
        "parent": table.parent,
        "keys": list(table.on),
        "parent_keys": list(table.on.values()),
        "loose": table.loose,
        "time_column": table.time,
        "filled_at": json.dumps(dict(table.filled_at), ensure_ascii=False),
        "hidden": list(table.hidden),
        "reading": table.reading.to_json(),
    }


def load_relations(db: Database) -> Relations:
    """With the tables as the run read them."""
    [(as_of, stored, made)] = db.rows("select as_of_column, label, takes_snapshots from run_info")
    label = Label.model_validate_json(stored) if stored else None
    relations = Relations({}, as_of, label, makes_rows=bool(made))
    for row in db.records("from related_tables order by position"):
        table = RelatedTable(
            name=row["name"],
            relation=stored_relation(row["name"]),
            reading=Reading.from_json(row["reading"]),
            kind=row["kind"],
            parent=row["parent"],
            on=dict(zip(row["keys"], row["parent_keys"], strict=True)),
            loose=row["loose"],
            time=row["time_column"],
            filled_at=json.loads(row["filled_at"]),
            hidden=tuple(row["hidden"]),
        )
        relations = relations.with_table(table)
    return relations
