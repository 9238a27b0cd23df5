"""A run, top to bottom."""

from collections.abc import Callable

import numpy as np
from threadpoolctl import threadpool_limits

from woodduck import reporting
from woodduck.config.study import Study
from woodduck.estimators import storage
from woodduck.evaluation.drivers import Holdout
from woodduck.evaluation.profiles import store_profiles
from woodduck.evaluation.segments import store_segments
from woodduck.evaluation.what_if import WhatIf
from woodduck.features.runner import WAREHOUSE
from woodduck.findings import Finding
from woodduck.operations.folder import SUMMARY_FILE, WAREHOUSE_FILE, NewRun
from woodduck.pipeline import doubts, final, insight, modelling, records, scores
from woodduck.pipeline.contest import Contest, make_folds, start_fits
from woodduck.pipeline.featuring import Features, make_features
from woodduck.pipeline.history import store_history
from woodduck.pipeline.masking import store_masks
from woodduck.pipeline.new_rows import lacking_columns, use_final_models
from woodduck.pipeline.problem import Problem, pose_problem
from woodduck.pipeline.resources import resources_for
from woodduck.pipeline.uncertainty import Calibration
from woodduck.pipeline.workers import Workers
from woodduck.warehouse import Database, create_schema

Progress = Callable[[str], None]


def build_run(study: Study, run: NewRun, workers: Workers, progress: Progress) -> list[str]:
    """Fill the new run's folder, and return the messages for the user."""
    folder = run.building
    with (
        threadpool_limits(1),
        Database(folder / WAREHOUSE_FILE, writable=True, limits=resources_for(study)) as db,
    ):
        progress("Reading the data")
        create_schema(db)
        problem = pose_problem(db, study)
        records.store_setup(db, run, problem)
        new_rows, lacking, findings = lacking_columns(db, problem, run.previous)

        progress("Making features")
        features = make_features(db, problem, lacking=lacking, workers=workers)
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
    training_fits = start_fits(problem, verdict.candidates, features.training, workers)
    calibration = (
        None if problem.classes else Calibration(problem, features.training, verdict, workers)
    )
    final_verdict = modelling.for_final_fit(problem, verdict)
    final_fits = start_fits(problem, final_verdict.candidates, final_features, workers)
    curves.store(db)
    scorer = scores.scorer_for(problem, verdict.rows, verdict.positions, verdict.threshold)
    scores.store_metrics(db, problem, "cv", scorer, verdict.predictions)
    models = modelling.with_blend(modelling.refitted(training_fits), verdict)

    progress("Scoring on the holdout")
    positions = np.flatnonzero(problem.split.holdout)
    tested = modelling.predict_holdout(problem, features, models)
    scorer = scores.scorer_for(problem, tested.rows, positions, verdict.threshold)
    scores.store_metrics(db, problem, "holdout", scorer, tested.predictions)
    calibrated = calibration.finish(db, tested, scorer) if calibration else None
    ends = calibrated.ends if calibrated else {}
    scores.store_predictions(db, problem, tested.predictions, ends, verdict.threshold)
    store_segments(db)

    progress("Finding what drives the model")
    holdout = Holdout(positions, tested.rows, tested.predictions[verdict.chosen], verdict.threshold)
    what_if = WhatIf(features.maker, modelling.predicting(features, tested, verdict.chosen))
    insight.store_drivers(
        db, problem, what_if, holdout, insight.columns_to_shuffle(features, tested, verdict.chosen)
    )
    findings += doubts.against_baseline(problem, tested, verdict.chosen, scorer)
    findings += doubts.without_suspects(
        problem, features, candidates, folds, tested, verdict, workers
    ) or doubts.near_perfect(db, problem, tested, verdict.chosen)
    findings += doubts.with_new_codes(db, problem, what_if, holdout)
    findings += [
        Finding("failed_model", f"The model {name} could not be fitted: {cause}", warning=True)
        for name, cause in verdict.failures.items()
    ]

    final.store_models(
        db,
        candidates,
        final_verdict,
        modelling.refitted(final_fits),
        final_features,
        close=scores.close_to_best(
            scorer, problem.target.metric, tested.predictions, verdict.chosen
        ),
        intervals=calibrated.intervals if calibrated else {},
    )
    if calibrated:
        storage.store_error_size(db, calibrated.error_size, features.training.inputs)
    return findings
