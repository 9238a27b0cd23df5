"""The DuckDB file that holds everything a run knows."""

from woodduck.warehouse.database import Database, Record, numbered
from woodduck.warehouse.schema import (
    comment,
    create_schema,
    documented_tables,
    open_warehouse,
    stored_task,
)

__all__ = [
    "Database",
    "Record",
    "comment",
    "create_schema",
    "documented_tables",
    "numbered",
    "open_warehouse",
    "stored_task",
]
