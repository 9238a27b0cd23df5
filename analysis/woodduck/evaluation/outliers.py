"""Name the few rows whose target dwarfs all others, and measure what they do to the score."""

import numpy as np

from woodduck.arrays import Floats, Integers, Mask, some_of
from woodduck.evaluation.holdout import Tested
from woodduck.findings import Finding
from woodduck.models.inputs import Rows
from woodduck.models.lineup import ROUGH, corrected, shape_of
from woodduck.models.trainer import TRIAL_ROWS, Trainer
from woodduck.problem.problem import Problem
from woodduck.tasks.scoring import Scorer
from woodduck.wording.formats import trimmed
from woodduck.wording.prose import counted

# How many times as far from the median as every other row. Even heavy tails seldom leap so.
_LEAP = 20
# More rows than both of these are a population, not slips.
_MOST_ROWS, _MOST_SHARE = 3, 0.01
_MOST_NAMED = 3


def outlying_targets(
    problem: Problem, training: Rows, holdout: Tested, trainer: Trainer
) -> list[Finding]:
    if problem.task.classifies or not len(far := _far_rows(problem.sample.target)):
        return []
    name, held = problem.target.name, np.isin(holdout.positions, far)
    trained = np.isin(problem.split.training, far)
    places = "; ".join(_place(problem, position) for position in far[:_MOST_NAMED])
    places += f"; and {len(far) - _MOST_NAMED} more" if len(far) > _MOST_NAMED else ""
    sentences = [
        f"In {counted(len(far), 'row')}, {name} lies far from all other values ({places})."
    ]
    others = holdout.rows.take(~held).scorer()
    if held.any() and not held.all():
        scores = _scores(
            problem,
            (others, holdout.predicted[~held]),
            (holdout.rows.scorer(), holdout.predicted),
        )
        sentences.append(
            f"{_fell(held.sum(), len(far), 'the holdout')}, the model scores {scores}."
        )
    if trained.any() and not held.all():
        trials = _trials(problem, training, trained, holdout.rows.matrix[~held], trainer)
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
    values = [metric.score(scorer, predictions).value for scorer, predictions in scored]
    without, usual = (metric.format(abs(value))(value) for value in values)
    return f"{metric.title} {without} instead of {usual}"


def _trials(
    problem: Problem, rows: Rows, far: Mask, matrix: Floats, trainer: Trainer
) -> list[Floats]:
    """A quick model's predictions, when fitted without the far rows and with them."""
    shape = shape_of(problem, rows)
    model = corrected(ROUGH.candidate(shape), shape)
    picked = np.union1d(some_of(len(rows), TRIAL_ROWS), np.flatnonzero(far))
    running = [trainer.start_fit(model, rows.take(k)) for k in (picked[~far[picked]], picked)]
    return [fitted().model.predict(matrix) for fitted in running]
