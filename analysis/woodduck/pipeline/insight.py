"""What the report explains: the drivers, overfitting by depth, and what more rows would buy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from woodduck.estimators import fitting
from woodduck.estimators.inputs import Floats, some_of
from woodduck.estimators.lineup import ROUGH, readable_tree
from woodduck.estimators.model import members, predict_all
from woodduck.evaluation import depth
from woodduck.evaluation.drivers import Holdout, Probe
from woodduck.evaluation.effects import Effects
from woodduck.evaluation.importance import Importance
from woodduck.evaluation.metrics import Scorer
from woodduck.evaluation.twins import Twins
from woodduck.evaluation.what_if import WhatIf
from woodduck.features.lookups import lookup_tables
from woodduck.pipeline.contest import Fold
from woodduck.pipeline.driving import list_drivers
from woodduck.pipeline.featuring import Features
from woodduck.pipeline.modelling import shape_of
from woodduck.pipeline.problem import Problem
from woodduck.pipeline.refitting import Tested
from woodduck.pipeline.workers import Workers
from woodduck.warehouse import Database

_SHUFFLED_ROWS = {"quick": 8_000, "standard": 12_000, "best": 60_000}
_DEPTH_ROWS = 8_000
# Enough to measure a strong tie between two columns to within a few hundredths.
_TWIN_ROWS = 3_000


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


@dataclass(frozen=True)
class Shuffled:
    """The model whose columns are shuffled, and the features that it reads."""

    features: Features
    tested: Tested
    chosen: str

    @property
    def use(self) -> Floats:
        """Roughly how much each input moves the model's output."""
        count = len(self.features.training.inputs)
        moved = [
            model.movement(count) for model in members(self.tested.models, self.chosen).values()
        ]
        return np.asarray(sum(one / (one.sum() or 1.0) for one in moved))

    def encode(self, rows: str) -> Floats:
        return self.features.matrix(self.features.training, rows)

    def predict(self, matrix: Floats) -> Floats:
        return predict_all(self.tested.models, matrix, [self.chosen])[self.chosen]


def store_drivers(
    db: Database, problem: Problem, what_if: WhatIf, holdout: Holdout, model: Shuffled
) -> None:
    features = model.features
    if not (drivers := list_drivers(db, problem, features, model.use)):
        return
    probe = Probe(what_if, model.encode, model.predict, _looked_up(db, problem, features, holdout))
    budget = _SHUFFLED_ROWS[problem.study.effort]
    importance = Importance(probe, holdout, drivers, metric=problem.target.metric, budget=budget)
    fit, some = features.training, some_of(len(problem.split.training), _TWIN_ROWS)
    twins = Twins(drivers, problem.split.training[some], fit.rows.matrix[some], fit.inputs)
    db.insert("importance", importance.records(twins))
    db.insert("effects", Effects(features.maker, probe, holdout, importance, twins).records())


def _looked_up(
    db: Database, problem: Problem, features: Features, holdout: Holdout
) -> dict[int, Floats]:
    """Each input that comes from a lookup table, in every row of the sample."""
    fit, tables, found = features.training, lookup_tables(db), {}
    for place, read in enumerate(fit.inputs):
        if read.feature in tables:
            found[place] = np.empty(len(problem.sample.row_ids))
            found[place][problem.split.training] = fit.rows.matrix[:, place]
            found[place][holdout.positions] = holdout.rows.matrix[:, place]
    return found
