"""The 95% interval that is stated for a score."""

from collections.abc import Sequence

import numpy as np

from woodduck.evaluation.metrics import Score
from woodduck.tasks.metrics import METRICS

# The holdout is one period and the next is another, so what varies between them counts twice.
_TWO_PERIODS = 2
# A loss that may grow more than fivefold says "unknown" already.
_MOST_LOG_VARIANCE = 0.7


def stated_interval(
    metric: str, score: Score, earlier: Sequence[Score] = ()
) -> tuple[float, float]:
    """`earlier` are its scores in the periods before, which show how much the next may differ."""
    about = METRICS.get(metric)
    # A loss varies in proportion to its size, and can't pass 0.
    by_ratio = about and about.lower_is_better and score.row_interval[0] > 0
    if by_ratio:
        score, earlier = score.map(np.log), [one.map(np.log) for one in earlier]
    variance = score.cluster_variance
    if periods := [one for one in earlier if np.isfinite(one.value + one.row_variance)]:
        periods.append(score)
        between = np.var([one.value for one in periods], ddof=1)
        between -= np.mean([one.row_variance for one in periods])
        variance = _TWO_PERIODS * max(variance, float(between))
    if by_ratio:
        low, high = np.exp(score.widened(min(variance, _MOST_LOG_VARIANCE))).tolist()
        return low, high
    low, high = score.widened(variance)
    if about is None:
        return low, high
    if about.lower_is_better:
        return max(low, 0.0), high
    return low if about.is_for_regression else max(low, 0.0), min(high, 1.0)
