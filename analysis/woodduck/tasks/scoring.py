"""Scores with bootstrap intervals. Each metric is a function of sums, so resampling is cheap."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from woodduck.arrays import Array, Floats, Integers

# The half-width of a 95% interval, in standard errors.
Z = 1.96
_RESAMPLES = 400
# One resample in this many lies beyond each end of a 95% interval.
_IN_EACH_TAIL = 40
# Ten stretches can't tell a stronger persistence from this one.
_MOST_PERSISTENCE = 0.7
# The holdout is one period and the next is another, so what varies between them counts twice.
_TWO_PERIODS = 2
# A few periods only roughly tell a variance. This is the square of Student's t over z, for five.
_FEW_PERIODS = 1.7
# A loss that may grow more than fivefold says "unknown" already.
_MOST_LOG_VARIANCE = 0.7


@dataclass(frozen=True)
class Score:
    """A value, what it was in each resample of the rows, and without each cluster of them."""

    value: float
    resampled: Floats
    left_out: Floats = field(default_factory=lambda: np.empty(0))
    # Whether the clusters are stretches of time, in order.
    in_time: bool = False

    @cached_property
    def row_interval(self) -> tuple[float, float]:
        finite = np.sort(self.resampled[np.isfinite(self.resampled)])
        tail = (len(finite) - 1) // _IN_EACH_TAIL
        low, high = (finite[tail], finite[-1 - tail]) if len(finite) else (self.value,) * 2
        return min(float(low), self.value), max(float(high), self.value)

    @property
    def row_variance(self) -> float:
        low, high = self.row_interval
        return ((high - low) / (2 * Z)) ** 2

    @property
    def cluster_variance(self) -> float:
        """What the rows of a cluster add by erring together: the jackknife's, less the rows'."""
        gaps = self.left_out[np.isfinite(self.left_out)]
        if (count := len(gaps)) < 2 or not (
            total := float(((gaps := gaps - gaps.mean()) ** 2).sum())
        ):
            return 0.0
        excess = max(0.0, total * (count - 1) / count - self.row_variance)
        # Stretches that resemble their neighbours count as fewer. 1 / count undoes a known bias.
        alike = float(gaps[1:] @ gaps[:-1]) / total + 1 / count if self.in_time else 0.0
        alike = min(max(alike, 0.0), _MOST_PERSISTENCE)
        return excess * (1 + alike) / (1 - alike)

    @property
    def interval(self) -> tuple[float, float]:
        return self.widened(self.cluster_variance)

    def widened(self, variance: float) -> tuple[float, float]:
        """The interval of the rows, with more variance added on both sides."""
        below, above = (np.hypot(end - self.value, Z * variance**0.5) for end in self.row_interval)
        return self.value - float(below), self.value + float(above)

    def map(self, function: Callable[[Floats], Floats]) -> Self:
        with np.errstate(all="ignore"):
            value, resampled, left_out = (
                function(part) for part in (np.array(self.value), self.resampled, self.left_out)
            )
        return replace(self, value=float(value), resampled=resampled, left_out=left_out)

    @np.errstate(invalid="ignore")
    def __sub__(self, other: "Score") -> "Score":
        return Score(
            self.value - other.value,
            self.resampled - other.resampled,
            self.left_out - other.left_out,
            self.in_time,
        )


class Scorer:
    """The rows that metrics judge. All share their resamples, so differences are paired."""

    # In a forecast: the usual change of each row's series, which MASE divides by.
    scale: Floats

    def __init__(
        self,
        actual: Floats,
        weight: Floats | None = None,
        *,
        threshold: float | None = None,
        blocks: Integers | None = None,
        clusters: Integers | None = None,
        in_time: bool = False,
        row_ids: Integers | None = None,
    ) -> None:
        """The rows of a block are drawn together. Without blocks, there are no intervals.

        Clusters of blocks are left out one at a time. `in_time` says that they are in order.
        `row_ids` are the rows' `_row` in source, whose columns a study's own metric may read.
        """
        self.row_ids = row_ids
        self.actual, self.threshold, self._in_time = actual, threshold, in_time
        self.weight = np.ones(len(actual)) if weight is None else weight
        self.blocks = np.zeros(len(actual), dtype=np.int64) if blocks is None else blocks
        count = int(self.blocks.max()) + 1
        resamples = 0 if blocks is None else _RESAMPLES
        drawn = np.random.default_rng(0).integers(count, size=(resamples, count))
        drawn += count * np.arange(resamples)[:, None]
        times = np.bincount(drawn.ravel(), minlength=resamples * count).reshape(-1, count)
        # How often each block counts: in the score itself, in each resample, and in the jackknife.
        self.times = np.vstack([np.ones(count), times])
        if clusters is not None and clusters.any():
            of_block = clusters[np.unique(self.blocks, return_index=True)[1]]
            self.times = np.vstack([self.times, of_block != np.unique(clusters)[:, None]])
        self.total = self.sum(np.ones(len(actual)))

    def take(self, rows: Array) -> "Scorer":
        """Some of the rows, without intervals."""
        row_ids = None if self.row_ids is None else self.row_ids[rows]
        return Scorer(
            self.actual[rows], self.weight[rows], threshold=self.threshold, row_ids=row_ids
        )

    def draws(self, most: int) -> list[int]:
        """The rows of `times` to work out, where only so many resamples can be afforded."""
        return [k for k in range(len(self.times)) if not most < k <= _RESAMPLES]

    def sum(self, values: Array) -> Floats:
        """The weighted sum of one value a row: as it is, and then in each resample."""
        sums = np.bincount(self.blocks, self.weight * values, self.times.shape[1])
        return np.asarray(self.times @ sums, dtype=float)

    def mean(self, values: Array) -> Floats:
        return self.sum(values) / self.total

    def sums_by(self, classes: Array, count: int, values: Array | int = 1) -> Floats:
        """Like `sum`, with a column for each of `count` classes."""
        blocks = self.times.shape[1]
        cells = np.bincount(self.blocks * count + classes, self.weight * values, blocks * count)
        return np.asarray(self.times @ cells.reshape(blocks, count))

    def as_score(self, values: Floats) -> Score:
        resampled, left_out = np.split(values[1:], [_RESAMPLES])
        return Score(float(values[0]), resampled, left_out, self._in_time)


Ends = tuple[float, float]
# The stated 95% interval is the rows' own, widened. A rule makes it from a score; the scores of
# earlier periods, which show how much the next may differ; and the variance that validation
# suggests, in case the holdout missed the rare errors.
IntervalRule = Callable[[Score, Sequence[Score], float], Ends]


def plain_interval(score: Score, earlier: Sequence[Score], expected: float) -> Ends:
    missed = max(0.0, expected - score.row_variance)
    return score.widened(_between_periods(score, earlier) + missed)


def share_interval(score: Score, earlier: Sequence[Score], expected: float) -> Ends:
    low, high = plain_interval(score, earlier, expected)
    return max(low, 0.0), min(high, 1.0)


def loss_interval(score: Score, earlier: Sequence[Score], expected: float) -> Ends:
    """A loss varies in proportion to its size, and can't pass 0."""
    if not score.row_interval[0] > 0:
        low, high = plain_interval(score, earlier, expected)
        return max(low, 0.0), high
    logs = [one.map(np.log) for one in (score, *earlier)]
    variance = min(_between_periods(logs[0], logs[1:]), _MOST_LOG_VARIANCE)
    low, high = np.exp(logs[0].widened(variance)).tolist()
    missed = max(0.0, expected - score.row_variance)
    return low, score.value + float(np.hypot(high - score.value, Z * missed**0.5))


def explained_interval(score: Score, earlier: Sequence[Score], expected: float) -> Ends:
    """What R² leaves unexplained is a loss like the others."""
    rest = [one.map(lambda explained: 1 - explained) for one in (score, *earlier)]
    low, high = loss_interval(rest[0], rest[1:], expected)
    return 1 - high, 1 - low


def _between_periods(score: Score, earlier: Sequence[Score]) -> float:
    """The variance that the rows' own leaves out. It is found within the holdout, or across all."""
    periods = [one for one in (score, *earlier) if np.isfinite(one.value + one.row_variance)]
    if len(periods) < 2:
        return score.cluster_variance
    within = max(score.cluster_variance, float(np.mean([one.cluster_variance for one in periods])))
    across = np.var([one.value for one in periods], ddof=1)
    across -= np.mean([one.row_variance for one in periods])
    return _TWO_PERIODS * _FEW_PERIODS * max(within, float(across))
