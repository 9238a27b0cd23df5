"""Settle each input column's role, on the training part alone."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from woodduck.checks.columns import Column
from woodduck.checks.identities import Leak
from woodduck.checks.leaks import find_leaks
from woodduck.checks.roles import Role, RoleFinder, leak_role
from woodduck.features.values import family_of
from woodduck.pipeline.problem import Problem
from woodduck.predictor.sample import SAMPLE
from woodduck.warehouse import Database

DROPPED = Role("unused", "The study drops it.")
UNCALCULATED = Role("unused", "Its formulas were never calculated.")


@dataclass(frozen=True)
class Roles:
    # What each column is, leaks aside.
    found: dict[str, Role]
    # The columns that no feature may be made from, whatever the SQL says.
    barred: dict[str, Role]
    leaks: list[Leak]
    kept: Collection[str]

    def leaking(self, available: Collection[str]) -> dict[str, Role]:
        """The columns to exclude. With one of its parts out of reach, an identity is no leak."""
        return {
            name: leak_role(leak)
            for leak in self.leaks
            if leak.certain and set(leak.columns) <= set(available)
            for name in leak.columns
            if name not in self.kept
        }

    def automatic(self) -> dict[str, Role]:
        return self.found | self.leaking(self.found.keys() - self.barred.keys()) | self.barred


def target_column(problem: Problem) -> Column:
    """The training part's target, as the leak checks take it."""
    values = problem.sample.target[problem.split.training]
    target = problem.target
    if family_of(target.type) != "number":
        return Column(target.name, "VARCHAR", values)
    if target.classes:
        # Classes that are numbers can be a sum too.
        values = np.array([float(label) for label in target.classes])[values.astype(np.intp)]
    return Column(target.name, "DOUBLE", values)


def settle_roles(db: Database, problem: Problem, *, lacking: Collection[str]) -> Roles:
    """`lacking` names the columns that the rows to predict don't have."""
    study, split, training = problem.study, problem.split, problem.split.training
    subset = problem.sample.subset(db, "training_part", training)
    row_ids = problem.sample.row_ids[training]
    finder = RoleFinder(db, SAMPLE, subset, row_ids, problem.outcome(training))
    columns = [column.take(training) for column in problem.columns]
    found = {
        column.name: finder.role_of(
            column, kept=column.name in study.keep, orders_split=column.name == split.time_column
        )
        for column in columns
    }
    for finding in problem.reading.findings:
        if finding.kind == "uncalculated":
            found |= dict.fromkeys(found.keys() & finding.columns, UNCALCULATED)
    barred = dict.fromkeys(lacking, Role("unused", "The rows to predict don't have it."))
    barred |= dict.fromkeys(study.drop, DROPPED)
    if study.weight and study.weight not in study.keep:
        barred[study.weight] = Role("weight", "It weights the rows.")
    if study.exposure and study.exposure not in study.keep:
        barred[study.exposure] = Role("exposure", "The predicted rate is multiplied by it.")
    if split.group_column and split.group_column not in study.keep:
        barred[split.group_column] = Role(
            "group", "It names the groups that the split keeps whole."
        )
    roles = Roles(found, barred, find_leaks(columns, target_column(problem)), study.keep)
    # That they give the answer away is why new rows lack them, and the better reason.
    return replace(roles, barred=barred | roles.leaking(lacking))
