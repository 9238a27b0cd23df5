"""The start of a run, up to its features, in a warehouse that is thrown away."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from woodduck.config.study import Study
from woodduck.operations.folder import WAREHOUSE_FILE
from woodduck.pipeline.featuring import Features
from woodduck.pipeline.new_rows import lacking_columns
from woodduck.pipeline.preparing import prepare
from woodduck.pipeline.problem import Problem, pose_problem
from woodduck.pipeline.resources import resources_for
from woodduck.pipeline.shared_settings import one_thread
from woodduck.pipeline.workers import Workers
from woodduck.warehouse import Database, create_schema


@contextmanager
def rehearse(study: Study, workers: Workers | None) -> Iterator[tuple[Problem, Features]]:
    with (
        one_thread(),
        tempfile.TemporaryDirectory(prefix="woodduck-") as folder,
        Database(Path(folder, WAREHOUSE_FILE), writable=True, limits=resources_for(study)) as db,
    ):
        create_schema(db)
        problem = pose_problem(db, study)
        _, lacking, findings = lacking_columns(db, problem, None)
        problem.findings.extend(findings)
        problem, features = prepare(db, problem, lacking=lacking, workers=workers)
        maker = features.maker
        # Rows that training never met can break the SQL too.
        rows = maker.rows_sql(np.flatnonzero(problem.split.holdout))
        maker.runner.apply(features.training.learned, rows, everything=True)
        yield problem, features
