"""What the report explains: the drivers, overfitting by depth, and what more rows would buy."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from woodduck.estimators import fitting
from woodduck.estimators.lineup import ROUGH, readable_tree
from woodduck.estimators.model import members
from woodduck.evaluation import depth, drivers
from woodduck.evaluation.metrics import Scorer
from woodduck.evaluation.what_if import WhatIf
from woodduck.pipeline.contest import Fold
from woodduck.pipeline.featuring import Features
from woodduck.pipeline.modelling import Tested, shape_of
from woodduck.pipeline.problem import Problem
from woodduck.pipeline.workers import Workers
from woodduck.warehouse import Database

_SHUFFLED_ROWS = {"quick": 8_000, "standard": 12_000, "best": 60_000}
_DEPTH_ROWS = 8_000


class Curves:
    """Starts the fits behind the two curves; `store` waits for them."""

    def __init__(
        self, problem: Problem, features: Features, folds: Sequence[Fold], workers: Workers
    ) -> None:
        shape = shape_of(problem, features.training)
        self._metric = problem.target.metric
        # A deep tree's leaves are pure, so its log loss says nothing.
        self._depth_metric = "accuracy" if problem.classes else self._metric
        tree = readable_tree(shape)
        self._by_depth = [
            workers.submit(
                depth.scores_by_depth,
                replace(fold, training=fold.training.at_most(_DEPTH_ROWS)).job(tree, problem),
                self._depth_metric,
            )
            for fold in folds
            if len(folds[0].training) < 2000 or fold is folds[-1]
        ]
        fold = folds[-1]
        self._scorer = Scorer(fold.validation)
        sizes = (
            [len(fold.training) // share for share in (27, 9, 3, 1)] if problem.is_sampled else []
        )
        model = replace(ROUGH, rounds=100).candidate(shape)
        self._by_rows = {
            size: workers.submit(
                fitting.validate,
                replace(fold, training=fold.training.at_most(size)).job(model, problem),
            )
            for size in sizes
        }

    def store(self, db: Database) -> None:
        scores = np.mean([running.result() for running in self._by_depth], axis=0)
        db.insert(
            "depth_scores",
            (
                {"depth": level, "metric": self._depth_metric, "training": own, "validation": other}
                for level, (own, other) in enumerate(scores.tolist(), start=1)
                if np.isfinite(own + other)
            ),
        )
        db.insert(
            "learning_curve",
            (
                {
                    "rows": size,
                    "score": self._scorer.score(self._metric, running.result().predictions).value,
                }
                for size, running in self._by_rows.items()
            ),
        )


def store_drivers(
    db: Database,
    problem: Problem,
    what_if: WhatIf,
    holdout: drivers.Holdout,
    columns: Sequence[str],
) -> None:
    if not columns:
        return
    budget = _SHUFFLED_ROWS[problem.study.effort]
    ranked = drivers.importance(
        what_if, holdout, columns, metric=problem.target.metric, budget=budget
    )
    db.insert("importance", ranked)
    db.insert("effects", drivers.effects(db, what_if, holdout, ranked))


def columns_to_shuffle(features: Features, tested: Tested, chosen: str) -> list[str]:
    """In a wide table, keep to the columns that move the chosen model's output the most."""
    sources = features.sources
    inputs = features.training.inputs
    use: Counter[str] = Counter()
    for model in members(tested.models, chosen).values():
        moved = model.movement(len(inputs))
        for read, share in zip(inputs, moved / (moved.sum() or 1.0), strict=True):
            use.update(dict.fromkeys(sources[read.feature], share))
    return [name for name, _ in use.most_common(drivers.MOST_SHUFFLED)]
