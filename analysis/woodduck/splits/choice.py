"""Choose the kind of split, say why, and store it."""

from collections.abc import Mapping, Sequence

import numpy as np

from woodduck import sqltext
from woodduck.arrays import Array, Floats, Integers, Mask
from woodduck.columns.association import centred
from woodduck.columns.column import SAMPLE, Column
from woodduck.errors import TooLittleError, WoodduckError
from woodduck.findings import Finding
from woodduck.settings.related import Label
from woodduck.settings.study import Study
from woodduck.splits.clocks import find_clock
from woodduck.splits.dates import find_time, may_tell_time
from woodduck.splits.groups import duplicate_sets, find_group, look_alike_groups
from woodduck.splits.moments import split_by_moments
from woodduck.splits.periods import Period, read_periods
from woodduck.splits.structure import GAP, HELD_OUT, Kind, Split, Structure, validation_folds
from woodduck.sqltext import identifier, literal
from woodduck.warehouse import Database
from woodduck.wording.prose import listed

_FEWEST_UNITS = 3
# An id that fixes this much of the label matters more than the order of its rows.
_FIXED_LABEL = 0.98
# A time split keeps groups apart too, if under this share of the later rows are in earlier groups.
_RETURNING = 0.2
# Up to this share of test rows that are training rows too is noted without a warning.
_HARMLESS_OVERLAP = 0.01


def choose_split(
    db: Database,
    study: Study,
    columns: Sequence[Column],
    target: Column,
    outcome: Floats,
    strata: Integers,
    in_test: Mask | None,
    keys: Sequence[str] = (),
) -> Split:
    """All are of the rows of SAMPLE. Those `in_test`, the test file, take no part in the choice,
    nor do those that have only another target.

    `keys` are the columns that related tables join.
    """
    if split := split_by_moments(db, study, columns, strata, in_test, keys):
        return split
    own = np.flatnonzero(~target.missing if in_test is None else ~target.missing & ~in_test)
    periods = read_periods(db, SAMPLE, columns)
    kind, column, reason = _Chooser(study, columns, periods, target, outcome, own).choose()
    if column is None:
        units, reason = _random_units(study, columns, target, outcome, own, reason)
        whose = f" of {target.name}" if study.several else ""
        reason += f" Each class{whose} keeps its share." if strata.any() else ""
    else:
        units = _units(db, column, kind, periods)
    structure = Structure(kind, units, strata, study.seed)
    holdout = structure.holdout(study.holdout) if in_test is None else in_test
    _refuse_too_few(structure, holdout, column, may_shrink=in_test is None)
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


def _refuse_too_few(structure: Structure, holdout: Mask, by: str | None, may_shrink: bool) -> None:
    if structure.take(~holdout).unit_count >= _FEWEST_UNITS:
        return
    what = f"different values of {by!r}" if by else "rows"
    advice = "Give --split random" if by else "Add other rows"
    if may_shrink and structure.unit_count > _FEWEST_UNITS:
        advice = f"Lower --holdout, or {advice.lower()}"
    message = f"Fewer than {_FEWEST_UNITS} {what} are left to train on, too few to validate by."
    if by:
        raise WoodduckError(f"{message} {advice}.", about=["split"])
    raise TooLittleError(f"{message} {advice}.")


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


def _asked(study: Study) -> str | None:
    if study.time and study.group and not study.split:
        message = "Both --time and --group are set. Say which splits the rows, with --split."
        raise WoodduckError(message, about=["time", "group"])
    return study.split or ("time" if study.time else "group" if study.group else None)


