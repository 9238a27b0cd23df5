"""Set each score beside the best that a naive guess gets by the same metric."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from woodduck.estimators.inputs import EXPOSURE, Floats, Input, Rows, place_of
from woodduck.findings import Finding
from woodduck.pipeline.contest import Verdict
from woodduck.pipeline.doubts import contrast
from woodduck.pipeline.featuring import FeatureFit
from woodduck.pipeline.problem import Problem
from woodduck.pipeline.refitting import Tested
from woodduck.tasks.metrics import Metric, metrics_for
from woodduck.warehouse import Database

# A score that is this much worse than a naive guess's is called worse, even if chance allows it.
_PLAINLY_WORSE = 0.05
_CONSTANTS = {"mean": "the mean", "median": "the median", "log_mean": "the typical value"}

Guess = tuple[str, Floats]


def store_baselines(
    db: Database, problem: Problem, training: FeatureFit, verdict: Verdict, tested: Tested
) -> list[Finding]:
    repeating = [
        (c.repeats[1], tested.predictions[c.name]) for c in verdict.candidates if c.repeats
    ]
    records: list[dict[str, Any]] = []
    for metric in metrics_for(regression=not problem.classes):
        if metric.counts_ratios and problem.target.negative:
            continue
        if problem.classes:
            constants = list(_constant_classes(problem, metric, training.rows, tested.rows))
        else:
            constants = [_constant_amount(metric, training, tested.rows)]
        records += _best(metric, constants + repeating, tested, verdict.chosen)
    db.insert("naive_scores", records)
    if any(r["metric"] == problem.metric.name and r["verdict"] == "better" for r in records):
        return []
    finding = Finding("no_signal", "The chosen model does not reliably beat the naive baseline.")
    return [finding, *_offer_a_guess(problem, verdict, tested)]


def _offer_a_guess(problem: Problem, verdict: Verdict, tested: Tested) -> Iterator[Finding]:
    """The holdout chooses nothing, but the user may."""
    losses = {
        name: tested.scorer.loss(problem.metric.name, predicted).value
        for name, predicted in tested.predictions.items()
    }
    guesses = {c.name: c.repeats[1] for c in verdict.candidates if c.repeats}
    best = min(guesses, key=losses.__getitem__, default=verdict.chosen)
    if losses[best] < losses[verdict.chosen]:
        held = tested.predictions
        scores = contrast(problem, tested.scorer, held[best], held[verdict.chosen])
        message = (
            f"Simply {guesses[best]} scores {scores}. To predict that way, use --model {best}."
        )
        yield Finding("naive_model", message, warning=True)


def _best(
    metric: Metric, guesses: Sequence[Guess], tested: Tested, chosen: str
) -> Iterator[dict[str, Any]]:
    losses = [(tested.scorer.loss(metric.name, guessed), words) for words, guessed in guesses]
    naive, words = min(losses, key=lambda entry: np.nan_to_num(entry[0].value, nan=np.inf))
    gain = naive - tested.scorer.loss(metric.name, tested.predictions[chosen])
    if not np.isfinite(gain.value):
        return
    low, high = gain.interval
    # R² is 0 for the mean; what it leaves unexplained is its size as a loss.
    size = (
        1 + naive.value
        if metric.is_for_regression and not metric.lower_is_better
        else abs(naive.value)
    )
    worse = high < 0 or -gain.value > _PLAINLY_WORSE * size
    yield {
        "metric": metric.name,
        "guess": words,
        "value": metric.loss(naive.value),
        "gain_low": low,
        "gain_high": high,
        "verdict": "better" if low > 0 else "worse" if worse else "tie",
    }


def _constant_amount(metric: Metric, training: FeatureFit, holdout: Rows) -> Guess:
    rows = training.rows
    exposures = _exposures(rows, training.inputs)
    rates, weights = (
        rows.target / exposures,
        exposures * (1 if rows.weight is None else rows.weight),
    )
    if metric.best_constant == "median":
        best = _weighted_median(rates, weights)
    elif metric.transform:
        best = float(np.expm1(np.average(np.log1p(rates), weights=weights)))
    else:
        best = float(np.average(rates, weights=weights))
    what = _CONSTANTS[str(metric.best_constant)]
    what += "" if place_of(EXPOSURE, training.inputs) is None else " rate"
    return f"guessing {what} every time", best * _exposures(holdout, training.inputs)[:, None]


def _exposures(rows: Rows, inputs: Sequence[Input]) -> Floats:
    column = place_of(EXPOSURE, inputs)
    return np.ones(len(rows)) if column is None else rows.matrix[:, column]


def _weighted_median(values: Floats, weights: Floats) -> float:
    """Midway between the lower and the upper median, as the plain one is."""
    lower, upper = (
        sign * np.quantile(sign * values, 0.5, weights=weights, method="inverted_cdf")
        for sign in (1, -1)
    )
    return float(lower + upper) / 2


def _constant_classes(
    problem: Problem, metric: Metric, training: Rows, holdout: Rows
) -> Iterator[Guess]:
    def shares(rows: Rows) -> Floats:
        totals = np.bincount(rows.target.astype(np.intp), rows.weight, problem.classes)
        return np.asarray(totals / totals.sum())

    def always(chances: Floats) -> Floats:
        return np.tile(chances, (len(holdout), 1))

    if not metric.judges_calls:
        yield "giving every row the same probabilities", always(shares(training))
        return
    certain = np.eye(problem.classes)
    yield "guessing the commonest class", always(certain[shares(holdout).argmax()])
    if problem.classes == 2:
        yield "calling every row positive", always(certain[1])
