"""Rough fits that answer a question about the data before the real models are chosen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from woodduck.estimators import fitting
from woodduck.estimators.candidates import Candidate
from woodduck.estimators.inputs import Floats, Input, Integers, Rows
from woodduck.pipeline.problem import Problem
from woodduck.pipeline.workers import Workers


def cross_predict(
    problem: Problem,
    workers: Workers,
    candidates: Sequence[Candidate],
    inputs: Sequence[Input],
    rows: Rows,
    folds: Integers,
) -> list[Floats]:
    """Predict each fold from the others, by each candidate as it stands, with no tuning."""
    sides = [folds == fold for fold in np.unique(folds)]
    job = fitting.Job(candidates[0], inputs, rows, problem.classes, problem.study.seed)
    running = [
        [
            workers.submit(fitting.fit, replace(job, candidate=candidate, rows=rows.take(~side)))
            for side in sides
        ]
        for candidate in candidates
    ]
    predicted = np.empty((len(candidates), len(rows), problem.classes or 1))
    for own, fits in zip(predicted, running, strict=True):
        for side, fit in zip(sides, fits, strict=True):
            own[side] = fit.result().model.predict(rows.matrix[side])
    return list(predicted)


def halves(problem: Problem, positions: Integers) -> Integers:
    """Both halves cover the whole period, so that no trend comes between them."""
    structure = problem.split.structure.take(positions)
    if structure.kind == "time":
        structure = replace(structure, kind="random", units=positions)
    return structure.folds(2) % 2
