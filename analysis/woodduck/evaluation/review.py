"""All that is worked out about the chosen model, once it has met the holdout."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from woodduck.arrays import Floats
from woodduck.evaluation.caveats import (
    about_the_holdout,
    failed_models,
    near_perfect,
    outlying_targets,
    score_on_stretches,
    with_new_codes,
)
from woodduck.evaluation.drivers.explaining import explain_drivers
from woodduck.evaluation.holdout import Tested
from woodduck.features.feature_set import Features
from woodduck.findings import Finding
from woodduck.models.inputs import EXPOSURE, Rows
from woodduck.models.trainer import Pending, Trainer
from woodduck.problem.own_metrics.metric import OwnMetric
from woodduck.problem.problem import Problem
from woodduck.tasks.metric import Metric
from woodduck.tasks.metrics.amounts import R2
from woodduck.tasks.scoring import Scorer
from woodduck.tasks.task import Constant, Task
from woodduck.warehouse import Record

# A score that is this much worse than a naive guess's is called worse, even if chance allows it.
_PLAINLY_WORSE = 0.05


@dataclass(frozen=True)
class Review:
    # Rows, by the name of their table in the warehouse.
    tables: dict[str, list[Record]]
    # What was found about the score itself, and lesser reasons to distrust it.
    findings: list[Finding]
    caveats: list[Finding]


def review(
    problem: Problem,
    features: Features,
    tested: Tested,
    curves: Mapping[str, Pending[list[Record]]],
    trainer: Trainer,
) -> Review:
    training = features.training.rows
    naive = _naive_scores(problem, training, tested)
    drivers = explain_drivers(problem, features, tested)
    findings = [*_unless_it_wins(problem, tested, naive)]
    findings += outlying_targets(problem, training, tested, trainer)
    if not features.screened.suspects:
        findings += near_perfect(problem, tested, drivers["importance"])
    caveats = [
        *about_the_holdout(problem, tested),
        *with_new_codes(problem, features, tested, drivers["importance"]),
        *score_on_stretches(problem, features, trainer),
        *failed_models(tested.selection),
    ]
    tables = {name: records() for name, records in curves.items()}
    return Review({"naive_scores": naive} | drivers | tables, findings, caveats)


def _naive_scores(problem: Problem, training: Rows, tested: Tested) -> list[Record]:
    """Set each score beside the best that a naive guess gets by the same metric."""
    repeating = {words: tested.predictions[name] for name, words in _guesses(tested).items()}
    rates, exposures = training.as_rates().scorer(), tested.rows.offset(EXPOSURE)
    scale = np.ones(len(tested.rows)) if exposures is None else exposures
    every = " every" if exposures is None else " rate every"
    records: list[Record] = []
    for metric in [*problem.task.metrics(), *problem.own_metrics]:
        if not (metric.counts_ratios and problem.target.facts.negative):
            guesses = _constants(problem.task, metric, rates, tested.scorer)
            constants = {w.replace(" every", every): np.outer(scale, one) for w, one in guesses}
            records += best_naive(metric, constants | repeating, tested.scorer, tested.predicted)
    return records


def _constants(task: Task, metric: Metric, training: Scorer, holdout: Scorer) -> list[Constant]:
    """An own metric may like any constant best, such as the rarest class or a high amount."""
    if not isinstance(metric, OwnMetric):
        return task.constants(metric, training, holdout)
    if not task.classifies:
        return [("guessing the best fixed amount every time", np.array([metric.constant]))]
    shares, certain = task.constants(task.plain_loss, training, holdout), np.eye(task.outputs)
    if metric.judges != "calls":
        return shares
    if task.positive is not None:
        return [
            ("calling no row positive", certain[0]),
            ("calling every row positive", certain[1]),
            *shares,
        ]
    always = [(np.broadcast_to(one, (len(holdout.actual), len(one))), None) for one in certain]
    best = certain[metric.losses(holdout, always).argmin()]
    return [("giving every row the best single class", best), *shares]


def _unless_it_wins(problem: Problem, tested: Tested, naive: Sequence[Record]) -> Iterator[Finding]:
    metric = problem.metric
    if any(row["metric"] == metric.name and row["verdict"] == "better" for row in naive):
        return
    if metric.sql and np.isnan(metric.score(tested.scorer, tested.predicted).value):
        message = (
            f"The SQL of {metric.title} gives NULL, NaN or infinity on the holdout, so there is no "
            "score by it. If it divides by what may be 0, use nullif(x, 0)."
        )
        yield Finding("undefined_score", message, warning=True)
        return
    yield Finding("no_signal", "The chosen model does not reliably beat the naive baseline.")
    # The holdout chooses nothing, but the user may.
    losses = {name: metric.loss(tested.scorer, p).value for name, p in tested.predictions.items()}
    guesses, chosen = _guesses(tested), tested.selection.chosen
    best = min(guesses, key=losses.__getitem__, default=chosen)
    if losses[best] < losses[chosen]:
        scores = metric.contrast(tested.scorer, tested.predictions[best], tested.predicted)
        message = (
            f"Simply {guesses[best]} scores {scores}. To predict that way, use --model {best}."
        )
        yield Finding("naive_model", message, warning=True)


def _guesses(tested: Tested) -> dict[str, str]:
    return {c.name: c.repeats.words for c in tested.selection.candidates if c.repeats}


def best_naive(
    metric: Metric, guesses: Mapping[str, Floats], rows: Scorer, predicted: Floats
) -> Iterator[Record]:
    losses = {words: metric.loss(rows, guessed) for words, guessed in guesses.items()}
    words = min(losses, key=lambda words: np.nan_to_num(losses[words].value, nan=np.inf))
    naive = losses[words]
    gain = naive - metric.loss(rows, predicted)
    if not np.isfinite(gain.value):
        return
    low, high = gain.interval
    # R² is 0 for the mean; what it leaves unexplained is its size as a loss.
    size = 1 + naive.value if metric == R2 else abs(naive.value)
    worse = high < 0 or -gain.value > _PLAINLY_WORSE * size
    yield {
        "metric": metric.name,
        "guess": words,
        "value": metric.as_loss(naive.value),
        "gain_low": low,
        "gain_high": high,
        "verdict": "better" if low > 0 else "worse" if worse else "tie",
    }
