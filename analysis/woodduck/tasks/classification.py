"""Predicting a class, with a probability for each."""

from collections.abc import Mapping
from typing import ClassVar, Self

import numpy as np

from woodduck.arrays import Floats, Integers
from woodduck.errors import WoodduckError, did_you_mean, first_few
from woodduck.tasks.metric import Metric
from woodduck.tasks.metrics.classes import ACCURACY, F1, LOG_LOSS, ROC_AUC
from woodduck.tasks.scoring import Scorer
from woodduck.tasks.task import Constant, ReportPart, TargetFacts, Task

# Quick statistics look at this many of the commonest classes.
_MOST_OUTCOMES = 8
_POSITIVE_WORDS = {"1", "true", "t", "yes", "y", "positive", "pos", "ja", "oui", "si", "sí"}


class Classification(Task):
    name = "multiclass"
    classifies = True
    judged = ("probabilities", "calls")
    plain_loss = LOG_LOSS
    depth_metric = ACCURACY
    report_parts: ClassVar[tuple[ReportPart, ...]] = ("classes",)
    plain_metric = ACCURACY
    key_metrics = compared_metrics = (ACCURACY, ROC_AUC, LOG_LOSS, F1)

    @classmethod
    def posed(cls, target: str, counts: Mapping[str, int], positive: str | None) -> Self:
        return cls(tuple(counts))

    def default_metric(self, facts: TargetFacts) -> tuple[Metric, str]:
        return LOG_LOSS, "Log loss rewards probabilities that can be taken at face value."

    def perfect(self, target: Floats) -> Floats:
        return np.eye(self.outputs)[self.strata(target)]

    def own_output(self, predictions: Floats, target: Floats) -> Floats:
        return predictions[np.arange(len(target)), self.strata(target)]

    def strata(self, target: Floats) -> Integers:
        return target.astype(np.int64)

    def outcome(self, target: Floats) -> Floats:
        counts = np.bincount(self.strata(target))
        kept = np.argsort(-counts, kind="stable")[: 1 if len(counts) == 2 else _MOST_OUTCOMES]
        return np.asarray(target[:, None] == kept, dtype=float)

    def constants(self, metric: Metric, training: Scorer, holdout: Scorer) -> list[Constant]:
        rows = holdout if metric.judges == "calls" else training
        totals = np.bincount(self.strata(rows.actual), rows.weight, self.outputs)
        if metric.judges != "calls":
            return [("giving every row the same probabilities", totals / totals.sum())]
        certain = np.eye(self.outputs)
        guesses = [("guessing the commonest class", certain[totals.argmax()])]
        if self.outputs == 2:
            guesses.append(("calling every row positive", certain[1]))
        return guesses


class Binary(Classification):
    """The second class is the positive one."""

    name = "binary"
    default_threshold = 0.5
    report_parts = ("classes", "thresholds", "timeline")

    @classmethod
    def posed(cls, target: str, counts: Mapping[str, int], positive: str | None) -> Self:
        if len(counts) > 2:
            raise WoodduckError(
                f"A binary task needs two values, but {target!r} has {len(counts)}: "
                f"{first_few(list(counts))}. Pass --task multiclass.",
                about=["task"],
            )
        positive = _positive(target, counts, positive)
        return cls(tuple(sorted(counts, key=lambda label: label == positive)))


def _positive(name: str, counts: Mapping[str, int], named: str | None) -> str:
    """The named class; else the one that means yes; else the larger number, or the rarer."""
    spellings = {label.lower().removesuffix(".0"): label for label in counts}
    if named is not None:
        if (key := named.lower().removesuffix(".0")) not in spellings:
            hint = did_you_mean(named, counts) or f" Its values are {first_few(list(counts))}."
            raise WoodduckError(
                f"The positive class {named!r} is not a value of {name!r}.{hint}",
                about=["positive"],
            )
        return spellings[key]
    if all(key.lstrip("-").replace(".", "", 1).isdecimal() for key in spellings):
        return max(counts, key=float)
    saying_yes = [label for key, label in spellings.items() if key in _POSITIVE_WORDS]
    return saying_yes[0] if saying_yes else min(reversed(list(counts)), key=counts.__getitem__)
