"""Set each regression model's prediction intervals on validation rows, and test them."""

from dataclasses import dataclass

import numpy as np

from woodduck.estimators.model import Model
from woodduck.evaluation import intervals
from woodduck.evaluation.metrics import Scorer
from woodduck.pipeline.contest import Verdict
from woodduck.pipeline.featuring import FeatureFit
from woodduck.pipeline.modelling import Tested
from woodduck.pipeline.problem import Problem
from woodduck.pipeline.scores import Ends, metric_record
from woodduck.pipeline.workers import Workers
from woodduck.predictor.answers import Interval
from woodduck.warehouse import Database


@dataclass(frozen=True)
class Calibrated:
    error_size: Model
    intervals: dict[str, Interval]

    def test(self, db: Database, tested: Tested, scorer: Scorer) -> dict[str, Ends]:
        """Return each model's ends for the holdout, and store how often they hold the truth."""
        size, actual = self.error_size.predict(tested.rows.matrix)[:, 0], tested.rows.target
        ends = {
            name: self.intervals[name].ends(p[:, 0], size) for name, p in tested.predictions.items()
        }
        db.insert(
            "metrics",
            (
                metric_record(
                    name, "holdout", "coverage", scorer.share((low <= actual) & (actual <= high))
                )
                for name, (low, high) in ends.items()
            ),
        )
        return ends


class Calibration:
    """Starts the fit of the error size; `result` waits for it."""

    def __init__(
        self, problem: Problem, training: FeatureFit, verdict: Verdict, workers: Workers
    ) -> None:
        self._problem = problem
        self._lowest = 0.0 if training.rows.target.min() >= 0 else None
        self._errors = {
            name: intervals.errors_on_scale(verdict.rows.target, predicted[:, 0], problem.scale)
            for name, predicted in verdict.predictions.items()
        }
        matrix = training.rows.matrix[np.searchsorted(problem.split.training, verdict.positions)]
        self._running = workers.submit(
            intervals.fit_error_size,
            training.inputs,
            matrix,
            self._errors[verdict.chosen],
            problem.study.seed,
        )

    def result(self) -> Calibrated:
        size, problem = self._running.result(), self._problem
        return Calibrated(
            size.model,
            {
                name: intervals.calibrate(
                    errors,
                    size.expected,
                    level=problem.study.interval,
                    transform=problem.scale,
                    lowest=self._lowest,
                )
                for name, errors in self._errors.items()
            },
        )
