"""Validation curves: a single tree's scores by its depth and, for a sample, a learning curve."""

from dataclasses import dataclass, replace

import numpy as np

from woodduck.models.fitting import Validated, scores_by_depth
from woodduck.models.inputs import Rows
from woodduck.models.lineup import ROUGH, readable_tree, shape_of
from woodduck.models.selection import Selection
from woodduck.models.trainer import TRIAL_ROWS, Pending, Trainer
from woodduck.problem.problem import Problem
from woodduck.tasks.scoring import Scorer
from woodduck.warehouse import Record

# With fewer rows than this, one fold's curve is too noisy, so all folds are averaged.
_FEW_ROWS = 2000
# The learning curve's sizes, as parts of a fold.
_PARTS = (27, 9, 3, 1)
# From the last tripling of the rows. The real models tend to gain more than the rough one does.
_WORTHWHILE_GAIN = 0.005


@dataclass(frozen=True)
class LearningCurve:
    problem: Problem
    # Fits by their number of rows, and the rows that they are scored on.
    by_rows: dict[int, Pending[Validated]]
    scorer: Scorer

    def more_rows_would_pay(self) -> bool:
        if not self.by_rows:
            return False
        error = self.problem.error_metric
        *_, before, last = (
            error.score(self.scorer, fit().predictions).value for fit in self.by_rows.values()
        )
        return bool(last < (1 - _WORTHWHILE_GAIN) * before)

    def records(self) -> list[Record]:
        return [
            {"rows": size, "score": score}
            for size, fit in self.by_rows.items()
            if np.isfinite(score := self.problem.metric.score(self.scorer, fit().predictions).value)
        ]


def start_learning_curve(
    problem: Problem, training: Rows, selection: Selection, trainer: Trainer
) -> LearningCurve:
    last = selection.folds[-1]
    model = replace(ROUGH, rounds=100).candidate(shape_of(problem, training))
    by_rows = {
        size: trainer.start_validation(model, replace(last, training=last.training.at_most(size)))
        for size in (len(last.training) // part for part in _PARTS if problem.is_sampled)
    }
    scorer = last.validation.scorer(selection.threshold if problem.metric.sql else None)
    return LearningCurve(problem, by_rows, scorer)


def start_depth_curve(
    problem: Problem, training: Rows, selection: Selection, trainer: Trainer
) -> Pending[list[Record]]:
    folds, tree = selection.folds, readable_tree(shape_of(problem, training))
    metric = problem.task.depth_metric or problem.built_in_metric
    drawn = next((c for c in selection.entered if c.name == tree.name), tree)
    tree = replace(tree, left_out=drawn.left_out)
    jobs = [
        trainer.job(tree, fold.training.at_most(TRIAL_ROWS), fold.validation)
        for fold in (folds if len(folds[0].training) < _FEW_ROWS else folds[-1:])
    ]
    running = [trainer.workers.start(scores_by_depth, job, metric) for job in jobs]
    return lambda: [
        {"depth": depth, "metric": metric.name, "training": own, "validation": other}
        for depth, (own, other) in enumerate(np.mean([one() for one in running], 0).tolist(), 1)
        if np.isfinite(own + other)
    ]
