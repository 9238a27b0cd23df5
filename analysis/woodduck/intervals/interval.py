"""A fitted interval: its ends for new rows, and its place in the warehouse."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from woodduck.arrays import Floats
from woodduck.models.candidates import WITHOUT_SUSPECTS
from woodduck.models.inputs import AHEAD, Input, place_of
from woodduck.models.model import Model, Terms
from woodduck.models.storage import load_trees, store_trees
from woodduck.tasks.scale import Transform, from_scale, to_scale
from woodduck.warehouse import Database, Record


@dataclass(frozen=True)
class Interval:
    """Each end lies a multiple of the row's expected error size from the prediction."""

    low: float
    high: float
    transform: Transform
    # No end goes below this, unless the prediction does.
    lowest: float | None
    # What the log of the error size gains with the log of the distance ahead.
    growth: float = 0.0

    def ends(self, predicted: Floats, error_size: Floats) -> tuple[Floats, Floats]:
        centre = to_scale(predicted, self.transform)
        low, high = (
            from_scale(centre + k * error_size, self.transform) for k in (self.low, self.high)
        )
        if self.lowest is not None:
            low, high = np.maximum(low, self.lowest), np.maximum(high, self.lowest)
        return np.minimum(low, predicted), np.maximum(high, predicted)


@dataclass(frozen=True)
class Calibration:
    error_size: Model
    # The inputs that it was fitted on.
    inputs: Sequence[Input]
    # By model: the ends for the holdout, set on validation rows alone; and the final interval.
    ends: dict[str, tuple[Floats, Floats]]
    intervals: dict[str, Interval]


def store_calibration(db: Database, owner: str, calibration: Calibration) -> dict[str, Record]:
    """Store the error size of the model `owner`, and return each model's cells of `models`.

    A run has one start for its error sizes. The ends of a later model make up the difference.
    """
    start = float(calibration.error_size.intercept[0])
    db.run("update run_info set error_size_start = coalesce(error_size_start, $start)", start=start)
    factor = math.exp(start - db.value("select error_size_start from run_info"))
    if trees := calibration.error_size.trees:
        store_trees(db, "error_size_nodes", _error_size_name(owner), trees, calibration.inputs)
    return {
        name: {
            "interval_low": interval.low * factor,
            "interval_high": interval.high * factor,
            "interval_transform": interval.transform,
            "interval_lowest": interval.lowest,
            "interval_growth": interval.growth or None,
        }
        for name, interval in calibration.intervals.items()
    }


def load_interval(db: Database, model: str, inputs: Sequence[Input]) -> tuple[Interval, Model]:
    """Return a model's interval, and the model of the size of its errors."""
    [(start, growth, *ends)] = db.rows(
        "select error_size_start, interval_growth, interval_low, interval_high, "
        "interval_transform, interval_lowest from run_info, models where models.model = $model",
        model=model,
    )
    trees = load_trees(db, "error_size_nodes", _error_size_name(model), inputs)
    ahead = place_of(AHEAD, inputs)
    terms = Terms.of_one(ahead, growth, fill=0.0, spread=0.0) if growth and ahead else None
    return Interval(*ends), Model(np.array([start]), "exp", trees=trees, terms=terms)


def _error_size_name(owner: str) -> str:
    """All models share one, but for the model that may not read the suspects."""
    return owner if owner == WITHOUT_SUSPECTS else "error_size"
