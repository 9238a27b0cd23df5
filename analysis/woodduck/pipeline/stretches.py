"""Where only the file's order ties rows together, score whole stretches of it too."""

from dataclasses import replace

import numpy as np

from woodduck.checks.signal import is_sorted_by, neighbour_correlation, unexplained
from woodduck.estimators.inputs import some_of
from woodduck.estimators.lineup import ROUGH, corrected
from woodduck.evaluation.metrics import Scorer
from woodduck.findings import Finding
from woodduck.pipeline.featuring import Features
from woodduck.pipeline.modelling import shape_of
from woodduck.pipeline.problem import Problem
from woodduck.pipeline.trials import cross_predict
from woodduck.pipeline.workers import Workers
from woodduck.reporting.scores import score_format

_FEWEST_ROWS, _CHECKED_ROWS, _TRIAL_ROWS = 200, 20_000, 8_000
# What neighbours in the file must share of their errors, and by how many standard errors.
_SHARED_ERROR, _STANDARD_ERRORS = 0.1, 4
_STRETCHES, _FOLDS = 12, 3
# How many times the error on random rows is worth saying, and worth a warning.
_WORSE, _FAR_WORSE = 1.15, 1.5


def score_on_stretches(problem: Problem, features: Features, workers: Workers) -> list[Finding]:
    if problem.split.name != "random" or not _neighbours_share_errors(problem, features):
        return []
    fit, metric = features.training, problem.metric
    picked = some_of(len(fit.rows), _TRIAL_ROWS)
    rows, shape = fit.rows.take(picked), shape_of(problem, fit)
    model = corrected(replace(ROUGH, rounds=60).candidate(shape), shape)
    at_random = problem.split.structure.take(problem.split.training[picked]).folds(_FOLDS)
    in_stretches = np.arange(len(rows)) * _STRETCHES // len(rows) % _FOLDS
    usual, whole = (
        cross_predict(problem, workers, [model], fit.inputs, rows, folds)[0]
        for folds in (at_random, in_stretches)
    )
    scorer = Scorer(rows, threshold=problem.study.threshold)
    error = metric.name if metric.lower_is_better else "log_loss" if problem.classes else "rmse"
    times = scorer.score(error, whole).value / max(scorer.score(error, usual).value, 1e-300)
    if not times >= _WORSE:
        return []
    stretched, scattered = (scorer.score(metric.name, p).value for p in (whole, usual))
    show = score_format(metric, scattered)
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
    if neighbour_correlation(outcome) < least or is_sorted_by(outcome):
        return False
    used = [c.take(rows) for c in problem.columns if c.name in features.screened.used_columns]
    # Errors that a repeating name accounts for are the matter of another finding.
    used = [c for c in used if c.family != "text" or len(c.distinct) <= len(rows) / 3]
    return neighbour_correlation(unexplained(used[:50], outcome)) >= least
