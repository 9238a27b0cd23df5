"""Where only the file's order ties rows together, score whole stretches of it too."""

from dataclasses import replace

import numpy as np

from woodduck.arrays import some_of
from woodduck.columns.association import additive_residuals, autocorrelation, is_sorted_by
from woodduck.features.feature_set import Features
from woodduck.findings import Finding
from woodduck.models.lineup import ROUGH, corrected, shape_of
from woodduck.models.trainer import TRIAL_ROWS, Trainer
from woodduck.problem.problem import Problem

_FEWEST_ROWS, _CHECKED_ROWS = 200, 20_000
# What neighbours in the file must share of their errors, and by how many standard errors.
_SHARED_ERROR, _STANDARD_ERRORS = 0.1, 4
_STRETCHES, _FOLDS = 12, 3
# How many times the error on random rows is worth saying, and worth a warning.
_WORSE, _FAR_WORSE = 1.15, 1.5


def score_on_stretches(problem: Problem, features: Features, trainer: Trainer) -> list[Finding]:
    if problem.split.name != "random" or not _neighbours_share_errors(problem, features):
        return []
    training, metric = features.training.rows, problem.metric
    picked = some_of(len(training), TRIAL_ROWS)
    rows, shape = training.take(picked), shape_of(problem, training)
    model = corrected(replace(ROUGH, rounds=60).candidate(shape), shape)
    at_random = problem.split.structure.take(problem.split.training[picked]).folds(_FOLDS)
    in_stretches = np.arange(len(rows)) * _STRETCHES // len(rows) % _FOLDS
    usual, whole = (
        trainer.cross_predict([model], rows, folds)[0] for folds in (at_random, in_stretches)
    )
    scorer = rows.scorer(problem.study.threshold)
    error = metric if metric.lower_is_better else problem.task.plain_loss
    times = error.score(scorer, whole).value / max(error.score(scorer, usual).value, 1e-300)
    if not times >= _WORSE:
        return []
    stretched, scattered = (metric.score(scorer, p).value for p in (whole, usual))
    show = metric.format(scattered)
    message = (
        "Rows that are near each other in the file share their errors, as in a table sorted by "
        f"place or time. On whole stretches that it has not seen, a quick model scores "
        f"{metric.title} {show(stretched)}, against {show(scattered)} on random rows. For new "
        "places or times, expect the first, and name their column with --group or --time."
    )
    return [Finding("stretches", message, warning=bool(times >= _FAR_WORSE))]


def _neighbours_share_errors(problem: Problem, features: Features) -> bool:
    """Rows that the split keeps together count once."""
    training = problem.split.training
    rows = training[np.diff(problem.split.structure.units[training], prepend=-1) != 0]
    start = max(0, len(rows) - _CHECKED_ROWS) // 2
    rows = rows[start : start + _CHECKED_ROWS]
    if len(rows) < _FEWEST_ROWS:
        return False
    outcome, least = problem.outcome(rows), max(_SHARED_ERROR, _STANDARD_ERRORS / len(rows) ** 0.5)
    if autocorrelation(outcome) < least or is_sorted_by(outcome):
        return False
    used = [c.take(rows) for c in problem.columns if c.name in features.screened.used_columns]
    # Errors that a repeating name accounts for are the matter of another finding.
    used = [c for c in used if c.family != "text" or len(c.distinct) <= len(rows) / 3]
    return autocorrelation(additive_residuals(used[:50], outcome)) >= least
