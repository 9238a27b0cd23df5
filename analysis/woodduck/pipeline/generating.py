"""Write the SQL of a study that has none."""

import numpy as np

from woodduck.checks.roles import treatments
from woodduck.features.generation import Generated, Outcome, generate
from woodduck.pipeline.discovery import discover
from woodduck.pipeline.problem import Problem
from woodduck.pipeline.roles import Roles
from woodduck.pipeline.workers import Workers

_ENCODED_CLASSES = 4


def generate_steps(problem: Problem, roles: Roles, workers: Workers | None) -> Generated:
    labels = list(problem.target.classes)
    if len(labels) > 2:
        counts = np.bincount(problem.sample.target[problem.split.training].astype(np.intp))
        labels = [labels[k] for k in np.argsort(-counts, kind="stable")[:_ENCODED_CLASSES]]
    else:
        labels = labels[1:]
    study = problem.study
    outcome = Outcome(study.target, study.weight, problem.scale is not None, tuple(labels))
    chosen = treatments(roles.automatic())
    discoveries = discover(problem, chosen, workers) if workers and not study.models else []
    return generate(chosen, discoveries, outcome, columns=list(problem.reading.types))
