"""What a metric is: its value, its interval, what it rewards, and its words."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from woodduck.arrays import Floats
from woodduck.tasks.scale import MEAN, MEDIAN, Centre, Transform
from woodduck.tasks.scoring import IntervalRule, Score, Scorer, loss_interval
from woodduck.wording.formats import Format, decimals_for, fixed, percent

Judged = Literal["amounts", "probabilities", "calls"]
# How a score changes with the number of rows: in proportion, in some other way, or not at all.
Growth = Literal["total", "other"] | None
# A deviance is infinite for a prediction of 0 or less, which counts as this share of the mean.
_LEAST_PREDICTION = 0.01
# In a blend or a search, one row that was thought impossible must not decide everything.
_LEAST_CHANCE = 1e-15


@dataclass(frozen=True, kw_only=True)
class Metric:
    name: str
    title: str
    meaning: str
    # From predictions, its value in each of a scorer's resamples. Amounts come as one column.
    value: Callable[[Scorer, Floats], Floats]
    # A call is the class that is predicted, as against its probability.
    judges: Judged = "amounts"
    lower_is_better: bool = True
    interval: IntervalRule = loss_interval
    # For amounts: the guess that scores best on a set of targets.
    best_constant: Centre = MEAN
    # For a Tweedie deviance: the power of the mean that the variance grows with.
    power: float | None = None
    for_forecasts: bool = False
    is_share: bool = False
    in_target_units: bool = False
    # For a study's own metric: its aggregate. It needs a scorer that has `row_ids`.
    sql: str = ""
    # If it has any, only scores on the same rows can be compared.
    growth: Growth = None
    takes_weights: bool = True

    def score(self, scorer: Scorer, predictions: Floats) -> Score:
        judged = predictions[:, 0] if self.judges == "amounts" else predictions
        with np.errstate(all="ignore"):
            return scorer.as_score(self.value(scorer, judged))

    def loss(self, scorer: Scorer, predictions: Floats) -> Score:
        """The score, turned so that lower is better."""
        score = self.score(scorer, predictions)
        return score if self.lower_is_better else score.map(np.negative)

    def as_if_on(self, wanted: Scorer, scored: Scorer, score: Score) -> Score:
        """Bring a total over the rows that were `scored` to the size of other rows."""
        ratio = wanted.total[0] / scored.total[0]
        return score.map(lambda values: values * ratio) if self.growth == "total" else score

    def as_loss(self, value: float) -> float:
        return value if self.lower_is_better else -value

    def row_losses(self, actual: Floats, predicted: Floats) -> Floats:
        """What blends minimise for it, on its scale. For classes, give the true class's chance."""
        if self.judges != "amounts":
            return np.asarray(-np.log(np.maximum(predicted, _LEAST_CHANCE)))
        if self.power:
            return deviances(actual, predicted, self.power)
        errors = predicted - actual
        return np.abs(errors) if self.best_constant == MEDIAN else errors**2

    @property
    def rewards_totals(self) -> bool:
        """Whether the best predictions are expected amounts, which can be added up."""
        return self.judges == "amounts" and self.best_constant == MEAN

    @property
    def transform(self) -> Transform:
        """The scale on which it measures differences."""
        return self.best_constant.transform

    @property
    def counts_ratios(self) -> bool:
        """Whether it expects errors to grow with the target, which then can't be negative."""
        return bool(self.transform or self.power)

    @property
    def direction(self) -> str:
        return f"{'lower' if self.lower_is_better else 'higher'} is better"

    def contrast(
        self, scorer: Scorer, changed: Floats, usual: Floats, usual_scorer: Scorer | None = None
    ) -> str:
        """Word the scores of two sets of predictions: "RMSE 4.10 instead of 3.20"."""
        one = self.score(scorer, changed).value
        other = self.score(usual_scorer or scorer, usual).value
        show = self.format(min(abs(one), abs(other)))
        return f"{self.title} {show(one)} instead of {show(other)}"

    def format(self, typical: float | None) -> Format:
        """Return one format for scores of about this size."""
        if self.is_share:
            return lambda value: percent(value, 1)
        if self.in_target_units or self.power:
            # A value far larger than the typical error needs fewer decimals than the error itself.
            most, least = decimals_for(typical or 0), decimals_for(typical or 0, 1)
            return lambda value: fixed(
                value, min(most, max(least, decimals_for(value or typical or 0)))
            )
        decimals = min(max(3, decimals_for(typical or 0, 2)), 6) if self.lower_is_better else 3
        return lambda value: fixed(value, decimals)


def deviances(actual: Floats, predicted: Floats, power: float) -> Floats:
    """Each row's Tweedie deviance, for a power from 1 (Poisson) up to, but not including, 2."""
    mean = np.where(predicted > 0, predicted, max(_LEAST_PREDICTION * actual.mean(), 1e-300))
    if power == 1:
        halves = actual * np.log(np.where(actual > 0, actual / mean, 1)) - actual + mean
    else:
        one, two = 1 - power, 2 - power
        halves = actual**two / (one * two) - (actual / one - mean / two) * mean**one
    return np.asarray(2 * halves)
