"""Put a figure on each reason to distrust the headline score."""

from collections.abc import Iterator

import numpy as np

from woodduck.estimators.candidates import BASELINE
from woodduck.estimators.inputs import Floats
from woodduck.evaluation.drivers import Holdout
from woodduck.evaluation.metrics import Scorer, Z
from woodduck.evaluation.what_if import Change, WhatIf
from woodduck.features.values import family_of
from woodduck.findings import Finding
from woodduck.pipeline.problem import Problem
from woodduck.pipeline.refitting import Tested
from woodduck.reporting.formats import percent
from woodduck.reporting.prose import counted, listed
from woodduck.reporting.scores import score_format
from woodduck.sqltext import identifier
from woodduck.tasks.metrics import METRICS
from woodduck.warehouse import Database

# A code with this many levels and this share of the importance gets a score for new codes.
_MANY_CODES, _LEANED_ON = 25, 0.1
_CODE_ROWS = 5000
# Fewer periods or groups than this in the holdout are worth saying.
_FEW_UNITS = 8
# Intervals that miss their level by this much, and beyond chance, go on page one.
_CLEAR_MISS = 0.05
# A share of the baseline's error, and the holdout rows from which it can't be luck.
_NEAR_PERFECT, _FEWEST_PERFECT = 0.07, 200


def contrast(problem: Problem, scorer: Scorer, changed: Floats, usual: Floats) -> str:
    metric = problem.target.metric
    one, other = (scorer.score(metric, predictions).value for predictions in (changed, usual))
    show = score_format(METRICS[metric], min(abs(one), abs(other)))
    return f"{METRICS[metric].title} {show(one)} instead of {show(other)}"


def with_new_codes(
    db: Database, problem: Problem, what_if: WhatIf, holdout: Holdout
) -> list[Finding]:
    """Where the model leans on a many-level code, score codes that it has seen and not seen."""
    leaned_on = db.values(
        "select name from importance join columns using (name) "
        "where role = 'category' and share >= $share and low > 0",
        share=_LEANED_ON,
    )
    findings = []
    for column in (column for column in problem.columns if column.name in leaned_on):
        known = column.take(problem.split.training).distinct
        seen = np.flatnonzero(np.isin(column.values[holdout.positions], known))[:_CODE_ROWS]
        if (
            len(known) < _MANY_CODES
            or len(seen) < 10
            or column.type not in ("VARCHAR", "BIGINT", "INTEGER", "DOUBLE")
        ):
            continue
        name = identifier(column.name)
        is_text = family_of(column.type) == "text"
        new = f"own.{name} || ' (new)'" if is_text else f"(select max({name}) from source) + 1"
        [as_new] = what_if.predictions([Change(column.name, new)], holdout.positions[seen])
        scorer = Scorer(holdout.rows.take(seen), threshold=holdout.threshold)
        scores = contrast(problem, scorer, as_new, holdout.predictions[seen])
        message = (
            f"The model leans on {column.name}. Given a value that it has not seen, the "
            f"holdout rows with a known one score {scores}."
        )
        findings.append(Finding("unseen_codes", message, (column.name,), warning=True))
    return findings


def near_perfect(db: Database, problem: Problem, tested: Tested, chosen: str) -> list[Finding]:
    """Several columns can give the answer away by a rule that no check looks for."""
    metric = "log_loss" if problem.classes else "rmsle" if problem.metric.transform else "rmse"
    scorer = Scorer(tested.rows)
    ours, naive = (scorer.score(metric, tested.predictions[n]).value for n in (chosen, BASELINE))
    drivers = db.values("select name from importance where share > 0.1 order by share desc")
    if len(tested.rows) < _FEWEST_PERFECT or ours > _NEAR_PERFECT * naive or not drivers:
        return []
    message = (
        "The model is almost perfect, which is rare unless its columns give the answer away. "
        f"Check that you will know {listed(drivers)} before you know {problem.target.name}."
    )
    return [Finding("near_perfect", message, tuple(drivers), warning=True)]


def about_the_holdout(db: Database, problem: Problem) -> Iterator[Finding]:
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
    covered = db.value(
        "select value from metrics semi join run_info using (model) where metric = 'coverage'"
    )
    level, rows = problem.study.interval, int(split.holdout.sum())
    chance = Z * (level * (1 - level) / rows) ** 0.5
    if covered is not None and level - covered > max(_CLEAR_MISS, chance):
        message = (
            f"The {percent(level)} prediction intervals held only {percent(covered)} of the "
            "holdout's true values. Those for new rows were set again with these errors, and may "
            "still be too narrow."
        )
        yield Finding("coverage", message, warning=level - covered > 2 * _CLEAR_MISS)
