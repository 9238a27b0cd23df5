"""The threshold at which a model of two classes does best on validation rows."""

import numpy as np

from woodduck.arrays import Floats
from woodduck.models.own_choices import best_threshold
from woodduck.problem.own_metrics.metric import OwnMetric
from woodduck.problem.problem import Problem
from woodduck.settings.study import Costs
from woodduck.tasks.scoring import Scorer


def at_its_threshold(problem: Problem, rows: Scorer, chances: Floats) -> Scorer:
    """An own metric judges each model by the calls that it would make if it were chosen."""
    metric, costs = problem.metric, problem.study.mistake_costs
    if not isinstance(metric, OwnMetric) or not (costs or problem.metric_sets_threshold):
        return rows
    cut = (
        cheapest_threshold(chances, rows, costs) if costs else best_threshold(metric, rows, chances)
    )
    return problem.sample.scorer(problem.split.validated, cut)


def cheapest_threshold(chances: Floats, rows: Scorer, costs: Costs) -> float:
    """Return the threshold at which the two mistakes cost least on these rows."""
    values, rank = np.unique(chances[:, 1], return_inverse=True)
    # Raising the threshold past a row misses it if it is positive, and clears it if it is not.
    change = np.where(rows.actual == 1, costs.false_negative, -costs.false_positive) * rows.weight
    cost = np.append(0, np.cumsum(np.bincount(rank, change)))
    cuts = np.concatenate([[values[0] / 2], (values[1:] + values[:-1]) / 2, [(values[-1] + 1) / 2]])
    # Among equals, stay nearest to the threshold that true probabilities would call for.
    ideal = costs.false_positive / (costs.false_positive + costs.false_negative)
    cheapest = cuts[np.isclose(cost, cost.min())]
    return float(cheapest[np.abs(cheapest - ideal).argmin()])
