"""Scores with bootstrap intervals. Each metric is a function of sums, so resampling is cheap."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from woodduck.estimators.inputs import Array, Floats, Integers, Rows
from woodduck.predictor.answers import classes_of
from woodduck.splits import Structure
from woodduck.tasks.metrics import METRICS, deviances

# Scored like a metric of regression, though no model is chosen by it.
TOTAL_BIAS = "total_bias"
# The half-width of a 95% interval, in standard errors.
Z = 1.96
_RESAMPLES = 400
# One resample in this many lies beyond each end of a 95% interval.
_IN_EACH_TAIL = 40
_SMALLEST_CHANCE = float(np.finfo(float).eps)
# Ten stretches can't tell a stronger persistence from this one.
_MOST_PERSISTENCE = 0.7
# Where gains and losses cancel out below this share of their size, a total's ratio means nothing.
_LEAST_NET_SHARE = 0.2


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

    def __sub__(self, other: "Score") -> "Score":
        return Score(
            self.value - other.value,
            self.resampled - other.resampled,
            self.left_out - other.left_out,
            self.in_time,
        )


class Scorer:
    """Scores predictions for one set of rows. They share resamples, so differences are paired."""

    def __init__(
        self, rows: Rows, blocks: Integers | None = None, *, threshold: float | None = None
    ) -> None:
        """The rows of a block are drawn together. Without blocks, there are no intervals."""
        self._actual = rows.target
        self._weight = np.ones(len(rows)) if rows.weight is None else rows.weight
        self.threshold = threshold
        self._blocks = np.zeros(len(rows), dtype=np.int64) if blocks is None else blocks
        self._in_time = False
        count = int(self._blocks.max()) + 1
        resamples = 0 if blocks is None else _RESAMPLES
        drawn = np.random.default_rng(0).integers(count, size=(resamples, count))
        drawn += count * np.arange(resamples)[:, None]
        times = np.bincount(drawn.ravel(), minlength=resamples * count).reshape(-1, count)
        # How often each block counts: in the score itself, in each resample, and in the jackknife.
        self._times = np.vstack([np.ones(count), times])
        self._total = self._sum(np.ones(len(rows)))

    @classmethod
    def for_structure(cls, rows: Rows, structure: Structure, threshold: float | None) -> Self:
        """Its intervals allow for the rows that hang together."""
        blocks, clusters = structure.resampling()
        scorer = cls(rows, blocks, threshold=threshold)
        if clusters is not None and clusters.any():
            of_block = clusters[np.unique(blocks, return_index=True)[1]]
            scorer._times = np.vstack([scorer._times, of_block != np.unique(clusters)[:, None]])
            scorer._total = scorer._sum(np.ones(len(rows)))
            scorer._in_time = structure.kind == "time"
        return scorer

    def score(self, metric: str, predictions: Floats) -> Score:
        with np.errstate(all="ignore"):
            if metric == TOTAL_BIAS:
                return self._as_score(self._total_bias(predictions[:, 0]))
            about = METRICS[metric]
            if about.power:
                return self._as_score(self._deviance(predictions[:, 0], about.power))
            compute: Callable[[Floats], Floats] = getattr(self, f"_{metric}")
            return self._as_score(
                compute(predictions[:, 0] if about.is_for_regression else predictions)
            )

    def loss(self, metric: str, predictions: Floats) -> Score:
        """The score, turned so that lower is better."""
        score = self.score(metric, predictions)
        return score if METRICS[metric].lower_is_better else score.map(np.negative)

    def share(self, marked: Array) -> Score:
        return self._as_score(self._mean(marked))

    def _as_score(self, values: Floats) -> Score:
        resampled, left_out = np.split(values[1:], [_RESAMPLES])
        return Score(float(values[0]), resampled, left_out, self._in_time)

    def _sum(self, values: Array) -> Floats:
        sums = np.bincount(self._blocks, self._weight * values, self._times.shape[1])
        return np.asarray(self._times @ sums, dtype=float)

    def _mean(self, values: Array) -> Floats:
        return self._sum(values) / self._total

    def _rmse(self, predicted: Floats) -> Floats:
        return np.sqrt(self._mean((predicted - self._actual) ** 2))

    def _rmsle(self, predicted: Floats) -> Floats:
        actual = np.where(self._actual < 0, np.nan, self._actual)
        return np.sqrt(self._mean((np.log1p(np.maximum(predicted, 0)) - np.log1p(actual)) ** 2))

    def _mae(self, predicted: Floats) -> Floats:
        return self._mean(np.abs(predicted - self._actual))

    def _r2(self, predicted: Floats) -> Floats:
        centred = self._actual - self._actual[0]
        variance = self._mean(centred**2) - self._mean(centred) ** 2
        return 1 - self._rmse(predicted) ** 2 / np.where(variance > 0, variance, np.nan)

    def _total_bias(self, predicted: Floats) -> Floats:
        total = self._sum(self._actual)
        has_net = total > _LEAST_NET_SHARE * self._sum(np.abs(self._actual))
        return self._sum(predicted) / np.where(has_net, total, np.nan) - 1

    def _deviance(self, predicted: Floats, power: float) -> Floats:
        if self._actual.min() < 0:
            return np.full(len(self._times), np.nan)
        return self._mean(deviances(self._actual, predicted, power))

    def _log_loss(self, chances: Floats) -> Floats:
        own = chances[np.arange(len(chances)), self._actual.astype(np.intp)]
        return self._mean(-np.log(np.maximum(own, _SMALLEST_CHANCE)))

    def _accuracy(self, chances: Floats) -> Floats:
        return self._mean(classes_of(chances, self.threshold) == self._actual)

    def _precision(self, chances: Floats) -> Floats:
        return self._by_class(chances, lambda right, said, _: right / said)

    def _recall(self, chances: Floats) -> Floats:
        return self._by_class(chances, lambda right, _, real: right / real)

    def _f1(self, chances: Floats) -> Floats:
        return self._by_class(chances, lambda right, said, real: 2 * right / (said + real))

    def _by_class(
        self, chances: Floats, ratio: Callable[[Floats, Floats, Floats], Floats]
    ) -> Floats:
        """The positive class's ratio, or the plain mean over the classes that occur."""
        count, blocks = chances.shape[1], self._times.shape[1]
        actual, predicted = self._actual.astype(np.intp), classes_of(chances, self.threshold)

        def sums(classes: Array, weight: Floats) -> Floats:
            cells = np.bincount(self._blocks * count + classes, weight, blocks * count)
            return np.asarray(self._times @ cells.reshape(blocks, count))

        said, real = sums(predicted, self._weight), sums(actual, self._weight)
        ratios = np.nan_to_num(
            ratio(sums(actual, self._weight * (actual == predicted)), said, real)
        )
        return ratios[:, 1] if count == 2 else ratios.sum(axis=1) / (said + real > 0).sum(axis=1)

    def _roc_auc(self, chances: Floats) -> Floats:
        """Of the positive class, or the plain mean of each class against the rest."""
        present = np.unique(self._actual[self._weight > 0]).astype(np.intp)
        if len(present) < 2:
            return np.full(len(self._times), np.nan)
        classes = [1] if chances.shape[1] == 2 else present
        areas = np.array([self._area(chances[:, k], self._actual == k) for k in classes])
        return np.asarray(np.nansum(areas, axis=0) / np.isfinite(areas).sum(axis=0))

    def _area(self, chances: Floats, positive: Array) -> Floats:
        """Each row's share of the other side that it beats; resamples reuse those shares."""
        rank = np.unique(chances, return_inverse=True)[1]

        def share_below(side: Array) -> Floats:
            at = np.bincount(rank, self._weight * side)
            return np.asarray(((np.cumsum(at) - at / 2) / at.sum())[rank])

        of_positives = self._sum(positive * share_below(~positive)) / self._sum(positive)
        of_negatives = self._sum(~positive * (1 - share_below(positive))) / self._sum(~positive)
        return np.asarray(np.clip(of_positives + of_negatives - of_positives[0], 0, 1))
