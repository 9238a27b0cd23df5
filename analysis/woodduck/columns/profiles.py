"""Summarise every row of each input column, so that drawing the report needn't read them."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from woodduck.sqltext import identifier, literal, load
from woodduck.warehouse import Database, Record, stored_task
from woodduck.warehouse.types import blanking, family_of

TARGET_BARS = 60
COLUMN_BARS = 30
COMMONEST_LEVELS = 12
# Counting each value of a column more varied than this would cost much and show nothing.
MOST_LEVELS = 3_000_000
# Small tables are profiled many columns to a query, and large ones column by column.
CELLS_PER_QUERY = 400_000
COLUMNS_PER_QUERY = 100
# Bars reach this many interquartile ranges past the quartiles. What lies beyond shares one bar.
FENCE = 10
QUARTILE_ROWS = 20_000
# What floating point may be off by: in a value's place among the bars, and in a variance of 0.
_EDGE_ERROR, _NO_VARIANCE = 1e-9, 1e-15


@dataclass
class _Profile:
    """A column's summary, filled in as queries return."""

    name: str
    kind: str
    value: str
    transform: str | None = None
    present: int = 0
    summary: Record = field(default_factory=dict)
    bars: list[Record] = field(default_factory=list)


def store_profiles(db: Database) -> None:
    """Fill `profiles` and `histograms`."""
    [(target, weight)] = db.rows("select target, weight_column from run_info")
    classifies = stored_task(db).classifies
    profiler = _Profiler(db, weight)
    columns = db.rows("select name, type, role, sentinels from columns order by position")
    profiles = [
        _plan(name, type_, role, codes, is_class=name == target and classifies)
        for name, type_, role, codes in columns
    ]
    amounts = [p for p in profiles if p.name == target and p.kind == "number"]
    profiler.measure(amounts, bars=TARGET_BARS)
    logs = [
        _Profile(p.name, "number", f"ln(1 + {p.value})", transform="log1p")
        for p in amounts
        if p.present and p.summary["minimum"] >= 0
    ]
    profiler.measure(logs, bars=TARGET_BARS)
    ranged = [p for p in profiles if p.kind in ("number", "date") and p not in amounts]
    profiler.measure(ranged, bars=COLUMN_BARS)
    profiler.count([p for p in profiles if p.kind in ("level", "other")])
    _store(db, profiles + logs, profiler.rows)


def _store(db: Database, profiles: Sequence[_Profile], rows: int) -> None:
    summaries, bars = [], []
    for p in profiles:
        key = {"name": p.name, "transform": p.transform}
        counts = {"kind": p.kind, "rows": rows, "missing": rows - p.present}
        summaries.append(key | counts | p.summary)
        bars += [key | bar for bar in p.bars]
    _insert(db, "profiles", summaries)
    _insert(db, "histograms", bars)


def _plan(name: str, type_: str, role: str, sentinels: list[float], *, is_class: bool) -> _Profile:
    column = blanking(identifier(name), sentinels if role == "target" else ())
    family = family_of(type_)
    if family == "nested" or role in ("identifier", "text"):
        return _Profile(name, "other", f"if({column} is null, null, '')")
    if not is_class and role not in ("category", "group"):
        if family == "number":
            return _Profile(name, "number", f"{column}::double")
        if family == "date":
            return _Profile(name, "date", f"if(isfinite({column}), epoch({column}), null)")
    if type_ in ("FLOAT", "DOUBLE"):
        column = f"if(isfinite({column}), {column}, null)"
    return _Profile(name, "level", f"{column}::varchar")


