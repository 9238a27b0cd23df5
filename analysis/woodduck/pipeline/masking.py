"""Decide which columns the report masks."""

from collections.abc import Sequence

from woodduck.config.study import Study
from woodduck.errors import WoodduckError, did_you_mean, first_few
from woodduck.reporting.privacy.deciding import decide_masks
from woodduck.warehouse import Database


def store_masks(db: Database, study: Study) -> None:
    """Called once `source`, `run_info` and `columns` are filled, before anything is fitted."""
    columns = db.values("select name from columns order by position")
    private = _spelled(study.private, columns, key="private")
    public = _spelled(study.public, columns, key="public")
    if both := [name for name in private if name in public]:
        raise WoodduckError(f"private and public both name {first_few(both)}. Remove one of each.")
    decide_masks(db, private=private, public=public)


def _spelled(names: Sequence[str], columns: Sequence[str], *, key: str) -> list[str]:
    spellings = {column.lower(): column for column in columns}
    for name in names:
        if name.strip().lower() not in spellings:
            hint = did_you_mean(name, columns) or f" Its columns are {first_few(columns)}."
            raise WoodduckError(f"{key} names {name!r}, which is not a column of the data.{hint}")
    return [spellings[name.strip().lower()] for name in names]
