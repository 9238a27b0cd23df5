"""Find the rows that two runs both scored, and set their predictions side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from woodduck import sqltext
from woodduck.arrays import Array, Floats, Integers, Mask
from woodduck.evaluation.gaps import Part
from woodduck.related.tables import load_relations
from woodduck.splits.structure import Kind, Structure
from woodduck.sqltext import identifier
from woodduck.tasks.metric import Metric
from woodduck.tasks.scoring import Score
from woodduck.warehouse import Database, Record
from woodduck.warehouse.types import family_of

# With fewer, a difference says less than the two whole holdouts do.
FEWEST_SHARED = 30
# Below this share of distinct rows, equal rows of two tables are as likely to be different ones.
_TELLING = 0.8
_IDENTIFYING = ("target", "other_target", "identifier", "group")
# DuckDB takes time in the square of a query's expressions to plan it.
_COLUMNS_PER_QUERY = 100


@dataclass(frozen=True)
class Scored:
    """The rows of one run that its chosen model was scored on."""

    db: Database
    kind: Kind
    threshold: float | None
    row_ids: Integers
    actual: Floats
    weight: Floats
    units: Integers
    outputs: Floats

    @classmethod
    def read(cls, db: Database, table: str) -> "Scored":
        [info] = db.records("from run_info")
        classes = db.value("select count(*) from target_classes")
        outputs = [f"scored.probabilities[{k + 1}]" for k in range(classes)] or ["scored.predicted"]
        query = sqltext.load(
            "history/scored_rows",
            table=table,
            actual="(select class from target_classes where label = scored.actual::varchar)"
            if classes
            else "scored.actual",
            unit=unit_of(info),
            outputs=", ".join(outputs),
        )
        row_ids, actual, weight, units, *columns = db.arrays(query).values()
        rows = row_ids, actual.astype(float), weight, units, np.column_stack(columns)
        return cls(db, info["validation"], info["threshold"], *rows)


@dataclass(frozen=True)
class Pairs:
    """The places of the same rows among those that each run scored."""

    first: Scored
    second: Scored
    in_first: Integers
    in_second: Integers

    def __len__(self) -> int:
        return len(self.in_second)

    @property
    def row_ids(self) -> Integers:
        """In the second run's source."""
        return self.second.row_ids[self.in_second]

    def scores(self, metric: Metric, rows: Mask | None = None) -> tuple[Score, Score, Part]:
        """Both runs' scores share the second's weights, and their resamples."""
        was, now = (at if rows is None else at[rows] for at in (self.in_first, self.in_second))
        # Rows that hang together for either run do so for both.
        side, at = (self.first, was) if self.second.kind == "random" else (self.second, now)
        structure = Structure(side.kind, side.units[at], np.zeros(len(at), np.int64), seed=0)
        actual, weight = self.second.actual[now], self.second.weight[now]
        before, after = (
            structure.scorer(actual, weight, run.threshold, self.second.row_ids[now])
            for run in (self.first, self.second)
        )
        return (
            metric.score(before, self.first.outputs[was]),
            metric.score(after, self.second.outputs[now]),
            Part(after, structure),
        )


class Matching:
    """How a row of one run's data is known in the other's. The two have the same target."""

    def __init__(self, first: Database, second: Database) -> None:
        self._dbs = first, second
        shared = list(_shared_columns(first, second))
        self._values = [
            value for value, (was, now) in shared if was["identifies"] or now["identifies"]
        ]
        target = next((value for value, (_, now) in shared if now["role"] == "target"), None)
        self.by: Literal["position", "values"] | None = "values" if target else None
        if target and self._keep_their_places([value for value, _ in shared], target):
            self.by = "position"

    def pairs(self, table: str = "predictions") -> Pairs:
        first, second = (Scored.read(db, table) for db in self._dbs)
        (was, has), (now, have) = self._keys(first), self._keys(second)
        _, one, other = np.intersect1d(was[has], now[have], return_indices=True)
        order = np.argsort(other)
        places = np.flatnonzero(has)[one[order]], np.flatnonzero(have)[other[order]]
        return Pairs(first, second, *places)

    def _keys(self, scored: Scored) -> tuple[Array, Mask]:
        """Each row's key, and whether no other row of its run's data has it."""
        if self.by != "values" or not len(scored.row_ids):
            return scored.row_ids, np.full(len(scored.row_ids), self.by == "position")
        with scored.db.registered("wanted", {"_row": scored.row_ids}):
            query = sqltext.load("history/row_keys", values=", ".join(self._values))
            keys, alone = scored.db.arrays(query).values()
        return keys, alone & (alone.mean() >= _TELLING)

    def _keep_their_places(self, values: Sequence[str], target: str) -> bool:
        """Whether the rows are in the same order, though some may have been added at the end.

        A few columns may have been corrected. One with the same values in other rows shows a sort.
        """
        rows = min(db.value("select count(*) from source") for db in self._dbs)

        def alike(some: Sequence[str], place: str) -> list[str]:
            items = [f"sum(hash({place}{value}))" for value in some]
            was, now = (_totals(db, items, f"where _row < {rows}") for db in self._dbs)
            return [value for value, a, b in zip(some, was, now, strict=True) if a == b]

        if not alike([target], "_row, "):
            return False
        kept = alike(values, "_row, ")
        changed = [value for value in values if value not in kept]
        # With rows added, a change can't be told from a sort.
        is_whole = len({db.value("select count(*) from source") for db in self._dbs}) == 1
        corrected = is_whole and len(kept) > len(changed) and not alike(changed, "")
        return len(kept) > 1 and (not changed or corrected)


def unit_of(info: Record) -> str:
    """The column whose rows err together."""
    return identifier(info.get(f"{info['validation']}_column") or "_row")


def _shared_columns(first: Database, second: Database) -> Iterator[tuple[str, list[Record]]]:
    """SQL for the value of each column that both have, and each one's row of `columns`."""
    before, after = _columns(first), _columns(second)
    for name in sorted(before.keys() & after.keys()):
        both = [before[name], after[name]]
        families = {family_of(column["type"]) for column in both}
        value = f"{identifier(both[1]['name'])}::{'double' if 'number' in families else 'varchar'}"
        if len(families) > 1:
            continue
        if "number" in families and any(column["role"] == "identifier" for column in both):
            # An identifier that only counts the lines of each file tells nothing of a row.
            ends = [f"min({value} - _row)", f"max({value} - _row)"]
            if len({end for db in (first, second) for end in _totals(db, ends)}) == 1:
                continue
        yield value, both


def _columns(db: Database) -> dict[str, Record]:
    placing = {db.value("select time_column from run_info"), *load_relations(db).required}
    return {
        c["name"].lower(): c
        | {"identifies": c["used"] or c["role"] in _IDENTIFYING or c["name"] in placing}
        for c in db.records("select name, type, role, used from columns")
    }


def _totals(db: Database, items: Sequence[str], where: str = "") -> list[object]:
    starts = range(0, len(items), _COLUMNS_PER_QUERY)
    batches = (", ".join(items[start : start + _COLUMNS_PER_QUERY]) for start in starts)
    return [cell for batch in batches for cell in db.rows(f"select {batch} from source {where}")[0]]
