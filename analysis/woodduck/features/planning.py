"""Write one set of steps for all of a study's targets."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from woodduck.features.discovery.trial import discover
from woodduck.features.generation import Generated, Outcome, Treatment, generate
from woodduck.features.related.writing import write_related
from woodduck.features.roles import Role
from woodduck.models.trainer import Trainer
from woodduck.problem.problem import Problem
from woodduck.runs.workers import Workers
from woodduck.warehouse import Database

# Target encodings learn the shares of this many of the commonest classes.
_ENCODED_CLASSES = 4


def shared_roles(each: Sequence[Mapping[str, Role]]) -> dict[str, Role]:
    """Read a column in every way that any target has a use for."""
    return {name: reduce(_merged, (roles[name] for roles in each)) for name in each[0]}


def _merged(one: Role, other: Role) -> Role:
    if not (one.treatment and other.treatment):
        return one if one.treatment or not other.treatment else other
    first, second = one.treatment, other.treatment
    words = first.words and tuple(dict.fromkeys((*first.words, *(second.words or ()))))
    flag = first.flag_missing or second.flag_missing
    merged = replace(first, words=words or second.words or first.words, flag_missing=flag)
    if merged == first:
        return one
    return replace(one, treatment=merged, reason="Read in each way that suits one of the targets.")


def write_steps(
    db: Database, problems: Sequence[Problem], roles: Mapping[str, Role], workers: Workers | None
) -> Generated | None:
    """Return None if the study has its own. Without `workers`, no features are discovered."""
    first = problems[0]
    if first.study.step_files:
        return None
    treatments: list[Treatment] = [role.treatment for role in roles.values() if role.treatment]
    discoveries = [
        found
        for problem in problems
        if workers and not first.study.models
        for found in discover(problem, treatments, Trainer(workers, problem.task, first.study.seed))
    ]
    plain = {one.column for one in treatments if one.itself or one.until}
    fullest = max(problems, key=lambda problem: len(problem.sample.row_ids))
    return generate(
        treatments,
        list(dict.fromkeys(discoveries)),
        list(map(_outcome, problems)),
        columns=list(first.reading.types),
        joined=write_related(db, fullest, [c for c in fullest.columns if c.name in plain]),
    )


def _outcome(problem: Problem) -> Outcome:
    study, labels = problem.study, problem.task.labels
    encoded = labels[1:]
    if len(labels) > 2:
        counts = np.bincount(problem.task.strata(problem.sample.target[problem.split.training]))
        encoded = tuple(labels[k] for k in np.argsort(-counts, kind="stable")[:_ENCODED_CLASSES])
    return Outcome(study.target, study.weight, problem.target.scale is not None, encoded)
