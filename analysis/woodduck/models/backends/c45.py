"""C4.5 (Quinlan, 1993), with release 8's charge for a threshold (Quinlan, 1996).

Of the questions with at least average gain, ask the one with the highest gain ratio. Then prune
each subtree that is expected to make no fewer errors than a leaf would.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log2, sqrt
from statistics import NormalDist, fmean

import numpy as np
from pydantic import Field

from woodduck.arrays import Floats, Integers
from woodduck.models.backends.growing import Column, Growing, Parameters, Part, bits, category
from woodduck.models.candidates import Job
from woodduck.models.inputs import FIRST_LEVEL, Rows
from woodduck.models.multiway import Node

# Quinlan's constants. Each side of a threshold needs a tenth of the rows per class, up to 25.
_SIDE_SHARE, _AMPLE_SIDE = 0.1, 25
# A category with a level for every few rows has a gain that would inflate the average.
_MANY_LEVELS = 0.3
# A gain this near the average reaches it, and a leaf this near a subtree's errors replaces it.
_NEAR_GAIN, _NEAR_ERRORS = 1e-3, 0.1
# Figures that agree to this many decimals are equal, and the first of them wins.
_DECIMALS = 9
# Growth is recursive, and on noise it can peel off a few rows at a time.
_DEEPEST = 100


class C45Parameters(Parameters):
    confidence: float = Field(0.25, gt=0, le=0.5)
    min_samples_leaf: int = Field(2, ge=1)
    max_depth: int = Field(_DEEPEST, ge=1, le=_DEEPEST)
    max_branches: int | None = Field(None, ge=2)

    def limits(self) -> list[str]:
        depth = [f"depth {self.max_depth}"] if self.max_depth < _DEEPEST else []
        width = [f"at most {self.max_branches} branches a question"] if self.max_branches else []
        return [*depth, *width, f"pruned at confidence {self.confidence:g}"]


class C45(Growing[C45Parameters]):
    parameters = C45Parameters

    def grow(self, job: Job, given: C45Parameters) -> Node:
        rows, part = job.rows, Part.whole(job)
        columns = [
            (category if rows.inputs[k].is_category else _number)(rows, k) for k in job.columns
        ]
        root = part.leaf()
        _Grower(columns, given, part.size).grow(root, part, depth=0)
        return root


def _number(rows: Rows, input: int) -> Column:
    values, places = np.unique(np.append(rows.matrix[:, input], np.nan), return_inverse=True)
    return Column(input, places[:-1], values)


@dataclass(frozen=True)
class _Question:
    column: Column
    groups: Sequence[Integers]
    # One row per class, one column per answer.
    table: Floats
    threshold_cost: float = 0.0

    @cached_property
    def gain(self) -> float:
        return float(_gains(self.table[:, :, None])[0]) - self.threshold_cost

    @cached_property
    def statistics(self) -> dict[str, float]:
        information = float(bits(self.table.sum(axis=0) / self.table.sum()).sum())
        cost = {} if self.column.is_category else {"threshold_cost": self.threshold_cost}
        ratio = self.gain / information
        return {"gain": self.gain, "split_information": information, "gain_ratio": ratio, **cost}


@dataclass(frozen=True)
class _Grower:
    columns: Sequence[Column]
    given: C45Parameters
    size: float

    def grow(self, node: Node, part: Part, depth: int) -> tuple[float, float]:
        """Grow a leaf into a pruned tree. Return its errors before pruning, and those expected."""
        errors = part.size * (1 - float(node.value.max()))
        as_leaf = errors, expected_errors(errors, part.size, self.given.confidence)
        if not node.impurity or depth == self.given.max_depth:
            return as_leaf
        questions = [found for column in self.columns if (found := self._ask(column, part))]
        if not questions:
            return as_leaf
        usual = [one for one in questions if not self._has_many_levels(one.column)]
        average = fmean(one.gain for one in usual or questions)
        best = max(
            (one for one in questions if one.gain >= average - _NEAR_GAIN),
            key=lambda one: round(one.statistics["gain_ratio"], _DECIMALS),
        )
        if round(best.gain, _DECIMALS) <= 0:
            return as_leaf
        parts = zip(part.split(node, best.column, best.groups), node.branches, strict=True)
        made, expected = np.sum([self.grow(way.node, rows, depth + 1) for rows, way in parts], 0)
        if made >= errors - _NEAR_GAIN or as_leaf[1] <= expected + _NEAR_ERRORS:
            node.input, node.branches, node.missing, node.other = None, [], 0, 0
            return min(made, errors), as_leaf[1]
        figures = {q.column.input: q.statistics | {"average_gain": average} for q in questions}
        node.statistics = figures.pop(best.column.input)
        node.rivals = {} if depth else figures
        return made, expected

    def _has_many_levels(self, column: Column) -> bool:
        return column.is_category and len(column.values) - FIRST_LEVEL >= _MANY_LEVELS * self.size

    def _ask(self, column: Column, part: Part) -> _Question | None:
        """A category has an answer for each level, two of which must be common enough."""
        if part.size < 2 * (fewest := self.given.min_samples_leaf):
            return None
        places, table = part.tally(column)
        if not column.is_category:
            side = max(fewest, min(_SIDE_SHARE * part.size / part.classes, _AMPLE_SIDE))
            return _best_threshold(column, places, table, side)
        too_many = len(places) > (self.given.max_branches or np.inf)
        if too_many or (table.sum(axis=0) >= fewest).sum() < 2:
            return None
        return _Question(column, list(places[:, None]), table)


def _best_threshold(
    column: Column, places: Integers, table: Floats, side: float
) -> _Question | None:
    """Try each gap between values, with the missing ones on either side of it."""
    known = places[places != column.missing]
    below, missing = table[:, : len(known)].cumsum(axis=1)[:, :-1], table[:, len(known) :]
    gaps = below.shape[1]
    if missing.size:
        below = np.hstack([below, below + missing])
    tables = np.stack([below, table.sum(axis=1, keepdims=True) - below], axis=1)
    allowed = tables.sum(axis=0).min(axis=0) >= side - 10**-_DECIMALS
    if not (tried := int(allowed.sum())):
        return None
    best = int(np.where(allowed, _gains(tables).round(_DECIMALS), -1).argmax())
    missing_below, gap = divmod(best, gaps)
    # The threshold is the greatest value in the whole table that does not pass the gap's middle.
    low, high = known[gap : gap + 2]
    middle = column.values[low] / 2 + column.values[high] / 2
    cut = low + np.searchsorted(column.values[low + 1 : high], middle, side="right")
    groups = [np.append(known[: gap + 1], cut), known[gap + 1 :]]
    groups[1 - missing_below] = np.append(groups[1 - missing_below], places[len(known) :])
    question = _Question(
        column, groups, tables[:, :, best].copy(), log2(tried) / float(table.sum())
    )
    return question if question.gain > 0 else None


def _gains(tables: Floats) -> Floats:
    """The entropy before a question, less that after. The axes are class, answer and question."""
    classes = tables[:, :, 0].sum(axis=1)
    before = bits(classes).sum() - bits(classes.sum())
    after = bits(tables).sum(axis=(0, 1)) - bits(tables.sum(axis=0)).sum(axis=0)
    return np.asarray((before - after) / classes.sum())


def expected_errors(errors: float, size: float, confidence: float) -> float:
    """The upper confidence limit of a leaf's errors, as C4.5 approximates it."""
    if errors < 1:
        none = size * (1 - confidence ** (1 / size))
        return float(none + errors * (expected_errors(1, size, confidence) - none))
    if errors + 0.5 >= size:
        return max(size, errors)
    z, seen = NormalDist().inv_cdf(1 - confidence), errors + 0.5
    return (seen + z**2 / 2 + z * sqrt(seen * (1 - seen / size) + z**2 / 4)) / (1 + z**2 / size)
