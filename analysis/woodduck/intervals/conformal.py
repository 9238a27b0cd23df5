"""Set an interval's ends from the errors of rows that a model did not learn from."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from woodduck.arrays import Floats

# Errors grow with the distance ahead by a power: 0.5 in a random walk, 1 after a wrong slope.
_POWERS = np.linspace(0, 1, 21)
# Stretches of one period, whose mean errors show how far the level drifted.
_DRIFT_STRETCHES = 5


def conformal_ends(ratios: Floats, level: float) -> tuple[float, float]:
    """Leave an equal share of the errors, each over its expected size, outside each end."""
    ratios = np.sort(ratios)
    outside = max(0, math.floor((len(ratios) + 1) * (1 - level) / 2) - 1)
    return min(float(ratios[outside]), 0.0), max(float(ratios[-1 - outside]), 0.0)


def growth_of(errors: Floats, ahead: Floats) -> float:
    """Return the power of the distance ahead that errors grow with. `ahead` is its log."""
    sizes = np.abs(errors)

    def misfit(power: float) -> float:
        return float(
            np.log(np.mean(sizes * np.exp(-power * ahead)) + 1e-300) + power * ahead.mean()
        )

    return float(min(_POWERS, key=misfit))


def drifting_ends(periods: Sequence[Floats], level: float) -> tuple[float, float]:
    """Like `conformal_ends`, for errors from a few periods, each in the order of time.

    The part of the error that lasts through a stretch could as well have had the other sign. And
    each period is only one draw of it, so the ends widen as Student's t does for few draws.
    """
    drifts = [
        np.full(len(stretch), stretch.mean())
        for period in periods
        for stretch in np.array_split(period, min(_DRIFT_STRETCHES, len(period)))
    ]
    ratios, drift = np.concatenate(periods), np.concatenate(drifts)
    low, high = conformal_ends(np.append(ratios, ratios - 2 * drift), level)
    # The mean of a few rows differs from 0 by chance too.
    lasting = np.mean(drift**2) / max(np.mean(ratios**2), 1e-300) - len(drifts) / len(ratios)
    # The model was chosen on these periods, which uses one of them up.
    inverse_freedom = max(0.0, float(lasting)) / max(1, len(periods) - 1)
    z = NormalDist().inv_cdf((1 + level) / 2)
    # The first terms of t over z (Cornish and Fisher).
    widening = (
        1 + (z**2 + 1) * inverse_freedom / 4 + (5 * z**4 + 16 * z**2 + 3) * inverse_freedom**2 / 96
    )
    return low * widening, high * widening
