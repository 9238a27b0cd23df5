"""Give each target those of the study's own metrics that can judge it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from woodduck.errors import WoodduckError
from woodduck.problem.metric_trial import refuse_undefined, tried, with_best_constant
from woodduck.problem.own_metrics.metric import OwnMetric
from woodduck.problem.problem import Problem
from woodduck.problem.target import Target
from woodduck.settings.study import Study
from woodduck.sqltext import identifier
from woodduck.tasks.scoring import Scorer
from woodduck.warehouse import Database

_GLANCED_ROWS = 50


def can_judge(db: Database, study: Study, target: Target, name: str) -> bool:
    query = f"select _row from source where {target.usable} order by _row limit {_GLANCED_ROWS}"
    row_ids = db.arrays(query)["_row"]
    with suppress(WoodduckError):
        return bool(tried(db, study, target, name, Scorer(np.ones(len(row_ids)), row_ids=row_ids)))
    return False


def with_own_metrics(db: Database, problems: Sequence[Problem]) -> list[Problem]:
    """One that can judge no target is a mistake, and so is one that can't judge its own."""
    found: list[dict[str, OwnMetric]] = [{} for _ in problems]
    for name in problems[0].study.metrics:
        refusals = []
        for problem, own in zip(problems, found, strict=True):
            try:
                own[name] = _for(db, problem, name)
            except WoodduckError as error:
                if problem.study.metric == name:
                    raise
                refusals.append(error)
        if len(refusals) == len(problems):
            raise refusals[0]
    return list(map(_with, problems, found))


def _for(db: Database, problem: Problem, name: str) -> OwnMetric:
    study, target, sample = problem.study, problem.target, problem.sample
    metric = tried(db, study, target, name, sample.scorer(np.arange(len(sample.row_ids))))
    training = sample.scorer(problem.split.training)
    if study.metric == name:
        refuse_undefined(metric, target, training)
    if target.task.classifies:
        return metric
    exposure = identifier(study.exposure) if study.exposure else "1"
    with sample.listing(db, problem.split.training) as listed:
        rows = f"source semi join {listed} using (_row) order by _row"
        exposures = db.arrays(f"select {exposure}::double as size from {rows}")["size"]
    return with_best_constant(metric, training, exposures)


def _with(problem: Problem, own: dict[str, OwnMetric]) -> Problem:
    target = problem.target
    if chosen := own.get(problem.study.metric or ""):
        reason = f"The study sets the metric, {chosen.title}, and defines it in SQL."
        target = replace(target, metric=chosen, metric_reason=reason)
    return replace(problem, target=target, own_metrics=tuple(own.values()))
