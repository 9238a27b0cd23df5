"""Choose the kind of split, say why, and store it."""

from collections.abc import Sequence

import numpy as np

from woodduck import sqltext
from woodduck.checks import structure as noticed
from woodduck.checks.columns import Column
from woodduck.checks.target import Target
from woodduck.config.study import Study
from woodduck.errors import WoodduckError
from woodduck.estimators.inputs import Array, Floats
from woodduck.predictor.sample import SAMPLE, Sample
from woodduck.splits import Kind, Split, Structure, validation_folds
from woodduck.sqltext import identifier
from woodduck.warehouse import Database

_FEWEST_UNITS = 3


def choose_split(
    db: Database,
    study: Study,
    target: Target,
    sample: Sample,
    columns: Sequence[Column],
    outcome: Floats,
    given: Array | None,
) -> Split:
    """`given` marks the rows of --test, which take no part in the choice."""
    own = np.arange(len(outcome)) if given is None else np.flatnonzero(~given)
    eligible = [c.take(own) if given is not None else c for c in columns if c.name != study.weight]
    kind, column, reason = _kind(
        study, eligible, outcome[own] - outcome[own].mean(axis=0), classifies=bool(target.classes)
    )
    strata = sample.target.astype(np.int64) if target.classes else np.zeros(len(outcome), np.int64)
    if column is None:
        sets = noticed.duplicate_sets(columns, sample.target)
        units = np.arange(len(outcome)) if sets is None else sets
        reason += " Each class keeps its share." if target.classes else ""
        reason += "" if sets is None else " Duplicate rows stay on one side."
    else:
        units = _units(db, column, kind)
    structure = Structure(kind, units, strata, study.seed)
    holdout = structure.holdout(study.holdout) if given is None else given
    if structure.take(~holdout).unit_count < _FEWEST_UNITS:
        what = f"different values of {column!r}" if column else "rows"
        raise WoodduckError(
            f"Fewer than {_FEWEST_UNITS} {what} are left to train on, too few to validate by. "
            "Lower --holdout, or choose another split."
        )
    if given is not None:
        reason = "The holdout is the test file. In validation, " + reason[0].lower() + reason[1:]
    return Split(
        "file" if given is not None else kind,
        reason,
        structure,
        holdout,
        *validation_folds(structure, holdout, study.effort),
        time_column=column if kind == "time" else None,
        group_column=column if kind == "group" else study.group,
    )


def _kind(
    study: Study, columns: Sequence[Column], outcome: Floats, *, classifies: bool
) -> tuple[Kind, str | None, str]:
    if study.time and study.group and not study.split:
        raise WoodduckError(
            "Both --time and --group are set. Say which splits the rows, with --split."
        )
    asked = study.split or ("time" if study.time else "group" if study.group else None)
    if asked == "random":
        return "random", None, "Rows are split at random, as the study asks."
    if asked != "group":
        dates = [column.name for column in columns if column.family == "date"]
        found = (
            (study.time, "the study asks for it")
            if study.time
            else noticed.find_time(columns, outcome)
        )
        if asked and not found and len(dates) == 1:
            found = dates[0], "the study asks for it"
        if found:
            return (
                "time",
                found[0],
                f"Rows are split by {found[0]}, earlier from later, because {found[1]}.",
            )
    if asked != "time":
        if study.group:
            return (
                "group",
                study.group,
                f"The rows of each {study.group} stay together, as the study asks.",
            )
        unkept = [column for column in columns if column.name not in study.keep]
        if group := noticed.find_group(unkept, outcome, classifies=classifies):
            return (
                "group",
                group,
                (
                    f"The rows of each {group} stay together: they all but share one label, so a "
                    "random split would test the model on answers that it had seen."
                ),
            )
    if asked:
        raise WoodduckError(f"A {asked} split needs a column. Name it with --{asked} COL.")
    return "random", None, "Rows are split at random, as no date or id ties them together."


def _units(db: Database, name: str, kind: Kind) -> Array:
    """Rank a column's values. A blank time is the earliest; a blank group is a row's own."""
    column = f"given.{identifier(name)}"
    if kind == "time":
        _refuse_unordered_text(db, name)
    blank = "0" if kind == "time" else "-1 - _row"
    rank = f"case when {column} is null then {blank} else dense_rank() over (order by {column}) end"
    units: Array = db.arrays(f"select {rank} as unit from {SAMPLE} as given order by _row")["unit"]
    return units


def _refuse_unordered_text(db: Database, name: str) -> None:
    """Text sorts in time order only if it starts with the year, as in 2024-Q1."""
    if db.column_types(SAMPLE)[name] != "VARCHAR":
        return
    column = identifier(name)
    odd = db.value(
        rf"select min({column}) from {SAMPLE} where not regexp_matches({column}, '^\d{{4}}')"
    )
    if odd is not None:
        raise WoodduckError(
            f"--time names {name!r}, which holds text such as {odd!r} that has no order in time. "
            "Name a column of dates or numbers."
        )


def store_split(
    db: Database, split: Split, target: Target, sample: Sample, first_test_row: int
) -> None:
    later = f"source._row >= {first_test_row}"
    if name := {"time": split.time_column, "group": split.group_column}.get(split.name):
        column = identifier(name)
        held = f"from {SAMPLE} where _row in (select _row from placed where fold < 0)"
        later = f"source.{column} in (select {column} {held})"
        if split.name == "time":
            later = f"source.{column} >= (select min({column}) {held})"
    ordering = "order by source._row" if target.rows == len(sample.row_ids) else ""
    with db.registered("placed", {"_row": sample.row_ids, "fold": split.folds}):
        db.run(sqltext.load("runs/splits", later=later, usable=target.usable, ordering=ordering))
