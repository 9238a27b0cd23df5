"""Make some rows' features again with only some of a file's rows, and see which change."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

from woodduck.features.frozen.reads import FileRead
from woodduck.features.maker import FeatureMaker
from woodduck.features.runner import Learned
from woodduck.features.steps import FEATURES, SOURCE, Step, frozen_steps
from woodduck.sqltext import identifier, without_semicolon

# Holds all that a trial makes, so that one statement clears it away.
SCHEMA = "memory.file_trial"
# A copy of the file. No step's name has a slash, so none can take these tables' place.
FILE = f'{SCHEMA}."/file"'
# The order of a sum can move a float by this share of itself, or by this much near zero.
_FLOAT_ERROR = 1e-9


@dataclass(frozen=True)
class Trial:
    maker: FeatureMaker
    learned: Learned
    read: FileRead
    # A SELECT of the rows whose features are compared.
    rows: str

    def changed_without(self, condition: str) -> set[str]:
        """The features that change when the file lacks the rows that meet a condition."""
        return self._differing(self._whole, self._keeping("cut", f"({condition}) is not true"))

    def keyed_by(self, key: str) -> set[str]:
        """The features that change when a column of the file is blank."""
        blank = f"* replace (if(false, {identifier(key)}, null) as {identifier(key)})"
        return self._differing(self._whole, self._keeping("blank", "true", blank))

    def many_to_one(self, columns: Sequence[str]) -> set[str]:
        """The features that draw on file rows with different values of `columns`.

        Part the file in two. A lookup finds its one row in one half, and nothing in the other.
        """
        half = f"hash({', '.join(map(identifier, columns))}) % 2"
        halves = [self._keeping(f"half {side}", f"{half} = {side}") for side in (0, 1)]
        return self._differing(self._keeping("empty", "false"), *halves)

    @property
    def names(self) -> list[str]:
        return [name for name in self.maker.db.column_types(self._whole) if name.lower() != "_row"]

    @cached_property
    def _whole(self) -> str:
        return self._features("whole", self.learned)

    def _keeping(self, name: str, condition: str, items: str = "*") -> str:
        """What is learned from training rows stays as it is: it may rest on all of them."""
        runner, reader = self.maker.runner, self.read.step
        sql = {reader.name: self.read.step_sql(f"select {items} from {FILE} where {condition}")}
        for step in frozen_steps(runner.steps):
            if not step.reads.isdisjoint(sql):
                sql[step.name] = step.sql
        needed = {read for step in runner.steps if step.name in sql for read in step.reads}
        sql = {read: f"from {self.learned[0]}.{identifier(read)}" for read in needed} | sql
        steps = [replace(step, sql=sql[step.name]) for step in runner.steps if step.name in sql]
        replace(runner, steps=steps).learn(SCHEMA, rows=self.rows, labels="")
        return self._features(name, (SCHEMA, *self.learned))

    def _features(self, name: str, learned: Learned) -> str:
        table, runner = f'{SCHEMA}."/{name}"', self.maker.runner
        steps = [_keeping_rows(step) if step.name == FEATURES else step for step in runner.steps]
        maker = replace(self.maker, runner=replace(runner, steps=steps))
        with maker.db.single_threaded(), maker.features(learned, self.rows) as features:
            maker.db.run(f"create or replace table {table} as select * from {features}")
        return table

    def _differing(self, base: str, *others: str) -> set[str]:
        """The columns in which, for some row, each of the other tables differs from the base."""
        types = self.maker.db.column_types(base)
        joins = " ".join(f"join {table} as t{n} using (_row)" for n, table in enumerate(others))
        if not (names := self.names):
            return set()
        tests = (
            " and ".join(_differs(f"t{n}", name, types[name]) for n in range(len(others)))
            for name in names
        )
        items = ", ".join(f"bool_or({test})" for test in tests)
        [differs] = self.maker.db.rows(f"select {items} from {base} as base {joins}")
        return set(compress(names, differs))


def _keeping_rows(step: Step) -> Step:
    """An inner join loses rows to a smaller file. Here that is a change, not a fault."""
    made = f"(\n{without_semicolon(step.sql)}\n)"
    return replace(step, sql=f"from (select _row from {SOURCE}) left join {made} using (_row)")


def _differs(table: str, name: str, kind: str) -> str:
    one, other = f"base.{identifier(name)}", f"{table}.{identifier(name)}"
    unequal = f"({one} is distinct from {other})"
    if kind not in ("DOUBLE", "FLOAT"):
        return unequal
    close = f"isfinite({one}) and abs({one} - {other}) <= {_FLOAT_ERROR} * (1 + abs({one}))"
    return f"{unequal} and ({close}) is not true"
