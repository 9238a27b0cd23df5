"""Open a stored run of any format as today's. The file itself never changes."""

from importlib.resources import files
from pathlib import Path

from woodduck.errors import WoodduckError
from woodduck.tasks import TASKS
from woodduck.tasks.task import Task
from woodduck.version import FORMAT
from woodduck.warehouse.database import Database
from woodduck.warehouse.schema import documented_tables


def open_warehouse(file: Path) -> Database:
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
        folder = files("woodduck.sql").joinpath("migrations", f"from_format_{version}")
        for script in sorted(folder.iterdir(), key=lambda script: script.name):
            db.run(script.read_text(encoding="utf-8"))