class _Chooser:
    def __init__(
        self,
        study: Study,
        columns: Sequence[Column],
        periods: Mapping[str, Period],
        target: Column,
        outcome: Floats,
        rows: Integers,
    ) -> None:
        def own(column: Column) -> Column:
            # A copy would lose what the column has already worked out.
            return column if len(rows) == len(outcome) else column.take(rows)

        self.study, self.target, self.outcome = study, own(target), centred(outcome[rows])
        weights = {study.weight, study.exposure} - {study.time}
        self.columns = {c.name: own(c) for c in columns if c.name not in weights}
        # The same, with periods such as 2024-Q1 as dates.
        self.dated = self.columns | {n: own(p) for n, p in periods.items() if n not in weights}

    def choose(self) -> tuple[Kind, str | None, str]:
        """Return the kind of split, its column and the reason."""
        asked, group = _asked(self.study), self.study.group
        if asked == "random":
            return "random", None, "Rows are split at random, as the study asks."
        if asked == "group" and group:
            return "group", group, f"The rows of each {group} stay together, as the study asks."
        time, why = (asked != "group" and self._time()) or (None, "")
        if asked != "time" and (group := self._group(time)):
            why = "so any other split would test the model on answers that it had seen"
            reason = f"The rows of each {group} stay together: they all but share one label, {why}."
            return "group", group, reason
        if time:
            name = listed(c.parts) if isinstance(c := self.dated[time], Period) else time
            return "time", time, f"Rows are split by {name}, earlier from later, because {why}."
        if asked:
            message = f"A {asked} split needs a column. Name it with --{asked} COL."
            raise WoodduckError(message, about=["split"])
        return "random", None, "Rows are split at random, as no date or id calls for another split."

    def _time(self) -> tuple[str, str] | None:
        """Return the column to split by, and why."""
        if self.study.time:
            return self.study.time, "the study asks for it"
        columns = list(self.columns.values())
        usable = [c for c in self.dated.values() if may_tell_time(c) and self._can_split(c)]
        if found := find_time(usable, columns, self.outcome):
            return found
        if (clock := find_clock(columns, self.outcome)) and self._can_split(self.columns[clock]):
            return clock, "it rises in even steps, and neighbouring rows share their errors"
        dates = [column.name for column in columns if column.family == "date"]
        return (dates[0], "the study asks for it") if self.study.split and len(dates) == 1 else None

    def _group(self, time: str | None) -> str | None:
        unkept = [c for name, c in self.columns.items() if name not in (*self.study.keep, time)]
        group = find_group(unkept, self.outcome, self.target, least=_FIXED_LABEL if time else None)
        if not (group and time):
            return group
        codes, later = self.columns[group].codes, self._later(self.dated[time])
        return None if np.isin(codes[later], codes[~later]).mean() < _RETURNING else group

    def _later(self, time: Column) -> Mask:
        structure = Structure("time", _moments(time), time.codes * 0, self.study.seed)
        return structure.holdout(self.study.holdout)

    def _can_split(self, time: Column) -> bool:
        """A split that nobody asked for must leave enough to validate by."""
        return len(np.unique(time.codes[~self._later(time)])) >= _FEWEST_UNITS


def _moments(time: Column) -> Array:
    return np.where(time.missing, -1, time.codes)


def repeated_test_rows(columns: Sequence[Column], values: Floats, split: Split) -> list[Finding]:
    """The rows of --test are the user's choice, so they stay even if training has them too."""
    sets = duplicate_sets(columns, Column.unnamed(values)) if split.name == "file" else None
    if sets is None or not (seen := np.isin(sets[split.holdout], sets[~split.holdout])).any():
        return []
    message = (
        f"{seen.sum():,} of the {len(seen):,} test rows are also training rows, so the score is "
        "better than new rows would get. Take them out of one of the two."
    )
    return [Finding("test_overlap", message, warning=bool(seen.mean() > _HARMLESS_OVERLAP))]


def swamping_groups(split: Split) -> list[Finding]:
    if not (rows := int((~split.structure.is_ordinary()).sum())):
        return []
    message = (
        f"{rows:,} rows are in groups so large that they would decide the score. They were "
        "trained on, and never scored."
    )
    return [Finding("large_groups", message, tuple(filter(None, [split.group_column])))]


def _units(db: Database, name: str, kind: Kind, periods: Mapping[str, Period]) -> Array:
    """Rank a column's values. A blank time is the earliest; a blank group is a row's own."""
    if kind == "time" and name in periods:
        return _moments(periods[name])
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
    db: Database,
    split: Split,
    row_ids: Integers,
    *,
    usable: str,
    rows: int,
    first_test_row: int,
    label: Label | None,
) -> None:
    """`usable` is SQL that picks the labelled `rows`, of which `row_ids` were sampled."""
    later, in_gap = f"source._row >= {first_test_row}", "false"
    if name := {"time": split.time_column, "group": split.group_column}.get(split.name):
        column = identifier(name)
        held = f"from {SAMPLE} where _row in (select _row from placed where fold = {HELD_OUT})"
        later = f"source.{column} in (select {column} {held})"
        if split.name == "time":
            first = f"(select min({column}) {held})"
            later = f"source.{column} >= {first}"
            if label and (split.folds == GAP).any():
                in_gap = f"source.{column} + interval {literal(label.within)} > {first}"
    ordering = "order by source._row" if rows == len(row_ids) else ""
    with db.registered("placed", {"_row": row_ids, "fold": split.folds}):
        slots = {"later": later, "in_gap": in_gap, "held_out": HELD_OUT}
        db.run(sqltext.load("runs/splits", usable=usable, ordering=ordering, **slots))
