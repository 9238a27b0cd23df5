"""Compare a run with those before it."""

from woodduck.config.study import Study
from woodduck.findings import Finding
from woodduck.operations.folder import NewRun
from woodduck.warehouse import Database


def store_history(db: Database, study: Study, run: NewRun) -> list[Finding]:
    return []
