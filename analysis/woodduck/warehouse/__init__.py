"""The DuckDB file that holds everything a run knows."""

from woodduck.warehouse.database import Database, Record, Resources, numbered
from woodduck.warehouse.migration import open_warehouse, stored_task
from woodduck.warehouse.schema import comment, create_schema, documented_tables

__all__ = [
    "Database",
    "Record",
    "Resources",
    "comment",
    "create_schema",
    "documented_tables",
    "numbered",
    "open_warehouse",
    "stored_task",
]
