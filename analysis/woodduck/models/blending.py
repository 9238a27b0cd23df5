"""Weigh models into a blend, by their predictions for validation rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from woodduck.arrays import Floats
from woodduck.models.candidates import JOINT_TREE, Candidate
from woodduck.models.model import Blend
from woodduck.models.own_choices import blend_by
from woodduck.models.thresholds import at_its_threshold
from woodduck.problem.own_metrics.metric import OwnMetric
from woodduck.problem.problem import Problem
from woodduck.tasks.metric import Metric
from woodduck.tasks.scale import to_scale
from woodduck.tasks.scoring import Scorer, Z
from woodduck.tasks.task import Task

_BLEND_STEPS = 20
# A forest doubles the time to predict and the size of an export, so it must earn this weight.
_LEAST_FOREST_WEIGHT = 0.15
# A hedge goes to the models of these kinds whose loss is within this share of the best.
_HEDGED_WITHIN, _HEDGING = 0.1, ("linear", "forest", "boosting")
# The shares of the weight that a hedge may spread.
_HEDGES = (0.5, 0.25)


def choose_blend(
    predictions: Mapping[str, Floats], rows: Scorer, task: Task, metric: Metric
) -> Blend:
    """Add one part in twenty at a time, each from the model that helps most (Caruana, 2004)."""
    own = np.array([task.own_output(values, rows.actual) for values in predictions.values()])
    parts, actual = to_scale(own, metric.transform), to_scale(rows.actual, metric.transform)
    counts, total = np.zeros(len(parts)), np.zeros(len(actual))
    for step in range(1, _BLEND_STEPS + 1):
        losses = metric.row_losses(actual, (total + parts) / step)
        best = np.average(losses, axis=1, weights=rows.weight).argmin()
        counts[best] += 1
        total += parts[best]
    weights = {
        name: float(n / _BLEND_STEPS) for name, n in zip(predictions, counts, strict=True) if n
    }
    return Blend(weights, metric.transform)


def _blend(problem: Problem, predictions: Mapping[str, Floats], rows: Scorer) -> Blend:
    metric, plain = problem.metric, problem.built_in_metric
    blend = choose_blend(predictions, rows, problem.task, plain)
    if not isinstance(metric, OwnMetric):
        return blend
    rows = at_its_threshold(problem, rows, blend.combine(predictions))
    return blend_by(metric, plain, predictions, rows, _BLEND_STEPS)


def worthwhile_blend(
    problem: Problem, entered: Sequence[Candidate], predictions: Mapping[str, Floats], rows: Scorer
) -> Blend | None:
    if problem.study.models:
        return None
    # The tree for several targets is there to be read; each target's own does its job better.
    predictions = {name: one for name, one in predictions.items() if name != JOINT_TREE}
    if problem.relations.tables:
        # A guess for each key is a baseline. In a blend, it would take its events' credit.
        guesses = {candidate.name for candidate in entered if candidate.repeats}
        predictions = {name: one for name, one in predictions.items() if name not in guesses}
    blend = _blend(problem, predictions, rows)
    forests = [candidate.name for candidate in entered if candidate.kind == "forest"]
    if slight := {name for name in forests if blend.weights.get(name, 1) < _LEAST_FOREST_WEIGHT}:
        others = {name: values for name, values in predictions.items() if name not in slight}
        blend = _blend(problem, others, rows)
    if problem.study.as_of or not isinstance(problem.metric, OwnMetric):
        blend = _hedged(blend, problem, entered, predictions, rows)
    return blend if len(blend.weights) > 1 else None


def _hedged(
    blend: Blend,
    problem: Problem,
    entered: Sequence[Candidate],
    predictions: Mapping[str, Floats],
    plain: Scorer,
) -> Blend:
    """Weights that suit validation rows owe much to chance, so move them towards equal.

    They go as far as leaves the blend ahead of every member, and within chance of its best.
    """
    rows = problem.scorer(problem.split.validated, plain.threshold)
    loss = partial(problem.built_in_metric.loss, rows)
    # What was best in one stretch of time says less of the next than its rows suggest.
    drifts = bool(problem.study.as_of)
    losses = {name: problem.built_in_metric.loss(plain, p).value for name, p in predictions.items()}
    least, best = min(losses.values()), loss(blend.combine(predictions))
    close = [
        c.name
        for c in entered
        if c.kind in _HEDGING and losses[c.name] <= least + _HEDGED_WITHIN * abs(least)
        if drifts or c.kind != "forest" or c.name in blend.weights
    ]
    for share in _HEDGES if close else ():
        weights = {name: (1 - share) * weight for name, weight in blend.weights.items()}
        for name in close:
            weights[name] = weights.get(name, 0.0) + share / len(close)
        hedged = replace(blend, weights=weights)
        own = loss(hedged.combine(predictions))
        cost = own - best
        if own.value < least and (drifts or cost.value <= Z * cost.row_variance**0.5):
            return hedged
    return blend
