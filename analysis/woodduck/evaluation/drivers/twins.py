"""Find drivers that are closely tied: one can largely be told from the other, as sex from title."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from woodduck.arrays import Floats, Integers
from woodduck.evaluation.drivers.what_if import Driver
from woodduck.models.inputs import Rows

# One accounts for this share of the other's variation, as with a correlation of 0.8. Changing
# either alone then makes rows that are unlike any that the model learned from.
_TIED = 0.64
# A code with more levels than a number has bins tells something of most columns, so it must
# tell nearly all.
_BINS, _TIED_TO_A_CODE = 16, 0.9
# A level needs this many rows on average to predict anything, and a driver this many rows off
# its commonest value to be predicted.
_ROWS_A_LEVEL, _FEWEST_UNUSUAL = 3, 10
# Two levels are the same from this correlation, and tie their columns from this share of the rows.
_SAME_ROWS, _SIZEABLE = 0.95, 0.1


@dataclass(frozen=True)
class _View:
    """Values as codes from 0: a category's levels, or a number's bins in order, blanks last."""

    codes: Integers
    count: int
    ordered: bool
    has_blanks: bool

    @property
    def enough(self) -> float:
        return _TIED if self.ordered or self.count <= _BINS else _TIED_TO_A_CODE


class Twins:
    def __init__(self, drivers: Sequence[Driver], positions: Integers, rows: Rows) -> None:
        """`rows` are those at `positions`. A text column can only be seen through their matrix."""
        self._positions, matrix = positions, rows.matrix
        self._views = {driver: [self._own_view(driver)] for driver in drivers}
        for driver, views in self._views.items():
            views += [
                _view(matrix[:, place], ordered=not rows.inputs[place].is_category)
                for place in driver.inputs
                if not np.array_equal(matrix[:, place], driver.values[positions], equal_nan=True)
            ]
        self._found: dict[Driver, list[Driver]] = {}

    def of(self, driver: Driver) -> list[Driver]:
        """`driver` may also be a part of one of the drivers, such as a date's hour."""
        if driver not in self._found:
            views = self._views.get(driver) or [self._own_view(driver)]
            self._found[driver] = [
                other
                for other, others in self._views.items()
                if other.name != driver.name and _are_tied(views, others)
            ]
        return self._found[driver]

    def _own_view(self, driver: Driver) -> _View:
        return _view(driver.values[self._positions], ordered=driver.kind != "category")


def _view(values: Floats, *, ordered: bool) -> _View:
    blank = np.isnan(values)
    if ordered and len(np.unique(values)) > _BINS:
        edges = np.quantile(values[~blank], np.arange(1, _BINS) / _BINS, method="lower")
        values = np.where(blank, np.nan, np.searchsorted(edges, values))
    distinct, codes = np.unique(values, return_inverse=True)
    return _View(codes, len(distinct), ordered, bool(blank.any()))


def _are_tied(one: Sequence[_View], other: Sequence[_View]) -> bool:
    """The first view of each is its own value, which some view of the other must predict."""
    pairs = [(view, other[0]) for view in one] + [(view, one[0]) for view in other]
    return _share_a_level(one[0], other[0]) or any(
        _accounted_for(told, by=view) >= view.enough for view, told in pairs
    )


def _share_a_level(one: _View, other: _View) -> bool:
    """Whether two categories mark the same rows with a level, as in "no internet service"."""
    if any(view.ordered or not 2 <= view.count <= _BINS for view in (one, other)):
        return False
    both = _counts(one, other) / len(one.codes)
    first, second = both.sum(axis=1, keepdims=True), both.sum(axis=0)
    phi = (both - first * second) / np.sqrt(first * (1 - first) * second * (1 - second))
    sizeable = np.minimum(both, 1 - both) >= max(_SIZEABLE, _FEWEST_UNUSUAL / len(one.codes))
    return bool((sizeable & (phi >= _SAME_ROWS)).any())


def _counts(down: _View, across: _View) -> Integers:
    cells = np.bincount(
        down.codes * across.count + across.codes, minlength=down.count * across.count
    )
    return cells.reshape(down.count, across.count)


def _accounted_for(told: _View, *, by: _View) -> float:
    """The adjusted R² of ranks for a number, and Goodman and Kruskal's tau for a category."""
    if max(by.count, told.count) * _ROWS_A_LEVEL > len(by.codes):
        return 0.0
    table = _counts(by, told)
    # Two columns that are blank together need not say the same where they are filled.
    table = table[:, :-1] if told.has_blanks else table
    table = table[table.any(axis=1)]
    sizes, totals, rows = table.sum(axis=1), table.sum(axis=0), table.sum()
    mostly_blank = rows < len(by.codes) / 2
    if mostly_blank or rows - totals.max() < _FEWEST_UNUSUAL or len(sizes) * _ROWS_A_LEVEL > rows:
        return 0.0
    if told.ordered:
        ranks = np.cumsum(totals) - totals / 2 - rows / 2
        total = totals @ ranks**2
        left = total - ((table @ ranks) ** 2 / sizes).sum()
    else:
        total = rows - (totals**2).sum() / rows
        left = rows - ((table**2).sum(axis=1) / sizes).sum()
    return float(1 - left / total * (rows - 1) / (rows - len(sizes)))
