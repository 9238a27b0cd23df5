"""Set each regression model's prediction intervals, and test them on rows that did not set them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from woodduck.estimators.inputs import Floats, some_of
from woodduck.estimators.model import Model, to_scale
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

# Enough errors to place an interval's ends within about a point of coverage.
_ENOUGH_ROWS = 1000


@dataclass(frozen=True)
class Calibrated:
    error_size: Model
    # Each model's ends for the holdout, set on validation rows alone.
    ends: dict[str, Ends]
    # For the final models.
    intervals: dict[str, Interval]


class Calibration:
    """Starts the fit of the error size; `finish` waits for it."""

    def __init__(
        self, problem: Problem, training: FeatureFit, verdict: Verdict, workers: Workers
    ) -> None:
        self._problem = problem
        self._negative = bool(training.rows.target.min() < 0)
        self._errors = self._errors_of(verdict.rows.target, verdict.predictions)
        matrix = training.rows.matrix[np.searchsorted(problem.split.training, verdict.positions)]
        self._running = workers.submit(
            intervals.fit_error_size,
            training.inputs,
            matrix,
            self._errors[verdict.chosen],
            problem.study.seed,
        )

    def finish(self, db: Database, tested: Tested, scorer: Scorer) -> Calibrated:
        """Store how often the intervals hold the holdout's truth, then set the final ones.

        The holdout's errors are the nearest to a final model's, so those come first.
        """
        fitted, actual = self._running.result(), tested.rows.target
        size = fitted.model.predict(tested.rows.matrix)[:, 0]
        held = self._errors_of(actual, tested.predictions)
        top_up = some_of(len(fitted.expected), max(0, _ENOUGH_ROWS - len(size)))
        ends, final, records = {}, {}, []
        for name, predicted in tested.predictions.items():
            ratios = self._errors[name] / fitted.expected
            low, high = ends[name] = self._interval(ratios, self._negative).ends(
                predicted[:, 0], size
            )
            covered = scorer.share((low <= actual) & (actual <= high))
            records.append(metric_record(name, "holdout", "coverage", covered))
            ratios = np.append(held[name] / size, ratios[top_up])
            final[name] = self._interval(ratios, self._problem.target.negative)
        db.insert("metrics", records)
        return Calibrated(fitted.model, ends, final)

    def _errors_of(self, actual: Floats, predictions: Mapping[str, Floats]) -> dict[str, Floats]:
        scale = self._problem.scale
        return {
            name: to_scale(actual, scale) - to_scale(predicted[:, 0], scale)
            for name, predicted in predictions.items()
        }

    def _interval(self, ratios: Floats, negative: bool) -> Interval:
        low, high = intervals.conformal_ends(ratios, self._problem.study.interval)
        return Interval(low, high, self._problem.scale, None if negative else 0.0)
