"""The 95% confidence interval that is stated for a score: the rows' own, widened."""

from collections.abc import Callable, Sequence

import numpy as np

from woodduck.tasks.scoring import Score, Z

Ends = tuple[float, float]
# From a score; the scores of earlier periods, which show how much the next may differ; and the
# variance that validation suggests, in case the holdout missed the rare errors.
IntervalRule = Callable[[Score, Sequence[Score], float], Ends]
# The holdout is one period and the next is another, so what varies between them counts twice.
_TWO_PERIODS = 2
# A few periods only roughly tell a variance. This is the square of Student's t over z, for five.
_FEW_PERIODS = 1.7
# A loss that may grow more than fivefold says "unknown" already.
_MOST_LOG_VARIANCE = 0.7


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
