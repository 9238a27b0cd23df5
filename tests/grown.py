"""Grow a C4.5 or CHAID tree straight from a frame, with no run around it."""

import numpy as np
import pandas as pd

from woodduck.models.backends import BACKENDS
from woodduck.models.candidates import Candidate, Job
from woodduck.models.inputs import FIRST_LEVEL, MISSING, Input, Rows
from woodduck.tasks import TASKS


def encoded(table, target, weight=None):
    """Return the rows and their task. Floats in the target are amounts."""
    inputs, columns = [], []
    for name, values in table.drop(columns=target).items():
        if values.dtype.kind in "if":
            inputs.append(Input(name))
            columns.append(values.to_numpy(float))
        else:
            codes, levels = pd.factorize(values, sort=True)
            inputs.append(Input(name, tuple(map(str, levels))))
            columns.append(np.where(codes < 0, MISSING, codes + FIRST_LEVEL))
    answers, task = table[target], TASKS["regression"]()
    if answers.dtype.kind != "f":
        answers, labels = pd.factorize(answers, sort=True)
        task = TASKS["multiclass"](tuple(map(str, labels)))
    weight = None if weight is None else np.asarray(weight, float)
    matrix = np.column_stack(columns).astype(float)
    return Rows(inputs, matrix, np.asarray(answers, float), weight), task


def grow(estimator, rows, task, **params):
    backend = BACKENDS[estimator]
    candidate = Candidate("tree", backend, params)
    return backend.grow(Job(candidate, rows, task, seed=0), backend.checked(candidate))


def nodes(node):
    yield node
    for branch in node.branches:
        yield from nodes(branch.node)
