"""Store the report's segments."""

from woodduck.warehouse import Database


def store_segments(db: Database) -> None:
    """Fill the report's segments tables."""
