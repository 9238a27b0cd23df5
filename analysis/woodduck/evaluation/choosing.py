"""What is chosen on validation rows: the blend's weights, and a binary threshold."""

from collections.abc import Mapping

import numpy as np

from woodduck.config.prediction import Costs
from woodduck.estimators.inputs import Floats, Rows
from woodduck.estimators.model import Blend, to_scale
from woodduck.tasks.metrics import Metric, deviances

_STEPS = 20


def choose_blend(predictions: Mapping[str, Floats], rows: Rows, metric: Metric) -> Blend:
    """Add one part in twenty at a time, each from the model that helps most (Caruana, 2004)."""
    transform, classifies = metric.transform, not metric.is_for_regression
    if classifies:
        own = np.arange(len(rows)), rows.target.astype(np.intp)
        parts = np.array([chances[own] for chances in predictions.values()])
    else:
        parts = np.array([to_scale(values[:, 0], transform) for values in predictions.values()])
    actual = to_scale(rows.target, transform)

    def losses(blended: Floats) -> Floats:
        if classifies:
            return np.asarray(-np.log(np.maximum(blended, 1e-15)))
        if metric.power:
            return deviances(actual, blended, metric.power)
        errors = blended - actual
        return np.abs(errors) if metric.best_constant == "median" else errors**2

    counts, total = np.zeros(len(parts)), np.zeros(len(rows))
    for step in range(1, _STEPS + 1):
        best = np.average(losses((total + parts) / step), axis=1, weights=rows.weight).argmin()
        counts[best] += 1
        total += parts[best]
    weights = {name: float(n / _STEPS) for name, n in zip(predictions, counts, strict=True) if n}
    return Blend(weights, transform)


def cheapest_threshold(chances: Floats, rows: Rows, costs: Costs) -> float:
    """Return the threshold at which the two mistakes cost least on these rows."""
    values, rank = np.unique(chances[:, 1], return_inverse=True)
    weight = np.ones(len(rows)) if rows.weight is None else rows.weight
    # Raising the threshold past a row misses it if it is positive, and clears it if it is not.
    change = np.where(rows.target == 1, costs.false_negative, -costs.false_positive) * weight
    cost = np.append(0, np.cumsum(np.bincount(rank, change)))
    cuts = np.concatenate([[values[0] / 2], (values[1:] + values[:-1]) / 2, [(values[-1] + 1) / 2]])
    # Among equals, stay nearest to the threshold that true probabilities would call for.
    ideal = costs.false_positive / (costs.false_positive + costs.false_negative)
    cheapest = cuts[np.isclose(cost, cost.min())]
    return float(cheapest[np.abs(cheapest - ideal).argmin()])
