"""Choose the kind of split, say why, and store it."""

from collections.abc import Sequence

import numpy as np

from woodduck import sqltext
from woodduck.arrays import Array, Floats, Integers, Mask
from woodduck.columns.column import SAMPLE, Column
from woodduck.errors import WoodduckError
from woodduck.findings import Finding
from woodduck.settings.study import Study
from woodduck.splits.clocks import find_clock
from woodduck.splits.dates import find_time, may_tell_time
from woodduck.splits.groups import duplicate_sets, find_group, look_alike_groups
from woodduck.splits.periods import Period, read_periods
from woodduck.splits.structure import Kind, Split, Structure, validation_folds
from woodduck.sqltext import identifier
from woodduck.warehouse import Database
from woodduck.wording.prose import listed

_FEWEST_UNITS = 3
# An id that fixes this much of the label matters more than the order of its rows.
_FIXED_LABEL = 0.98


def choose_split(
    db: Database,
    study: Study,
    columns: Sequence[Column],
    target: Column,
    outcome: Floats,
    strata: Integers,
    in_test: Mask | None,
) -> Split:
    """All are of the rows of SAMPLE. Those `in_test`, the test file, take no part in the choice."""
    own = np.arange(len(outcome)) if in_test is None else np.flatnonzero(~in_test)
    periods = read_periods(db, SAMPLE, columns)
    eligible = [
        c for c in columns if c.name not in (study.weight, study.exposure) or c.name == study.time
    ]
    dates = [periods.get(column.name, column) for column in eligible]
    if in_test is not None:
        eligible, dates = ([column.take(own) for column in group] for group in (eligible, dates))
    kind, column, reason = _kind(
        study, eligible, dates, outcome[own] - outcome[own].mean(axis=0), target.take(own)
    )
    if column is None:
        units, reason = _random_units(study, columns, target, outcome, own, reason)
        reason += " Each class keeps its share." if strata.any() else ""
    elif kind == "time" and column in periods:
        units = _moments(periods[column])
    else:
        units = _units(db, column, kind)
    structure = Structure(kind, units, strata, study.seed)
    holdout = structure.holdout(study.holdout) if in_test is None else in_test
    if structure.take(~holdout).unit_count < _FEWEST_UNITS:
        what = f"different values of {column!r}" if column else "rows"
        advice = "Give --split random" if column else "Add other rows"
        if in_test is None and structure.unit_count > _FEWEST_UNITS:
            advice = f"Lower --holdout, or {advice.lower()}"
        raise WoodduckError(
            f"Fewer than {_FEWEST_UNITS} {what} are left to train on, too few to validate by. "
            f"{advice}.",
            about=["split"] if column else [],
        )
    if in_test is not None:
        reason = "The holdout is the test file. In validation, " + reason[0].lower() + reason[1:]
    return Split(
        "file" if in_test is not None else kind,
        reason,
        structure,
        holdout,
        *validation_folds(structure, holdout, study.effort),
        time_column=column if kind == "time" else None,
        group_column=column if kind == "group" else study.group,
        time_parts=periods[column].parts if column in periods else (column or "",),
    )


def _random_units(
    study: Study,
    columns: Sequence[Column],
    target: Column,
    outcome: Floats,
    deciding: Array,
    reason: str,
) -> tuple[Array, str]:
    """Return the sets of rows that a random split must keep whole, and the reason for the split."""
    unkept = [column for column in columns if column.name not in study.keep]
    if (sets := duplicate_sets(columns, target)) is not None:
        # Copies are no evidence of anything more.
        deciding = np.sort(deciding[np.unique(sets[deciding], return_index=True)[1]])
    if not study.asks_for("split") and (found := look_alike_groups(unkept, outcome, deciding)):
        return found[0], (
            f"Rows that agree in {listed(found[1], most=3)} have alike targets too, so each "
            "such group stays on one side, chosen at random."
        )
    if sets is not None:
        return sets, f"{reason} Duplicate rows stay on one side."
    return np.arange(len(outcome)), reason


