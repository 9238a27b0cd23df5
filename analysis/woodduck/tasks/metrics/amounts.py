"""The metrics of regression."""

from functools import partial

import numpy as np

from woodduck.arrays import Floats
from woodduck.tasks.metric import Metric, deviances
from woodduck.tasks.scale import LOG_MEAN, MEDIAN
from woodduck.tasks.scoring import Scorer, explained_interval, plain_interval

# Between Poisson's 1 and gamma's 2, as is usual for amounts that are often 0.
_TWEEDIE_POWER = 1.5
# Where gains and losses cancel out below this share of their size, a total's ratio means nothing.
_LEAST_NET_SHARE = 0.2
# People plan with totals, and notice one that is off by this much.
NOTABLE_BIAS = 0.05


def _rmse(rows: Scorer, predicted: Floats) -> Floats:
    return np.sqrt(rows.mean((predicted - rows.actual) ** 2))


def _rmsle(rows: Scorer, predicted: Floats) -> Floats:
    actual = np.where(rows.actual < 0, np.nan, rows.actual)
    return np.sqrt(rows.mean((np.log1p(np.maximum(predicted, 0)) - np.log1p(actual)) ** 2))


def _mae(rows: Scorer, predicted: Floats) -> Floats:
    return rows.mean(np.abs(predicted - rows.actual))


def _r2(rows: Scorer, predicted: Floats) -> Floats:
    centred = rows.actual - rows.actual[0]
    variance = rows.mean(centred**2) - rows.mean(centred) ** 2
    return 1 - _rmse(rows, predicted) ** 2 / np.where(variance > 0, variance, np.nan)


def _deviance(power: float, rows: Scorer, predicted: Floats) -> Floats:
    losses = deviances(rows.actual, predicted, power)
    return rows.mean(np.where(rows.actual < 0, np.nan, losses))


def _total_bias(rows: Scorer, predicted: Floats) -> Floats:
    total = rows.sum(rows.actual)
    has_net = total > _LEAST_NET_SHARE * rows.sum(np.abs(rows.actual))
    return rows.sum(predicted) / np.where(has_net, total, np.nan) - 1


RMSLE = Metric(
    name="rmsle",
    title="RMSLE",
    meaning="the error as a ratio",
    value=_rmsle,
    best_constant=LOG_MEAN,
)
RMSE = Metric(
    name="rmse",
    title="RMSE",
    meaning="the error with large misses counting most",
    value=_rmse,
    in_target_units=True,
)
MAE = Metric(
    name="mae",
    title="MAE",
    meaning="the average size of a miss",
    value=_mae,
    best_constant=MEDIAN,
    in_target_units=True,
)
R2 = Metric(
    name="r2",
    title="R²",
    meaning="variation explained: 1 is all of it",
    value=_r2,
    lower_is_better=False,
    interval=explained_interval,
)
POISSON = Metric(
    name="poisson",
    title="Poisson deviance",
    meaning="the error in counts that must add up",
    value=partial(_deviance, 1.0),
    power=1.0,
)
TWEEDIE = Metric(
    name="tweedie",
    title="Tweedie deviance",
    meaning="the error in amounts that must add up",
    value=partial(_deviance, _TWEEDIE_POWER),
    power=_TWEEDIE_POWER,
)
# Stored beside the others, though no model is chosen by it.
TOTAL_BIAS = Metric(
    name="total_bias",
    title="total bias",
    meaning="how far the predicted total is above the actual one",
    value=_total_bias,
    interval=plain_interval,
)
