"""A run, top to bottom: pose, featurise, select, evaluate, refit, record."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from woodduck import reporting
from woodduck.evaluation.curves import LearningCurve, start_depth_curve, start_learning_curve
from woodduck.evaluation.holdout import start_test
from woodduck.evaluation.review import review
from woodduck.features.draft import draft_features
from woodduck.features.feature_set import FeatureFit, Features, encode
from woodduck.features.generation import Generated
from woodduck.features.more_rows import said_of, with_more_rows
from woodduck.features.offsets import with_offsets
from woodduck.features.planning import shared_roles, write_steps
from woodduck.features.roles import find_roles
from woodduck.features.scored_texts import with_texts
from woodduck.forecasting.fitting import fit_forecast
from woodduck.forecasting.panel.hint import horizon_hint
from woodduck.forecasting.panel.posing import pose_forecast
from woodduck.forecasting.records import record_forecast
from woodduck.leaks.policy import Roles, bar_leaks, screen
from woodduck.leaks.without_suspects import fit_without_suspects
from woodduck.models.backends.light import NO_OPENMP, lightgbm_loads
from woodduck.models.log_scale_trial import with_sound_totals
from woodduck.models.selection import FinalModels, Selection, start_final_fit, start_selection
from woodduck.models.trainer import Pending, Trainer
from woodduck.monitoring.history import NewRun, refuse_lost_columns
from woodduck.problem.posing import pose
from woodduck.problem.problem import Problem
from woodduck.records.closing import close_run
from woodduck.records.models import FittedRun
from woodduck.records.portable import PortableModel
from woodduck.records.run import record
from woodduck.runs.resources import new_warehouse, warning_filters_restored
from woodduck.runs.workers import Workers
from woodduck.settings.study import Study
from woodduck.warehouse import Database
from woodduck.warehouse.targets import each_target
from woodduck.wording.prose import by_target, plain

Progress = Callable[[str], None]
_SAID = """select message from findings
where warning or kind in ('could_forecast', 'other_tree') order by position"""


def build_run(study: Study, run: NewRun, workers: Workers, progress: Progress) -> list[str]:
    """Fill the new run's folder, and return the messages for the user."""
    workers.chores.append(lambda: reporting.preload(pdf=study.pdf))
    with warning_filters_restored(), new_warehouse(run.building, study) as db:
        progress("Reading the data")
        if study.horizon:
            record_forecast(db, fit_forecast(db, pose_forecast(db, study), workers, progress), run)
        else:
            _model_each_target(db, study, run, workers, progress)
        progress("Writing the report")
        said = by_target({name: db.values(_SAID) for name in each_target(db)})
        messages = list(map(plain, said))
        messages += [] if study.horizon or lightgbm_loads() else [NO_OPENMP]
        messages += reporting.write_report(db, run.building, pdf=study.pdf)
        db.finish()
    return messages


def _model_each_target(
    db: Database, study: Study, run: NewRun, workers: Workers, progress: Progress
) -> None:
    runs = {name.lower(): run.of_target(name, study) for name in study.all_targets}
    problems = pose(db, study, {name: own.choices.settings for name, own in runs.items()})
    refuse_lost_columns(problems[0], run.past)
    problems[0].findings.extend(() if study.several else horizon_hint(problems[0]))
    progress("Making features")
    roles, generated = plan(db, problems, workers)
    excluded, unrecorded = {}, list[Callable[[], None]]()
    for place, (own, name) in enumerate(zip(runs.values(), each_target(db), strict=True)):
        stage, workers.targets_left = partial(_of_target, progress, name), len(problems) - place
        trainer = Trainer(workers, problems[place].task, study.seed)
        problem, features = featurise(db, problems[place], roles[place], generated, trainer)
        stage("Comparing models")
        candidates = features.candidates(problem, workers)
        selecting = start_selection(problem, candidates, features.folds(problem.split), trainer)
        # The last target is stored while the workers are busy with this one.
        if unrecorded:
            unrecorded.pop()()
        fitted = fit(problem, features, selecting, trainer, stage)
        unrecorded.append(partial(_record_in, db, db.home, fitted, own))
        excluded[name] = features.screened.excluded
    progress("Predicting and comparing")
    unrecorded.pop()()
    close_run(db, problems, list(runs.values()), excluded)


