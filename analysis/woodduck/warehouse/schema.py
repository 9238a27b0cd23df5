"""Create the warehouse's tables as sql/schema/ has them, or open a stored run of any format."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import islice
from pathlib import Path

from woodduck.errors import WoodduckError
from woodduck.sqltext import identifier, literal
from woodduck.tasks import TASKS
from woodduck.tasks.task import Task
from woodduck.version import FORMAT
from woodduck.warehouse.database import Database

_TABLE = re.compile(
    r"((?:^-- .*\n)+)(create table (\w+) (?:as from (\w+)|\(\n(?:.*\n)+?\));)", re.MULTILINE
)
_COLUMN = re.compile(r'^    "?(\w+)"? .+? -- (.+)$', re.MULTILINE)
# DuckDB copies all of a table's columns for each comment, so a wide table gets only these.
_MOST_COMMENTS = 300
# A forecast has the tables of this folder too, and those of its panel.
FORECAST_SCHEMA = "forecast_schema"
PANEL_TABLES = ("series", "periods", "observations", "requests")


@dataclass(frozen=True)
class Table:
    name: str
    statement: str
    meaning: str
    columns: dict[str, str]


@cache
def documented_tables(schema: str = "schema") -> tuple[Table, ...]:
    """Return the tables that every warehouse has, or those of another folder of sql/."""
    tables: dict[str, Table] = {}
    for script in _scripts(schema):
        for opening, statement, name, like in _TABLE.findall(script):
            meaning = " ".join(line.removeprefix("-- ") for line in opening.splitlines())
            columns = tables[like].columns if like else dict(_COLUMN.findall(statement))
            tables[name] = Table(name, statement, meaning, columns)
    return tuple(tables.values())


def create_schema(db: Database, schema: str = "schema") -> None:
    db.run("begin")
    for table in documented_tables(schema):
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


def open_warehouse(file: Path) -> Database:
    """An older format is read as today's. The file itself never changes."""
    db = Database(file)
    try:
        stored = db.value("select format from run_info") or FORMAT
        if stored > FORMAT:
            raise WoodduckError(
                f"The run is stored in format {stored}, and this woodduck reads formats up to "
                f"{FORMAT}. Upgrade woodduck to open it."
            )
        if stored < FORMAT:
            _migrate(db, stored)
    except BaseException:
        db.close()
        raise
    return db


def stored_task(db: Database) -> Task:
    labels = db.values("select label from target_classes order by class")
    return TASKS[db.value("select task from run_info")](tuple(labels))


def _migrate(db: Database, stored: int) -> None:
    """Temporary tables stand in for those that are new or have new columns; scripts fill them."""
    query = (
        "select table_name, list(column_name) from duckdb_columns() "
        "where database_name = 'warehouse' group by table_name"
    )
    present = dict(db.rows(query))
    for table in documented_tables():
        if table.columns.keys() <= set(present.get(table.name, ())):
            continue
        db.run(table.statement.replace("create table", "create temp table", 1))
        if table.name in present:
            db.run(f"insert into temp.{table.name} by name from warehouse.main.{table.name}")
    for version in range(stored, FORMAT):
        for script in _scripts(f"migrations/from_format_{version}"):
            db.run(script)


def _scripts(folder: str) -> list[str]:
    scripts = sorted(files("woodduck.sql").joinpath(folder).iterdir(), key=lambda file: file.name)
    return [script.read_text(encoding="utf-8") for script in scripts]
