"""What a model can lean on, and its predictions when some of that is changed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from woodduck.arrays import Floats, Integers
from woodduck.evaluation.drivers.what_if import Change, WhatIf
from woodduck.sqltext import identifier

DriverKind = Literal["number", "category", "date", "hour"]
# The features from lookup tables, for every row of the sample.
LOOKED_UP = "memory.main.looked_up"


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
class Setting:
    """One value for a driver: as SQL, and as the position of a row that has it."""

    driver: Driver
    sql: str
    example: int


@dataclass(frozen=True)
class Move:
    """Each row takes the `copied` drivers from its donor, a position in the sample."""

    copied: Sequence[Driver]
    donors: Integers
    setting: Setting | None = None

    @property
    def change(self) -> Change:
        columns = {driver.field: driver.copy_sql for driver in self.copied if not driver.lookup}
        if self.setting and not self.setting.driver.lookup:
            return Change(self.setting.driver.field, self.setting.sql, columns, self.donors)
        return Change(copied=columns, donors=self.donors)


@dataclass(frozen=True)
class Probe:
    """Columns change through the SQL. Looked-up features change in the matrix, and only there."""

    what_if: WhatIf
    predict: Callable[[Floats], Floats]
    # By place in the matrix: each looked-up input's value in every row of the sample.
    looked_up: Mapping[int, Floats]

    def predictions(self, moves: Sequence[Move], positions: Integers) -> list[Floats]:
        predictions: list[Floats] = []
        for batch, matrix in self.what_if.matrices([move.change for move in moves], positions):
            count = len(moves[batch])
            for move, part in zip(moves[batch], np.split(matrix, count), strict=True):
                self._look_up(part, move, positions)
            predictions += np.split(self.predict(matrix), count)
        return predictions

    def _look_up(self, matrix: Floats, move: Move, positions: Integers) -> None:
        taken_from: dict[int, Integers | int] = {
            place: move.donors for driver in move.copied for place in driver.inputs
        }
        if move.setting:
            taken_from |= dict.fromkeys(move.setting.driver.inputs, move.setting.example)
        for place, values in self.looked_up.items():
            matrix[:, place] = values[taken_from.get(place, positions)]