def _record_in(db: Database, schema: str, fitted: FittedRun, run: NewRun) -> None:
    with db.using(schema):
        record(db, fitted, run)


def _of_target(progress: Progress, name: str, stage: str) -> None:
    progress(f"{stage} for {name}" if name else stage)


def fit(
    problem: Problem,
    features: Features,
    selecting: Pending[Selection],
    trainer: Trainer,
    progress: Progress,
) -> FittedRun:
    """A call of start_... sets the workers going, and what it returns waits for them."""
    holdout = features.rows(features.training, problem.split.held_out)
    on_all_rows, selection = features.on_all_rows(), selecting()
    progress("Fitting the final models")
    curve = start_learning_curve(problem, features.training.rows, selection, trainer)
    by_depth = start_depth_curve(problem, features.training.rows, selection, trainer)
    testing = start_test(problem, selection, features.training.rows, holdout, trainer)
    problem, refitting = _start_refit(problem, features, on_all_rows, selection, curve, trainer)
    progress("Scoring on the holdout")
    tested = testing()
    progress("Finding what drives the model")
    curves = {"depth_scores": by_depth, "learning_curve": curve.records}
    reviewed = review(problem, features, tested, curves, trainer)
    honest = fit_without_suspects(problem, features, tested, on_all_rows.rows, trainer)
    return FittedRun(problem, features, tested, reviewed, on_all_rows, refitting, honest)


def fit_portable(study: Study, workers: Workers) -> PortableModel:
    """The model that a run would choose and keep, with no holdout score, drivers or folder."""
    with warning_filters_restored(), new_warehouse(None, study) as db:
        [problem] = pose(db, study)
        [roles], generated = plan(db, [problem], workers)
        trainer = Trainer(workers, problem.task, study.seed)
        problem, features = featurise(db, problem, roles, generated, trainer)
        candidates = features.candidates(problem, workers)
        selecting = start_selection(problem, candidates, features.folds(problem.split), trainer)
        on_all_rows, selection = features.on_all_rows(), selecting()
        selection = replace(selection, candidates=selection.behind_the_chosen)
        curve = start_learning_curve(problem, features.training.rows, selection, trainer)
        _, refitting = _start_refit(problem, features, on_all_rows, selection, curve, trainer)
        return PortableModel.of(problem, features, on_all_rows, selection, refitting())


def _start_refit(
    problem: Problem,
    features: Features,
    on_all_rows: FeatureFit,
    selection: Selection,
    curve: LearningCurve,
    trainer: Trainer,
) -> tuple[Problem, Pending[FinalModels]]:
    """Go beyond a large table's sample where that pays. The problem's findings then say so."""
    more = None
    if selection.growing and curve.more_rows_would_pay():
        more = with_more_rows(problem, features, on_all_rows)
        problem = replace(problem, findings=said_of(problem, more)) if more else problem
    return problem, start_final_fit(problem, selection, on_all_rows.rows, trainer, more)


def plan(
    db: Database, problems: Sequence[Problem], workers: Workers | None
) -> tuple[list[Roles], Generated | None]:
    """Settle what each column is, and write the SQL that all targets share."""
    roles = bar_leaks(problems, shared_roles([find_roles(db, problem) for problem in problems]))
    automatic = shared_roles([own.automatic() for own in roles])
    return roles, write_steps(db, problems, automatic, workers)


def featurise(
    db: Database, problem: Problem, roles: Roles, generated: Generated | None, trainer: Trainer
) -> tuple[Problem, Features]:
    """The default metric is settled here, as only a model of the features can tell it."""
    draft = draft_features(db, problem, generated)
    screened = screen(problem, roles, draft)
    features = encode(problem, *with_texts(problem, draft, screened, trainer.workers))
    problem = with_sound_totals(problem, features.training.rows, trainer)
    return problem, with_offsets(problem, features)
