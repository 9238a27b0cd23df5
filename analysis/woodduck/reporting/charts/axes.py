"""The range of an axis and its ticks: matplotlib's places, in the report's way with numbers."""

import math
from collections.abc import Sequence
from datetime import UTC

from matplotlib.dates import AutoDateLocator, num2date
from matplotlib.ticker import LogLocator, MaxNLocator

from woodduck.reporting.charts.plot import Axis
from woodduck.wording.formats import DAY, decimals_for, fixed, moment, trimmed

# The two ends, and each tick's label by its place.
Ticks = tuple[float, float, dict[float, str]]
# Values are held within this, so that the distance between two is finite.
_LARGEST = 1e300
# An axis reaches out to a round number if that is within this part of a step.
_REACH, _MARGIN = 0.55, 0.03
# By the least step between ticks, in seconds.
_DATES = {360 * DAY: "%Y", 28 * DAY: "%b %Y", DAY: "%d %b", 60: "%H:%M", 0: "%H:%M:%S"}


def ticks_of(axis: Axis) -> Ticks:
    if axis.levels:
        return 0.5 - len(axis.levels), 0.5, {-at: name for at, name in enumerate(axis.levels)}
    if axis.names:
        return min(axis.names), max(axis.names), dict(axis.names.items())
    if axis.kind == "hour":
        return 0, 24, {hour: f"{hour}:00" for hour in range(0, 25, 6)}
    low, high = _extent(axis.values)
    if axis.kind == "time":
        return low, high, _dates(low, high)
    if axis.kind == "log":
        steps = (1, 3) if high > 10 * low else (1, 2, 3, 5, 7)
        rounds = LogLocator(subs=steps, numticks=20).tick_values(low, high)
        return low, high, {at: _short(at, at, at) for at in rounds if low <= at <= high}
    return _numbers(low, high, axis.kind)


def _extent(values: Sequence[float]) -> tuple[float, float]:
    finite = [min(max(v, -_LARGEST), _LARGEST) for v in values if math.isfinite(v)] or [0.0]
    low, high = min(finite), max(finite)
    if high - low <= max(abs(high) * 1e-12, 1e-200):
        margin = abs(high) / 10 if abs(high) > 1e-100 else 1.0
        return (low - margin if low else 0.0), high + margin
    return low, high


def _numbers(low: float, high: float, kind: str) -> Ticks:
    locator = MaxNLocator(6, steps=[1, 2, 5, 10], integer=kind == "whole")
    # The locator takes tiny numbers for zero.
    unit = min(1.0, 10.0 ** math.floor(math.log10(max(abs(low), abs(high)))))
    places = [float(at) * unit for at in locator.tick_values(low / unit, high / unit)]
    step, margin = places[1] - places[0], _MARGIN * (high - low)
    low = places[0] if low - places[0] < _REACH * step else low - margin
    high = places[-1] if places[-1] - high < _REACH * step else high + margin
    places = [at for at in places if low <= at <= high]
    if kind == "percent":
        return low, high, {at: fixed(100 * at, decimals_for(100 * step, 1)) + "%" for at in places}
    return low, high, {at: _short(at, step, max(map(abs, places))) for at in places}


def _short(place: float, step: float, largest: float) -> str:
    for size, suffix in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if max(size, 10_000) <= largest < 1e15 and step >= size / 10:
            return trimmed(place / size, 1) + suffix if place else "0"
    return fixed(place, decimals_for(step, 1), grouped=largest >= 10_000)


def _dates(low: float, high: float) -> dict[float, str]:
    start, end = moment(low).replace(tzinfo=UTC), moment(high).replace(tzinfo=UTC)
    if (end - start).total_seconds() < 3:
        return {low: f"{start:%H:%M:%S}"}
    locator = AutoDateLocator(UTC, minticks=3, maxticks=7)
    times = num2date(locator.tick_values(start, end), UTC)
    step = (times[-1] - times[0]).total_seconds() / max(1, len(times) - 1)
    pattern = next(pattern for least, pattern in _DATES.items() if step >= least)
    return {time.timestamp(): time.strftime(pattern) for time in times if start <= time <= end}
