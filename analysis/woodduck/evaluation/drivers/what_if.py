"""Make the features of holdout rows again, through the SQL, with some input columns changed."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from woodduck import sqltext
from woodduck.arrays import Floats, Integers
from woodduck.columns.column import SAMPLE
from woodduck.features.feature_set import Features
from woodduck.sqltext import identifier

_CELLS = 4_000_000
# In a wide table, each batch costs more to plan than this many rows cost to run.
_FEWEST_ROWS = 4_000


@dataclass(frozen=True)
class Change:
    # A column to set, if any, and SQL for its new value, in which `own` is the row itself.
    column: str | None = None
    value: str = "null"
    # SQL for more columns, in which `other` is the row's donor, a position in the sample.
    copied: Mapping[str, str] = field(default_factory=dict)
    donors: Integers | None = None

    @property
    def values(self) -> Mapping[str, str]:
        return self.copied if self.column is None else {**self.copied, self.column: self.value}


class WhatIf:
    def __init__(self, features: Features) -> None:
        self._maker, self._fit = features.maker, features.training
        self._db = features.maker.db
        self._types = self._db.column_types(f"({self._maker.every_row})")

    def matrices(
        self, changes: Sequence[Change], positions: Integers
    ) -> Iterator[tuple[slice, Floats]]:
        """Yield some of the changes at a time, and a matrix of the rows under each in turn."""
        # Where features look at neighbouring rows, changed copies can't share a batch.
        step = max(1, max(_FEWEST_ROWS, _CELLS // len(self._types)) // len(positions))
        step = 1 if self._maker.whole_batch else step
        for start in range(0, len(changes), step):
            batch = slice(start, start + step)
            rows = self._changed_rows(changes[batch], positions)
            yield batch, self._maker.matrix(self._fit.learned, rows, self._fit.rows.inputs)

    def _changed_rows(self, changes: Sequence[Change], positions: Integers) -> str:
        row_ids = self._maker.sample.row_ids
        own = np.tile(row_ids[positions], len(changes))
        donors = [positions if change.donors is None else change.donors for change in changes]
        pairs = {
            "new_row": own if self._maker.whole_batch else np.arange(len(own)),
            "change": np.repeat(np.arange(len(changes)), len(positions)),
            "own_row": own,
            "other_row": row_ids[np.concatenate(donors)],
        }
        cases = defaultdict(list)
        for number, change in enumerate(changes):
            for name, value in change.values.items():
                cases[name].append(f"when {number} then {value}")
        items = [
            f"case pairs.change {' '.join(cases[name])} else own.{column} end::{kind} as {column}"
            if name in cases
            else f"own.{column}"
            for name, kind in self._types.items()
            if name != "_row" and (column := identifier(name))
        ]
        table = "memory.main.changed_rows"
        with self._db.registered("pairs", pairs):
            query = sqltext.load("runs/changed_rows", items=", ".join(items), sample=SAMPLE)
            self._db.run(f"create or replace table {table} as {query}")
        return f"select * from {table}"
