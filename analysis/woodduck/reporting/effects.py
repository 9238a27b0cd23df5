"""Read a driver's stored effect, and keep the points that a chart has room for and may show."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from statistics import median
from typing import NamedTuple

from woodduck.reporting.charts.plot import MOST_SERIES
from woodduck.reporting.rows import ImportanceRow
from woodduck.reporting.run import RunFacts
from woodduck.sqltext import literal
from woodduck.wording.formats import day, trimmed

MOST_LEVELS, FEW_VALUES = 8, 6


class EffectPoint(NamedTuple):
    """A category has a `value` and the others a `number`; only classes have an index."""

    kind: str
    position: int
    value: str
    number: float
    class_index: int
    prediction: float
    actual: float | None
    actual_error: float | None
    rows: int | None
    is_range: bool | None
    levels: int | None
    moved_with: list[str] | None
    credited: list[str] | None


@dataclass(frozen=True)
class Effect:
    """A driver's effect: one series of points, or one for each class, the liveliest first."""

    name: str
    # The column or feature whose labels its values go by.
    field: str
    kind: str
    series: list[list[EffectPoint]]
    sql: str
    # Of the driver, or of the one that it stands in for.
    share: float
    by_level: bool

    @property
    def points(self) -> list[EffectPoint]:
        return self.series[0]

    @property
    def swing(self) -> float:
        return _swing(self.points)

    def where(self, run: RunFacts, point: EffectPoint) -> str:
        if self.kind == "category" or (self.by_level and self.field.lower() in run.labels):
            return run.label(self.field, point.value)
        if self.kind == "date":
            return day(point.number)
        return f"{trimmed(point.number)}:00" if self.kind == "hour" else trimmed(point.number)


def effects_of(run: RunFacts, drivers: Sequence[ImportanceRow]) -> Iterator[Effect]:
    """Where a driver has no effect to show, as free text has none, a twin's stands in."""
    shown = set()
    for driver in drivers:
        tried = (_read(run, name, driver.share) for name in (driver.name, *(driver.twins or ())))
        if (effect := next(filter(None, tried), None)) and effect.name not in shown:
            shown.add(effect.name)
            yield effect


def _read(run: RunFacts, name: str, share: float) -> Effect | None:
    found = run.query(EffectPoint, "effects", name=literal(run.guard.named_levels.stored(name)))
    if not found.rows:
        return None
    field = next((row.feature for row in run.importance.rows if row.name == name), None) or name
    kind, count = found.rows[0].kind, len({row.position for row in found.rows})
    # Between a few numbers, a line would suggest other values.
    few = MOST_LEVELS if field.lower() in run.labels else FEW_VALUES
    by_level = kind == "category" or (kind == "number" and count <= few)
    rows = found.rows
    if run.fewest_rows > 1:
        rows = _well_founded(rows, run.fewest_rows, by_level=by_level)
    series = [list(points) for _, points in groupby(rows, lambda row: row.class_index)]
    series = sorted(series, key=_swing, reverse=True)[:MOST_SERIES]
    if not series or not _swing(series[0]):
        return None
    effect = Effect(name, field, kind, series, found.sql, share, by_level)
    return _most_telling(effect) if kind == "category" else effect


def _well_founded(rows: Sequence[EffectPoint], fewest: int, *, by_level: bool) -> list[EffectPoint]:
    """A run of the first format has no counts, and so shows no levels."""
    thin = {row.position for row in rows if (row.rows or 0) < fewest}
    if by_level:
        return [row for row in rows if row.position not in thin]
    return [row._replace(actual=None) if row.position in thin else row for row in rows]


def _most_telling(effect: Effect) -> Effect:
    """The highest, the lowest, the commonest, and then the furthest from the usual."""
    departures: dict[int, float] = {}
    for points in effect.series:
        usual = median(point.prediction for point in points)
        for point in points:
            departure = abs(point.prediction - usual)
            departures[point.position] = max(departure, departures.get(point.position, 0))
    descending = [p.position for p in sorted(effect.points, key=lambda point: -point.prediction)]
    furthest = sorted(departures, key=lambda position: -departures[position])
    wanted = [descending[0], descending[-1], effect.points[0].position, *furthest]
    kept = sorted(list(dict.fromkeys(wanted))[:MOST_LEVELS], key=descending.index)
    by_position = [{point.position: point for point in points} for points in effect.series]
    return replace(effect, series=[[points[at] for at in kept] for points in by_position])


def _swing(points: Sequence[EffectPoint]) -> float:
    return float(max(p.prediction for p in points) - min(p.prediction for p in points))
