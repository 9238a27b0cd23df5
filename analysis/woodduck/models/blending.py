"""Choose a blend's weights on validation rows."""

from collections.abc import Mapping, Sequence

import numpy as np

from woodduck.arrays import Floats
from woodduck.models.candidates import Candidate
from woodduck.models.model import Blend
from woodduck.problem.problem import Problem
from woodduck.tasks.metric import Metric
from woodduck.tasks.scale import to_scale
from woodduck.tasks.scoring import Scorer
from woodduck.tasks.task import Task

_STEPS = 20
# A forest doubles the time to predict and the size of an export, so it must earn this weight.
_LEAST_FOREST_WEIGHT = 0.15


def choose_blend(
    predictions: Mapping[str, Floats], rows: Scorer, task: Task, metric: Metric
) -> Blend:
    """Add one part in twenty at a time, each from the model that helps most (Caruana, 2004)."""
    own = np.array([task.own_output(values, rows.actual) for values in predictions.values()])
    parts, actual = to_scale(own, metric.transform), to_scale(rows.actual, metric.transform)
    counts, total = np.zeros(len(parts)), np.zeros(len(actual))
    for step in range(1, _STEPS + 1):
        losses = metric.row_losses(actual, (total + parts) / step)
        best = np.average(losses, axis=1, weights=rows.weight).argmin()
        counts[best] += 1
        total += parts[best]
    weights = {name: float(n / _STEPS) for name, n in zip(predictions, counts, strict=True) if n}
    return Blend(weights, metric.transform)


def worthwhile_blend(
    problem: Problem,
    candidates: Sequence[Candidate],
    predictions: Mapping[str, Floats],
    rows: Scorer,
) -> Blend | None:
    blend = choose_blend(predictions, rows, problem.task, problem.metric)
    forests = [candidate.name for candidate in candidates if candidate.kind == "forest"]
    if slight := {name for name in forests if blend.weights.get(name, 1) < _LEAST_FOREST_WEIGHT}:
        others = {name: values for name, values in predictions.items() if name not in slight}
        blend = choose_blend(others, rows, problem.task, problem.metric)
    return blend if len(blend.weights) > 1 else None
