"""Prepare the columns that scikit-learn's trees split on, and map their splits back to inputs."""

from dataclasses import dataclass

import numpy as np

from woodduck.arrays import Array, Floats
from woodduck.models.backends.scikit import Design
from woodduck.models.candidates import Job
from woodduck.models.inputs import CODES, MISSING, Rows
from woodduck.models.trees import Trees
from woodduck.tasks.task import Task

# Each level is shrunk as if by this many usual rows, which puts rare and unseen ones in the middle.
_PRIOR = 3


@dataclass(frozen=True)
class _DesignColumn:
    input: int
    # A category: the number that stands for each code.
    by_code: Floats | None = None
    # A category that the estimator regroups itself.
    native: bool = False
    # A number that is replaced by its bin: the upper edge of each bin but the last.
    edges: Floats | None = None
    fill: float | None = None


class TreeDesign(Design):
    def __init__(
        self, job: Job, *, binned: bool, regroups: bool = False, fills_blanks: bool = False
    ) -> None:
        """Numbers may be `binned` here. An estimator that `regroups` levels gets their codes."""
        candidate, rows, inputs = job.candidate, job.rows, job.rows.inputs
        bins = candidate.params.get("max_bins", CODES - 1) if binned else None
        self._columns: list[_DesignColumn] = []
        one_hot = set(candidate.one_hot) - set(candidate.regrouped)
        for column in job.columns:
            values = rows.matrix[:, column]
            if not inputs[column].is_category:
                self._columns.append(_number(column, values, bins, fills_blanks))
            elif inputs[column].feature in one_hot:
                marks = np.eye(CODES)[np.unique(values).astype(np.intp)]
                self._columns += [_DesignColumn(column, mark) for mark in marks]
            elif regroups:
                self._columns.append(_DesignColumn(column, np.arange(float(CODES)), native=True))
            else:
                ranks = _ranks(values.astype(np.intp), inputs[column].codes, rows, job.task)
                self._columns.append(_DesignColumn(column, ranks))
        # scikit-learn moves these to the front, and counts interaction_cst's positions after that.
        self._columns.sort(key=lambda column: not column.native)
        self.columns = [column.input for column in self._columns]
        self.native = [column.native for column in self._columns]

    def values(self, matrix: Floats, kind: type = float) -> Floats:
        design: Floats = np.empty((len(matrix), len(self._columns)), kind, order="F")
        for place, column in enumerate(self._columns):
            values = matrix[:, column.input]
            if column.by_code is not None:
                values = column.by_code[values.astype(np.intp)]
            elif column.edges is not None:
                values = np.where(np.isnan(values), np.nan, np.searchsorted(column.edges, values))
            elif column.fill is not None:
                values = np.where(np.isnan(values), column.fill, values)
            design[:, place] = values
        return design

    def to_inputs(self, trees: Trees) -> Trees:
        """Rewrite splits on design columns as splits on the inputs behind them."""
        code_sets = [trees.code_sets]
        order = np.argsort(trees.input, kind="stable")
        starts = np.searchsorted(trees.input[order], np.arange(len(self._columns) + 1))
        for place, column in enumerate(self._columns):
            nodes = order[starts[place] : starts[place + 1]]
            trees.input[nodes] = column.input
            if column.by_code is not None and not column.native:
                steps, which = np.unique(np.floor(trees.cut[nodes]), return_inverse=True)
                trees.code_set[nodes] = sum(map(len, code_sets)) + which
                code_sets.append(column.by_code <= steps[:, None])
            elif column.edges is not None:
                edges = np.append(column.edges, np.inf)
                bins = np.minimum(trees.cut[nodes], len(edges) - 1).astype(np.intp)
                trees.threshold[nodes] = trees.cut[nodes] = edges[bins]
            elif column.fill is not None:
                trees.missing_left[nodes] = column.fill <= trees.cut[nodes]
        trees.code_sets = np.concatenate(code_sets)
        categories = trees.code_set >= 0
        trees.threshold[categories] = trees.cut[categories] = np.nan
        trees.missing_left[categories] = trees.code_sets[trees.code_set[categories], MISSING]
        return trees


def _number(column: int, values: Floats, bins: int | None, fills_blanks: bool) -> _DesignColumn:
    present = values[~np.isnan(values)]
    if bins:
        return _DesignColumn(column, edges=_edges(present, bins))
    return _DesignColumn(column, fill=float(np.median(present)) if fills_blanks else None)


def _edges(values: Floats, bins: int) -> Floats:
    """Cut between neighbouring values, into bins of about equal counts that narrow in the tails."""
    distinct, counts = np.unique(values, return_counts=True)
    after = np.arange(len(distinct) - 1)
    if len(distinct) > bins:
        # One very common value, such as 0, must not use up the bins.
        sizes = np.minimum(counts, max(1, 2 * len(values) // bins))
        # A share of the bins goes by width, lest a long tail end up in a single one.
        widths = np.sqrt(np.diff(distinct, append=distinct[-1]) * sizes)
        widths = np.minimum(widths / widths.sum(), 1 / bins)
        reached = np.cumsum(0.5 * sizes / sizes.sum() + widths)
        after = np.unique(np.searchsorted(reached, np.arange(1, bins) * reached[-1] / bins))
        after = after[after < len(distinct) - 1]
    return distinct[after] / 2 + distinct[after + 1] / 2


def _ranks(codes: Array, count: int, rows: Rows, task: Task) -> Floats:
    """Order a category's levels so that one cut can part those with high and low targets."""
    weight = np.ones(len(codes)) if rows.weight is None else rows.weight / rows.weight.mean()
    sizes = np.bincount(codes, weight, count)
    if task.classifies:
        classes = int(rows.target.max()) + 1
        cells = codes * classes + task.strata(rows.target)
        sums = np.bincount(cells, weight, count * classes).reshape(count, classes)
    else:
        sums = np.bincount(codes, weight * rows.target, count)[:, None]
    shifts = (sums - np.outer(sizes, sums.sum(axis=0)) / sizes.sum()) / (sizes[:, None] + _PRIOR)
    direction = np.linalg.svd(shifts * np.sqrt(sizes)[:, None], full_matrices=False)[2][0]
    scores = shifts @ (direction if direction[-1] >= 0 else -direction)
    ranks = np.zeros(CODES)
    ranks[:count] = np.unique(scores, return_inverse=True)[1]
    return ranks
