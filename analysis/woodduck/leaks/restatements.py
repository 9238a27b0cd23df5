"""Find columns that restate the target, alone or together."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from woodduck.arrays import Floats, some_of
from woodduck.columns.association import correlation
from woodduck.columns.column import Column
from woodduck.columns.recoding import recoded_rows
from woodduck.leaks.formula_search import find_formula
from woodduck.leaks.identities import Leak, Term, identity, in_rows

_MOST_ROWS, _MANY_VALUES = 20_000, 20
# A column whose ranks follow the target's less than this is not worth the test for a copy.
_LEAST_CORRELATION = 0.8
# A copy that is filled in for more of the rows than this has had its test as a whole.
_MOSTLY_FILLED = 0.95
# On another scale, a column has one value in this many at least, and few of them step back.
_DETAIL_KEPT, _STEPS_BACK, _SAME_CURVE = 10, 0.005, 0.99999


def find_leaks(columns: Sequence[Column], target: Column) -> list[Leak]:
    """A target of words is given as text, so that it is never treated as an amount."""
    rows = some_of(len(target.values), _MOST_ROWS)
    columns, target = [column.take(rows) for column in columns], target.take(rows)
    columns = [c for c in columns if len(c.distinct) > 1 and c.family != "nested"]
    leaks = [leak for column in columns if (leak := _restatement(column, target))]
    if target.family == "text":
        return leaks
    while True:
        found = {name for leak in leaks for name in leak.columns}
        if not (leak := find_formula([c for c in columns if c.name not in found], target)):
            return leaks
        leaks.append(leak)


def _restatement(column: Column, target: Column) -> Leak | None:
    filled, labels = column.take(~column.missing), target.take(~column.missing)
    amounts = "text" not in (column.family, target.family) and len(labels.distinct) > 2
    if column.missing.mean() <= 0.5 and (
        leak := (_rescaling(filled, labels) if amounts else None) or _recoding(filled, labels)
    ):
        return leak
    if not amounts:
        return None
    # A copy may be mostly blank, or have a value such as 0 or -999 in place of blanks.
    counts = np.bincount(filled.codes)
    rows = np.flatnonzero(filled.codes != counts.argmax())
    if len(counts) <= _MANY_VALUES or len(rows) > _MOSTLY_FILLED * len(column.values):
        return None
    filled, labels = filled.take(rows), labels.take(rows)
    if correlation(filled.codes, labels.codes) < _LEAST_CORRELATION:
        return None
    leak = identity([Term.of(filled)], np.ones(1), labels, False)
    return replace(leak, identity=f"where it is filled in, {leak.identity}") if leak else None


def _rescaling(column: Column, target: Column) -> Leak | None:
    if abs(correlation(column.codes, target.codes)) < _LEAST_CORRELATION:
        return None
    if leak := identity([Term.of(column)], np.ones(1), target, False):
        return leak
    if len(target.distinct) > _MANY_VALUES and _rises_with(column, target):
        return Leak((column.name,), f"{column.name} is {target.name} on another scale")
    return None


def _recoding(column: Column, target: Column) -> Leak | None:
    if (matches := recoded_rows(column, target)) is None:
        return None
    return Leak((column.name,), f"{column.name} is a recoding of {target.name} {in_rows(matches)}")


def _rises_with(column: Column, target: Column) -> bool:
    """Whether the two put the rows in one order, or in opposite ones, in like detail."""
    fewer, more = sorted([len(column.distinct), len(target.distinct)])
    if fewer < max(_MANY_VALUES, more / _DETAIL_KEPT):
        return False
    # Any two series that only grow share one order, so there the curve itself must fit.
    if abs(np.sign(np.diff(target.values)).mean()) > 0.5 and not _on_a_log_scale(column, target):
        return False
    direction = np.sign(correlation(column.codes, target.codes)) * target.codes
    steps = np.diff(direction[np.lexsort((direction, column.codes))])
    return bool((steps < 0).sum() <= _STEPS_BACK * fewer)


def _on_a_log_scale(column: Column, target: Column) -> bool:
    def scales(values: Floats) -> list[Floats]:
        logs = [np.log(values + shift) for shift in (0, 1) if values.min() + shift > 0]
        return [values, *logs]

    pairs = product(scales(column.values), scales(target.values))
    return any(abs(correlation(one, other)) > _SAME_CURVE for one, other in pairs)
