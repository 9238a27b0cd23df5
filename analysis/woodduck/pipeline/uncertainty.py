"""Set each regression model's prediction intervals, and test them on rows that did not set them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from woodduck.estimators.inputs import AHEAD, Floats, Input, Integers, Rows, place_of, some_of
from woodduck.estimators.model import Model, to_scale
from woodduck.evaluation import intervals
from woodduck.evaluation.metrics import Scorer
from woodduck.pipeline.contest import Fold, Verdict
from woodduck.pipeline.featuring import FeatureFit
from woodduck.pipeline.problem import Problem
from woodduck.pipeline.scores import Ends, metric_record
from woodduck.pipeline.workers import Workers
from woodduck.predictor.answers import Interval
from woodduck.warehouse import Database

# Enough errors to place an interval's ends within about a point of coverage.
_ENOUGH_ROWS = 1000
# Where this share of targets is 0, an interval that starts above 0 leaves out the likeliest value.
_MOSTLY_ZERO = 0.5
_FAR_BELOW = -1e6


@dataclass(frozen=True)
class Calibrated:
    error_size: Model
    # The inputs that it was fitted on.
    inputs: Sequence[Input]
    # Each model's ends for the holdout, set on validation rows alone.
    ends: dict[str, Ends]
    # For the final models: their intervals, and how those grow with the distance ahead.
    intervals: dict[str, Interval]
    growth: dict[str, float]


class Calibration:
    """Starts the fit of the error size; `finish` waits for it."""

    def __init__(
        self,
        problem: Problem,
        training: FeatureFit,
        folds: Sequence[Fold],
        verdict: Verdict,
        workers: Workers,
    ) -> None:
        self._problem, self._inputs, self._positions = problem, training.inputs, verdict.positions
        self._negative = bool(training.rows.target.min() < 0)
        self._mostly_zero = (
            training.rows.target == 0
        ).mean() >= _MOSTLY_ZERO and not self._negative
        self._errors = self._errors_of(verdict.rows.target, verdict.predictions)
        self._ahead = np.concatenate([self._ahead_of(fold.validation) for fold in folds])
        errors = self._errors[verdict.chosen]
        self._running = workers.submit(
            intervals.fit_error_size,
            training.inputs,
            training.rows.matrix[np.searchsorted(problem.split.training, verdict.positions)],
            errors / np.exp(intervals.growth_of(errors, self._ahead) * self._ahead),
            problem.split.structure.take(verdict.positions).folds(2) == 0,
            problem.study.seed,
        )

    def finish(
        self, db: Database, holdout: Rows, predictions: Mapping[str, Floats], scorer: Scorer
    ) -> Calibrated:
        """Store how often the intervals hold the holdout's truth, then set the final ones."""
        fitted, split = self._running.result(), self._problem.split
        size, ahead = fitted.model.predict(holdout.matrix)[:, 0], self._ahead_of(holdout)
        held = self._errors_of(holdout.target, predictions)
        all_ahead = np.append(self._ahead, ahead)
        all_positions = np.append(self._positions, np.flatnonzero(split.holdout))
        calibrated, records = Calibrated(fitted.model, self._inputs, {}, {}, {}), []
        for name, predicted in predictions.items():
            ratios = self._errors[name] / fitted.expected
            interval, growth = self._interval(ratios, self._ahead, self._positions, self._negative)
            low, high = interval.ends(predicted[:, 0], size * np.exp(growth * ahead))
            calibrated.ends[name] = low, high
            covered = scorer.share((low <= holdout.target) & (holdout.target <= high))
            record = metric_record(name, "holdout", "coverage", covered)
            records.append(record | {"low": max(record["low"], 0), "high": min(record["high"], 1)})

            rows = self._final_rows(len(ratios), len(holdout))
            ratios = np.append(ratios, held[name] / size)
            calibrated.intervals[name], calibrated.growth[name] = self._interval(
                ratios[rows], all_ahead[rows], all_positions[rows], self._problem.target.negative
            )
        db.insert("metrics", records)
        return calibrated

    def _final_rows(self, validated: int, held: int) -> Integers:
        """The holdout's errors are the nearest to a final model's; in time, every period counts."""
        in_time = self._problem.split.structure.kind == "time"
        top_up = some_of(validated, validated if in_time else max(0, _ENOUGH_ROWS - held))
        return np.append(top_up, validated + np.arange(held))

    def _ahead_of(self, rows: Rows) -> Floats:
        column = place_of(AHEAD, self._inputs)
        return np.zeros(len(rows)) if column is None else np.nan_to_num(rows.matrix[:, column])

    def _errors_of(self, actual: Floats, predictions: Mapping[str, Floats]) -> dict[str, Floats]:
        scale = self._problem.scale
        return {
            name: to_scale(actual, scale) - to_scale(predicted[:, 0], scale)
            for name, predicted in predictions.items()
        }

    def _interval(
        self, ratios: Floats, ahead: Floats, positions: Integers, negative: bool
    ) -> tuple[Interval, float]:
        """Return the ends for errors over their expected size, and the growth of that size."""
        split, level = self._problem.split, self._problem.study.interval
        growth = intervals.growth_of(ratios, ahead)
        ratios = ratios / np.exp(growth * ahead)
        if self._mostly_zero and not negative:
            # All the misses may then lie above.
            low, high = _FAR_BELOW, intervals.conformal_ends(ratios, 2 * level - 1)[1]
        elif split.structure.kind == "time":
            order = np.argsort(split.structure.units[positions], kind="stable")
            folds = split.folds[positions[order]]
            periods = [ratios[order][folds == fold] for fold in np.unique(folds)]
            low, high = intervals.drifting_ends(periods, level)
        else:
            low, high = intervals.conformal_ends(ratios, level)
        return Interval(low, high, self._problem.scale, None if negative else 0.0), growth
