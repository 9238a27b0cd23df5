"""Whether a driver's effect on predictions agrees with the target's actual means."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Literal

from woodduck.reporting.effects import EffectPoint

# "unsure": the two quoted means run against the effect, but by no more than chance.
Agreement = Literal["agrees", "opposite", "partly", "weaker", "unsure"]
STANDARD_ERRORS = 2
# Among a chart's many pairs of points, chance reaches further.
PAIR_STANDARD_ERRORS = 3.5
# Under this part of the actual means' variation, an effect is weak; of its own, a step in it is.
WEAK = 1 / 3


def agreement(points: Sequence[EffectPoint], low: EffectPoint, high: EffectPoint) -> Agreement:
    """`low` and `high` are the points with the least and the greatest prediction."""
    known = [point for point in points if point.actual is not None and point.actual_error]
    if len(known) < 2:
        return "agrees"
    ends = _following([low, high]) if low in known and high in known else 0.0
    if min(ends, _following(known)) < -STANDARD_ERRORS:
        return "opposite"
    if _is_weaker(known):
        return "weaker"
    step = WEAK * (high.prediction - low.prediction)
    pairs = (p for p in combinations(known, 2) if abs(p[0].prediction - p[1].prediction) >= step)
    if any(_following(pair) < -PAIR_STANDARD_ERRORS for pair in pairs):
        return "partly"
    return "unsure" if ends < 0 else "agrees"


def _standardised(points: Sequence[EffectPoint], field: str) -> list[float]:
    """Each point's gap from the mean of all, in standard errors of its actual mean."""
    pairs = [(getattr(point, field), point.actual_error or math.inf) for point in points]
    mean = sum(value / error**2 for value, error in pairs) / sum(e**-2 for _, e in pairs)
    return [(value - mean) / error for value, error in pairs]


def _following(points: Sequence[EffectPoint]) -> float:
    """The slope of actual means on the effect, in standard errors."""
    effect, actual = _standardised(points, "prediction"), _standardised(points, "actual")
    size = math.hypot(*effect)
    return sum(e * a for e, a in zip(effect, actual, strict=True)) / size if size else 0.0


def _is_weaker(points: Sequence[EffectPoint]) -> bool:
    effect, actual = (sum(z**2 for z in _standardised(points, f)) for f in ("prediction", "actual"))
    # By chance alone, that sum is chi-squared. Twice the usual margin allows for its long tail.
    freedom = len(points) - 1
    real = actual - freedom
    return real > 2 * STANDARD_ERRORS * math.sqrt(2 * freedom) and effect < WEAK**2 * real
