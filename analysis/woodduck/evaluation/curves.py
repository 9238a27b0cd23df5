"""Validation curves: a single tree's scores by its depth and, for a sample, a learning curve."""

from dataclasses import dataclass, replace

import numpy as np

from woodduck.arrays import Floats
from woodduck.models.fitting import Validated, scores_by_depth
from woodduck.models.inputs import Rows
from woodduck.models.lineup import ROUGH, readable_tree, shape_of
from woodduck.models.selection import Selection
from woodduck.models.trainer import TRIAL_ROWS, Pending, Trainer
from woodduck.problem.problem import Problem
from woodduck.tasks.metric import Metric
from woodduck.tasks.scoring import Scorer
from woodduck.warehouse import Record

# With fewer rows than this, one fold's curve is too noisy, so all folds are averaged.
_FEW_ROWS = 2000
# The learning curve's sizes, as parts of a fold.
_PARTS = (27, 9, 3, 1)
# From the last tripling of the rows. The real models tend to gain more than the rough one does.
_WORTHWHILE_GAIN = 0.005


@dataclass(frozen=True)
class Curves:
    problem: Problem
    depth_metric: Metric
    by_depth: list[Pending[Floats]]
    # Fits by their number of rows, and the rows that they are scored on.
    by_rows: dict[int, Pending[Validated]]
    scorer: Scorer

    def more_rows_would_pay(self) -> bool:
        if not self.by_rows:
            return False
        metric = self.problem.built_in_metric
        metric = metric if metric.lower_is_better else self.problem.task.plain_loss
        *_, before, last = (
            metric.score(self.scorer, fit().predictions).value for fit in self.by_rows.values()
        )
        return bool(last < (1 - _WORTHWHILE_GAIN) * before)

    def tables(self) -> dict[str, list[Record]]:
        scores, name = np.mean([one() for one in self.by_depth], axis=0), self.depth_metric.name
        by_size = {
            size: self.problem.metric.score(self.scorer, fit().predictions).value
            for size, fit in self.by_rows.items()
        }
        return {
            "depth_scores": [
                {"depth": depth, "metric": name, "training": own, "validation": other}
                for depth, (own, other) in enumerate(scores.tolist(), start=1)
                if np.isfinite(own + other)
            ],
            "learning_curve": [
                {"rows": size, "score": score}
                for size, score in by_size.items()
                if np.isfinite(score)
            ],
        }


def start_curves(
    problem: Problem, training: Rows, selection: Selection, trainer: Trainer
) -> Curves:
    folds = selection.folds
    shape, last = shape_of(problem, training), folds[-1]
    metric, tree = problem.task.depth_metric or problem.built_in_metric, readable_tree(shape)
    drawn = next((c for c in selection.entered if c.name == tree.name), tree)
    tree = replace(tree, left_out=drawn.left_out)
    jobs = [
        trainer.job(tree, fold.training.at_most(TRIAL_ROWS), fold.validation)
        for fold in (folds if len(folds[0].training) < _FEW_ROWS else [last])
    ]
    by_depth = [trainer.workers.start(scores_by_depth, job, metric) for job in jobs]
    model = replace(ROUGH, rounds=100).candidate(shape)
    by_rows = {
        size: trainer.start_validation(model, replace(last, training=last.training.at_most(size)))
        for size in (len(last.training) // part for part in _PARTS if problem.is_sampled)
    }
    scorer = last.validation.scorer(selection.threshold if problem.metric.sql else None)
    return Curves(problem, metric, by_depth, by_rows, scorer)
