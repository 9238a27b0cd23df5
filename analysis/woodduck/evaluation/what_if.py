"""Predict holdout rows again with one input column changed, through the feature SQL."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from woodduck import sqltext
from woodduck.estimators.inputs import Floats, Integers
from woodduck.predictor.sample import SAMPLE, FeatureMaker
from woodduck.sqltext import identifier

_CELLS = 4_000_000


@dataclass(frozen=True)
class Change:
    column: str
    # SQL for the new value. `own` is the row itself, and `other` is another row, by chance.
    value: str


class WhatIf:
    def __init__(self, maker: FeatureMaker, predict: Callable[[str], Floats]) -> None:
        """`predict` takes a SELECT of rows, and answers in the order of `_row`."""
        self._maker = maker
        self._predict = predict
        self._db = maker.runner.db
        self.types = self._db.column_types(f"({maker.every_row})")

    def predictions(self, changes: Sequence[Change], positions: Integers) -> list[Floats]:
        # Where features look at neighbouring rows, changed copies can't share a batch.
        step = max(1, _CELLS // (len(positions) * len(self.types)))
        step = 1 if self._maker.whole_batch else step
        predictions: list[Floats] = []
        for start in range(0, len(changes), step):
            batch = changes[start : start + step]
            predictions += np.split(
                self._predict(self._changed_rows(batch, positions, start)), len(batch)
            )
        return predictions

    def _changed_rows(self, changes: Sequence[Change], positions: Integers, seed: int) -> str:
        own = np.tile(self._maker.sample.row_ids[positions], (len(changes), 1))
        pairs = {
            "new_row": own.ravel() if self._maker.whole_batch else np.arange(own.size),
            "change": np.repeat(np.arange(len(changes)), len(positions)),
            "own_row": own.ravel(),
            "other_row": np.random.default_rng(seed).permuted(own, axis=1).ravel(),
        }
        cases = defaultdict(list)
        for number, change in enumerate(changes):
            cases[change.column].append(f"when {number} then {change.value}")
        items = [
            f"case pairs.change {' '.join(cases[name])} else own.{column} end::{kind} as {column}"
            if name in cases
            else f"own.{column}"
            for name, kind in self.types.items()
            if name != "_row" and (column := identifier(name))
        ]
        table = "memory.main.changed_rows"
        with self._db.registered("pairs", pairs):
            query = sqltext.load("runs/changed_rows", items=", ".join(items), sample=SAMPLE)
            self._db.run(f"create or replace table {table} as {query}")
        return f"select * from {table}"
