"""Keep RMSLE as the default only where its predictions can still be added up."""

from dataclasses import replace

import numpy as np

from woodduck.arrays import some_of
from woodduck.findings import Finding
from woodduck.models.blending import choose_blend
from woodduck.models.inputs import Rows
from woodduck.models.lineup import ROUGH, Shape, corrected, linear_model
from woodduck.models.trainer import TRIAL_ROWS, Trainer
from woodduck.problem.problem import Problem
from woodduck.tasks.metrics.amounts import NOTABLE_BIAS
from woodduck.tasks.regression import deviance_for
from woodduck.wording.formats import percent

_RIDGE_PENALTY = 3.0


def with_sound_totals(problem: Problem, training: Rows, trainer: Trainer) -> Problem:
    study, target = problem.study, problem.target
    if not problem.metric.transform or study.asks_for("metric"):
        return problem
    cost = _cost_of_the_log_scale(problem, training, trainer)
    if cost < NOTABLE_BIAS:
        reason = f"{target.metric_reason} In a trial, that left the total within 5%."
        return replace(problem, target=replace(target, metric_reason=reason))
    metric = deviance_for(target.facts)
    reason = (
        f"{target.name} has a long right tail, and in a trial, predictions of its typical value "
        f"(as RMSLE rewards) had a total {percent(cost)} too low. The {metric.title} rewards "
        "expected values, which can be added up."
    )
    findings = list(problem.findings)
    if study.metric:
        message = (
            f"This run starts a new series of scores, by the {metric.title}. Earlier runs chose "
            f"RMSLE, whose predictions now have a total {percent(cost)} too low. Gates on the "
            'score read the new metric. To keep RMSLE, set metric = "rmsle".'
        )
        findings.append(Finding("new_series", message, (target.name,), warning=True))
    target = replace(target, metric=metric, metric_reason=reason)
    return replace(problem, target=target, findings=findings)


def _cost_of_the_log_scale(problem: Problem, training: Rows, trainer: Trainer) -> float:
    """The share by which rough models of the log fall short of unseen training rows' total."""
    picked = some_of(len(training), TRIAL_ROWS)
    rows, positions = training.take(picked), problem.split.training[picked]
    shape = Shape(len(rows) // 2, len(rows.inputs), problem.task, problem.metric, non_negative=True)
    line = replace(linear_model(shape), params={"alpha": _RIDGE_PENALTY})
    candidates = [corrected(candidate, shape) for candidate in (ROUGH.candidate(shape), line)]
    structure = problem.split.structure.take(positions)
    if structure.kind == "time":
        # Both halves cover the whole period, so that no trend comes between them.
        structure = replace(structure, kind="random", units=positions)
    trials = trainer.cross_predict(candidates, rows, structure.folds(2) % 2)
    predictions = {c.name: predicted for c, predicted in zip(candidates, trials, strict=True)}
    blend = choose_blend(predictions, rows.scorer(), problem.task, problem.metric)
    predicted = np.average(blend.combine(predictions)[:, 0], weights=rows.weight)
    actual = np.average(rows.target, weights=rows.weight)
    return float(1 - predicted / actual) if actual else 1.0
