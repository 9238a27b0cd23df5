"""Figures for a part of the rows, and whether they differ by more than chance."""

from dataclasses import dataclass, replace

import numpy as np

from woodduck.arrays import Array, Floats, Mask
from woodduck.splits.structure import Structure
from woodduck.tasks.metric import Metric
from woodduck.tasks.metrics.classes import ACCURACY, LOG_LOSS, PRECISION, classes_of
from woodduck.tasks.scoring import Ends, IntervalRule, Score, Scorer, Z, plain_interval

# The chance of calling any gap real when none is. All comparisons share it (Bonferroni).
FALSE_ALARM = 0.05
# Resampling fewer rows than this says nothing about a mean or a score.
FEWEST_ROWS = 10
# Ten stretches of time tell how much a figure varies between them.
_FREEDOM_IN_TIME = 9


@dataclass(frozen=True)
class Figure:
    score: Score
    # The rows behind it, of which unequal weights leave fewer.
    rows: float
    # The degrees of freedom of its variance.
    freedom: float
    rule: IntervalRule = plain_interval
    # Whether it is the share of its rows for which something holds.
    is_count: bool = False
    least_variance: float = 0.0

    @property
    def value(self) -> float:
        return self.score.value

    @property
    def variance(self) -> float:
        return max(self.score.row_variance, self.least_variance) + self.score.cluster_variance

    @property
    def is_testable(self) -> bool:
        return bool(np.isfinite(self.value)) and (self.is_count or self.rows >= FEWEST_ROWS)

    def no_surer_than(self, whole: "Figure", *, is_total: bool = False) -> "Figure":
        """A few rows can agree by luck, so they are never taken to vary less than all rows do."""
        share = max(self.rows, 1) / max(whole.rows, 1)
        scale = share if is_total else 1 / share
        return replace(self, least_variance=whole.score.row_variance * scale)

    def interval(self) -> Ends | None:
        """At 95%, if its rows can give one."""
        if not self.is_testable:
            return None
        if self.is_count:
            return self.bounds(FALSE_ALARM)
        more = self.variance * ((_student(self.freedom, FALSE_ALARM) / Z) ** 2 - 1)
        low, high = self.rule(self.score, (), self.score.row_variance + more)
        return (low, high) if low < high else None

    def bounds(self, chance: float) -> Ends:
        """The ends that the true figure is beyond with this chance."""
        reach = _student(self.freedom, chance)
        if not self.is_count:
            return self.value - reach * self.variance**0.5, self.value + reach * self.variance**0.5
        from scipy.special import betaincinv

        # Exact binomial bounds, for as many independent rows as these are worth (Korn and
        # Graubard, 1998). They hold where a share is 0 or 1, and resampling shows no doubt.
        share = min(max(self.value, 0.0), 1.0)
        spread = share * (1 - share)
        rows = min(self.rows, spread / self.variance) if spread and self.variance else self.rows
        rows *= min(1.0, _student(max(self.rows - 1, 1), chance) / reach) ** 2
        yes, no = rows * share, rows * (1 - share)
        low = float(betaincinv(yes, no + 1, chance / 2)) if yes else 0.0
        return low, float(betaincinv(yes + 1, no, 1 - chance / 2)) if no else 1.0

    def differs_from(self, other: "Figure", chance: float) -> bool:
        """By the interval of their difference, made from their own (Newcombe, 1998)."""
        lower, higher = sorted((self, other), key=lambda figure: figure.value)
        up, down = lower.bounds(chance)[1] - lower.value, higher.value - higher.bounds(chance)[0]
        gap = higher.value - lower.value
        return bool(gap > np.hypot(up, down) and not np.isclose(lower.value, higher.value, 1e-9, 0))


@dataclass(frozen=True)
class Part:
    """Some scored rows, and how they hang together."""

    scorer: Scorer
    structure: Structure

    def figure(self, score: Score, rule: IntervalRule = plain_interval) -> Figure:
        return Figure(score, *self._size(self.scorer.weight > 0), rule)

    def scored(self, metric: Metric, predicted: Floats) -> Figure:
        figure = self.figure(metric.score(self.scorer, predicted), metric.interval)
        rows = min(figure.rows, self._deciding_rows(metric, predicted))
        return replace(figure, rows=rows, freedom=max(min(figure.freedom, rows - 1), 1))

    def _deciding_rows(self, metric: Metric, predicted: Floats) -> int:
        """All class scores but two turn on the rows of the rarest class, or the rarest call."""
        if predicted.shape[1] == 1 or metric in (ACCURACY, LOG_LOSS):
            return len(predicted)
        sizes = np.bincount(self.scorer.actual.astype(np.intp), minlength=2)
        if predicted.shape[1] > 2:
            return int(sizes[sizes > 0].min())
        called = classes_of(predicted, self.scorer.threshold).sum()
        return int(min(*sizes, called) if metric == PRECISION else sizes.min())

    def mean(self, values: Floats, rule: IntervalRule = plain_interval) -> Figure:
        with np.errstate(all="ignore"):
            return self.figure(self.scorer.as_score(self.scorer.mean(values)), rule)

    def share(self, holds: Array, among: Mask | None = None) -> Figure:
        among = (self.scorer.weight > 0) & (True if among is None else among)
        with np.errstate(all="ignore"):
            score = self.scorer.as_score(self.scorer.sum(holds & among) / self.scorer.sum(among))
        return Figure(score, *self._size(among), is_count=True)

    def _size(self, among: Mask) -> tuple[float, float]:
        weight, units = self.scorer.weight[among], len(np.unique(self.structure.units[among]))
        rows = float(weight.sum() ** 2 / (weight**2).sum()) if len(weight) else 0.0
        # The rows of a single group or moment speak for that one alone.
        most = (
            rows if units < 2 else _FREEDOM_IN_TIME if self.structure.kind == "time" else units - 1
        )
        return rows, max(min(rows - 1, most), 1)


def _student(freedom: float, chance: float) -> float:
    # SciPy is slow to import, and most runs compare no groups.
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - chance / 2))
