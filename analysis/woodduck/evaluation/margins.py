"""The 95% interval that is stated for a score."""

from collections.abc import Sequence

import numpy as np

from woodduck.evaluation.metrics import Score, Z
from woodduck.tasks.metrics import METRICS

# The holdout is one period and the next is another, so what varies between them counts twice.
_TWO_PERIODS = 2
# A few periods only roughly tell a variance. This is the square of Student's t over z, for five.
_FEW_PERIODS = 1.7
# A loss that may grow more than fivefold says "unknown" already.
_MOST_LOG_VARIANCE = 0.7


def stated_interval(
    metric: str, score: Score, earlier: Sequence[Score] = (), expected_variance: float = 0.0
) -> tuple[float, float]:
    """Return the rows' interval, widened by what the rows alone can't show.

    `earlier` are the scores of the periods before, which show how much the next may differ.
    `expected_variance` is what validation suggests, in case the holdout missed the rare errors.
    """
    about = METRICS.get(metric)
    if about and about.is_for_regression and not about.lower_is_better:
        # What R² leaves unexplained is a loss like the others.
        rest = [one.map(lambda explained: 1 - explained) for one in (score, *earlier)]
        low, high = stated_interval("rmse", rest[0], rest[1:], expected_variance)
        return 1 - high, 1 - low
    missed = max(0.0, expected_variance - score.row_variance)
    # A loss varies in proportion to its size, and can't pass 0.
    if about and about.lower_is_better and score.row_interval[0] > 0:
        logs = [one.map(np.log) for one in (score, *earlier)]
        variance = min(_between_periods(logs[0], logs[1:]), _MOST_LOG_VARIANCE)
        low, high = np.exp(logs[0].widened(variance)).tolist()
        return low, score.value + float(np.hypot(high - score.value, Z * missed**0.5))
    low, high = score.widened(_between_periods(score, earlier) + missed)
    if about is None:
        return low, high
    if about.lower_is_better:
        return max(low, 0.0), high
    return max(low, 0.0), min(high, 1.0)


def _between_periods(score: Score, earlier: Sequence[Score]) -> float:
    """The variance that the rows' own leaves out. It is found within the holdout, or across all."""
    periods = [one for one in (score, *earlier) if np.isfinite(one.value + one.row_variance)]
    if len(periods) < 2:
        return score.cluster_variance
    within = max(score.cluster_variance, float(np.mean([one.cluster_variance for one in periods])))
    across = np.var([one.value for one in periods], ddof=1)
    across -= np.mean([one.row_variance for one in periods])
    return _TWO_PERIODS * _FEW_PERIODS * max(within, float(across))
