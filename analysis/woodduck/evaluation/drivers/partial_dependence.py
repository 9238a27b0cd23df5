"""Partial dependence, with twins moved together, beside the target's actual means."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from woodduck.arrays import Floats, Integers
from woodduck.columns.column import SAMPLE
from woodduck.evaluation.drivers.permutation_importance import PermutationImportance
from woodduck.evaluation.drivers.twins import Twins
from woodduck.evaluation.drivers.what_if import LOOKED_UP, Change, Driver, WhatIf
from woodduck.evaluation.holdout import Tested
from woodduck.sqltext import identifier, literal
from woodduck.tasks.task import Task
from woodduck.warehouse import Record

# Models pool the levels that are rarer than this.
_FEWEST_LEVEL_ROWS = 3
# A number with more values than this is taken at quantiles, each with enough rows for a mean.
_FEW_VALUES = 24
_FEWEST_QUANTILES, _MOST_QUANTILES, _ROWS_A_QUANTILE = 7, 16, 25
# The most extreme rows would stretch the axis, and are not typical.
_TAIL = 0.02
NO_POINT = -1
_MOST_DRIVERS, _LEAST_SHARE, _MOST_CLASSES = 6, 0.005, 6
# The holdout rows behind each point: fewer where the points are many, to keep within a budget.
_MOST_ROWS, _FEWEST_ROWS, _ROWS_A_DRIVER = 60, 6, 1800
# Of more levels than are stored, a first look with few rows picks out the telling ones.
_MOST_STORED, _MOST_TRIED = 60, 300
# Where features look at neighbouring rows, each point costs a pass over the whole table.
_MOST_STORED_ALONE = 16
# As in target encoding, a level's mean is shrunk as if it had this many usual rows more.
_USUAL_ROWS = 10
# A driver takes the credit if that is beyond chance, and it takes this much of what the first does.
_STANDARD_ERRORS, _NOTABLE_CREDIT, _MOST_CREDITED = 2, 0.25, 3
_HOUR = 3600


@dataclass(frozen=True)
class Grid:
    # For each point, the position of a row that has its value.
    examples: Integers
    # For each row of the sample, the point that has its value or is nearest; or NO_POINT.
    point_of: Integers

    def __len__(self) -> int:
        return len(self.examples)

    def sums(self, values: Floats) -> Floats:
        return np.bincount(self.point_of - NO_POINT, values, len(self) + 1)[1:].astype(float)

    def only(self, points: Integers) -> "Grid":
        renumbered = np.full(len(self) + 1, NO_POINT)
        renumbered[points] = np.arange(len(points))
        return Grid(self.examples[points], renumbered[self.point_of])


def grid_of(driver: Driver) -> Grid:
    """Levels come commonest first, and numbers in order."""
    known = np.flatnonzero(np.isfinite(driver.values))
    distinct, first, codes, counts = np.unique(
        driver.values[known], return_index=True, return_inverse=True, return_counts=True
    )
    point_of = np.full(len(driver.values), NO_POINT)
    point_of[known] = codes
    every_value = Grid(known[first], point_of)
    common = np.flatnonzero(counts >= _FEWEST_LEVEL_ROWS)
    # Free text has a few values that happen to repeat, but they say nothing of the rest.
    mostly_common = counts[common].sum() > len(known) / 2
    if driver.kind == "category":
        by_size = common[np.argsort(-counts[common], kind="stable")]
        return every_value.only(by_size if mostly_common else by_size[:0])
    if len(distinct) <= _FEW_VALUES:
        return every_value.only(common if len(common) > 1 else np.arange(len(distinct)))
    points = _quantiles(codes)
    middles = distinct[points[:-1]] / 2 + distinct[points[1:]] / 2
    point_of[known] = np.searchsorted(middles, driver.values[known])
    return Grid(known[first[points]], point_of)


def _quantiles(codes: Integers) -> Integers:
    count = int(np.clip(len(codes) // _ROWS_A_QUANTILE, _FEWEST_QUANTILES, _MOST_QUANTILES))
    shares = np.linspace(_TAIL, 1 - _TAIL, count)
    points = np.unique(np.quantile(codes, shares, method="nearest"))
    if len(points) <= count / 2:
        # One value, such as 0, fills most rows.
        usual = np.bincount(codes).argmax()
        points = np.union1d(np.quantile(codes[codes != usual], shares, method="nearest"), [usual])
    return points.astype(np.int64)


class PartialDependence:
    def __init__(
        self, task: Task, what_if: WhatIf, importance: PermutationImportance, twins: Twins
    ) -> None:
        self._what_if, self._maker, self._holdout = what_if, what_if.maker, what_if.tested
        self._importance, self._twins, self._task = importance, twins, task
        sample = what_if.maker.sample
        self._weight = np.ones(len(sample.target)) if sample.weight is None else sample.weight
        self._classes = self._shown_classes(task)
        self._outcomes = [sample.target if k is None else sample.target == k for k in self._classes]

    def records(self) -> Iterator[Record]:
        grids = {driver: self._telling(driver, grid) for driver, grid in self._leading().items()}
        # Drivers share a pass through the SQL where they can, since each pass has a fixed cost.
        for rows in dict.fromkeys(map(_rows_for, grids.values())):
            alike = {driver: grid for driver, grid in grids.items() if _rows_for(grid) == rows}
            changes = [self._changes(driver, grid) for driver, grid in alike.items()]
            predicted = self._predicted([one for own in changes for one in own], rows)
            parts = np.split(predicted, np.cumsum([len(own) for own in changes])[:-1])
            for (driver, grid), part in zip(alike.items(), parts, strict=True):
                yield from self._records(driver, grid, part)

    def _shown_classes(self, task: Task) -> Sequence[int | None]:
        if task.outputs <= 2:
            return [1] if task.classifies else [None]
        sizes = np.bincount(task.strata(self._maker.sample.target), self._weight)
        return sorted(np.argsort(-sizes, kind="stable")[:_MOST_CLASSES].tolist())

    def _leading(self) -> dict[Driver, Grid]:
        """Free text has no values to try, so its twins stand in for it."""
        importance, found = self._importance, dict[str, tuple[Driver, Grid]]()
        for driver in importance.ranked[:_MOST_DRIVERS]:
            if importance.share(driver) <= _LEAST_SHARE:
                break
            for one in (driver, *self._twins.of(driver)):
                axis = _axis(one)
                if len(grid := grid_of(axis)) > 1:
                    found.setdefault(axis.name, (axis, grid))
                    break
        return dict(found.values())

    def _telling(self, driver: Driver, grid: Grid) -> Grid:
        """Of many levels, keep the commonest, and those that move the prediction most each way."""
        alone = self._maker.whole_batch
        most = _MOST_STORED_ALONE if alone else _MOST_STORED
        if driver.kind != "category" or len(grid) <= most:
            return grid
        weight = self._weight / self._weight.mean()
        sizes = grid.sums(weight) + _USUAL_ROWS
        shrunk = [grid.sums(weight * _centred(one, weight)) / sizes for one in self._outcomes]
        grid = grid.only(_extremes(np.column_stack(shrunk), most if alone else _MOST_TRIED))
        if len(grid) <= most:
            return grid
        predicted = self._predicted(self._changes(driver, grid), _rows_for(grid))
        return grid.only(_extremes(predicted - np.median(predicted, axis=0), most))

    def _records(self, driver: Driver, grid: Grid, predicted: Floats) -> Iterator[Record]:
        texts, weight = self._texts(driver, grid), self._weight
        rows, total = grid.sums(np.ones(len(weight))), grid.sums(weight)
        moved_with = [twin.name for twin in self._twins.of(driver)]
        levels = len(np.unique(driver.values[np.isfinite(driver.values)]))
        points = [
            {"name": driver.name, "kind": driver.kind, "moved_with": moved_with, "levels": levels}
            | {"position": at, "value": text, "rows": int(rows[at]), **_place(driver, grid, at)}
            for at, text in enumerate(texts)
        ]
        for k, outcome, effect in zip(self._classes, self._outcomes, predicted.T, strict=True):
            actual = grid.sums(weight * outcome) / total
            variance = np.average(_centred(outcome, weight) ** 2, weights=weight)
            errors = np.sqrt(variance * grid.sums(weight**2)) / total
            credited = self._credited(driver, grid, actual - effect, k or 0)
            for at, point in enumerate(points):
                yield point | {
                    "class": k,
                    "prediction": float(effect[at]),
                    "actual": float(actual[at]),
                    "actual_error": float(errors[at]),
                    "credited": credited,
                }

    def _texts(self, driver: Driver, grid: Grid) -> list[str]:
        if driver.kind == "hour":
            return [f"{hour:.0f}" for hour in driver.values[grid.examples]]
        row_ids = self._maker.sample.row_ids[grid.examples].tolist()
        table = LOOKED_UP if driver.lookup else SAMPLE
        query = (
            f"select _row, shown.{identifier(driver.field)}::varchar from {table} as shown "
            "where _row in (select unnest($row_ids))"
        )
        texts = dict(self._maker.db.rows(query, row_ids=row_ids))
        return [texts[row] for row in row_ids]

    def _changes(self, driver: Driver, grid: Grid) -> list[Change]:
        """One for each point. Twins take their values from the rows at that point."""
        count = len(_typical_rows(self._holdout, self._task, _rows_for(grid))[0])
        twins = [self._moving_with(driver, twin) for twin in self._twins.of(driver)]
        random, changes = np.random.default_rng(0), []
        for point, text in enumerate(self._texts(driver, grid)):
            example = grid.examples[point]
            near = np.flatnonzero(grid.point_of == point) if twins else np.array([example])
            donors = random.permutation(near[_spaced(self._weight[near], count)])
            changes.append(
                Change.copying(twins, donors).setting(driver, _sql(driver, text), example)
            )
        return changes

    def _predicted(self, changes: Sequence[Change], rows: int) -> Floats:
        """The mean prediction by change and shown class."""
        picked, weight = _typical_rows(self._holdout, self._task, rows)
        found = self._what_if.predictions(changes, self._holdout.positions[picked])
        return np.average(found, axis=1, weights=weight)[:, [k or 0 for k in self._classes]]

    def _moving_with(self, driver: Driver, twin: Driver) -> Driver:
        """What is tied to the season would otherwise get the credit for the hour too."""
        hour = _axis(twin)
        by_day = hour.kind == "hour" and driver.name not in [t.name for t in self._twins.of(hour)]
        return replace(twin, keeps_time=True) if by_day else twin

    def _credited(self, driver: Driver, grid: Grid, gaps: Floats, output: int) -> list[str]:
        """The other drivers whose additions follow the gap between actual means and the effect."""
        positions = self._importance.positions
        placed = grid.point_of[positions] != NO_POINT
        if placed.sum() < _FEWEST_ROWS:
            return []
        weight, gap = self._weight[positions[placed]], gaps[grid.point_of[positions[placed]]]
        gap = weight * _centred(gap, weight)
        moved = {one.name for one in (driver, *self._twins.of(driver))}
        credit = {}
        for other, added in self._importance.additions.items():
            products = gap * (added[placed, output] - added[placed, output].mean())
            chance = _STANDARD_ERRORS * products.std() * np.sqrt(len(products))
            if other.name not in moved and products.sum() > chance:
                credit[other.name] = products.sum()
        ranked = sorted(credit, key=lambda name: -credit[name])[:_MOST_CREDITED]
        return [name for name in ranked if credit[name] >= _NOTABLE_CREDIT * credit[ranked[0]]]


def _centred(values: Floats, weight: Floats) -> Floats:
    return np.asarray(values - np.average(values, weights=weight))


def _rows_for(grid: Grid) -> int:
    return int(np.clip(_ROWS_A_DRIVER // len(grid), _FEWEST_ROWS, _MOST_ROWS))


def _axis(driver: Driver) -> Driver:
    """A timestamp that runs round the clock is shown by its hour."""
    if driver.kind != "date" or driver.lookup:
        return driver
    with np.errstate(invalid="ignore"):
        hours = driver.values // _HOUR % 24
    # A few odd hours are midnights in other time zones.
    runs_round = len(np.unique(hours[np.isfinite(hours)])) > 3
    return replace(driver, kind="hour", values=hours) if runs_round else driver


def _sql(driver: Driver, text: str) -> str:
    if driver.kind == "hour":
        return f"date_trunc('day', own.{identifier(driver.field)}) + to_hours({text})"
    return literal(text)


def _place(driver: Driver, grid: Grid, point: int) -> dict[str, float]:
    if driver.kind == "category":
        return {}
    near = driver.values[grid.point_of == point]
    number = driver.values[grid.examples[point]]
    return {"number": float(number), "lowest": float(near.min()), "highest": float(near.max())}


def _extremes(departures: Floats, count: int) -> Integers:
    """Points come commonest first. Keep some of those, each class's ends, and the furthest out."""
    points = np.concatenate(
        [
            departures.argmax(axis=0),
            departures.argmin(axis=0),
            np.arange(min(count // 4, len(departures))),
            np.argsort(-np.abs(departures).max(axis=1), kind="stable"),
        ]
    )
    return np.sort(list(dict.fromkeys(points.tolist()))[:count])


def _typical_rows(holdout: Tested, task: Task, count: int) -> tuple[Integers, Floats]:
    """A few rows from across the predictions' range, and weights that make them stand for all."""
    predictions, weight = holdout.predicted, holdout.scorer.weight
    if len(predictions) <= count:
        return np.arange(len(predictions)), weight
    # The likely rows of a rare class make most of its mean, so they are picked more often.
    need, order = np.ones(len(predictions)), np.argsort(predictions[:, 0])
    if task.classifies:
        usual = np.average(predictions, axis=0, weights=weight)
        need = (predictions[:, usual > 0] / usual[usual > 0]).mean(axis=1)
        order = np.lexsort([predictions.max(axis=1), predictions.argmax(axis=1)])
    picked, times = np.unique(order[_spaced((weight * need)[order], count)], return_counts=True)
    return picked, times / need[picked]


def _spaced(sizes: Floats, count: int) -> Integers:
    """Systematic sampling: evenly spaced places, each drawn in proportion to its size."""
    ends = np.cumsum(sizes)
    return np.asarray(np.searchsorted(ends, (np.arange(count) + 0.5) / count * ends[-1]))
