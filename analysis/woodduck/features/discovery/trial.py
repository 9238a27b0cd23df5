"""Discover features on training rows: search a quick model's errors, then confirm by refitting."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from woodduck.arrays import Floats, Integers, some_of
from woodduck.columns.column import Column
from woodduck.columns.sentinels import blanked
from woodduck.features.discovery.operands import is_clock, is_label, position_kind
from woodduck.features.discovery.search import combined, daily_means, search
from woodduck.features.generation import Discovery, Treatment
from woodduck.models.inputs import MOST_LEVELS, OTHER, Input, Rows
from woodduck.models.lineup import ROUGH, Shape
from woodduck.models.trainer import Trainer
from woodduck.problem.problem import Problem
from woodduck.splits.structure import Split
from woodduck.tasks.metrics.amounts import RMSE, RMSLE
from woodduck.tasks.scale import to_scale

_ROWS = {"quick": 8_000, "standard": 12_000, "best": 40_000}
_OPERANDS = {"quick": 10, "standard": 12, "best": 20}
_FEWEST_ROWS, _MOST_CLASSES, _MOST_KEYS, _MOST_FOUND = 400, 6, 4, 8
# A number with fewer values is no amount; a key needs a few groups, each of some rows.
_FEWEST_AMOUNTS, _FEWEST_GROUPS, _ROWS_A_GROUP = 6, 3, 10
# The features are kept if no more than this share of the squared error is left with them.
_MOST_ERROR_LEFT = 0.995


def discover(
    problem: Problem, treatments: Sequence[Treatment], trainer: Trainer
) -> list[Discovery]:
    training = problem.split.training
    positions = training[some_of(len(training), _ROWS[problem.study.effort])]
    if len(positions) < _FEWEST_ROWS or problem.task.outputs > _MOST_CLASSES:
        return []
    columns, levelled = _operands(problem, treatments, positions)
    amounts = {c.name for c in columns if c.name not in levelled and _is_amount(c, problem.split)}
    if not amounts or len(columns) < 2:
        return []
    inputs = [_input(column, column.name in levelled) for column in columns]
    errors, use = _rough_errors(problem, trainer, positions, inputs)
    ranked = [columns[place] for place in np.argsort(-use, kind="stable")]
    found = _search(problem, ranked, amounts, levelled, errors)
    if not found:
        return []
    added = [(Input(one.description), values) for one, values in found.items()]
    after, _ = _rough_errors(problem, trainer, positions, inputs + added)
    return list(found) if (after**2).sum() < _MOST_ERROR_LEFT * (errors**2).sum() else []


def _operands(
    problem: Problem, treatments: Sequence[Treatment], positions: Integers
) -> tuple[list[Column], set[str]]:
    """Return the columns that are features and vary, and the names of those read as levels."""
    treated = {one.column: one for one in treatments if one.itself}
    columns = [
        blanked(column.take(positions), treated[column.name].sentinels)
        for column in problem.columns
        if column.name in treated
    ]
    levelled = {
        c.name for c in columns if c.family == "text" or treated[c.name].itself == "as_text"
    }
    return [column for column in columns if len(column.distinct) > 1], levelled


def _is_amount(column: Column, split: Split) -> bool:
    if column.family != "number" or len(column.distinct) < _FEWEST_AMOUNTS:
        return False
    return not (column.name in split.time_parts or is_clock(column) or is_label(column))


def _is_key(column: Column, levelled: set[str], split: Split) -> bool:
    # A later day would have no mean of its own.
    is_day = column.family == "date" and split.structure.kind != "time"
    sizeable = _FEWEST_GROUPS <= len(column.distinct) <= len(column.values) / _ROWS_A_GROUP
    return (column.name in levelled or is_day) and sizeable and column.name not in split.time_parts


def _search(
    problem: Problem, ranked: Sequence[Column], usable: set[str], levelled: set[str], errors: Floats
) -> dict[Discovery, Floats]:
    """Return what is found, with its values."""
    amounts = [c for c in ranked if c.name in usable][: _OPERANDS[problem.study.effort]]
    keys = [c for c in ranked if _is_key(c, levelled, problem.split)][:_MOST_KEYS]
    numbers, groups = {c.name: c.values for c in amounts}, {key.name: key.codes for key in keys}
    kinds = {column.name: kind for column in amounts if (kind := position_kind(column))}
    found = search(numbers, groups, errors, positions=kinds, most=_MOST_FOUND)
    days = {key.name: key.codes for key in keys if key.family == "date"}
    found += daily_means({n: v for n, v in numbers.items() if n not in kinds}, days, errors)
    return {one: combined(one, numbers, groups) for one in list(dict.fromkeys(found))[:_MOST_FOUND]}


def _input(column: Column, is_level: bool) -> tuple[Input, Floats]:
    if not is_level:
        return Input(column.name), column.values
    by_size = np.argsort(np.argsort(-np.bincount(column.codes), kind="stable"))
    levels = ("",) * min(len(by_size), MOST_LEVELS)
    return Input(column.name, levels), np.minimum(by_size, len(levels))[column.codes] + float(OTHER)


def _rough_errors(
    problem: Problem, trainer: Trainer, positions: Integers, inputs: Sequence[tuple[Input, Floats]]
) -> tuple[Floats, Floats]:
    """Predict each half of the rows from the other. Return the errors, and each input's use."""
    reads, values = zip(*inputs, strict=True)
    rows = Rows(reads, np.column_stack(values), *problem.sample.labels(positions))
    task, scale = problem.task, problem.target.scale
    candidate = ROUGH.candidate(Shape(len(rows), len(reads), task, RMSLE if scale else RMSE))
    # Even under a time split, both halves must cover the whole period.
    half = replace(problem.split.structure.take(positions), kind="random").folds(2) == 0
    running = [trainer.start_fit(candidate, rows.take(~side)) for side in (half, ~half)]
    errors, use = task.perfect(to_scale(rows.target, scale)).copy(), np.zeros(len(reads))
    for side, fitted in zip((half, ~half), running, strict=True):
        model = fitted().model
        errors[side] -= to_scale(model.predict(rows.matrix[side]), scale)
        use += model.movement(len(reads))
    # Of two probabilities, one's error only mirrors the other's.
    return errors[:, 1:] if task.outputs == 2 else errors, use
