"""The DuckDB file that holds everything a run knows."""

from woodduck.warehouse.database import Database, Resources
from woodduck.warehouse.migration import open_warehouse
from woodduck.warehouse.schema import comment, create_schema, documented_tables

__all__ = [
    "Database",
    "Resources",
    "comment",
    "create_schema",
    "documented_tables",
    "open_warehouse",
]
