"""Set each model's prediction intervals, and test them on rows that did not set them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from woodduck.arrays import Floats, Integers, some_of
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
# Errors grow with the distance ahead by a power: 0.5 in a random walk, 1 after a wrong slope.
_POWERS = np.linspace(0, 1, 21)
# Stretches of one period, whose mean errors show how far the level drifted.
_DRIFT_STRETCHES = 5


def start_error_size(
    problem: Problem, selection: Selection, training: Rows, trainer: Trainer
) -> Pending[ErrorSize]:
    split, ahead = problem.split, _ahead(fold.validation for fold in selection.folds)
    errors = _errors(problem, split.validated, selection.predictions[selection.chosen])
    rows = training.take(np.searchsorted(split.training, split.validated))
    rows = replace(rows, target=errors / np.exp(_growth_of(errors, ahead) * ahead))
    half = split.structure.take(split.validated).folds(2) == 0
    return trainer.workers.start(fit_error_size, rows, half, trainer.seed)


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
        early = ratios[:validated], positions[:validated], ahead[:validated]
        late = ratios[final], positions[final], ahead[final]
        interval = _interval(problem, *early, negative)
        widening = np.exp(interval.growth * ahead[validated:])
        calibration.ends[name] = interval.ends(predicted[:, 0], size * widening)
        calibration.intervals[name] = _interval(problem, *late, problem.target.facts.negative)
    return calibration


def _ahead(parts: Iterable[Rows]) -> Floats:
    offsets = [(rows.offset(AHEAD), len(rows)) for rows in parts]
    return np.concatenate([np.zeros(n) if v is None else np.nan_to_num(v) for v, n in offsets])


def _errors(problem: Problem, positions: Integers, predictions: Floats) -> Floats:
    scale = problem.target.scale
    return to_scale(problem.sample.target[positions], scale) - to_scale(predictions[:, 0], scale)


def _interval(
    problem: Problem, ratios: Floats, positions: Integers, ahead: Floats, negative: bool
) -> Interval:
    """From errors over their expected size, with each row's position and distance ahead."""
    split, level = problem.split, problem.study.interval
    growth = _growth_of(ratios, ahead)
    ratios = ratios / np.exp(growth * ahead)
    if not negative and (problem.sample.target[split.training] == 0).mean() >= _MOSTLY_ZERO:
        # All the misses may then lie above.
        low, high = _FAR_BELOW, conformal_ends(ratios, 2 * level - 1)[1]
    elif split.structure.kind == "time":
        order = np.argsort(split.structure.units[positions], kind="stable")
        folds = split.folds[positions[order]]
        periods = [ratios[order][folds == fold] for fold in np.unique(folds)]
        low, high = drifting_ends(periods, level)
    else:
        low, high = conformal_ends(ratios, level)
    return Interval(low, high, problem.target.scale, None if negative else 0.0, growth)


def conformal_ends(ratios: Floats, level: float) -> tuple[float, float]:
    """Leave an equal share of the errors, each over its expected size, outside each end."""
    ratios = np.sort(ratios)
    outside = max(0, math.floor((len(ratios) + 1) * (1 - level) / 2) - 1)
    return min(float(ratios[outside]), 0.0), max(float(ratios[-1 - outside]), 0.0)


def _growth_of(errors: Floats, ahead: Floats) -> float:
    """Return the power of the distance ahead that errors grow with. `ahead` is its log."""
    sizes = np.abs(errors)
    means = np.array([np.mean(sizes * np.exp(-power * ahead)) for power in _POWERS])
    return float(_POWERS[(np.log(means + 1e-300) + _POWERS * ahead.mean()).argmin()])


def drifting_ends(periods: Sequence[Floats], level: float) -> tuple[float, float]:
    """Like `conformal_ends`, for errors from a few periods, each in the order of time.

    The part of the error that lasts through a stretch could as well have had the other sign. And
    each period is only one draw of it, so the ends widen as Student's t does for few draws.
    """
    drifts = [
        np.full(len(stretch), stretch.mean())
        for period in periods
        for stretch in np.array_split(period, min(_DRIFT_STRETCHES, len(period)))
    ]
    ratios, drift = np.concatenate(periods), np.concatenate(drifts)
    low, high = conformal_ends(np.append(ratios, ratios - 2 * drift), level)
    # The mean of a few rows differs from 0 by chance too.
    lasting = np.mean(drift**2) / max(np.mean(ratios**2), 1e-300) - len(drifts) / len(ratios)
    # The model was chosen on these periods, which uses one of them up.
    inverse_freedom = max(0.0, float(lasting)) / max(1, len(periods) - 1)
    z = NormalDist().inv_cdf((1 + level) / 2)
    # The first terms of t over z (Cornish and Fisher).
    widening = (
        1 + (z**2 + 1) * inverse_freedom / 4 + (5 * z**4 + 16 * z**2 + 3) * inverse_freedom**2 / 96
    )
    return low * widening, high * widening
