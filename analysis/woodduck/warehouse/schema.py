"""Create the warehouse's tables, with the comments in sql/schema/ stored as their COMMENTs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import islice

from woodduck.sqltext import identifier, literal
from woodduck.warehouse.database import Database

_TABLE = re.compile(
    r"((?:^-- .*\n)+)(create table (\w+) (?:as from (\w+)|\(\n(?:.*\n)+?\));)", re.MULTILINE
)
_COLUMN = re.compile(r'^    "?(\w+)"? .+? -- (.+)$', re.MULTILINE)
# DuckDB copies all of a table's columns for each comment, so a wide table gets only these.
_MOST_COMMENTS = 300


@dataclass(frozen=True)
class Table:
    name: str
    statement: str
    meaning: str
    columns: dict[str, str]


@cache
def documented_tables() -> tuple[Table, ...]:
    """Return the tables that every warehouse has."""
    folder = files("woodduck.sql").joinpath("schema")
    scripts = sorted(folder.iterdir(), key=lambda script: script.name)
    tables: dict[str, Table] = {}
    for script in scripts:
        for opening, statement, name, like in _TABLE.findall(script.read_text(encoding="utf-8")):
            meaning = " ".join(line.removeprefix("-- ") for line in opening.splitlines())
            columns = tables[like].columns if like else dict(_COLUMN.findall(statement))
            tables[name] = Table(name, statement, meaning, columns)
    return tuple(tables.values())


def create_schema(db: Database) -> None:
    db.run("begin")
    for table in documented_tables():
        db.run(table.statement)
        comment(db, table.name, table.meaning, table.columns)
    db.run("commit")


def comment(db: Database, table: str, meaning: str, columns: Mapping[str, str]) -> None:
    """Say what a table's rows are, and what each of its columns holds."""
    name = identifier(table)
    statements = [f"comment on table {name} is {literal(meaning)}"]
    statements += [
        f"comment on column {name}.{identifier(column)} is {literal(text)}"
        for column, text in islice(columns.items(), _MOST_COMMENTS)
    ]
    db.run(";".join(statements))
