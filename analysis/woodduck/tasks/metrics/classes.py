"""The metrics of classification."""

from functools import partial

import numpy as np

from woodduck.arrays import Array, Floats, Integers
from woodduck.tasks.metric import Metric
from woodduck.tasks.scoring import Scorer, share_interval

_SMALLEST_CHANCE = float(np.finfo(float).eps)


def classes_of(probabilities: Floats, threshold: float | None) -> Integers:
    """With a threshold, class 1 from that probability on; otherwise the first likeliest class."""
    if threshold is None:
        return np.asarray(probabilities.argmax(axis=1), dtype=np.int64)
    return (probabilities[:, 1] >= threshold).astype(np.int64)


def _log_loss(rows: Scorer, chances: Floats) -> Floats:
    own = chances[np.arange(len(chances)), rows.actual.astype(np.intp)]
    return rows.mean(-np.log(np.maximum(own, _SMALLEST_CHANCE)))


def _accuracy(rows: Scorer, chances: Floats) -> Floats:
    return rows.mean(classes_of(chances, rows.threshold) == rows.actual)


def _f_score(precision_weight: float, rows: Scorer, chances: Floats) -> Floats:
    """A weighted harmonic mean of precision and recall: the positive class's, or the plain mean
    over the classes that occur.
    """
    count = chances.shape[1]
    actual, called = rows.actual.astype(np.intp), classes_of(chances, rows.threshold)
    said, real = rows.sums_by(called, count), rows.sums_by(actual, count)
    right = rows.sums_by(actual, count, actual == called)
    ratios = np.nan_to_num(right / (precision_weight * said + (1 - precision_weight) * real))
    return ratios[:, 1] if count == 2 else ratios.sum(axis=1) / (said + real > 0).sum(axis=1)


def _roc_auc(rows: Scorer, chances: Floats) -> Floats:
    """Of the positive class, or the plain mean of each class against the rest."""
    present = np.unique(rows.actual[rows.weight > 0]).astype(np.intp)
    classes = [1] if chances.shape[1] == 2 else present
    areas = np.array([_area(rows, chances[:, k], rows.actual == k) for k in classes])
    return np.asarray(np.nansum(areas, axis=0) / np.isfinite(areas).sum(axis=0))


def _area(rows: Scorer, chances: Floats, positive: Array) -> Floats:
    """Each row's share of the other side that it beats; resamples reuse those shares."""
    rank = np.unique(chances, return_inverse=True)[1]

    def share_below(side: Array) -> Floats:
        at = np.bincount(rank, rows.weight * side)
        return np.asarray(((np.cumsum(at) - at / 2) / at.sum())[rank])

    of_positives = rows.sum(positive * share_below(~positive)) / rows.sum(positive)
    of_negatives = rows.sum(~positive * (1 - share_below(positive))) / rows.sum(~positive)
    return np.asarray(np.clip(of_positives + of_negatives - of_positives[0], 0, 1))


_of_calls = partial(
    Metric, judges="calls", lower_is_better=False, interval=share_interval, is_share=True
)
LOG_LOSS = Metric(
    name="log_loss",
    title="log loss",
    meaning="how far off the probabilities are",
    value=_log_loss,
    judges="probabilities",
)
ROC_AUC = Metric(
    name="roc_auc",
    title="ROC AUC",
    meaning="how well it ranks rows; 0.5 is chance",
    value=_roc_auc,
    judges="probabilities",
    lower_is_better=False,
    interval=share_interval,
)
ACCURACY = _of_calls(
    name="accuracy",
    title="accuracy",
    meaning="the share of rows given the right class",
    value=_accuracy,
)
PRECISION = _of_calls(
    name="precision",
    title="precision",
    meaning="the share of a class's calls that are right",
    value=partial(_f_score, 1),
)
RECALL = _of_calls(
    name="recall",
    title="recall",
    meaning="the share of a class's rows that are found",
    value=partial(_f_score, 0),
)
F1 = _of_calls(
    name="f1",
    title="F1",
    meaning="precision and recall in one figure; 1 is perfect",
    value=partial(_f_score, 0.5),
    is_share=False,
)