class _Profiler:
    def __init__(self, db: Database, weight_column: str | None) -> None:
        self.db = db
        self.rows: int = db.value("select count(*) from source")
        self.weight = "1e0"
        if weight_column:
            weight = f"{identifier(weight_column)}::double"
            self.weight = f"if(isfinite({weight}) and {weight} > 0, {weight}, 0)"

    def measure(self, profiles: Sequence[_Profile], *, bars: int) -> None:
        """Find the range of each number or date, then its histogram, mean and skew."""
        for batch in self._batches(profiles):
            cells = self._cells(dict(enumerate(batch)))
            stride = 1 + self.rows // QUARTILE_ROWS
            query = load("profile/ranges", cells=cells, bars=bars, fence=FENCE, stride=stride)
            found = self.db.records(query)
            grids = {extent["slot"]: _grid(extent) for extent in found}
            if not grids:
                continue
            rows = ", ".join(
                f"({slot}, {', '.join(map(literal, grid.values()))})"
                for slot, grid in grids.items()
            )
            counted = self.db.records(load("profile/bars", cells=cells, grids=rows))
            by_slot = {slot: list(group) for slot, group in groupby(counted, lambda b: b["slot"])}
            for extent in found:
                slot = extent["slot"]
                _describe(batch[slot], extent, grids[slot], by_slot[slot])

    def count(self, profiles: Sequence[_Profile]) -> None:
        """Count each column's values, and find the commonest."""
        for batch in self._batches(profiles):
            counts = self.db.rows(load("profile/counts", cells=self._cells(dict(enumerate(batch)))))
            for slot, present, variety in counts:
                batch[slot].present = present
                if variety > MOST_LEVELS:
                    batch[slot].kind = "other"
            listed = {slot: p for slot, p in enumerate(batch) if p.kind == "level"}
            if not listed:
                continue
            query = load("profile/levels", cells=self._cells(listed), most=COMMONEST_LEVELS)
            for slot, levels, commonest in self.db.rows(query):
                batch[slot].summary = {"levels": levels}
                batch[slot].bars = [{"bar": bar} | level for bar, level in enumerate(commonest)]

    def _batches(self, profiles: Sequence[_Profile]) -> Iterator[Sequence[_Profile]]:
        size = min(COLUMNS_PER_QUERY, max(1, CELLS_PER_QUERY // max(1, self.rows)))
        return (profiles[start : start + size] for start in range(0, len(profiles), size))

    def _cells(self, profiles: Mapping[int, _Profile]) -> str:
        """One row per cell. A union would name the table, and all its columns, once for each."""
        values = ", ".join(profile.value for profile in profiles.values())
        items = f"unnest({list(profiles)}) as slot, unnest([{values}]) as value"
        if len(profiles) == 1:
            items = f"{min(profiles)} as slot, {values} as value"
        return f"select _row, {items}, {self.weight} as weight from source"


def _grid(extent: Record) -> dict[str, float]:
    """Return the constants that put a column's values into bars, as bars.sql orders them."""
    minimum, width = extent["minimum"], extent["width"]
    first = math.floor(extent["least_drawn"] / width + _EDGE_ERROR)
    return {
        "width": width,
        "first_bar": float(first),
        "last_bar": float(math.floor(extent["greatest_drawn"] / width + _EDGE_ERROR) - first),
        "minimum": minimum,
        "half_range": extent["maximum"] / 2 - minimum / 2 or 1.0,
    }


def _describe(
    profile: _Profile, extent: Record, grid: dict[str, float], bars: Sequence[Record]
) -> None:
    total = sum(bar["weight"] for bar in bars) or 1.0
    first, second, third = (
        sum(bar[f"{order}_power"] for bar in bars) / total for order in ("first", "second", "third")
    )
    variance = second - first**2
    third_moment = third - 3 * first * variance - first**3
    profile.present = extent["present"]
    profile.summary = {name: extent[name] for name in ("whole", "minimum", "maximum")} | {
        "mean": extent["minimum"] * (1 - first) + extent["maximum"] * first,
        "skew": third_moment / variance**1.5 if variance > _NO_VARIANCE else None,
    }
    for bar in bars:
        place, low = bar["bar"], (grid["first_bar"] + bar["bar"]) * grid["width"]
        high = None if place > grid["last_bar"] else low + grid["width"]
        edges = {"bar": place - bars[0]["bar"], "low": None if place < 0 else low, "high": high}
        profile.bars.append(edges | {"rows": bar["rows"], "weight": bar["weight"]})


def _insert(db: Database, table: str, records: Sequence[Record]) -> None:
    """Send rows as one JSON text: binding thousands of parameters takes longer than profiling."""
    db.run(
        f"insert into {table} select unnest(from_json($records, $shape), recursive := true)",
        records=json.dumps(records),
        shape=json.dumps([db.column_types(table)]),
    )
