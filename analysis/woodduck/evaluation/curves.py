"""Validation curves: a single tree's scores by its depth, and a learning curve."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from woodduck.arrays import Floats
from woodduck.models import fitting
from woodduck.models.candidates import Job
from woodduck.models.inputs import Fold, Rows
from woodduck.models.lineup import ROUGH, readable_tree, shape_of
from woodduck.models.model import Model
from woodduck.models.trainer import TRIAL_ROWS, Pending, Trainer
from woodduck.models.trees import Descent
from woodduck.problem.problem import Problem
from woodduck.tasks.metric import Metric
from woodduck.warehouse import Record

DEEPEST = 12
# With fewer rows than this, one fold's curve is too noisy, so all folds are averaged.
_FEW_ROWS = 2000
# The learning curve's sizes, as parts of a fold.
_PARTS = (27, 9, 3, 1)


def start_curves(
    problem: Problem, training: Rows, folds: Sequence[Fold], trainer: Trainer
) -> Pending[dict[str, list[Record]]]:
    """The result has the rows of `depth_scores` and `learning_curve`."""
    shape, last = shape_of(problem, training), folds[-1]
    metric, tree = problem.task.depth_metric or problem.metric, readable_tree(shape)
    jobs = [
        trainer.job(tree, fold.training.at_most(TRIAL_ROWS), fold.validation)
        for fold in (folds if len(folds[0].training) < _FEW_ROWS else [last])
    ]
    by_depth = [trainer.workers.submit(scores_by_depth, job, metric) for job in jobs]
    model = replace(ROUGH, rounds=100).candidate(shape)
    by_rows = {
        size: trainer.start_validation(model, replace(last, training=last.training.at_most(size)))
        for size in (len(last.training) // part for part in _PARTS if problem.is_sampled)
    }

    def finish() -> dict[str, list[Record]]:
        scores, scorer = (
            np.mean([one.result() for one in by_depth], axis=0),
            last.validation.scorer(),
        )
        return {
            "depth_scores": [
                {"depth": depth, "metric": metric.name, "training": own, "validation": other}
                for depth, (own, other) in enumerate(scores.tolist(), start=1)
                if np.isfinite(own + other)
            ],
            "learning_curve": [
                {"rows": size, "score": problem.metric.score(scorer, validated().predictions).value}
                for size, validated in by_rows.items()
            ],
        }

    return finish


def scores_by_depth(job: Job, metric: Metric) -> Floats:
    """Runs in a worker. One row per depth from 1: the training and the validation score."""
    assert job.validation is not None
    criterion = {key: value for key, value in job.candidate.params.items() if key == "criterion"}
    candidate = replace(job.candidate, params=criterion | {"max_depth": DEEPEST})
    # A tree is grown greedily, so its top levels are the shallower trees.
    model = fitting.fit(replace(job, candidate=candidate)).model
    return np.column_stack([_scores(model, rows, metric) for rows in (job.rows, job.validation)])


def _scores(model: Model, rows: Rows, metric: Metric) -> list[float]:
    scorer = rows.scorer()
    if model.trees is None:
        return [metric.score(scorer, model.predict(rows.matrix)).value] * DEEPEST
    walk, places = Descent(model.trees, rows.matrix), np.arange(len(rows))
    nodes, scores = np.zeros(len(rows), dtype=np.int64), []
    for _ in range(DEEPEST):
        nodes = walk.step(places, nodes)
        predicted = model.exposed(model.finish(model.trees.value[nodes]), rows.matrix)
        scores.append(metric.score(scorer, predicted).value)
    return scores
