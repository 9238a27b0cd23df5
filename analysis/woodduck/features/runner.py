"""Run steps so that they see only what they may: no target, and only the rows given to them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

import duckdb

from woodduck import sqltext
from woodduck.errors import WoodduckError
from woodduck.features.steps import FEATURES, SOURCE, Step, needed_for
from woodduck.sources.script import paths_from
from woodduck.sqltext import identifier, literal
from woodduck.warehouse import Database

WORK = "memory.work"
# The steps that make offsets.
OFFSETS, TRAINING_END, NAIVE = "_offsets", "_training_end", "_naive"
GIVEN, _TRAIN = "memory.given", "memory.train"
_MACHINE_FAULTS = (duckdb.OutOfMemoryException, duckdb.FatalException, duckdb.InterruptException)
# The schemas that hold one fit's learned tables. The first that has a table supplies it.
Learned = tuple[str, ...]


def is_offset_step(name: str) -> bool:
    return name in (OFFSETS, TRAINING_END) or name.startswith(NAIVE)


@dataclass(frozen=True)
class StepRunner:
    """Rows are given as a SELECT of `_row` and the source's columns, without the target."""

    db: Database
    steps: Sequence[Step]
    target: str
    # Steps that learn may read files, whose paths are relative to this.
    folder: Path | None = None
    # Offers a step the part of the past that it reads, and returns the SQL to run for it.
    prepare: Callable[[Step], str] = attrgetter("sql")
    # All the targets, if there are several. Each is hidden from features as the one at hand is.
    several: Sequence[str] = ()

    @property
    def targets(self) -> Sequence[str]:
        return self.several or (self.target,)

    @property
    def cross_fitted(self) -> list[str]:
        """The steps that bring the target into features."""
        behind = needed_for([FEATURES], self.steps, learned=False)
        return [step.name for step in behind if step.learns and step.sees_target]

    def learn(self, schema: str, *, rows: str, labels: str, keeping: Learned = ()) -> Learned:
        """Build the learned tables from the rows that `labels` (`_row` and the target) lists.

        Given `keeping`, rebuild only the tables that see the target.
        """
        learned = (schema, *keeping)
        building = self.cross_fitted if keeping else [s.name for s in self.steps if s.learns]
        self.db.run(f"create schema if not exists {schema}")
        if not building:
            return learned
        reading = [step.sql for step in self.steps if step.reads_files]
        with (
            self.db.single_threaded(),
            self._seeing(rows, WORK, learned),
            paths_from(self.folder, *reading),
        ):
            for step in needed_for(building, self.steps, learned=False):
                if step.name in building:
                    self._offer_training_rows(step, labels)
                    self._run(step, schema)
                elif not step.learns:
                    self._run(step, WORK)
        return learned

    def apply(
        self, learned: Learned, rows: str, *, into: str = WORK, everything: bool = False
    ) -> str:
        """Run the steps that lead to `features`, or `everything`, and return what models read."""
        needed = needed_for([FEATURES, OFFSETS], self.steps, learned=True)
        steps = self.steps if everything else needed
        applying = [step for step in steps if not step.learns]
        with self._seeing(rows, into, learned):
            for step in applying:
                self._run(step, into)
        self._check_rows(applying, into)
        return self.with_offsets(into)

    def run_steps(self, steps: Sequence[Step], rows: str) -> None:
        """Run some steps that read no learned table. Their tables are left in WORK."""
        with self._seeing(rows, WORK, ()):
            for step in steps:
                self._run(step, WORK)

    def with_offsets(self, schema: str) -> str:
        """Return a relation of a schema's features, and its offsets if the run has any."""
        if not any(step.name == OFFSETS for step in self.steps):
            return f"{schema}.{FEATURES}"
        return f"(select * from {schema}.{FEATURES} join {schema}.{OFFSETS} using (_row))"

    @contextmanager
    def _seeing(self, rows: str, tables: str, learned: Learned) -> Iterator[None]:
        db = self.db
        db.run(";".join(f"create schema if not exists {name}" for name in (WORK, GIVEN, _TRAIN)))
        db.run(f"create or replace view {GIVEN}.{SOURCE} as {rows}")
        path = dict.fromkeys([GIVEN, tables, *learned])
        db.run(f"set search_path = {literal(','.join(path))}")
        try:
            yield
        finally:
            db.run(f"use {db.home}")

    def _offer_training_rows(self, step: Step, labels: str) -> None:
        for name in step.trains_on:
            table = f"{GIVEN if name == SOURCE else WORK}.{identifier(name)}"
            columns = {column.lower() for column in self.db.column_types(table)}
            if "_row" not in columns:
                raise WoodduckError(
                    f"{step.file} reads train.{name}, but {name}.sql has lost _row. "
                    f"Add _row to the SELECT list of {name}.sql."
                )
            self._refuse_target_name(columns, f"{name}.sql")
            # A step that doesn't name the target isn't offered it, so it needs no cross-fitting.
            join = "join" if step.sees_target else "semi join"
            self.db.run(
                f"create or replace view {_TRAIN}.{identifier(name)} as "
                f"select * from {table} {join} ({labels}) using (_row) order by _row"
            )

    def _run(self, step: Step, schema: str) -> None:
        try:
            sql = self.prepare(step)
            self.db.run(f"create or replace table {schema}.{identifier(step.name)} as\n{sql}")
        except _MACHINE_FAULTS:
            raise
        except duckdb.Error as error:
            located = sqltext.located_error(error, file=step.file, lines_before=1)
            named = [name for name in self.targets if f'"{name.lower()}"' in str(error).lower()]
            if named and not step.trains_on:
                located = WoodduckError(
                    f"{located}\n{named[0]} is the target, which is hidden from features. To "
                    "learn from it, read train.source in a step of its own, and join that table."
                )
            raise located from None

    def _check_rows(self, steps: Sequence[Step], schema: str) -> None:
        """Require exactly one row of features per given row, or name the step at fault."""
        columns = {name.lower() for name in self.db.column_types(f"{schema}.{FEATURES}")}
        self._refuse_target_name(columns, f"{FEATURES}.sql")
        tally = "select count(*), bit_xor(hash(try_cast(_row as bigint))) from {}"
        given = self.db.rows(tally.format(f"{GIVEN}.{SOURCE}"))
        if "_row" in columns and self.db.rows(tally.format(f"{schema}.{FEATURES}")) == given:
            return
        faults = {step.name: self._fault(f"{schema}.{identifier(step.name)}") for step in steps}
        # The fault began in the earliest step from which features inherits it.
        at_fault = next(step for step in steps if step.name == FEATURES)
        for step in reversed(steps):
            if step.name in at_fault.reads and faults[step.name] == faults[FEATURES]:
                at_fault = step
        raise WoodduckError(f"{at_fault.file} {faults[FEATURES]}")

    def _fault(self, table: str) -> str | None:
        if "_row" not in {name.lower() for name in self.db.column_types(table)}:
            return "has lost _row. Add _row to its SELECT list: it ties features to their rows."
        [(given, made, distinct, kept)] = self.db.rows(
            sqltext.load("features/count_rows", given=f"{GIVEN}.{SOURCE}", made=table)
        )
        if made > distinct:
            return (
                f"multiplies rows: it made {made:,} from {given:,}. A join matches more than one "
                "row. Give the joined table one row per key, with GROUP BY or DISTINCT."
            )
        if kept < made:
            return "changes _row. Pass it through as it is in source."
        if kept < given:
            return (
                f"loses rows: it kept {kept:,} of {given:,}. Features need every row. Use LEFT "
                "JOIN for a join; to filter rows, name a .sql file as the study's data."
            )
        return None

    def _refuse_target_name(self, columns: set[str], file: str) -> None:
        if named := [name for name in self.targets if name.lower() in columns]:
            raise WoodduckError(
                f"{file} makes a column named {named[0]!r}, like the target. Rename or omit it."
            )
