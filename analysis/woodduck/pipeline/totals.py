"""Keep RMSLE as the default only where its predictions can still be added up."""

from dataclasses import replace

import numpy as np

from woodduck.checks.target import deviance_for
from woodduck.estimators.inputs import some_of
from woodduck.estimators.lineup import ROUGH, Shape, corrected, linear_model
from woodduck.evaluation.choosing import choose_blend
from woodduck.findings import Finding
from woodduck.pipeline.featuring import Features
from woodduck.pipeline.problem import Problem
from woodduck.pipeline.trials import cross_predict, halves
from woodduck.pipeline.workers import Workers
from woodduck.predictor.totals import NOTABLE_BIAS
from woodduck.reporting.formats import percent
from woodduck.tasks.metrics import METRICS

# Enough to tell a cost of 3% from one of 7%.
_TRIAL_ROWS = 8_000
_RIDGE_PENALTY = 3.0


def with_sound_totals(problem: Problem, features: Features, workers: Workers) -> Problem:
    study, target = problem.study, problem.target
    if not problem.metric.transform or study.asks_for("metric"):
        return problem
    cost = _cost_of_the_log_scale(problem, features, workers)
    if cost < NOTABLE_BIAS:
        reason = f"{target.metric_reason} In a trial, that left the total within 5%."
        return replace(problem, target=replace(target, metric_reason=reason))
    metric = METRICS[deviance_for(counts_events=target.counts_events)]
    reason = (
        f"{target.name} has a long right tail, and in a trial, predictions of its typical value "
        f"(as RMSLE rewards) added up to {percent(cost)} too little. The {metric.title} rewards "
        "expected values, which can be added up."
    )
    findings = list(problem.findings)
    if study.metric:
        message = (
            f"This run starts a new series of scores, by the {metric.title}. Earlier runs chose "
            f"RMSLE, whose predictions now add up to {percent(cost)} too little. Gates on the "
            'score read the new metric. To keep RMSLE, set metric = "rmsle".'
        )
        findings.append(Finding("new_series", message, (target.name,), warning=True))
    target = replace(target, metric=metric.name, metric_reason=reason)
    return replace(problem, target=target, findings=findings)


def _cost_of_the_log_scale(problem: Problem, features: Features, workers: Workers) -> float:
    """The share by which rough models of the log fall short of unseen training rows' total."""
    fit = features.training
    picked = some_of(len(fit.rows), _TRIAL_ROWS)
    rows = fit.rows.take(picked)
    shape = Shape(len(rows) // 2, len(fit.inputs), 0, problem.metric.name, non_negative=True)
    line = replace(linear_model(shape), params={"alpha": _RIDGE_PENALTY})
    candidates = [corrected(candidate, shape) for candidate in (ROUGH.candidate(shape), line)]
    folds = halves(problem, problem.split.training[picked])
    trials = cross_predict(problem, workers, candidates, fit.inputs, rows, folds)
    predictions = {c.name: predicted for c, predicted in zip(candidates, trials, strict=True)}
    blended = choose_blend(predictions, rows, problem.metric).combine(predictions)[:, 0]
    predicted, actual = (np.average(v, weights=rows.weight) for v in (blended, rows.target))
    return float(1 - predicted / actual) if actual else 1.0
