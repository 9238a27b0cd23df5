"""The values at which a driver's effect is taken, and the rows that belong to each."""

from dataclasses import dataclass

import numpy as np

from woodduck.arrays import Floats, Integers
from woodduck.evaluation.drivers.driver import Driver

# Models pool the levels that are rarer than this.
_FEWEST_ROWS = 3
# A number with more values than this is taken at quantiles, each with enough rows for a mean.
_FEW_VALUES = 24
_FEWEST_QUANTILES, _MOST_QUANTILES, _ROWS_A_QUANTILE = 7, 16, 25
# The most extreme rows would stretch the axis, and are not typical.
_TAIL = 0.02
NO_POINT = -1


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
    common = np.flatnonzero(counts >= _FEWEST_ROWS)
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
