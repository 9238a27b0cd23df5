"""Validate, score on the holdout, and refit. This process works while the workers fit."""

import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace

import numpy as np

from woodduck.checks.target import SKEWED
from woodduck.errors import WoodduckError
from woodduck.estimators.candidates import BASELINE, BLEND, Candidate, baseline
from woodduck.estimators.fitting import Fitted
from woodduck.estimators.inputs import Floats, Rows
from woodduck.estimators.lineup import Shape, lineup, lineup_within
from woodduck.estimators.model import Blend, Model, predict_all
from woodduck.pipeline.contest import Verdict, gathered
from woodduck.pipeline.featuring import FeatureFit, Features
from woodduck.pipeline.problem import Problem
from woodduck.pipeline.workers import Workers

# Under a time limit: the share of what is left that goes to fits, the time kept for the report,
# and what the two refits, with more rows and rounds, cost in validation fits.
_FITTING_SHARE, _REPORT_SECONDS, _REFITS = 0.7, 2.0, 4.5


def shape_of(problem: Problem, fit: FeatureFit) -> Shape:
    target = fit.rows.target
    non_negative = not problem.classes and bool(target.min() >= 0)
    centred = (target - target.mean()) / (target.std() or 1.0)
    skewed = non_negative and bool((centred**3).mean() >= SKEWED)
    return Shape(
        len(target), len(fit.inputs), problem.classes, problem.target.metric, non_negative, skewed
    )


def candidates_for(problem: Problem, features: Features, workers: Workers) -> list[Candidate]:
    study, shape = problem.study, shape_of(problem, features.training)
    chosen = features.listed or lineup(study.effort, shape)
    if study.time_limit and not features.listed:
        left = study.time_limit - (time.monotonic() - workers.started)
        contests = 2 if features.screened.suspicious else 1
        seconds = (
            max(0.1, _FITTING_SHARE * left - _REPORT_SECONDS) * min(workers.count, 2) / contests
        )
        fits = len(problem.split.scored) + _REFITS
        chosen = lineup_within(study.effort, shape, seconds=seconds, fits=fits)
    if any(candidate.name == BASELINE for candidate in chosen):
        return chosen
    naive = baseline(
        classifies=problem.classes > 0, metric=problem.target.metric, transform=problem.scale
    )
    return [naive, *chosen]


def for_final_fit(problem: Problem, verdict: Verdict) -> Verdict:
    """Floors and logs suit the training part, but the holdout may have negative targets."""
    if not problem.target.negative:
        return verdict
    plain = [replace(candidate, lowest=None, transform=None) for candidate in verdict.candidates]
    return replace(verdict, candidates=plain)


def refitted(running: Mapping[str, Sequence[Future[Fitted]]]) -> dict[str, Fitted]:
    results, failures = gathered(running)
    for name, cause in failures.items():
        raise WoodduckError(
            f"The model {name!r} passed validation, but could not be refitted: {cause}"
        )
    return {name: fitted for name, [fitted] in results.items()}


def with_blend(fitted: Mapping[str, Fitted], verdict: Verdict) -> dict[str, Model | Blend]:
    models: dict[str, Model | Blend] = {
        c.name: fitted[c.name].model for c in verdict.candidates if c.name in fitted
    }
    return models | ({BLEND: verdict.blend} if verdict.blend else {})


@dataclass(frozen=True)
class Tested:
    """The models of the training part, and their predictions for the holdout."""

    models: dict[str, Model | Blend]
    rows: Rows
    predictions: dict[str, Floats]


def predict_holdout(
    problem: Problem, features: Features, models: dict[str, Model | Blend]
) -> Tested:
    rows = features.rows(features.training, np.flatnonzero(problem.split.holdout))
    return Tested(models, rows, predict_all(models, rows.matrix, models))


def predicting(features: Features, tested: Tested, name: str) -> Callable[[str], Floats]:
    def predict(rows: str) -> Floats:
        return predict_all(tested.models, features.matrix(features.training, rows), [name])[name]

    return predict
