"""Name the few rows whose target dwarfs all others, and measure what they do to the score."""

from dataclasses import replace

import numpy as np

from woodduck.estimators import fitting
from woodduck.estimators.inputs import Array, Floats, Integers, some_of
from woodduck.estimators.lineup import ROUGH, corrected
from woodduck.evaluation.drivers import Holdout
from woodduck.evaluation.metrics import Scorer
from woodduck.findings import Finding
from woodduck.pipeline.featuring import Features
from woodduck.pipeline.modelling import shape_of
from woodduck.pipeline.problem import Problem
from woodduck.pipeline.workers import Workers
from woodduck.reporting.formats import trimmed
from woodduck.reporting.prose import counted
from woodduck.reporting.scores import score_format

# How many times as far from the median as every other row. Even heavy tails seldom leap so.
_LEAP = 20
# More rows than both of these are a population, not slips.
_MOST_ROWS, _MOST_SHARE = 3, 0.01
_MOST_NAMED, _TRIAL_ROWS = 3, 8_000


def outlying_targets(
    problem: Problem, features: Features, holdout: Holdout, workers: Workers
) -> list[Finding]:
    if problem.classes or not len(far := _far_rows(problem.sample.target)):
        return []
    name, held = problem.target.name, np.isin(holdout.positions, far)
    trained = np.isin(problem.split.training, far)
    places = "; ".join(_place(problem, position) for position in far[:_MOST_NAMED])
    places += f"; and {len(far) - _MOST_NAMED} more" if len(far) > _MOST_NAMED else ""
    sentences = [
        f"In {counted(len(far), 'row')}, {name} lies far from all other values ({places})."
    ]
    others = Scorer(holdout.rows.take(np.flatnonzero(~held)))
    if held.any() and not held.all():
        scores = _scores(
            problem,
            (others, holdout.predictions[~held]),
            (Scorer(holdout.rows), holdout.predictions),
        )
        sentences.append(
            f"{_fell(held.sum(), len(far), 'the holdout')}, the model scores {scores}."
        )
    if trained.any() and not held.all():
        trials = _trials(problem, features, trained, holdout.rows.matrix[~held], workers)
        scores = _scores(problem, *((others, predictions) for predictions in trials))
        where = " on the holdout's other rows" if held.any() else ""
        fell = _fell(trained.sum(), len(far), "training")
        sentences.append(f"{fell}, a quick model scores {scores}{where}.")
    sentences.append("Correct or blank what is a mistake, and run again.")
    return [Finding("outlying_target", " ".join(sentences), (name,), warning=True)]


def _far_rows(values: Floats) -> Integers:
    """Return their positions, the farthest first."""
    distances = np.abs(values - np.median(values))
    most = max(_MOST_ROWS, int(_MOST_SHARE * len(values)))
    order = np.argsort(-distances, kind="stable")[: most + 1]
    outer, inner = distances[order[:-1]], distances[order[1:]]
    leaps = np.flatnonzero((outer > _LEAP * inner) & (inner > 0))
    return order[: leaps[-1] + 1 if len(leaps) else 0]


def _place(problem: Problem, position: int) -> str:
    row, value = problem.sample.row_ids[position] + 1, trimmed(problem.sample.target[position])
    if row > problem.first_test_row:
        return f"test row {row - problem.first_test_row:,} has {value}"
    return f"data row {row:,} has {value}"


def _fell(rows: int, among: int, part: str) -> str:
    who = f"{rows:,} of them" if rows < among else "It" if among == 1 else "They"
    return f"{who} fell in {part}: without {'it' if rows == 1 else 'them'}"


def _scores(problem: Problem, *scored: tuple[Scorer, Floats]) -> str:
    metric = problem.metric
    values = [scorer.score(metric.name, predictions).value for scorer, predictions in scored]
    without, usual = (score_format(metric, abs(value))(value) for value in values)
    return f"{metric.title} {without} instead of {usual}"


def _trials(
    problem: Problem, features: Features, far: Array, matrix: Floats, workers: Workers
) -> list[Floats]:
    """A quick model's predictions, when fitted without the far rows and with them."""
    fit = features.training
    shape = shape_of(problem, fit)
    model = corrected(ROUGH.candidate(shape), shape)
    picked = np.union1d(some_of(len(fit.rows), _TRIAL_ROWS), np.flatnonzero(far))
    job = fitting.Job(model, fit.inputs, fit.rows, problem.classes, problem.study.seed)
    running = [
        workers.submit(fitting.fit, replace(job, rows=fit.rows.take(rows)))
        for rows in (picked[~far[picked]], picked)
    ]
    return [future.result().model.predict(matrix) for future in running]
