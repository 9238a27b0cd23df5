"""Find the columns in which new rows are unlike the rows that a model learned from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from woodduck import sqltext
from woodduck.arrays import Floats
from woodduck.columns.column import as_number
from woodduck.drift import distance
from woodduck.errors import first_few
from woodduck.findings import Finding
from woodduck.sqltext import identifier, identifiers
from woodduck.warehouse import Database
from woodduck.warehouse.types import family_of

FEWEST_COMPARED_ROWS = 30
# About what a move of half a standard deviation gives.
LARGE = 0.2
# How often chance alone may pass for a change, in any column of a table.
_FALSE_ALARMS = 0.001
_FEWEST_SAMPLED, _MOST_ROWS, _MOST_CELLS = 1000, 20_000, 1_000_000
_FEWEST_STRETCHES, _MOST_STRETCHES = 3, 24
# A change must exceed that of every earlier stretch by this much.
_MARGIN = 0.05
# What has grown says more than what it has displaced. A value is named if it is most of it.
_DISPLACED, _MOST_OF_CHANGE = 0.8, 0.6
_MOST_NAMED = 3
_BEFORE, _AFTER = "memory.main.drift_before", "memory.main.drift_after"


@dataclass(frozen=True)
class Drift:
    name: str
    # The share of rows that would have to change for the column to look as it did, from 0 to 1.
    distance: float
    beyond_chance: bool
    # If beyond chance, what changed: "it is blank in 40% of rows, against 2% before".
    change: str | None

    @property
    def called_out(self) -> bool:
        return self.beyond_chance and self.distance >= LARGE


def drift_findings(db: Database, rows_sql: str, names: Sequence[str]) -> list[Finding]:
    """Compare a SELECT of `_row` and the source's columns with the rows that the run read."""
    used = db.rows("select name, type from columns where used order by position")
    types = {name: kind for name, kind in used if name in names}
    time = db.value("select time_column from run_info")
    drifts = measure_drift(db, "from source", rows_sql, types, time=time)
    return called_out(db, drifts, rows="the rows to predict", earlier="the training rows")


def called_out(db: Database, drifts: Sequence[Drift], *, rows: str, earlier: str) -> list[Finding]:
    """Word the large changes, those that the model relies on most first."""
    shares = dict(db.rows(sqltext.load("history/reliance")))
    shares[db.value("select target from run_info")] = 1
    large = [drift for drift in drifts if drift.called_out]
    large.sort(key=lambda drift: (-shares.get(drift.name, 0), -drift.distance))
    findings = []
    for drift in large[:_MOST_NAMED]:
        message = f"In {rows}, {drift.name} has changed from {earlier}: {drift.change}."
        findings.append(Finding("drift", message, (drift.name,), warning=True))
    if others := [drift.name for drift in large[_MOST_NAMED:]]:
        # A forecast measures no importance.
        less = ", but relied on less" if len(shares) > 1 else ""
        message = f"Also changed in {rows}{less}: {first_few(others)}."
        findings.append(Finding("drift", message, tuple(others)))
    return findings


def measure_drift(
    db: Database,
    before: str,
    after: str,
    types: Mapping[str, str],
    *,
    time: str | None,
    seasonal: bool = False,
) -> list[Drift]:
    """Compare columns of two SELECTs that have `_row`. Too few rows give no result.

    `time` is the column that orders the earlier rows, if one does. With `seasonal`, values are
    expected to trend and to come round again.
    """
    types = {name: kind for name, kind in types.items() if family_of(kind) != "nested"}
    rows_before = db.value(f"select count(*) from ({before})")
    rows_after = db.value(f"select count(*) from ({after})")
    if not types or min(rows_before, rows_after) < FEWEST_COMPARED_ROWS:
        return []
    order = identifiers([time, "_row"] if time else ["_row"])
    earlier = _sample(db, _BEFORE, before, rows_before, types, order)
    later = _sample(db, _AFTER, after, rows_after, types, "_row")
    stretch = rows_after / rows_before if time else 1.0

    drifts = []
    for (name, kind), old, new in zip(types.items(), earlier, later, strict=True):
        ordered = family_of(kind) in ("number", "clock")
        if family_of(kind) == "date" or name == time or (ordered and distance.moves_on(old, new)):
            # Time passes; all that can go wrong is that the values go missing.
            old, new = np.where(np.isnan(old), old, 0), np.where(np.isnan(new), new, 0)
        compared = distance.compare(old, new, ordered=ordered)
        real = compared.p_value < _FALSE_ALARMS / len(types)
        real = real and compared.distance > _usual_distance(old, stretch, ordered=ordered)
        real = real and not (seasonal and _is_in_season(old, new, stretch, ordered=ordered))
        change = _change(db, name, kind, compared, old, new) if real else None
        drifts.append(Drift(name, compared.distance, real, change))
    db.run(f"drop table {_BEFORE}; drop table {_AFTER}")
    return drifts


