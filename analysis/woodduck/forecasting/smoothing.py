"""Exponential smoothing and the Theta method, on seasonally adjusted series, all at once."""

from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from woodduck.arrays import Floats, Mask, known_mean

# They read this many seasons, and at least this many periods.
_SEASONS, _FEWEST_PERIODS = 7, 60
# Each season counts this much less than the next, since seasonal shapes change.
_SEASON_DECAY = 0.55
# Every series is tried with each of these rates for its level and its trend, which is damped.
_LEVEL_RATES, _TREND_RATES, _DAMPING = (0.03, 0.1, 0.25, 0.5, 0.85), (0.0, 0.1), 0.95
# Each period's error counts this much less than the next one's, when rates are compared.
_ERROR_DECAY = 0.995
# Theta's level lags its trend by 1 / rate periods, up to this many.
_LONGEST_LAG = 10


def periods_read(season: int) -> int:
    return season * max(_SEASONS, _FEWEST_PERIODS // season)


def smooth(values: Floats, season: int, horizon: int) -> tuple[Floats, Floats]:
    """Return both methods' forecasts, by series and step. NaN in `values` is unknown.

    Rates are averaged by their likelihood, which is steadier than picking the best.
    """
    periods = periods_read(season)
    values = np.pad(
        values[:, -periods:],
        ((0, 0), (max(0, periods - values.shape[1]), 0)),
        constant_values=np.nan,
    )
    # Where a series is always above 0, its season is a factor.
    by_ratio = (np.fmin.reduce(values, axis=1) > 0)[:, None]
    shape = _seasonal_shape(values, season, by_ratio)
    seasons = np.tile(shape, periods // season)
    adjusted = np.where(by_ratio, values / np.where(by_ratio, 1 + seasons, 1), values - seasons)
    rate, trend_rate = np.array(list(product(_LEVEL_RATES, _TREND_RATES))).T
    level, trend, errors = _filter(adjusted, rate, trend_rate, max(season, 4), by_ratio)
    count = (~np.isnan(values)).sum(axis=1, keepdims=True)
    fit = -0.5 * count * np.log(np.maximum(errors, 1e-12))
    steps, flat = np.arange(horizon), trend_rate == 0
    weights = _normalised(fit)
    damped = (weights * trend).sum(axis=1, keepdims=True) * np.cumsum(_DAMPING ** (steps + 1))
    smoothed = (weights * level).sum(axis=1, keepdims=True) + damped
    weights = _normalised(fit[:, flat])
    lag = np.minimum(1 / (weights @ rate[flat]), _LONGEST_LAG)[:, None]
    theta = (weights * level[:, flat]).sum(axis=1, keepdims=True) + _slope(adjusted) / 2 * (
        steps + lag
    )
    ahead = shape[:, steps % season]
    first, second = (
        np.where(by_ratio, one * (1 + ahead), one + ahead) for one in (smoothed, theta)
    )
    return first, second


def _filter(
    adjusted: Floats, rate: Floats, trend_rate: Floats, opening: int, by_ratio: Mask
) -> tuple[Floats, Floats, Floats]:
    """Holt's method. Return the last level and trend, and the errors, by series and rate."""
    known = ~np.isnan(adjusted)
    first = known & (np.cumsum(known, axis=1) <= opening)
    level = known_mean(np.where(first, adjusted, np.nan), axis=1)[:, None] + 0 * rate
    trend, errors = np.zeros(level.shape), np.zeros(level.shape)
    sizes = np.where(by_ratio & known, np.abs(adjusted), 1.0)
    for period in range(int(known.any(axis=0).argmax()), adjusted.shape[1]):
        trend *= _DAMPING
        level += trend
        error = np.where(known[:, [period]], adjusted[:, [period]] - level, 0)
        errors = _ERROR_DECAY * errors + np.abs(error) / sizes[:, [period]]
        level += rate * error
        trend += rate * trend_rate * error
    return level, trend, errors


def _seasonal_shape(values: Floats, season: int, by_ratio: Mask) -> Floats:
    """Classical decomposition, shrunk towards none where noise could have made it."""
    if season == 1:
        return np.zeros((len(values), 1))
    # An even season's moving average takes half of each end, to be centred.
    taps = np.ones(season) if season % 2 else np.convolve(np.ones(season), [0.5, 0.5])
    trend = sliding_window_view(carried_forward(values), len(taps), axis=1) @ taps / season
    trend = np.pad(trend, ((0, 0), (len(taps) // 2,) * 2), constant_values=np.nan)
    gaps = ((values - trend) / np.where(by_ratio, trend, 1)).reshape(len(values), -1, season)
    known = ~np.isnan(gaps)
    weight = known * _SEASON_DECAY ** np.arange(gaps.shape[1])[::-1, None]
    gaps, total = np.nan_to_num(gaps), np.maximum(weight.sum(axis=1), 1e-300)
    shape = (weight * gaps).sum(axis=1) / total
    shape -= shape.mean(axis=1, keepdims=True)
    seasons = known.sum(axis=1).mean(axis=1)
    noise = (weight * (gaps - shape[:, None]) ** 2).sum(axis=(1, 2)) / total.sum(axis=1)
    noise *= seasons / np.maximum(seasons - 1, 1e-9) * (weight**2).sum(axis=1).mean(axis=1)
    signal = np.maximum(shape.var(axis=1) * total.mean(axis=1) ** 2, 1e-300)
    # One season alone can't tell a shape from noise.
    kept = np.where(seasons > 1.5, np.clip(1 - np.minimum(noise, signal) / signal, 0, 1), 0)
    shape *= kept[:, None]
    return np.asarray(np.where(by_ratio, np.maximum(shape, -0.999), shape))


def carried_forward(values: Floats) -> Floats:
    """Fill each unknown with the last known value before it."""
    places = np.where(np.isnan(values), 0, np.arange(values.shape[1]))
    return np.take_along_axis(values, np.maximum.accumulate(places, axis=1), axis=1)


def _slope(values: Floats) -> Floats:
    times = np.where(np.isnan(values), np.nan, np.arange(values.shape[1]))
    times -= known_mean(times, axis=1)[:, None]
    spread = np.nansum(times**2, axis=1, keepdims=True)
    return np.asarray(np.nansum(times * values, axis=1, keepdims=True) / np.maximum(spread, 1e-300))


def _normalised(log_weights: Floats) -> Floats:
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
