"""Put a figure on each reason to distrust the headline score."""

from collections.abc import Iterator, Sequence

import numpy as np

from woodduck.arrays import Integers
from woodduck.columns.column import Column
from woodduck.evaluation.drivers.what_if import Change, WhatIf
from woodduck.evaluation.holdout import Tested, coverage
from woodduck.features.feature_set import Features
from woodduck.findings import Finding
from woodduck.models.candidates import BASELINE
from woodduck.models.selection import Selection
from woodduck.problem.problem import Problem
from woodduck.sqltext import identifier
from woodduck.tasks.scoring import Z
from woodduck.warehouse import Record
from woodduck.wording.formats import percent
from woodduck.wording.prose import counted, listed

# A code with this many levels and this share of the importance gets a score for new codes.
_MANY_CODES, _LEANED_ON = 25, 0.1
_CODE_ROWS, _CODE_TYPES = 5000, ("VARCHAR", "BIGINT", "INTEGER", "DOUBLE")
# Fewer periods or groups than this in the holdout are worth saying.
_FEW_UNITS = 8
# Intervals that miss their level by this much, and beyond chance, go on page one.
_CLEAR_MISS = 0.05
# A share of the baseline's error, and the holdout rows from which it can't be luck.
_NEAR_PERFECT, _FEWEST_PERFECT = 0.07, 200
# Fewer rows with a known code say nothing of what an unknown one costs.
_FEWEST_CODE_ROWS = 10


def with_new_codes(
    problem: Problem, features: Features, tested: Tested, importance: Sequence[Record]
) -> Iterator[Finding]:
    """Where the model leans on a many-level code, score codes that it has seen and not seen."""
    leaned_on = {row["name"] for row in importance if row["share"] >= _LEANED_ON and row["low"] > 0}
    for column in (column for column in problem.columns if column.name in leaned_on):
        known = column.take(problem.split.training).distinct
        seen = np.flatnonzero(np.isin(column.values[tested.positions], known))[:_CODE_ROWS]
        is_code = (
            features.screened.roles[column.name].role == "category" and len(known) >= _MANY_CODES
        )
        if is_code and len(seen) >= _FEWEST_CODE_ROWS and column.type in _CODE_TYPES:
            yield _as_new_codes(problem, features, tested, column, seen)


def _as_new_codes(
    problem: Problem, features: Features, tested: Tested, column: Column, seen: Integers
) -> Finding:
    name, is_text = identifier(column.name), column.family == "text"
    new = f"own.{name} || ' (new)'" if is_text else f"(select max({name}) from source) + 1"
    [(_, matrix)] = WhatIf(features).matrices([Change(column.name, new)], tested.positions[seen])
    scorer = tested.rows.take(seen).scorer(tested.selection.threshold)
    scores = problem.metric.contrast(scorer, tested.predict(matrix), tested.predicted[seen])
    message = (
        f"The model leans on {column.name}. Given a value that it has not seen, the "
        f"holdout rows with a known one score {scores}."
    )
    return Finding("unseen_codes", message, (column.name,), warning=True)


def near_perfect(problem: Problem, tested: Tested, importance: Sequence[Record]) -> list[Finding]:
    """Several columns can give the answer away by a rule that no check looks for."""
    metric, scorer = (
        problem.metric if problem.metric.transform else problem.task.plain_loss,
        tested.rows.scorer(),
    )
    ours, naive = (
        metric.score(scorer, p).value for p in (tested.predicted, tested.predictions[BASELINE])
    )
    drivers = [row["name"] for row in importance if row["share"] > _LEANED_ON]
    if len(tested.rows) < _FEWEST_PERFECT or ours > _NEAR_PERFECT * naive or not drivers:
        return []
    message = (
        "The model is almost perfect, which is rare unless its columns give the answer away. "
        f"Check that you will know {listed(drivers)} before you know {problem.target.name}."
    )
    return [Finding("near_perfect", message, tuple(drivers), warning=True)]


def about_the_holdout(problem: Problem, tested: Tested) -> Iterator[Finding]:
    """Say if it has few periods or groups, or if its rows often fell outside their intervals."""
    split = problem.split
    units = split.structure.take(split.holdout).unit_count
    column = {"time": listed(split.time_parts), "group": split.group_column}.get(split.name)
    if column and units < _FEW_UNITS:
        kind = "period" if split.name == "time" else "group"
        message = (
            f"The holdout covers only {counted(units, kind)} (of {column}), so it can hardly show "
            f"how much the score varies from one {kind} to the next."
        )
        yield Finding("few_units", message, warning=units < _FEW_UNITS / 2)
    covered = coverage(tested, tested.selection.chosen)
    level, rows = problem.study.interval, int(split.holdout.sum())
    chance = Z * (level * (1 - level) / rows) ** 0.5
    if covered and level - covered.value > max(_CLEAR_MISS, chance):
        message = (
            f"The {percent(level)} prediction intervals held only {percent(covered.value)} of the "
            "holdout's true values. Those for new rows were set again with these errors, and may "
            "still be too narrow."
        )
        yield Finding("coverage", message, warning=level - covered.value > 2 * _CLEAR_MISS)


def failed_models(selection: Selection) -> Iterator[Finding]:
    for name, cause in selection.failures.items():
        yield Finding(
            "failed_model", f"The model {name} could not be fitted: {cause}", warning=True
        )
