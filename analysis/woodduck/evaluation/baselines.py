"""Set each score beside the best that a naive guess gets by the same metric."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from woodduck.arrays import Floats
from woodduck.evaluation.holdout import Tested
from woodduck.findings import Finding
from woodduck.models.inputs import EXPOSURE, Rows
from woodduck.problem.problem import Problem
from woodduck.tasks.metric import Metric
from woodduck.tasks.metrics.amounts import R2
from woodduck.warehouse import Record

# A score that is this much worse than a naive guess's is called worse, even if chance allows it.
_PLAINLY_WORSE = 0.05


def naive_scores(problem: Problem, training: Rows, tested: Tested) -> list[Record]:
    repeating = {words: tested.predictions[name] for name, words in _guesses(tested).items()}
    rates, exposures = training.as_rates().scorer(), tested.rows.offset(EXPOSURE)
    scale = np.ones(len(tested.rows)) if exposures is None else exposures
    records: list[Record] = []
    for metric in problem.task.metrics():
        if not (metric.counts_ratios and problem.target.facts.negative):
            constants = {
                words if exposures is None else words.replace(" every", " rate every"): scale[
                    :, None
                ]
                * guess
                for words, guess in problem.task.constants(metric, rates, tested.scorer)
            }
            records += _best(metric, constants | repeating, tested)
    return records


def unless_it_wins(problem: Problem, tested: Tested, naive: Sequence[Record]) -> Iterator[Finding]:
    metric = problem.metric
    if any(row["metric"] == metric.name and row["verdict"] == "better" for row in naive):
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


def _best(metric: Metric, guesses: Mapping[str, Floats], tested: Tested) -> Iterator[Record]:
    losses = {words: metric.loss(tested.scorer, guessed) for words, guessed in guesses.items()}
    words = min(losses, key=lambda words: np.nan_to_num(losses[words].value, nan=np.inf))
    naive = losses[words]
    gain = naive - metric.loss(tested.scorer, tested.predicted)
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
