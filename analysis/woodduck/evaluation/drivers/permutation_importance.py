"""Permutation importance: how much worse the score gets when a driver is shuffled."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from woodduck.arrays import Floats, Integers, some_of
from woodduck.evaluation.drivers.twins import Twins
from woodduck.evaluation.drivers.what_if import Change, Driver, WhatIf
from woodduck.models.inputs import Rows
from woodduck.problem.problem import Problem
from woodduck.tasks.scoring import Score
from woodduck.tasks.task import Task
from woodduck.warehouse import Record

_SHUFFLED_ROWS = {"quick": 8_000, "standard": 12_000, "best": 60_000}
_FEWEST_ROWS, _MOST_REPEATS, _BLOCKS = 200, 5, 200
# A class keeps this many rows where the holdout is thinned, if there is room.
_ROWS_A_CLASS = 20
# As many as the report lists are shuffled with their twins too.
_MOST_WITH_TWINS = 10


class PermutationImportance:
    def __init__(self, problem: Problem, what_if: WhatIf, drivers: Sequence[Driver]) -> None:
        """Shuffle each driver in turn, within a budget of rows to predict in all."""
        holdout = what_if.tested
        each = max(_FEWEST_ROWS, _SHUFFLED_ROWS[problem.study.effort] // len(drivers))
        picked, rows = _thinned(holdout.rows, problem.task, each, problem.metric.takes_weights)
        self._what_if, self._metric, self._weight = what_if, problem.metric, rows.weight
        self._random = np.random.default_rng(0)
        most = 1 if problem.metric.growth == "other" else _MOST_REPEATS
        self._repeats = int(np.clip(each // len(picked), 1, most))
        again = np.tile(np.arange(len(picked)), self._repeats)
        self._scorer = rows.take(again).scorer(holdout.selection.threshold, again % _BLOCKS)
        self._before = self._metric.loss(self._scorer, holdout.predicted[picked[again]])
        self.positions: Integers = holdout.positions[picked]

        shuffled = dict(zip(drivers, self._shuffled([[d] for d in drivers]), strict=True))
        # What each driver adds to the prediction of each row at `positions`.
        self.additions: dict[Driver, Floats] = {
            driver: holdout.predicted[picked] - found.mean(axis=0)
            for driver, found in shuffled.items()
        }
        increases = {driver: self._increase(found) for driver, found in shuffled.items()}
        self._increases = {d: score for d, score in increases.items() if np.isfinite(score.value)}
        self.ranked = sorted(self._increases, key=lambda driver: -self._increases[driver].value)

    def share(self, driver: Driver) -> float:
        total = sum(max(score.value, 0) for score in self._increases.values())
        return max(self._increases[driver].value, 0) / total if total else 0.0

    def records(self, twins: Twins) -> list[Record]:
        """Twins cover for each other, so the leading drivers are shuffled with theirs too."""
        tied = {d: [d, *twins.of(d)] for d in self.ranked[:_MOST_WITH_TWINS] if twins.of(d)}
        groups = {frozenset(group): group for group in tied.values()}
        joint = dict(zip(groups, self._shuffled(groups.values()), strict=True))
        records = []
        for driver in self.ranked:
            alone = self._increases[driver]
            record = {
                "name": driver.name,
                "increase": alone.value,
                "low": alone.interval[0],
                "high": alone.interval[1],
                "share": self.share(driver),
                "rows": len(self.positions),
                "columns": list(driver.columns),
                "lookup": driver.lookup,
                "feature": driver.field if driver.lookup else None,
            }
            if group := tied.get(driver):
                record["twins"] = [other.name for other in group[1:]]
                record["joint_increase"] = self._increase(joint[frozenset(group)]).value
            records.append(record)
        return records

    def _shuffled(self, groups: Iterable[Sequence[Driver]]) -> list[Floats]:
        """For each group: predictions by repeat, row and output."""
        repeats = self._repeats
        changes = [
            Change.copying(group, self._donors()) for group in groups for _ in range(repeats)
        ]
        found = self._what_if.predictions(changes, self.positions)
        return [np.stack(found[at : at + repeats]) for at in range(0, len(found), repeats)]

    def _donors(self) -> Integers:
        if self._weight is None:
            return self._random.permutation(self.positions)
        chances = self._weight / self._weight.sum()
        return self._random.choice(self.positions, len(self.positions), p=chances)

    def _increase(self, shuffled: Floats) -> Score:
        increase = self._metric.loss(self._scorer, np.concatenate(shuffled)) - self._before
        return self._metric.as_if_on(self._what_if.tested.scorer, self._scorer, increase)


def _thinned(rows: Rows, task: Task, count: int, can_weigh: bool) -> tuple[Integers, Rows]:
    """Pick about that many rows. Rare classes are topped up, and weights make up for it."""
    picked, labels, classes = some_of(len(rows), count), task.strata(rows.target), task.outputs
    sizes = np.bincount(labels, minlength=classes)
    least = np.minimum(sizes, np.clip(count // classes, 1, _ROWS_A_CLASS))
    short = np.flatnonzero(np.bincount(labels[picked], minlength=classes) < least)
    if not len(short) or not can_weigh:
        return picked, rows.take(picked)
    added = [np.flatnonzero(labels == k)[some_of(sizes[k], least[k])] for k in short]
    picked = np.union1d(picked, np.concatenate(added))
    stands_for = sizes[labels[picked]] / np.bincount(labels[picked])[labels[picked]]
    weight = stands_for if rows.weight is None else stands_for * rows.weight[picked]
    return picked, replace(rows.take(picked), weight=weight)
