"""Scores with bootstrap intervals. Each metric is a function of sums, so resampling is cheap."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from woodduck.estimators.inputs import Array, Floats, Integers, Rows
from woodduck.predictor.answers import classes_of

HIGHER_IS_BETTER = ("r2", "roc_auc", "accuracy", "precision", "recall", "f1")
REGRESSION = ("rmsle", "rmse", "mae", "r2", "total_bias")
CLASSIFICATION = ("log_loss", "roc_auc", "accuracy", "precision", "recall", "f1")
_RESAMPLES = 400
_SMALLEST_CHANCE = float(np.finfo(float).eps)


@dataclass(frozen=True)
class Score:
    """A value, and what it was in each resample of the rows."""

    value: float
    resampled: Floats

    @property
    def interval(self) -> tuple[float, float]:
        finite = self.resampled[np.isfinite(self.resampled)]
        low, high = np.quantile(finite, [0.025, 0.975]) if len(finite) else (self.value,) * 2
        return min(float(low), self.value), max(float(high), self.value)

    def __sub__(self, other: "Score") -> "Score":
        return Score(self.value - other.value, self.resampled - other.resampled)


class Scorer:
    """Scores predictions for one set of rows. They share resamples, so differences are paired."""

    def __init__(
        self, rows: Rows, blocks: Integers | None = None, *, threshold: float | None = None
    ) -> None:
        """The rows of a block are drawn together. Without blocks, there are no intervals."""
        self._actual = rows.target
        self._weight = np.ones(len(rows)) if rows.weight is None else rows.weight
        self._threshold = threshold
        self._blocks = np.zeros(len(rows), dtype=np.int64) if blocks is None else blocks
        count = int(self._blocks.max()) + 1
        resamples = 0 if blocks is None else _RESAMPLES
        drawn = np.random.default_rng(0).integers(count, size=(resamples, count))
        drawn += count * np.arange(resamples)[:, None]
        times = np.bincount(drawn.ravel(), minlength=resamples * count).reshape(-1, count)
        self._times = np.vstack([np.ones(count), times])
        self._total = self._sum(np.ones(len(rows)))

    def score(self, metric: str, predictions: Floats) -> Score:
        compute: Callable[[Floats], Floats] = getattr(self, f"_{metric}")
        with np.errstate(all="ignore"):
            values = compute(predictions[:, 0] if metric in REGRESSION else predictions)
        return Score(float(values[0]), values[1:])

    def loss(self, metric: str, predictions: Floats) -> Score:
        """The score, turned so that lower is better."""
        score = self.score(metric, predictions)
        return Score(-score.value, -score.resampled) if metric in HIGHER_IS_BETTER else score

    def share(self, marked: Array) -> Score:
        values = self._mean(marked)
        return Score(float(values[0]), values[1:])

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
        actual = np.where(self._actual < 0, np.nan, self._actual)
        return self._sum(predicted) / self._sum(actual) - 1

    def _log_loss(self, chances: Floats) -> Floats:
        own = chances[np.arange(len(chances)), self._actual.astype(np.intp)]
        return self._mean(-np.log(np.maximum(own, _SMALLEST_CHANCE)))

    def _accuracy(self, chances: Floats) -> Floats:
        return self._mean(classes_of(chances, self._threshold) == self._actual)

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
        actual, predicted = self._actual.astype(np.intp), classes_of(chances, self._threshold)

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
