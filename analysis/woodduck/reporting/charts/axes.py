"""An axis: the range that it covers, and round ticks along it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from woodduck.wording.formats import DAY, EPOCH, decimals_for, fixed, moment, trimmed

# Values are held within this, so that the distance between two is finite.
_LARGEST = 1e300


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]
    title: str = ""
    logarithmic: bool = False
    ruled: bool = True

    def share(self, value: float) -> float:
        """Return how far along the axis a value lies, from 0 to 1."""
        points = self.low, min(max(value, self.low), self.high), self.high
        low, at, high = map(math.log1p, points) if self.logarithmic else points
        return (at - low) / (high - low)


def number_axis(
    values: Iterable[float], title: str = "", *, whole: bool = False, as_percent: bool = False
) -> Axis:
    low, high = _extent(values)
    step = _round_step((high - low) / 6)
    if whole:
        step = max(step, 1)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    # Reach out to a round number only where that wastes little room.
    margin = 0.03 * (high - low)
    low = first * step if low - first * step < 0.55 * step else low - margin
    high = last * step if last * step - high < 0.55 * step else high + margin
    places = [n * step for n in range(first, last + 1) if low <= n * step <= high]
    if as_percent:
        labels = [fixed(100 * place, decimals_for(100 * step, 1)) + "%" for place in places]
    else:
        labels = _labels(places, step)
    return Axis(low, high, list(zip(places, labels, strict=True)), title)


def share_axis(title: str) -> Axis:
    return number_axis([0, 1], title, as_percent=True)


def log_axis(values: Iterable[float], title: str = "") -> Axis:
    """Space values of 0 and more by their log1p."""
    low, high = _extent(max(value, 0) for value in values)
    low = max(low, 0)
    decades = math.log10((1 + high) / (1 + low))
    if decades < 1:
        return number_axis([low, high], title)
    powers = range(0, math.ceil(math.log10(high)) + 1, math.ceil(decades / 6))
    rounds = [0.0] + [
        step * 10.0**power for power in powers for step in (1, 3)[: 1 + (decades < 3)]
    ]
    ticks = [(place, _labels([place], place or 1)[0]) for place in rounds if low <= place <= high]
    return Axis(low, high, ticks, title, logarithmic=True)


def time_axis(seconds: Iterable[float], title: str = "") -> Axis:
    low, high = _extent(seconds)
    span = high - low
    if span > 75 * DAY:
        start, end = moment(low), moment(high)
        months = span / (30.4 * DAY) / 5
        step = next((n for n in (1, 2, 3, 6) if n >= months), 12 * max(1, _round_step(months / 12)))
        firsts = [
            datetime(month // 12, month % 12 + 1, 1)
            for month in range(0, end.year * 12 + end.month, int(step))
            if month >= start.year * 12
        ]
        places = [(first - EPOCH).total_seconds() for first in firsts]
        pattern = "%Y" if step >= 12 else "%b %Y"
    else:
        steps = (1, 10, 60, 600, 3600, 3 * 3600, 6 * 3600, DAY, 2 * DAY, 7 * DAY, 15 * DAY)
        step = next(n for n in steps if n >= span / 5)
        places = [n * step for n in range(int(low // step), int(high // step) + 1)]
        pattern = "%d %b" if step >= DAY else "%H:%M" if step >= 60 else "%H:%M:%S"
    ticks = [(at, moment(at).strftime(pattern)) for at in places if low <= at <= high]
    return Axis(low, high, ticks, title)


def level_axis(labels: Sequence[str], *, ruled: bool) -> Axis:
    """Put the first label at the top, at -0, the next at -1, and so on."""
    ticks = [(-float(place), label) for place, label in enumerate(labels)]
    return Axis(0.5 - max(1, len(labels)), 0.5, ticks, ruled=ruled)


def _extent(values: Iterable[float]) -> tuple[float, float]:
    finite = [min(max(v, -_LARGEST), _LARGEST) for v in values if math.isfinite(v)] or [0.0]
    low, high = min(finite), max(finite)
    if high - low <= max(abs(high) * 1e-12, 1 / _LARGEST):
        margin = abs(high) / 10 if abs(high) > 1e-200 else 1.0
        return (low - margin if low else 0.0), high + margin
    return low, high


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= least * (1 - 1e-9))


def _labels(places: Sequence[float], step: float) -> list[str]:
    largest = max(map(abs, places), default=0)
    for size, suffix in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if max(size, 10_000) <= largest < 1e15 and step >= size / 10:
            return [trimmed(place / size, 1) + suffix if place else "0" for place in places]
    return [fixed(place, decimals_for(step, 1), grouped=largest >= 10_000) for place in places]
