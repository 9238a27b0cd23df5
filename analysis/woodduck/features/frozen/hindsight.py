"""Refuse features that draw on a file's events from after the row's own day.

SQL can keep to the past in too many ways to tell by reading it. So the file's later rows are taken
away, and the features of earlier rows must stay as they were.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import duckdb

from woodduck.columns.column import SAMPLE
from woodduck.errors import WoodduckError
from woodduck.features.frozen.keys import joined_keys
from woodduck.features.frozen.messages import Events, refusal, undated_rows
from woodduck.features.frozen.reads import file_reads
from woodduck.features.frozen.times import Dated, event_times, own_time
from woodduck.features.frozen.trial import FILE, SCHEMA, Trial
from woodduck.features.maker import FeatureMaker
from woodduck.features.runner import Learned
from woodduck.features.steps import FEATURES, Step, frozen_steps, needed_for
from woodduck.findings import Finding
from woodduck.problem.problem import Problem
from woodduck.sources.script import paths_from
from woodduck.sources.type_rules import kind_of
from woodduck.sqltext import identifier, identifiers
from woodduck.warehouse import Database

# A join that looks ahead does so for most rows, so a few thousand show it.
_MOST_ROWS = 5_000
_ROWS = f'{SCHEMA}."/rows"'
Keys = list[tuple[str, str]]


def check_hindsight(problem: Problem, maker: FeatureMaker, learned: Learned) -> list[Finding]:
    """Refuse, or warn where it can't be known."""
    frozen = frozen_steps(needed_for([FEATURES], maker.runner.steps, learned=False))
    findings = []
    for read in (read for step in frozen for read in file_reads(step)):
        maker.db.run(f"create schema {SCHEMA}")
        findings += _Check(problem, Trial(maker, learned, read, f"from {_ROWS}")).run()
        maker.db.run(f"drop schema {SCHEMA} cascade")
    return list(dict.fromkeys(findings))


@dataclass(frozen=True)
class _Check:
    problem: Problem
    trial: Trial

    @property
    def db(self) -> Database:
        return self.trial.maker.db

    def run(self) -> list[Finding]:
        try:
            keys = self._repeating_keys()
            times = event_times(self.db, FILE, keys[0][0]) if keys else []
            if not times:
                return []
            own = own_time(self.db, self.problem)
            if own is None:
                self._pick_rows("true", order="hash(_row)")
                events = self._events(keys, times[0], self.trial.names)
                return [undated_rows(events)] if events else []
            message = self._refusal(keys, times, own)
        except (WoodduckError, duckdb.BinderException):
            # SQL that runs only on the file as it is, or only in its place, proves nothing.
            return []
        if message:
            raise WoodduckError(message)
        return []

    def _repeating_keys(self) -> Keys:
        """The file's columns that are joined to the input's, the finest first. Fills FILE."""
        runner, read = self.trial.maker.runner, self.trial.read
        steps, select = _downstream(read.step, runner.steps), read.select_sql()
        with paths_from(runner.folder, select):
            theirs = _undated(self.db.column_types(f"({select})"))
            keys = joined_keys(steps, theirs, _undated(self.problem.reading.types))
            if not keys:
                return []
            self.db.run(f"create table {FILE} as {select}")
        repeating = {}
        for key in keys:
            column = identifier(key[0])
            [(values, rows)] = self.db.rows(
                f"select count(distinct {column}), count({column}) from {FILE}"
            )
            if values < rows:
                repeating[key] = values
        return sorted(repeating, key=lambda key: -repeating[key])

    def _refusal(self, keys: Keys, times: Sequence[Dated], own: Dated) -> str | None:
        """Any of `times` may be the events' own, beside a due date, so each must show the leak."""
        ends = {time: self.db.value(f"select max({time.day}) from {FILE}") for time in times}
        time = min(times, key=ends.__getitem__)
        cut_off = self.db.value(
            f"select quantile_disc({own.day}, 0.5) from {SAMPLE} where {own.day} < $ends",
            ends=ends[time],
        )
        if cut_off is None:
            return None
        # The rows nearest to the cut-off also show a join that looks only a few days ahead.
        self._pick_rows(f"{own.day} <= date '{cut_off}'", order=f"{own.day} desc, hash(_row)")
        changed = set(self.trial.names)
        for one in times:
            changed &= self.trial.changed_without(f"{one.day} > date '{cut_off}'")
            if not changed:
                return None
        if not (events := self._events(keys, time, changed)):
            return None
        [(first, last)] = self.db.rows(f"select min({own.day}), max({own.day}) from {SAMPLE}")
        return refusal(events, own.column, ends=ends[time], rows_span=(first, last))

    def _events(self, keys: Keys, time: Dated, features: Collection[str]) -> Events | None:
        """Describe the file, if any of `features` draws on several of one key's rows."""
        many = self.trial.many_to_one([keys[0][0], time.column]) & set(features)
        on: dict[str, str] = {}
        keyed: set[str] = set()
        for theirs, ours in keys if many else []:
            is_new = theirs not in on and ours not in on.values()
            if is_new and (found := many & self.trial.keyed_by(theirs)):
                on[theirs] = ours
                keyed |= found
        names = [name for name in self.trial.names if name in keyed]
        return Events(self.trial.read, time.column, on, names) if on else None

    def _pick_rows(self, condition: str, *, order: str) -> None:
        target = identifiers(self.problem.study.all_targets)
        self.db.run(
            f"create table {_ROWS} as select * exclude ({target}) from {SAMPLE} "
            f"where {condition} order by {order} limit {_MOST_ROWS}"
        )


def _downstream(first: Step, steps: Sequence[Step]) -> list[Step]:
    """A step, those that its rows reach, and those that the latter join them with."""
    names = {first.name}
    for step in steps:
        if not step.reads.isdisjoint(names):
            names.add(step.name)
    return [
        s for s in needed_for(list(names), steps, learned=True) if s.name in names or not s.learns
    ]


def _undated(types: Mapping[str, str]) -> list[str]:
    return [name for name, kind in types.items() if kind_of(kind) != "date"]
