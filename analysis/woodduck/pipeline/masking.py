"""Decide which columns the report masks."""

from woodduck.config.study import Study
from woodduck.warehouse import Database


def store_masks(db: Database, study: Study) -> None:
    """Called once `source`, `run_info` and `columns` are filled, before anything is fitted."""
