"""Write the steps that make offsets: the columns that models take as they stand.

They are the exposure and, under a time split, the naive guesses and the distance ahead. Being
steps, they are learned in each fold, stored and exported like any other.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from woodduck import sqltext
from woodduck.splits.timeline import source_column
from woodduck.sqltext import literal

OFFSETS = "_offsets"
_TRAINING_END, _NAIVE = "_training_end", "_naive"


@dataclass(frozen=True)
class Offset:
    name: str
    sql: str
    # The input columns that it is made from.
    sources: tuple[str, ...]
    # For a naive guess: what it does, as in "repeating the recent level of each store".
    words: str | None = None


def is_offset_step(name: str) -> bool:
    return name in (OFFSETS, _TRAINING_END) or name.startswith(_NAIVE)


class OffsetWriter:
    def __init__(self) -> None:
        self.offsets: list[Offset] = []
        self._learning: dict[str, str] = {}
        self._joins: list[str] = []

    def add_exposure(self, name: str, column: str) -> None:
        value = f"{source_column(column)}::double"
        sql = f"case when {value} >= 0 and isfinite({value}) then {value} end"
        self.offsets.append(Offset(name, sql, (column,)))

    def add_distance_ahead(
        self, name: str, moment: str, unit: float, sources: Sequence[str]
    ) -> None:
        """The log of 1 plus how many units of time a row lies past the last training row."""
        self._learning[_TRAINING_END] = (
            f"-- One row: the last moment of the training rows.\n"
            f"select max({moment}) as moment from train.source\n"
        )
        self._joins.append(f"cross join {_TRAINING_END}")
        sql = f"ln(1 + greatest({moment} - {_TRAINING_END}.moment, 0) / {literal(unit)})"
        self.offsets.append(Offset(name, sql, tuple(sources)))

    def add_guess(
        self,
        name: str,
        words: str,
        *,
        keys: Sequence[str],
        sources: Sequence[str],
        **fragments: object,
    ) -> None:
        """Guess from the last periods that have a row's keys, or else by the first guess."""
        step = _NAIVE + name
        slots = {f"key_{place}": key for place, key in enumerate(keys, start=1)}
        self._learning[step] = sqltext.load(
            "offsets/naive_guess",
            keys="".join(f"{key} as {slot},\n        " for slot, key in slots.items()),
            slots="".join(f"{slot},\n    " for slot in slots),
            series=f"partition by {', '.join(slots)} " if slots else "",
            **fragments,
        )
        tests = " and ".join(f"{key} = {step}.{slot}" for slot, key in slots.items())
        self._joins.append(f"left join {step} on {tests}" if tests else f"cross join {step}")
        fallbacks = [offset.sql for offset in self.offsets if offset.words][:1]
        sql = f"coalesce({step}.guess, {fallbacks[0]})" if fallbacks else f"{step}.guess"
        self.offsets.append(Offset(name, sql, tuple(sources), words))

    @property
    def steps(self) -> dict[str, str]:
        items = "".join(f",\n    {offset.sql} as {offset.name}" for offset in self.offsets)
        lines = [
            "-- One row per input row: what models take as it stands, and fit nothing to.",
            f"select\n    source._row{items}",
            "from source",
            *self._joins,
        ]
        return self._learning | {OFFSETS: "\n".join(lines) + "\n"}