def _sample(
    db: Database, table: str, rows: str, count: int, types: Mapping[str, str], order: str
) -> list[Floats]:
    most = max(_FEWEST_SAMPLED, min(_MOST_ROWS, _MOST_CELLS // len(types)))
    query = sqltext.load("history/sample", columns=identifiers(types), rows=rows, order=order)
    db.run(f"create or replace table {table} as {query}", share=most / count)
    items = [f"{_number(name, kind)} as c{k}" for k, (name, kind) in enumerate(types.items())]
    return list(db.arrays(f"select {', '.join(items)} from {table} as given").values())


def _number(name: str, kind: str) -> str:
    cast = "::varchar" if family_of(kind) == "text" else ""
    return as_number(f"given.{identifier(name)}{cast}", kind)


def _usual_distance(values: Floats, share: float, *, ordered: bool) -> float:
    """How unlike the whole an earlier stretch of time has been: every July is unlike the year."""
    rows = max(FEWEST_COMPARED_ROWS, round(share * len(values)))
    if (count := min(len(values) // rows, _MOST_STRETCHES)) < _FEWEST_STRETCHES:
        return 0.0
    starts = np.linspace(0, len(values) - rows, count).astype(int)
    stretches = (values[start : start + rows] for start in starts)
    return _MARGIN + max(distance.compare(values, s, ordered=ordered).distance for s in stretches)


def _is_in_season(old: Floats, new: Floats, share: float, *, ordered: bool) -> bool:
    """Whether the new values are as like some earlier stretch as recent ones were to the next."""
    rows = min(max(FEWEST_COMPARED_ROWS, round(share * len(old))), len(old) // _FEWEST_STRETCHES)
    stretches = [old[end - rows : end] for end in range(len(old), rows - 1, -rows)]
    recent = pairwise(stretches[:_MOST_STRETCHES])
    usual = _MARGIN + max(distance.compare(a, b, ordered=ordered).distance for b, a in recent)
    return any(distance.compare(s, new, ordered=ordered).distance <= usual for s in stretches)


def _change(
    db: Database, name: str, kind: str, compared: distance.Comparison, old: Floats, new: Floats
) -> str:
    gaps, family = compared.gaps, family_of(kind)
    named = gaps[: distance.FIRST_COMMON_BIN + len(compared.common)]
    place = int(np.argmax(np.maximum(named, -_DISPLACED * named)))
    if abs(gaps[distance.MISSING_BIN]) >= compared.distance / 2:
        place = distance.MISSING_BIN
    elif family in ("number", "clock") and abs(gaps[place]) < _MOST_OF_CHANGE * compared.distance:
        return _moved(old, new, clock=family == "clock")
    if place >= distance.FIRST_COMMON_BIN:
        value = db.value(
            f"select min(given.{identifier(name)}::varchar) "
            f"from (from {_BEFORE} union all from {_AFTER}) as given "
            f"where {_number(name, kind)} = $number",
            number=float(compared.common[place - distance.FIRST_COMMON_BIN]),
        )
        number = "0" if value == "-0.0" else value.removesuffix(".0")
        what = repr(value[:60]) if family == "text" else number
    else:
        what = "blank" if place == distance.MISSING_BIN else "a value not seen before"
    was, now = (counts[place] / counts.sum() for counts in (compared.before, compared.after))
    return f"it is {what} in {now:.0%} of rows, against {was:.0%} before"


def _moved(old: Floats, new: Floats, *, clock: bool) -> str:
    def middle(values: Floats) -> str:
        ends = np.nanquantile(values, [0.1, 0.9])
        if clock:
            return " to ".join(f"{end // 3600:02.0f}:{end % 3600 // 60:02.0f}" for end in ends)
        return " to ".join(f"{end:,.0f}" if abs(end) >= 1000 else f"{end:.3g}" for end in ends)

    return f"most values are from {middle(new)}, against {middle(old)} before"
