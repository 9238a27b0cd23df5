"""Fitting returns a value, and needs no output folder and no report."""

import pytest

from tables import homes
from woodduck import pipeline
from woodduck.models.selection import start_selection
from woodduck.models.trainer import Trainer
from woodduck.problem.posing import pose
from woodduck.runs.resources import new_warehouse
from woodduck.runs.workers import Workers
from woodduck.settings.loading import load_study


def test_it_finds_what_a_run_does_and_stores_no_result(tmp_path_factory, fit):
    study = load_study(homes(), {"target": "price", "effort": "quick"})
    with new_warehouse(tmp_path_factory.mktemp("scratch"), study) as db:
        [problem], workers = pose(db, study), Workers(threads=1)
        [roles], generated = pipeline.plan(db, [problem], workers)
        trainer = Trainer(workers, problem.task, study.seed)
        problem, features = pipeline.featurise(db, problem, roles, generated, trainer)
        entered, folds = features.candidates(problem, workers), features.folds(problem.split)
        selecting = start_selection(problem, entered, folds, trainer)
        fitted = pipeline.fit(problem, features, selecting, trainer, lambda stage: None)
        for table in ("run_info", "models", "metrics", "predictions", "importance", "findings"):
            assert not db.rows(f"from {table}")
    tested, summary = fitted.tested, fit(homes(), target="price").summary
    assert tested.selection.chosen == summary["model"]
    score = fitted.problem.metric.score(tested.scorer, tested.predicted)
    assert score.value == pytest.approx(summary["score"])