def _kind(
    study: Study,
    columns: Sequence[Column],
    ordered: Sequence[Column],
    outcome: Floats,
    target: Column,
) -> tuple[Kind, str | None, str]:
    """`ordered` is `columns`, with periods such as 2024-Q1 as dates."""
    if study.time and study.group and not study.split:
        raise WoodduckError(
            "Both --time and --group are set. Say which splits the rows, with --split.",
            about=["time", "group"],
        )
    asked = study.split or ("time" if study.time else "group" if study.group else None)
    if asked == "random":
        return "random", None, "Rows are split at random, as the study asks."
    time = None if asked == "group" else _time(study, columns, ordered, outcome)
    if time and asked:
        return "time", *time
    if study.group and asked == "group":
        return (
            "group",
            study.group,
            f"The rows of each {study.group} stay together, as the study asks.",
        )
    if asked != "time":
        unkept = [c for c in columns if c.name not in (*study.keep, time and time[0])]
        group = find_group(unkept, outcome, target, least=_FIXED_LABEL if time else None)
        if group and not (time and _parts_groups(columns, ordered, group, time[0], study)):
            reason = (
                f"The rows of each {group} stay together: they all but share one label, so any "
                "other split would test the model on answers that it had seen."
            )
            return "group", group, reason
    if time:
        return "time", *time
    if asked:
        raise WoodduckError(
            f"A {asked} split needs a column. Name it with --{asked} COL.", about=["split"]
        )
    return "random", None, "Rows are split at random, as no date or id calls for another split."


def _time(
    study: Study, columns: Sequence[Column], ordered: Sequence[Column], outcome: Floats
) -> tuple[str, str] | None:
    """Return the column to split by, and the reason."""
    found = (study.time, "the study asks for it") if study.time else None
    usable = [c for c in ordered if not found and may_tell_time(c) and _can_split(c, study)]
    found = found or find_time(usable, columns, outcome)
    if not found and (clock := find_clock(columns, outcome)):
        [ticking] = [column for column in columns if column.name == clock]
        why = "it rises in even steps, and neighbouring rows share their errors"
        found = (clock, why) if _can_split(ticking, study) else None
    dates = [column.name for column in columns if column.family == "date"]
    if study.split and not found and len(dates) == 1:
        found = dates[0], "the study asks for it"
    if not found:
        return None
    [name] = [
        listed(c.parts) if isinstance(c, Period) else c.name for c in ordered if c.name == found[0]
    ]
    return found[0], f"Rows are split by {name}, earlier from later, because {found[1]}."


def _moments(time: Column) -> Array:
    return np.where(time.missing, -1, time.codes)


def _later(time: Column, study: Study) -> Array:
    return Structure("time", _moments(time), time.codes * 0, study.seed).holdout(study.holdout)


def _can_split(time: Column, study: Study) -> bool:
    """A split that nobody asked for must leave enough to validate by."""
    return len(np.unique(time.codes[~_later(time, study)])) >= _FEWEST_UNITS


def _parts_groups(
    columns: Sequence[Column], ordered: Sequence[Column], group: str, time: str, study: Study
) -> bool:
    """Whether the later rows belong to new groups anyway."""
    [codes] = [column.codes for column in columns if column.name == group]
    [later] = [_later(column, study) for column in ordered if column.name == time]
    return bool(np.isin(codes[later], codes[~later]).mean() < 0.2)


def repeated_test_rows(columns: Sequence[Column], values: Floats, split: Split) -> list[Finding]:
    """The rows of --test are the user's choice, so they stay even if training has them too."""
    target = Column("", "DOUBLE", values)
    sets = duplicate_sets(columns, target) if split.name == "file" else None
    if sets is None or not (seen := np.isin(sets[split.holdout], sets[~split.holdout])).any():
        return []
    message = (
        f"{seen.sum():,} of the {len(seen):,} test rows are also training rows, so the score is "
        "better than new rows would get. Take them out of one of the two."
    )
    return [Finding("test_overlap", message, warning=bool(seen.mean() > 0.01))]


def swamping_groups(split: Split) -> list[Finding]:
    if not (rows := int((~split.structure.is_ordinary()).sum())):
        return []
    message = (
        f"{rows:,} rows are in groups so large that they would decide the score. They were "
        "trained on, and never scored."
    )
    return [Finding("large_groups", message, tuple(filter(None, [split.group_column])))]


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
            "Name a column of dates or numbers.",
            about=["time"],
        )


def store_split(
    db: Database, split: Split, row_ids: Integers, *, usable: str, rows: int, first_test_row: int
) -> None:
    """`usable` is SQL that picks the labelled `rows`, of which `row_ids` were sampled."""
    later = f"source._row >= {first_test_row}"
    if name := {"time": split.time_column, "group": split.group_column}.get(split.name):
        column = identifier(name)
        held = f"from {SAMPLE} where _row in (select _row from placed where fold < 0)"
        later = f"source.{column} in (select {column} {held})"
        if split.name == "time":
            later = f"source.{column} >= (select min({column}) {held})"
    ordering = "order by source._row" if rows == len(row_ids) else ""
    with db.registered("placed", {"_row": row_ids, "fold": split.folds}):
        db.run(sqltext.load("runs/splits", later=later, usable=usable, ordering=ordering))
