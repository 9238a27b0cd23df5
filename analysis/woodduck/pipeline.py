"""A run, top to bottom: pose, featurise, select, evaluate, refit, record."""

from collections.abc import Callable

from woodduck import reporting
from woodduck.evaluation.holdout import start_test
from woodduck.evaluation.review import review
from woodduck.features.draft import draft_features
from woodduck.features.feature_set import Features, encode
from woodduck.features.offsets import with_offsets
from woodduck.features.roles import find_roles
from woodduck.forecasting.fitting import fit_forecast
from woodduck.forecasting.panel.hint import horizon_hint
from woodduck.forecasting.panel.posing import pose_forecast
from woodduck.forecasting.records import record_forecast
from woodduck.leaks.policy import bar_leaks, screen
from woodduck.leaks.without_suspects import fit_without_suspects
from woodduck.models.log_scale_trial import with_sound_totals
from woodduck.models.selection import select, start_final_fit
from woodduck.models.trainer import Trainer
from woodduck.monitoring.history import NewRun, refuse_lost_columns
from woodduck.problem.posing import pose
from woodduck.problem.problem import Problem
from woodduck.records.models import FittedRun
from woodduck.records.run import record
from woodduck.runs.resources import new_warehouse, warning_filters_restored
from woodduck.runs.workers import Workers
from woodduck.settings.study import Study
from woodduck.warehouse import Database

Progress = Callable[[str], None]
_SAID = "select message from findings where warning or kind = 'could_forecast' order by position"


def build_run(study: Study, run: NewRun, workers: Workers, progress: Progress) -> list[str]:
    """Fill the new run's folder, and return the messages for the user."""
    workers.chores.append(lambda: reporting.preload(pdf=study.pdf))
    with warning_filters_restored(), new_warehouse(run.building, study) as db:
        progress("Reading the data")
        if study.horizon:
            record_forecast(db, fit_forecast(db, pose_forecast(db, study), workers, progress), run)
        else:
            problem = pose(db, study)
            refuse_lost_columns(problem, run.past)
            problem.findings.extend(horizon_hint(problem))
            fitted = fit(db, problem, workers, progress)
            progress("Predicting and comparing")
            record(db, fitted, run)
        progress("Writing the report")
        messages = db.values(_SAID)
        messages += reporting.write_report(db, run.building, pdf=study.pdf)
        db.finish()
    return messages


def fit(db: Database, problem: Problem, workers: Workers, progress: Progress) -> FittedRun:
    """A call of start_... sets the workers going, and what it returns waits for them."""
    trainer = Trainer(workers, problem.task, problem.study.seed)
    progress("Making features")
    problem, features = featurise(db, problem, trainer)
    progress("Comparing models")
    candidates = features.candidates(problem, workers)
    selection = select(problem, candidates, features.folds(problem.split), trainer)
    progress("Fitting the final models")
    holdout = features.rows(features.training, problem.split.held_out)
    testing = start_test(problem, selection, features.training.rows, holdout, trainer)
    on_all_rows = features.on_all_rows()
    refitting = start_final_fit(problem, selection, on_all_rows.rows, trainer)
    progress("Scoring on the holdout")
    tested = testing()
    progress("Finding what drives the model")
    reviewed = review(problem, features, tested, trainer)
    honest = fit_without_suspects(problem, features, tested, on_all_rows.rows, trainer)
    return FittedRun(problem, features, tested, reviewed, on_all_rows, refitting(), honest)


def featurise(
    db: Database, problem: Problem, trainer: Trainer, *, discovers: bool = True
) -> tuple[Problem, Features]:
    """The default metric is settled here, as only a model of the features can tell it."""
    roles = bar_leaks(problem, find_roles(db, problem))
    draft = draft_features(db, problem, roles.automatic(), trainer if discovers else None)
    features = encode(problem, draft, screen(problem, roles, draft))
    problem = with_sound_totals(problem, features.training.rows, trainer)
    return problem, with_offsets(problem, features)
