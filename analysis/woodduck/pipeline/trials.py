"""Rough fits that answer a question about the data before the real models are chosen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from woodduck.estimators import fitting
from woodduck.estimators.candidates import Candidate
from woodduck.estimators.inputs import Floats, Input, Integers, Rows
from woodduck.pipeline.problem import Problem
from woodduck.pipeline.workers import Workers


@dataclass(frozen=True)
class Trial:
    # Each row's prediction, by a model that was fitted on the other folds.
    predictions: Floats
    # The share of the models' output that each input moves.
    reliance: Floats


def cross_predict(
    problem: Problem,
    workers: Workers,
    candidates: Sequence[Candidate],
    inputs: Sequence[Input],
    rows: Rows,
    folds: Integers,
) -> list[Trial]:
    """Return one trial for each candidate, which is fitted as it stands, with no tuning."""
    sides = [folds == fold for fold in np.unique(folds)]
    job = fitting.Job(candidates[0], inputs, rows, problem.classes, problem.study.seed)
    running = [
        [
            workers.submit(fitting.fit, replace(job, candidate=candidate, rows=rows.take(~side)))
            for side in sides
        ]
        for candidate in candidates
    ]
    trials = []
    for fits in running:
        predictions = np.empty((len(rows), problem.classes or 1))
        moved = np.zeros(len(inputs))
        for side, fit in zip(sides, fits, strict=True):
            model = fit.result().model
            predictions[side] = model.predict(rows.matrix[side])
            moved += model.movement(len(inputs))
        trials.append(Trial(predictions, moved / (moved.sum() or 1.0)))
    return trials


def halves(problem: Problem, positions: Integers) -> Integers:
    """Both halves cover the whole period, so that no trend comes between them."""
    structure = problem.split.structure.take(positions)
    if structure.kind == "time":
        structure = replace(structure, kind="random", units=positions)
    return structure.folds(2) % 2
