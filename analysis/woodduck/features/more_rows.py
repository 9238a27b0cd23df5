"""Rows from beyond a large table's sample, for the final fit."""

from dataclasses import replace

import numpy as np

from woodduck.columns.column import SAMPLE
from woodduck.features.feature_set import FeatureFit, Features
from woodduck.findings import Finding
from woodduck.models.inputs import Rows
from woodduck.problem.problem import Problem
from woodduck.problem.sample import value_sql, weight_sql
from woodduck.runs.resources import most_final_rows

_MORE = "memory.main.more_rows"
# Fewer than this many times the sample would not repay the wait.
_LEAST_GROWTH = 1.1


def with_more_rows(problem: Problem, features: Features, final: FeatureFit) -> Rows | None:
    """No step has learned from the added rows, so their features need no cross-fitting."""
    study, maker, rows = problem.study, features.maker, final.rows
    size = {"inputs": len(rows.inputs), "outputs": problem.task.outputs}
    wanted = most_final_rows(study, problem.target.rows, **size)
    if wanted < _LEAST_GROWTH * len(rows) or study.whole_batch or study.time_limit:
        return None
    share = (wanted - len(rows)) / (problem.target.rows - len(rows))
    maker.db.run(
        f"create or replace table {_MORE} as select _row, {weight_sql(study)} as weight, "
        f"{value_sql(problem.target)}::double as target "
        f"from source as given anti join {SAMPLE} using (_row) "
        f"where {problem.target.usable} and hash(_row, 'more', $seed) % 1000000 < 1e6 * $share",
        seed=study.seed,
        share=share,
    )
    _, weight, target = maker.db.arrays(f"from {_MORE} order by _row").values()
    chosen = f"from ({maker.every_row}) semi join {_MORE} using (_row)"
    matrix = np.vstack([rows.matrix, maker.matrix(final.learned, chosen, rows.inputs)])
    own = rows.weight
    if own is not None and (stands_for := problem.sample.stands_for) is not None:
        # The sample's rows now stand for themselves, and the added ones for all the others.
        own, weight = own / stands_for, weight / share
    weights = None if own is None else np.append(own, weight)
    return Rows(rows.inputs, matrix, np.append(rows.target, target), weights)


def said_of(problem: Problem, rows: Rows) -> list[Finding]:
    """The problem's findings, with that on the sample brought up to date."""
    added = (
        f" As more rows were seen to pay, the final boosted trees then learned from {len(rows):,}."
    )
    return [
        replace(one, message=one.message + added) if one.kind == "sampled" else one
        for one in problem.findings
    ]
