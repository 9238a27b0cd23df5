"""The metrics of forecasts, whose series may differ greatly in size."""

from functools import partial

import numpy as np

from woodduck.arrays import Floats
from woodduck.tasks.metric import Metric
from woodduck.tasks.scale import MEDIAN
from woodduck.tasks.scoring import Scorer


def _mase(rows: Scorer, predicted: Floats) -> Floats:
    """A series that has never changed has no scale, and is left out."""
    has_scale = rows.scale > 0
    ratios = np.where(has_scale, np.abs(predicted - rows.actual) / rows.scale, 0)
    return rows.sum(ratios) / rows.sum(has_scale)


def _wape(rows: Scorer, predicted: Floats) -> Floats:
    return rows.sum(np.abs(predicted - rows.actual)) / rows.sum(np.abs(rows.actual))


_of_series = partial(Metric, best_constant=MEDIAN, for_forecasts=True)
MASE = _of_series(
    name="mase",
    title="MASE",
    meaning="the average miss, in each series' usual changes",
    value=_mase,
)
WAPE = _of_series(
    name="wape",
    title="WAPE",
    meaning="the misses as a share of the total",
    value=_wape,
    is_share=True,
)
