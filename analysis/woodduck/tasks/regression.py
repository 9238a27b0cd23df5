"""Predicting an amount."""

from typing import ClassVar

import numpy as np

from woodduck.arrays import Floats, Integers
from woodduck.tasks.metric import Metric
from woodduck.tasks.metrics.amounts import MAE, POISSON, R2, RMSE, RMSLE, TOTAL_BIAS, TWEEDIE
from woodduck.tasks.scoring import Scorer
from woodduck.tasks.task import Constant, ReportPart, TargetFacts, Task

# Skewness from which a non-negative target is better judged by ratios.
SKEWED = 1.0
# A few huge values must not decide what a column says about the target.
_CLIPPED_TAIL = 0.005


class Regression(Task):
    name = "regression"
    classifies = False
    judged = ("amounts",)
    side_metrics = (TOTAL_BIAS,)
    plain_loss = RMSE
    report_parts: ClassVar[tuple[ReportPart, ...]] = (
        "histogram",
        "residuals",
        "staircases",
        "timeline",
    )
    plain_metric = MAE
    key_metrics = (MAE, R2, RMSE)
    compared_metrics = (RMSE, MAE, R2)

    def default_metric(self, facts: TargetFacts) -> tuple[Metric, str]:
        if facts.negative:
            return RMSE, "The target has negative values, so errors count in its own units."
        if facts.has_exposure:
            metric = deviance_for(facts)
            return metric, f"The {metric.title} rewards rates whose totals add up."
        if facts.skew >= SKEWED:
            return RMSLE, (
                f"The target is never negative and has a long right tail (skew {facts.skew:.1f}), "
                "so errors are measured as ratios."
            )
        return RMSE, "The target has no long right tail, so errors count in its own units."

    def perfect(self, target: Floats) -> Floats:
        return target[:, None]

    def own_output(self, predictions: Floats, target: Floats) -> Floats:
        return predictions[:, 0]

    def strata(self, target: Floats) -> Integers:
        return np.zeros(len(target), np.int64)

    def outcome(self, target: Floats) -> Floats:
        clipped = np.clip(target, *np.quantile(target, [_CLIPPED_TAIL, 1 - _CLIPPED_TAIL]))
        return self.perfect(clipped if np.ptp(clipped) else target)

    def constants(self, metric: Metric, training: Scorer, holdout: Scorer) -> list[Constant]:
        centre = metric.best_constant
        best = centre.of(training.actual, training.weight)
        return [(f"guessing {centre.words} every time", np.array([best]))]


def deviance_for(facts: TargetFacts) -> Metric:
    return POISSON if facts.counts_events else TWEEDIE
