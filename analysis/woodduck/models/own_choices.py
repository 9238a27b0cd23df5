"""Choose a threshold and a blend by a study's own metric, which has no loss for a single row."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from woodduck.arrays import Floats
from woodduck.models.model import Blend
from woodduck.problem.own_metrics.metric import OwnMetric
from woodduck.tasks.metric import Metric
from woodduck.tasks.scoring import Scorer

# The shares of rows below the thresholds to try: each 2%, and finer at the top, for rare classes.
_SHARES = np.concatenate([np.linspace(0, 0.96, 49), 1 - 0.03 * 0.7 ** np.arange(12)])
_USUAL = 0.5


def best_threshold(metric: OwnMetric, rows: Scorer, chances: Floats) -> float:
    """Calling every row, and calling none, are tried too. Of equals, the nearest to a half wins."""
    values = np.unique(chances[:, 1])
    between = np.concatenate(
        [[values[0] / 2], (values[1:] + values[:-1]) / 2, [(values[-1] + 1) / 2]]
    )
    places = np.searchsorted(values, np.quantile(chances[:, 1], _SHARES))
    cuts = np.unique([*between[places], between[-1], _USUAL]).clip(1e-12, 1 - 1e-12)
    losses = metric.losses(rows, [(chances, cut) for cut in cuts])
    return float(cuts[_least(losses, np.abs(cuts - _USUAL))])


def blend_by(
    metric: OwnMetric, plain: Metric, predictions: Mapping[str, Floats], rows: Scorer, steps: int
) -> Blend:
    """Like `choose_blend`. A metric that counts calls often ties, and then `plain` decides."""
    names, counts = list(predictions), Counter[str]()
    total = np.zeros_like(predictions[names[0]])
    for step in range(1, steps + 1):
        tried = [(total + predictions[name]) / step for name in names]
        losses = metric.losses(rows, [(one, rows.threshold) for one in tried])
        best = names[_least(losses, np.array([plain.loss(rows, one).value for one in tried]))]
        counts[best] += 1
        total += predictions[best]
    return Blend({name: counts[name] / steps for name in names if counts[name]}, None)


def _least(losses: Floats, then: Floats) -> int:
    equal = np.flatnonzero(np.isclose(losses, losses.min(), rtol=1e-12, atol=0))
    return int(equal[then[equal].argmin()])
