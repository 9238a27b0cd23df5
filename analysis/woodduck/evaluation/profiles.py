"""Store the report's profiles."""

from woodduck.warehouse import Database


def store_profiles(db: Database) -> None:
    """Fill the report's profiles tables."""
