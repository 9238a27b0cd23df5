"""CHAID (Kass, 1980).

In each column, merge the two most alike levels until all that are left differ. Then split on the
column whose groups differ most surely, allowing for the number of ways to have merged them.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import exp, log

import numpy as np
from pydantic import Field

from woodduck.arrays import Floats, Integers, Mask
from woodduck.errors import WoodduckError, first_few
from woodduck.models.backends.growing import Column, Growing, Parameters, Part, category
from woodduck.models.backends.significance import Verdicts, bonferroni, chi_squared, f_test
from woodduck.models.candidates import Job
from woodduck.models.inputs import FIRST_LEVEL
from woodduck.models.multiway import Node
from woodduck.tasks.task import Task

# Columns with up to this many levels are merged side by side, which saves most of the time.
_NARROW = 16
# In place of a p-value, for a pair that may not merge.
_APART = -1.0


class ChaidParameters(Parameters):
    alpha_merge: float = Field(0.05, gt=0, le=1)
    alpha_split: float = Field(0.05, gt=0, le=1)
    max_depth: int = Field(3, ge=1, le=100)
    min_samples_split: int = Field(30, ge=2)
    min_samples_leaf: int = Field(10, ge=1)
    max_bins: int = Field(10, ge=2, le=255)
    # The levels of each category that has an order.
    ordered: dict[str, list[str]] = Field(default_factory=dict)

    def limits(self) -> list[str]:
        return [f"depth {self.max_depth}", f"splits significant at {self.alpha_split:g}"]


class Chaid(Growing[ChaidParameters]):
    parameters = ChaidParameters

    def suits(self, task: Task) -> bool:
        return True

    def grow(self, job: Job, given: ChaidParameters) -> Node:
        part = Part.whole(job)
        columns = [_column(job, part, k, given) for k in job.columns]
        root = part.leaf()
        _Grower(columns, given, chi_squared if part.classes else f_test).grow(root, part, depth=0)
        return root


def _column(job: Job, part: Part, input: int, given: ChaidParameters) -> Column:
    read = job.rows.inputs[input]
    if read.levels is None:
        return _binned(part, input, given)
    order = dict.fromkeys(given.ordered.get(read.feature, ()))
    if order and (lacking := [level for level in read.levels if level not in order]):
        raise WoodduckError(
            f"study.toml, model {job.candidate.name!r}: ordered lacks {first_few(lacking)} "
            f"for {read.feature!r}. List every level, as the data spells it."
        )
    codes = [FIRST_LEVEL + read.levels.index(level) for level in order if level in read.levels]
    return category(job.rows, input, codes)


def _binned(part: Part, input: int, given: ChaidParameters) -> Column:
    """A number's levels are its deciles, or its values if it has no more than ten."""
    values = np.ascontiguousarray(part.rows.matrix[:, input])
    known = ~np.isnan(values)
    if part.rows.weight is None:
        tops, counts = np.unique(values[known], return_counts=True)
    else:
        tops, which = np.unique(values[known], return_inverse=True)
        counts = np.bincount(which, part.counts[known])
    if len(tops) > given.max_bins:
        wanted = counts.sum() * np.arange(1, given.max_bins) / given.max_bins
        # A value that fills the last bins must not take the one before with it.
        ends = np.minimum(np.searchsorted(counts.cumsum(), wanted), len(tops) - 2)
        tops = np.append(tops[np.unique(ends)], tops[-1])
    places = np.zeros(len(values), dtype=np.uint8)
    for top in tops:
        places += ~(values <= top)
    return Column(input, places, np.append(tops, np.nan))


@dataclass(frozen=True)
class _Question:
    column: Column
    places: Integers
    # The group that each place has joined.
    joined: Integers
    statistics: dict[str, float]

    def doubt(self) -> tuple[float, float]:
        return self.statistics["log10_adjusted_p_value"], self.statistics["p_value"]


