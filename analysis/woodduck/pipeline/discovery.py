"""Discover features on training rows: search a quick model's errors, then confirm by refitting."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from woodduck.checks import combinations
from woodduck.checks.columns import Column
from woodduck.checks.operands import is_clock, is_label, position_kind
from woodduck.checks.sentinels import blanked
from woodduck.estimators import fitting
from woodduck.estimators.inputs import MOST_LEVELS, OTHER, Floats, Input, Integers, some_of
from woodduck.estimators.lineup import ROUGH, Shape
from woodduck.estimators.model import to_scale
from woodduck.features.generation import Discovery, Treatment
from woodduck.pipeline.problem import Problem
from woodduck.pipeline.workers import Workers

_ROWS = {"quick": 8_000, "standard": 12_000, "best": 40_000}
_OPERANDS = {"quick": 10, "standard": 12, "best": 20}
_FEWEST_ROWS = 400
_MOST_CLASSES = 6
_MOST_KEYS = 4
_MOST_FOUND = 8


def discover(
    problem: Problem, treatments: Sequence[Treatment], workers: Workers
) -> list[Discovery]:
    effort, training = problem.study.effort, problem.split.training
    positions = training[some_of(len(training), _ROWS[effort])]
    treated = {t.column: t for t in treatments if t.itself}
    columns = [
        blanked(c.take(positions), treated[c.name].sentinels)
        for c in problem.columns
        if c.name in treated
    ]
    columns = [column for column in columns if len(column.distinct) > 1]
    is_level = {c.name: c.family == "text" or treated[c.name].itself == "as_text" for c in columns}
    clocks = {problem.split.time_column, *problem.split.time_parts}
    amounts = [
        c
        for c in columns
        if c.family == "number" and not is_level[c.name] and len(c.distinct) > 5
        if c.name not in clocks and not is_clock(c) and not is_label(c)
    ]
    if (
        len(positions) < _FEWEST_ROWS
        or not amounts
        or len(columns) < 2
        or problem.classes > _MOST_CLASSES
    ):
        return []

    trial = _Trial(problem, positions, workers)
    inputs = [_input(column, is_level[column.name]) for column in columns]
    errors, use = trial.errors(inputs)
    ranked = [columns[place] for place in np.argsort(-use, kind="stable")]
    numbers = {c.name: c.values for c in [c for c in ranked if c in amounts][: _OPERANDS[effort]]}
    # A later day, or a new group, would have no mean of its own.
    keys = [
        c
        for c in ranked
        if (is_level[c.name] or (c.family == "date" and problem.split.structure.kind != "time"))
        and c.name not in clocks
        and 3 <= len(c.distinct) <= len(positions) / 10
    ]
    groups = {key.name: key.codes for key in keys[:_MOST_KEYS]}
    kinds = {c.name: kind for c in amounts if (kind := position_kind(c))}
    found = combinations.search(numbers, groups, errors, positions=kinds, most=_MOST_FOUND)
    days = {key.name: key.codes for key in keys[:_MOST_KEYS] if key.family == "date"}
    daily = combinations.daily_means(
        {n: v for n, v in numbers.items() if n not in kinds}, days, errors
    )
    found = list(dict.fromkeys(found + daily))[:_MOST_FOUND]
    if not found:
        return []
    added = [(Input(one.description), combinations.combined(one, numbers, groups)) for one in found]
    after, _ = trial.errors(inputs + added)
    return found if (after**2).sum() < 0.995 * (errors**2).sum() else []


def _input(column: Column, is_level: bool) -> tuple[Input, Floats]:
    if not is_level:
        return Input(column.name), column.values
    by_size = np.argsort(np.argsort(-np.bincount(column.codes), kind="stable"))
    levels = ("",) * min(len(by_size), MOST_LEVELS)
    return Input(column.name, levels), np.minimum(by_size, len(levels))[column.codes] + float(OTHER)


class _Trial:
    """Fits a quick model on each half of some rows, and predicts the other half."""

    def __init__(self, problem: Problem, positions: Integers, workers: Workers) -> None:
        self._problem = problem
        self._positions = positions
        self._workers = workers
        structure = problem.split.structure.take(positions)
        # Even under a time split, both halves must cover the whole period.
        self._half = replace(structure, kind="random").folds(2) == 0

    def errors(self, inputs: Sequence[tuple[Input, Floats]]) -> tuple[Floats, Floats]:
        """Return each row's errors, and how much the models used each input."""
        problem = self._problem
        reads = [read for read, _ in inputs]
        rows = problem.sample.rows(
            np.column_stack([values for _, values in inputs]), self._positions
        )
        shape = Shape(len(rows), len(reads), problem.classes, "rmsle" if problem.scale else "rmse")
        candidate, sides = ROUGH.candidate(shape), (self._half, ~self._half)
        running = [
            self._workers.submit(
                fitting.fit,
                fitting.Job(
                    candidate, reads, rows.take(~side), problem.classes, problem.study.seed
                ),
            )
            for side in sides
        ]
        actual = (
            np.eye(problem.classes)[rows.target.astype(np.intp)]
            if problem.classes
            else to_scale(rows.target, problem.scale)[:, None]
        )
        errors, use = actual.copy(), np.zeros(len(reads))
        for side, future in zip(sides, running, strict=True):
            model = future.result().model
            errors[side] -= to_scale(model.predict(rows.matrix[side]), problem.scale)
            use += model.movement(len(reads))
        return errors[:, 1:] if problem.classes == 2 else errors, use
