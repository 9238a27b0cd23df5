"""Read users' tables."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self, TypeAlias

from woodduck.config.reading import ReadingSettings
from woodduck.errors import WoodduckError, did_you_mean
from woodduck.findings import Finding
from woodduck.sqltext import identifier, literal, without_semicolon
from woodduck.warehouse import Database

Data: TypeAlias = Path | object


@dataclass(frozen=True)
class Reading:
    target: str
    types: dict[str, str]
    findings: list[Finding] = field(default_factory=list)

    def to_json(self) -> str:
        return json.dumps({"target": self.target, "types": self.types})

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(**json.loads(text))


@dataclass(frozen=True)
class NewRows:
    relation: str
    columns: list[str]
    typed: dict[str, str]
    count: int
    findings: list[Finding]


def _load(db: Database, data: Data, table: str) -> None:
    if not isinstance(data, Path):
        db.connection.register("woodduck_frame", data)
        rows = "woodduck_frame"
    elif data.suffix == ".sql":
        db.run(f"set file_search_path = {literal(str(data.parent))}")
        rows = f"({without_semicolon(data.read_text(encoding='utf-8'))}\n)"
    elif data.suffix == ".parquet":
        rows = f"read_parquet({literal(str(data))})"
    else:
        kinds = "['bigint', 'double', 'date', 'timestamp', 'varchar']"
        rows = f"read_csv({literal(str(data))}, sample_size=-1, auto_type_candidates={kinds})"
    db.run(
        f"create or replace table {table} as select row_number() over () - 1 as _row, * from {rows}"
    )


def read_source(
    db: Database, data: Data, settings: ReadingSettings, *, target: str | None
) -> Reading:
    _load(db, data, "source")
    types = db.column_types("source")
    del types["_row"]
    spellings = {name.lower(): name for name in types}
    if target and target.lower() not in spellings:
        raise WoodduckError(f"Target {target!r} is not a column.{did_you_mean(target, types)}")
    return Reading(spellings[target.lower()] if target else "", types)


def append_rows(db: Database, data: Data, reading: Reading, settings: ReadingSettings) -> int:
    new = read_new_rows(db, data, reading, settings)
    start = db.value("select count(*) from source")
    values = ", ".join(new.typed[name] for name in reading.types)
    db.run(f"insert into source select _row + {start}, {values} from {new.relation}")
    return new.count


def read_new_rows(db: Database, data: Data, reading: Reading, settings: ReadingSettings) -> NewRows:
    relation = "memory.main.woodduck_new_rows"
    _load(db, data, relation)
    columns = list(db.column_types(relation))[1:]
    given = {name.lower(): name for name in columns}
    typed = {
        name: conversion_sql(reading, name, identifier(given[name.lower()]))
        for name in reading.types
        if name.lower() in given
    }
    return NewRows(relation, columns, typed, db.value(f"select count(*) from {relation}"), [])


def conversion_sql(reading: Reading, column: str, value_sql: str) -> str:
    return f"try_cast({value_sql} as {reading.types[column]})"


def fingerprint(data: Data) -> str | None:
    if isinstance(data, Path) and data.suffix != ".sql":
        return hashlib.sha256(data.read_bytes()).hexdigest()
    return None


def describe(data: Data) -> str:
    return data.name if isinstance(data, Path) else "a data frame"
