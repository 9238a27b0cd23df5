"""A run, top to bottom."""

from collections.abc import Callable

import numpy as np

from woodduck import reporting
from woodduck.config.study import Study
from woodduck.evaluation.drivers import Holdout
from woodduck.evaluation.profiles import store_profiles
from woodduck.evaluation.segments import store_segments
from woodduck.evaluation.what_if import WhatIf
from woodduck.features.runner import WAREHOUSE
from woodduck.findings import Finding
from woodduck.operations.folder import SUMMARY_FILE, WAREHOUSE_FILE, NewRun
from woodduck.pipeline import (
    baselines,
    doubts,
    final,
    insight,
    model_records,
    modelling,
    records,
    suspects,
)
from woodduck.pipeline.contest import Contest, make_folds
from woodduck.pipeline.featuring import Features
from woodduck.pipeline.history import store_history
from woodduck.pipeline.masking import store_masks
from woodduck.pipeline.new_rows import lacking_columns, use_final_models
from woodduck.pipeline.outliers import outlying_targets
from woodduck.pipeline.preparing import prepare
from woodduck.pipeline.problem import Problem, pose_problem
from woodduck.pipeline.refitting import Refits
from woodduck.pipeline.resources import resources_for
from woodduck.pipeline.shared_settings import one_thread
from woodduck.pipeline.stretches import score_on_stretches
from woodduck.pipeline.workers import Workers
from woodduck.predictor.totals import total_findings
from woodduck.warehouse import Database, create_schema

Progress = Callable[[str], None]


def build_run(study: Study, run: NewRun, workers: Workers, progress: Progress) -> list[str]:
    """Fill the new run's folder, and return the messages for the user."""
    folder = run.building
    with (
        one_thread(),
        Database(folder / WAREHOUSE_FILE, writable=True, limits=resources_for(study)) as db,
    ):
        progress("Reading the data")
        create_schema(db)
        problem = pose_problem(db, study)
        new_rows, lacking, findings = lacking_columns(db, problem, run.previous)

        progress("Making features")
        problem, features = prepare(db, problem, lacking=lacking, workers=workers)
        records.store_setup(db, run, problem)
        records.store_columns(db, problem, features.screened)
        store_masks(db, problem.study)
        findings += _fit_and_test(db, problem, features, workers, progress)
        progress("Predicting and comparing")
        findings += use_final_models(db, study, new_rows, folder)
        records.store_findings(db, [*features.screened.findings, *findings, *problem.findings])
        # A gate may query the findings so far.
        records.store_findings(db, store_history(db, study, run))
        records.write_summary(
            db, folder / SUMMARY_FILE, features.screened.excluded, reporting.headline(db)
        )

        progress("Writing the report")
        messages = db.values("select message from findings where warning order by position")
        records.store_file_sections(db, study)
        messages += reporting.write_report(db, folder, pdf=study.pdf)
        db.finish()
    return messages


def _fit_and_test(
    db: Database, problem: Problem, features: Features, workers: Workers, progress: Progress
) -> list[Finding]:
    progress("Comparing models")
    candidates = modelling.candidates_for(problem, features, workers)
    folds = make_folds(problem, features)
    contest = Contest(problem, candidates, folds, workers)
    curves = insight.Curves(problem, features, folds, workers)
    final_features = features.fit(WAREHOUSE, np.arange(len(problem.sample.row_ids)))
    findings = final.store_steps(db, features, final_features)
    store_profiles(db)
    verdict = contest.verdict()
    records.store_choice(db, problem.study, verdict)

    progress("Fitting the final models")
    refits = Refits(problem, verdict, folds, features.training, final_features, workers)
    curves.store(db)

    progress("Scoring on the holdout")
    positions = np.flatnonzero(problem.split.holdout)
    tested = refits.test(db, features.rows(features.training, positions))
    findings += baselines.store_baselines(db, problem, features.training, verdict, tested)

    progress("Finding what drives the model")
    chosen = insight.Shuffled(features, tested, verdict.chosen)
    holdout = Holdout(positions, tested.rows, tested.predictions[verdict.chosen], verdict.threshold)
    findings += outlying_targets(problem, features, holdout, workers)
    what_if = WhatIf(features.maker, lambda rows: chosen.predict(chosen.encode(rows)))
    insight.store_drivers(db, problem, what_if, holdout, chosen)
    store_segments(db)
    model_records.store_models(db, candidates, refits, tested, final_features)
    model_records.store_requirements(db, features, candidates)

    if features.screened.suspicious:
        search = suspects.Search(problem, features, candidates, folds, workers)
        findings.append(
            suspects.store_model_without_suspects(db, search, final_features, verdict, tested)
        )
    else:
        findings += doubts.near_perfect(db, problem, tested, verdict.chosen)
    findings += total_findings(db, verdict.chosen)
    findings += doubts.about_the_holdout(db, problem)
    findings += doubts.with_new_codes(db, problem, what_if, holdout)
    findings += score_on_stretches(problem, features, workers)
    findings += [
        Finding("failed_model", f"The model {name} could not be fitted: {cause}", warning=True)
        for name, cause in verdict.failures.items()
    ]
    return findings
