"""Set each model's prediction intervals, and test them on rows that did not set them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from woodduck.arrays import Floats, Integers, some_of
from woodduck.intervals.conformal import conformal_ends, drifting_ends, growth_of
from woodduck.intervals.error_size import ErrorSize, fit_error_size
from woodduck.intervals.interval import Calibration, Interval
from woodduck.models.inputs import AHEAD, Rows
from woodduck.models.selection import Selection
from woodduck.models.trainer import Pending, Trainer
from woodduck.problem.problem import Problem
from woodduck.tasks.scale import to_scale

# Enough errors to place an interval's ends within about a point of coverage.
_ENOUGH_ROWS = 1000
# Where this share of targets is 0, an interval that starts above 0 leaves out the likeliest value.
_MOSTLY_ZERO = 0.5
_FAR_BELOW = -1e6


@dataclass(frozen=True)
class _Errors:
    """Errors over their expected size, with each row's position and distance ahead."""

    ratios: Floats
    positions: Integers
    ahead: Floats


def start_error_size(
    problem: Problem, selection: Selection, training: Rows, trainer: Trainer
) -> Pending[ErrorSize]:
    split, ahead = problem.split, _ahead(fold.validation for fold in selection.folds)
    errors = _errors(problem, split.validated, selection.predictions[selection.chosen])
    rows = training.take(np.searchsorted(split.training, split.validated))
    rows = replace(rows, target=errors / np.exp(growth_of(errors, ahead) * ahead))
    half = split.structure.take(split.validated).folds(2) == 0
    return trainer.workers.submit(fit_error_size, rows, half, trainer.seed).result


def calibrate(
    problem: Problem,
    selection: Selection,
    error_size: ErrorSize,
    holdout: Rows,
    predictions: Mapping[str, Floats],
) -> Calibration:
    split, size = problem.split, error_size.model.predict(holdout.matrix)[:, 0]
    validated, held = len(split.validated), len(holdout)
    positions = np.append(split.validated, split.held_out)
    ahead = _ahead([*(fold.validation for fold in selection.folds), holdout])
    # The holdout's errors are the nearest to a final model's; in time, every period counts.
    top_up = validated if split.structure.kind == "time" else max(0, _ENOUGH_ROWS - held)
    final = np.append(some_of(validated, top_up), validated + np.arange(held))
    negative = bool(problem.sample.target[split.training].min() < 0)
    calibration = Calibration(error_size.model, holdout.inputs, {}, {})
    for name, predicted in predictions.items():
        errors = _errors(problem, positions, np.vstack([selection.predictions[name], predicted]))
        ratios = errors / np.append(error_size.expected, size)
        early, late = (
            _Errors(ratios[k], positions[k], ahead[k]) for k in (slice(validated), final)
        )
        interval = _interval(problem, early, negative)
        widening = np.exp(interval.growth * ahead[validated:])
        calibration.ends[name] = interval.ends(predicted[:, 0], size * widening)
        calibration.intervals[name] = _interval(problem, late, problem.target.facts.negative)
    return calibration


def _ahead(parts: Iterable[Rows]) -> Floats:
    offsets = [(rows.offset(AHEAD), len(rows)) for rows in parts]
    return np.concatenate([np.zeros(n) if v is None else np.nan_to_num(v) for v, n in offsets])


def _errors(problem: Problem, positions: Integers, predictions: Floats) -> Floats:
    scale = problem.target.scale
    return to_scale(problem.sample.target[positions], scale) - to_scale(predictions[:, 0], scale)


def _interval(problem: Problem, errors: _Errors, negative: bool) -> Interval:
    split, level = problem.split, problem.study.interval
    growth = growth_of(errors.ratios, errors.ahead)
    ratios = errors.ratios / np.exp(growth * errors.ahead)
    if not negative and (problem.sample.target[split.training] == 0).mean() >= _MOSTLY_ZERO:
        # All the misses may then lie above.
        low, high = _FAR_BELOW, conformal_ends(ratios, 2 * level - 1)[1]
    elif split.structure.kind == "time":
        order = np.argsort(split.structure.units[errors.positions], kind="stable")
        folds = split.folds[errors.positions[order]]
        low, high = drifting_ends(
            [ratios[order][folds == fold] for fold in np.unique(folds)], level
        )
    else:
        low, high = conformal_ends(ratios, level)
    return Interval(low, high, problem.target.scale, None if negative else 0.0, growth)
