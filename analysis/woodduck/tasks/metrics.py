"""What each metric is: its direction, what it rewards, and its words."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

# Between Poisson's 1 and gamma's 2, as is usual for amounts that are often 0.
TWEEDIE_POWER = 1.5
# A deviance is infinite for a prediction of 0 or less, which counts as this share of the mean.
_LEAST_PREDICTION = 0.01


@dataclass(frozen=True, kw_only=True)
class Metric:
    name: str
    title: str
    meaning: str
    lower_is_better: bool = False
    # The guess that scores best on a set of targets; None for a metric of classes.
    best_constant: Literal["mean", "median", "log_mean"] | None = None
    # For a Tweedie deviance: the power of the mean that the variance grows with.
    power: float | None = None
    # For classes: whether it judges the class that is called, rather than the probabilities.
    judges_calls: bool = False
    is_share: bool = False
    in_target_units: bool = False

    @property
    def is_for_regression(self) -> bool:
        return self.best_constant is not None

    @property
    def rewards_totals(self) -> bool:
        """Whether the best predictions are expected values, which can be added up."""
        return self.best_constant == "mean"

    @property
    def transform(self) -> Literal["log1p"] | None:
        """The scale on which it measures differences."""
        return "log1p" if self.best_constant == "log_mean" else None

    @property
    def counts_ratios(self) -> bool:
        """Whether it expects errors to grow with the target, which then can't be negative."""
        return bool(self.transform or self.power)

    @property
    def direction(self) -> str:
        return f"{'lower' if self.lower_is_better else 'higher'} is better"

    def loss(self, value: float) -> float:
        """Turn a score into a number that is lower for a better model."""
        return value if self.lower_is_better else -value


_ALL = (
    Metric(
        name="rmsle",
        title="RMSLE",
        meaning="the error as a ratio",
        lower_is_better=True,
        best_constant="log_mean",
    ),
    Metric(
        name="rmse",
        title="RMSE",
        meaning="the error with large misses counting most",
        lower_is_better=True,
        best_constant="mean",
        in_target_units=True,
    ),
    Metric(
        name="mae",
        title="MAE",
        meaning="the average size of a miss",
        lower_is_better=True,
        best_constant="median",
        in_target_units=True,
    ),
    Metric(
        name="r2", title="R²", meaning="variation explained: 1 is all of it", best_constant="mean"
    ),
    Metric(
        name="poisson",
        title="Poisson deviance",
        meaning="the error in counts that must add up",
        lower_is_better=True,
        best_constant="mean",
        power=1.0,
    ),
    Metric(
        name="tweedie",
        title="Tweedie deviance",
        meaning="the error in amounts that must add up",
        lower_is_better=True,
        best_constant="mean",
        power=TWEEDIE_POWER,
    ),
    Metric(
        name="log_loss",
        title="log loss",
        meaning="how far off the probabilities are",
        lower_is_better=True,
    ),
    Metric(name="roc_auc", title="ROC AUC", meaning="how well it ranks rows; 0.5 is chance"),
    Metric(
        name="accuracy",
        title="accuracy",
        meaning="the share of rows given the right class",
        judges_calls=True,
        is_share=True,
    ),
    Metric(
        name="precision",
        title="precision",
        meaning="the share of a class's calls that are right",
        judges_calls=True,
        is_share=True,
    ),
    Metric(
        name="recall",
        title="recall",
        meaning="the share of a class's rows that are found",
        judges_calls=True,
        is_share=True,
    ),
    Metric(
        name="f1",
        title="F1",
        meaning="precision and recall in one figure; 1 is perfect",
        judges_calls=True,
    ),
)
METRICS = {metric.name: metric for metric in _ALL}


def metrics_for(*, regression: bool) -> list[Metric]:
    return [metric for metric in _ALL if metric.is_for_regression == regression]


def deviances(
    actual: NDArray[np.float64], predicted: NDArray[np.float64], power: float
) -> NDArray[np.float64]:
    """Each row's Tweedie deviance, for a power from 1 (Poisson) up to, but not including, 2."""
    mean = np.where(predicted > 0, predicted, max(_LEAST_PREDICTION * actual.mean(), 1e-300))
    if power == 1:
        halves = actual * np.log(np.where(actual > 0, actual / mean, 1)) - actual + mean
    else:
        one, two = 1 - power, 2 - power
        halves = actual**two / (one * two) - (actual / one - mean / two) * mean**one
    return np.asarray(2 * halves)
