"""Compare candidates by validation, blend them, and choose one. The holdout takes no part."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from woodduck.errors import WoodduckError
from woodduck.estimators import fitting
from woodduck.estimators.candidates import BLEND, Candidate
from woodduck.estimators.fitting import FitError, Fitted, Job
from woodduck.estimators.inputs import Array, Floats, Input, Integers, Rows
from woodduck.estimators.model import Blend
from woodduck.evaluation.choosing import cheapest_threshold, choose_blend
from woodduck.evaluation.metrics import Score, Scorer, Z
from woodduck.pipeline.featuring import FeatureFit, Features
from woodduck.pipeline.problem import Problem
from woodduck.pipeline.workers import Workers
from woodduck.tasks.metrics import Metric

_Result = TypeVar("_Result")
# Slow fits start first, so that the quick ones fill the gaps at the end.
_SLOWEST_FIRST = ("boosting", "forest", "linear", "tree", "baseline")

# A coin wins nine of ten tosses about once in a hundred tries.
_NEARLY_EVERY_STRETCH = 0.9


@dataclass(frozen=True)
class Fold:
    inputs: Sequence[Input]
    training: Rows
    validation: Rows

    def job(self, candidate: Candidate, problem: Problem) -> Job:
        seed = problem.study.seed
        return Job(candidate, self.inputs, self.training, problem.classes, seed, self.validation)


@dataclass(frozen=True)
class Verdict:
    # The candidates that could be fitted, each with what validation set.
    candidates: list[Candidate]
    # Each of the others, and why not.
    failures: dict[str, str]
    blend: Blend | None
    chosen: str
    threshold: float | None
    # The validation rows, and each model's predictions for them.
    positions: Integers
    rows: Rows
    predictions: dict[str, Floats]
    blend_name: str = BLEND

    @property
    def fitted_names(self) -> list[str]:
        """The candidates behind the chosen model."""
        blended = self.blend and self.chosen == self.blend_name
        return list(self.blend.weights) if self.blend and blended else [self.chosen]


def make_folds(problem: Problem, features: Features) -> list[Fold]:
    folds = []
    for training, validation in problem.split.validations():
        if features.maker.learns:
            fit = features.fit("memory.fold", training)
            folds.append(Fold(fit.inputs, fit.rows, features.rows(fit, validation)))
        else:
            fit = features.training
            parts = (
                np.searchsorted(problem.split.training, part) for part in (training, validation)
            )
            folds.append(Fold(fit.inputs, *map(fit.rows.take, parts)))
    return folds


class Contest:
    """Starts the validation fits; `verdict` waits for them."""

    def __init__(
        self,
        problem: Problem,
        candidates: Sequence[Candidate],
        folds: Sequence[Fold],
        workers: Workers,
    ) -> None:
        self._problem = problem
        self._candidates = candidates
        self._running = {
            candidate.name: [
                workers.submit(fitting.validate, fold.job(candidate, problem)) for fold in folds
            ]
            for candidate in _slowest_first(candidates)
        }

    def verdict(self) -> Verdict:
        problem, study = self._problem, self._problem.study
        results, failures = gathered(self._running)
        if failures and all(c.kind == "baseline" for c in self._candidates if c.name in results):
            causes = "".join(f"\n  {name}: {cause}" for name, cause in failures.items())
            raise WoodduckError(f"No model could be fitted.{causes}")
        candidates = [
            self._settled(candidate, [result.tuned for result in results[candidate.name]])
            for candidate in self._candidates
            if candidate.name in results
        ]
        predictions = {
            c.name: np.vstack([r.predictions for r in results[c.name]]) for c in candidates
        }
        positions = np.concatenate([part for _, part in problem.split.validations()])
        rows = problem.sample.rows(np.empty((len(positions), 0)), positions)

        blend = None
        if not study.models:
            blend = _blend(candidates, predictions, rows, problem.metric)
        if blend:
            predictions[BLEND] = blend.combine(predictions)
            candidates = [_grown(c, blend.weights.get(c.name, 0.0)) for c in candidates]
        threshold = (study.threshold or 0.5) if problem.target.task == "binary" else None
        scorer = Scorer(rows, threshold=threshold)
        losses = {
            name: scorer.loss(problem.target.metric, p).value for name, p in predictions.items()
        }
        # Of equals, the later is the richer model; an undefined score wins nothing.
        chosen = min(reversed(losses), key=lambda name: np.nan_to_num(losses[name], nan=np.inf))
        chosen = _unless_luck(problem, candidates, chosen, predictions, rows, positions, threshold)
        if study.costs:
            threshold = cheapest_threshold(predictions[chosen], rows, study.costs)
        return Verdict(candidates, failures, blend, chosen, threshold, positions, rows, predictions)

    def _settled(self, candidate: Candidate, tuned: Sequence[float | None]) -> Candidate:
        values = [value for value in tuned if value is not None]
        if not candidate.tuned or not values:
            return replace(candidate, tuned=None)
        if candidate.path:
            value = float(np.exp(np.mean(np.log(values))))
        else:
            # A refit has more rows than a fold, and too few rounds cost more than too many.
            value = round(1.6 * float(np.mean(values)))
        return replace(candidate, params={**candidate.params, candidate.tuned: value}, tuned=None)


def _unless_luck(
    problem: Problem,
    candidates: Sequence[Candidate],
    best: str,
    predictions: Mapping[str, Floats],
    rows: Rows,
    positions: Integers,
    threshold: float | None,
) -> str:
    """In a few periods, a model can win by following a drift that won't go on.

    So it must beat the recent level beyond chance, counting each stretch of time once. One
    huge gain makes that test blind, so it is also enough to win in nearly every stretch.
    """
    recent = next((candidate.name for candidate in candidates if candidate.repeats), None)
    if recent is None:
        return best
    structure, metric = problem.split.structure.take(positions), problem.metric.name

    def gain(scorer: Scorer, part: Array | slice) -> Score:
        naive, ours = (scorer.loss(metric, predictions[name][part]) for name in (recent, best))
        return naive - ours

    overall = gain(Scorer.for_structure(rows, structure, threshold), slice(None))
    stretches = structure.resampling()[1]
    if stretches is None or overall.value**2 >= Z**2 * overall.cluster_variance:
        return best
    parts = (stretches == stretch for stretch in np.unique(stretches))
    wins = [gain(Scorer(rows.take(part), threshold=threshold), part).value > 0 for part in parts]
    return best if np.mean(wins) >= _NEARLY_EVERY_STRETCH else recent


def _blend(
    candidates: Sequence[Candidate], predictions: Mapping[str, Floats], rows: Rows, metric: Metric
) -> Blend | None:
    blend = choose_blend(predictions, rows, metric)
    # A forest doubles the time to predict and the size of an export, so it must earn its place.
    slight = {
        c.name for c in candidates if c.kind == "forest" and blend.weights.get(c.name, 1) < 0.15
    }
    if slight:
        blend = choose_blend(
            {n: p for n, p in predictions.items() if n not in slight}, rows, metric
        )
    return blend if len(blend.weights) > 1 else None


def _grown(candidate: Candidate, weight: float) -> Candidate:
    """A forest is tried small, and grown if the blend relies on it."""
    if candidate.kind != "forest" or weight < 0.25:
        return candidate
    return replace(
        candidate,
        params={**candidate.params, "n_estimators": 3 * candidate.params["n_estimators"] // 2},
    )


def start_fits(
    problem: Problem, candidates: Sequence[Candidate], fit: FeatureFit, workers: Workers
) -> dict[str, list[Future[Fitted]]]:
    return {
        candidate.name: [
            workers.submit(
                fitting.fit,
                Job(candidate, fit.inputs, fit.rows, problem.classes, problem.study.seed),
            )
        ]
        for candidate in _slowest_first(candidates)
    }


def gathered(
    running: Mapping[str, Sequence[Future[_Result]]],
) -> tuple[dict[str, list[_Result]], dict[str, str]]:
    """Wait for each model's fits. Return the results, and the cause of each model's failure."""
    results, failures = {}, {}
    for name, futures in running.items():
        try:
            results[name] = [future.result() for future in futures]
        except FitError as error:
            failures[name] = str(error)
    return results, failures


def _slowest_first(candidates: Sequence[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: _SLOWEST_FIRST.index(candidate.kind))
