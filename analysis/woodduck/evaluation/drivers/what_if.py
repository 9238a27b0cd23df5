"""What a model can lean on, and its predictions when some of that is changed."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np

from woodduck import sqltext
from woodduck.arrays import Floats, Integers
from woodduck.columns.column import SAMPLE
from woodduck.evaluation.holdout import Tested
from woodduck.features.feature_set import Features
from woodduck.features.related.offering import COPY_STRIDE
from woodduck.problem.problem import Problem
from woodduck.splits.structure import GAP
from woodduck.sqltext import identifier

DriverKind = Literal["number", "category", "date", "hour"]
# The features from lookup tables, for every row of the sample.
LOOKED_UP = "memory.main.looked_up"
_CELLS = 4_000_000
# In a wide table, each batch costs more to plan than this many rows cost to run.
_FEWEST_ROWS = 4_000


@dataclass(frozen=True, eq=False)
class Driver:
    """An input column or, as a join's key would hide it, a feature from a lookup table."""

    name: str
    # The column's name in source, or the feature's in features.
    field: str
    kind: DriverKind
    # One for each row of the sample. Text is held as hashes, and dates as seconds.
    values: Floats
    # The input columns behind it, and the places in the matrix that are made from it alone.
    columns: tuple[str, ...]
    inputs: tuple[int, ...]
    lookup: str | None = None
    # Whether a row that takes this timestamp from another keeps its own time of day.
    keeps_time: bool = False

    @property
    def copy_sql(self) -> str:
        own, other = (f"{row}.{identifier(self.field)}" for row in ("own", "other"))
        if not self.keeps_time:
            return other
        return f"date_trunc('day', {other}) + ({own} - date_trunc('day', {own}))"


@dataclass(frozen=True)
class Change:
    """New values for some rows: their donors', or one that is set for them all."""

    # SQL by input column, in which `own` is the row itself and `other` is its donor.
    columns: Mapping[str, str]
    # Positions in the sample: each row's donor; and by place in the matrix, whose value to take.
    donors: Integers
    taken_from: Mapping[int, Integers | int] = field(default_factory=dict)

    @classmethod
    def copying(cls, drivers: Sequence[Driver], donors: Integers) -> Self:
        columns = {driver.field: driver.copy_sql for driver in drivers if not driver.lookup}
        return cls(columns, donors, {place: donors for d in drivers for place in d.inputs})

    def setting(self, driver: Driver, sql: str, example: int) -> "Change":
        """Give one driver one value: as SQL, and as the position of a row that has it."""
        columns = self.columns if driver.lookup else {**self.columns, driver.field: sql}
        taken_from = {**self.taken_from, **dict.fromkeys(driver.inputs, example)}
        return Change(columns, self.donors, taken_from)


class WhatIf:
    """Columns change through the SQL. The `lookups` change in the matrix, and only there."""

    def __init__(
        self, problem: Problem, features: Features, tested: Tested, lookups: Collection[str]
    ) -> None:
        self.maker, self.tested, self._fit = features.maker, tested, features.training
        self._types = self.maker.db.column_types(f"({self.maker.every_row})")
        # By place in the matrix: each looked-up input's value in every row of the sample.
        self._looked_up = {}
        parts = [(problem.split.training, self._fit.rows), (tested.positions, tested.rows)]
        if lookups and len(gap := np.flatnonzero(problem.split.folds == GAP)):
            parts.append((gap, features.rows(self._fit, gap)))
        for place, read in enumerate(tested.rows.inputs):
            if read.feature in lookups:
                values = self._looked_up[place] = np.empty(len(self.maker.sample.row_ids))
                for positions, rows in parts:
                    values[positions] = rows.matrix[:, place]

    def predictions(self, changes: Sequence[Change], positions: Integers) -> list[Floats]:
        """The chosen model's, for the same rows under each change."""
        # Where features look at neighbouring rows, changed copies can't share a batch.
        step = max(1, max(_FEWEST_ROWS, _CELLS // len(self._types)) // len(positions))
        step = 1 if self.maker.whole_batch else step
        predictions: list[Floats] = []
        for start in range(0, len(changes), step):
            batch = changes[start : start + step]
            rows = self._changed_rows(batch, positions)
            matrix = self.maker.matrix(self._fit.learned, rows, self._fit.rows.inputs)
            for change, part in zip(batch, np.split(matrix, len(batch)), strict=True):
                for place, values in self._looked_up.items():
                    part[:, place] = values[change.taken_from.get(place, positions)]
            predictions += np.split(self.tested.predict(matrix), len(batch))
        return predictions

    def _changed_rows(self, changes: Sequence[Change], positions: Integers) -> str:
        row_ids = self.maker.sample.row_ids
        own = np.tile(row_ids[positions], len(changes))
        pairs = {
            "new_row": own if self.maker.whole_batch else own + COPY_STRIDE * np.arange(len(own)),
            "change": np.repeat(np.arange(len(changes)), len(positions)),
            "own_row": own,
            "other_row": row_ids[np.concatenate([change.donors for change in changes])],
        }
        cases = defaultdict(list)
        for number, change in enumerate(changes):
            for name, value in change.columns.items():
                cases[name].append(f"when {number} then {value}")
        items = [
            f"case pairs.change {' '.join(cases[name])} else own.{column} end::{kind} as {column}"
            if name in cases
            else f"own.{column}"
            for name, kind in self._types.items()
            if name != "_row" and (column := identifier(name))
        ]
        table = "memory.main.changed_rows"
        with self.maker.db.registered("pairs", pairs):
            query = sqltext.load("runs/changed_rows", items=", ".join(items), sample=SAMPLE)
            self.maker.db.run(f"create or replace table {table} as {query}")
        return f"select * from {table}"