@dataclass(frozen=True)
class _Grower:
    columns: Sequence[Column]
    given: ChaidParameters
    test: Callable[[Floats], Verdicts]

    def grow(self, node: Node, part: Part, depth: int) -> None:
        given = self.given
        fewest = max(given.min_samples_split, 2 * given.min_samples_leaf)
        if depth == given.max_depth or part.size < fewest or not np.ptp(part.target):
            return
        narrow = [column for column in self.columns if len(column.values) <= _NARROW]
        batches = [narrow, *([one] for one in self.columns if len(one.values) > _NARROW)]
        questions = [one for batch in batches if batch for one in self._ask(batch, part)]
        best = min(questions, key=_Question.doubt, default=None)
        if not best or best.statistics["adjusted_p_value"] > given.alpha_split:
            return
        figures = {one.column.input: one.statistics for one in questions}
        node.statistics = figures.pop(best.column.input)
        node.rivals = {} if depth else figures
        groups = [best.places[best.joined == group] for group in np.unique(best.joined)]
        for rows, branch in zip(part.split(node, best.column, groups), node.branches, strict=True):
            self.grow(branch.node, rows, depth + 1)

    def _ask(self, columns: Sequence[Column], part: Part) -> Iterator[_Question]:
        """Yield the question of each column that has two or more large enough groups."""
        places, tallies = zip(*map(part.tally, columns), strict=True)
        levels = np.array([len(own) for own in places])
        tables = np.zeros((len(tallies[0]), levels.max(), len(columns)))
        for k, tally in enumerate(tallies):
            tables[:, : levels[k], k] = tally
        ordered = np.array([column.ordered for column in columns])
        floating = ordered & [own[-1] == c.missing for c, own in zip(columns, places, strict=True)]
        joined, sizes = self._merge(tables, levels, ordered, np.where(floating, levels - 1, -1))
        tested, groups = self.test(tables), np.isfinite(sizes).sum(axis=0).tolist()
        for k in np.flatnonzero(sizes.min(axis=0) >= self.given.min_samples_leaf).tolist():
            if groups[k] > 1:
                count = len(places[k])
                ways = bonferroni(count, groups[k], ordered=ordered[k], floating=floating[k])
                yield _Question(columns[k], places[k], joined[:count, k], _figures(tested, k, ways))

    def _merge(
        self, tables: Floats, levels: Integers, ordered: Mask, floating: Integers
    ) -> tuple[Integers, Floats]:
        """Merge within the tables. Return each level's group, and each group's size, or inf.

        Ordered levels merge only with their neighbours, but the `floating` one with any.
        """
        level = np.arange(tables.shape[1])
        joined = np.repeat(level[:, None], len(levels), axis=1)
        counts = tables.sum(axis=0) if self.test is chi_squared else tables[0]
        sizes = np.where(joined < levels, counts, np.inf)
        # The p-value of each pair, by column, earlier level and later level.
        first, second, each = level[:, None], level, (slice(None), None, None)
        near = ~ordered[each] | (second == first + 1) | (second == floating[each])
        k, a, b = np.nonzero(near & (first < second) & (second < levels[each]))
        alike = np.full(near.shape, _APART)
        groups = levels.copy()
        while True:
            alike[k, a, b] = alike[k, b, a] = self.test(tables[:, np.array([a, b]), k]).p
            # Once all pairs differ, a group that is too small joins the one that is most like it.
            differ = alike.max(axis=(1, 2)) <= self.given.alpha_merge
            large = self.given.min_samples_leaf <= sizes.T
            offered = np.where((large & differ[:, None])[:, :, None], _APART, alike)
            offered = offered.reshape(len(levels), -1)
            if not len(k := np.flatnonzero((groups > 2) & (offered.max(axis=1) > _APART))):
                return joined, sizes
            a, b = np.sort(np.divmod(offered[k].argmax(axis=1), len(level)), axis=0)
            tables[:, a, k] += tables[:, b, k]
            sizes[a, k] += sizes[b, k]
            tables[:, b, k], sizes[b, k] = 0, np.inf
            joined[:, k] = np.where(joined[:, k] == b, a, joined[:, k])
            groups[k] -= 1
            # The merged group has the neighbours of both, and is tested against them afresh.
            inherited = (alike[k, b] > _APART) & (b != floating[k])[:, None]
            alike[k, b] = alike[k, :, b] = _APART
            which, b = np.nonzero(((alike[k, a] > _APART) | inherited) & (level != a[:, None]))
            k, a = k[which], a[which]


def _figures(tested: Verdicts, k: int, ways: int) -> dict[str, float]:
    log_adjusted = tested.log_p(k) + log(ways)
    figures = {
        "statistic": float(tested.statistic[k]),
        "degrees_of_freedom": float(tested.freedom[k]),
        "p_value": float(tested.p[k]),
        "bonferroni": float(min(ways, sys.float_info.max)),
        "adjusted_p_value": exp(min(log_adjusted, 0)),
        "log10_adjusted_p_value": min(log_adjusted, 0) / log(10),
    }
    if tested.residual is not None:
        figures["residual_degrees_of_freedom"] = float(tested.residual[k])
    return figures
