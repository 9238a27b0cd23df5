"""Refit a selection on the training part, and score it on the holdout."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from woodduck.arrays import Floats, Integers
from woodduck.intervals.calibration import calibrate, start_error_size
from woodduck.intervals.interval import Calibration
from woodduck.models.inputs import Rows
from woodduck.models.model import Blend, Model, predict_all
from woodduck.models.selection import Selection
from woodduck.models.trainer import Pending, Trainer
from woodduck.problem.problem import Problem
from woodduck.tasks.metric import Metric
from woodduck.tasks.metrics.amounts import TOTAL_BIAS
from woodduck.tasks.metrics.classes import ACCURACY, LOG_LOSS
from woodduck.tasks.scoring import Ends, Score, Scorer, share_interval
from woodduck.warehouse import Record

# The share of outcomes beyond one end of a 95% interval.
_ONE_TAIL = 0.025


@dataclass(frozen=True)
class Tested:
    """The models of the training part, and how they did on the holdout."""

    selection: Selection
    models: dict[str, Model | Blend]
    # The holdout, and its positions in the sample.
    rows: Rows
    positions: Integers
    scorer: Scorer
    predictions: dict[str, Floats]
    # For amounts.
    calibration: Calibration | None

    @property
    def predicted(self) -> Floats:
        """By the chosen model."""
        return self.predictions[self.selection.chosen]

    def predict(self, matrix: Floats) -> Floats:
        return predict_all(self.models, matrix, [self.selection.chosen])[self.selection.chosen]

    def is_close(self, metric: Metric, predicted: Floats) -> bool:
        """Whether the difference from the chosen model could be chance."""
        gap = metric.loss(self.scorer, predicted) - metric.loss(self.scorer, self.predicted)
        return not (gap.interval[0] > 0 or gap.interval[1] < 0)


def start_test(
    problem: Problem, selection: Selection, training: Rows, holdout: Rows, trainer: Trainer
) -> Pending[Tested]:
    refits = trainer.start_refits(selection.candidates, training)
    has_intervals = not problem.task.classifies
    sizing = start_error_size(problem, selection, training, trainer) if has_intervals else None

    def finish() -> Tested:
        models: dict[str, Model | Blend] = {name: one.model for name, one in refits().items()}
        models |= {selection.blend_name: selection.blend} if selection.blend else {}
        predictions = predict_all(models, holdout.matrix, selection.predictions)
        ends = calibrate(problem, selection, sizing(), holdout, predictions) if sizing else None
        positions = problem.split.held_out
        scorer = problem.scorer(positions, selection.threshold)
        return Tested(selection, models, holdout, positions, scorer, predictions, ends)

    return finish


def metric_records(problem: Problem, tested: Tested) -> list[Record]:
    """The rows of `metrics`. Validation shows how sure the holdout's scores can be."""
    split, selection = problem.split, tested.selection
    validation = problem.scorer(split.validated, selection.threshold)
    parts = [split.folds[split.validated] == fold for fold in split.scored if split.name == "time"]
    periods = [(problem.scorer(split.validated[part], selection.threshold), part) for part in parts]
    validated, held = [], []
    metrics = [*problem.task.metrics(), *problem.task.side_metrics, *problem.own_metrics]
    for (model, predicted), metric in product(selection.predictions.items(), metrics):
        key, own = {"model": model, "metric": metric.name}, tested.predictions[model]
        cv, score = metric.score(validation, predicted), metric.score(tested.scorer, own)
        # Other rows say nothing of a score that depends on their number, unless it adds up.
        comparable = [] if metric.growth == "other" else periods
        earlier = [
            metric.as_if_on(tested.scorer, s, metric.score(s, predicted[part]))
            for s, part in comparable
        ]
        is_guide = not periods and np.isfinite(cv.value) and metric.growth != "other"
        variance = metric.as_if_on(tested.scorer, validation, cv).row_variance
        expected = variance * len(predicted) / len(own) if is_guide else 0.0
        cells = _cells(problem, metric, validation.actual, predicted, cv)
        validated.append(key | {"part": "cv"} | cells)
        cells = _cells(problem, metric, tested.rows.target, own, score, earlier, expected)
        held.append(key | {"part": "holdout"} | cells)
    for model in tested.predictions:
        if share := coverage(tested, model):
            held.append(coverage_record(model, share))
    return validated + held


def coverage_record(model: str, share: Score) -> Record:
    low, high = share_interval(share, (), 0.0)
    key = {"model": model, "metric": "coverage", "part": "holdout"}
    return key | {"value": share.value, "low": low, "high": high}


def coverage(tested: Tested, model: str) -> Score | None:
    """The share of the holdout's targets that are within a model's prediction intervals."""
    if not tested.calibration:
        return None
    (low, high), actual = tested.calibration.ends[model], tested.rows.target
    return tested.scorer.as_score(tested.scorer.mean((low <= actual) & (actual <= high)))


def _cells(
    problem: Problem,
    metric: Metric,
    actual: Floats,
    predicted: Floats,
    score: Score,
    earlier: Sequence[Score] = (),
    expected_variance: float = 0.0,
) -> Record:
    record: Record = {}
    is_defined = bool(np.isfinite(score.value))
    if problem.target.facts.negative and (
        metric.counts_ratios or (metric == TOTAL_BIAS and not is_defined)
    ):
        return {"note": "Not applicable: the target has negative values."}
    if metric.counts_ratios:
        record["floored"] = int((predicted <= 0 if metric.power else predicted < 0).sum())
    if not is_defined:
        why = (
            "its SQL gives no finite number"
            if metric.sql
            else "these rows all have the same target"
        )
        return record | {"note": f"Not defined: {why}."}
    ends = metric.interval(score, earlier, expected_variance)
    if problem.task.classifies and not metric.sql:
        ends = _doubting_a_clean_sheet(metric, ends, actual, predicted)
    return record | {"value": score.value, "low": ends[0], "high": ends[1]}


def _doubting_a_clean_sheet(metric: Metric, ends: Ends, actual: Floats, chances: Floats) -> Ends:
    """Resampling shows no doubt where every row went one way. The exact binomial bound does."""
    (low, high), sizes = ends, np.bincount(actual.astype(np.intp))
    # All but these turn on the rows of the rarest class.
    count = len(actual) if metric in (ACCURACY, LOG_LOSS) else sizes[sizes > 0].min()
    unseen = 1 - _ONE_TAIL ** (1 / count)
    if metric.lower_is_better:
        # That share of rows may be mistakes, each given the chance of one row among these.
        faultless = (chances.argmax(axis=1) == actual).all()
        return low, max(high, unseen * np.log(count)) if faultless else high
    return 1 - unseen if low == 1 else low, unseen if high == 0 else high
