"""Which models a run tries."""

import time

from woodduck.checks.target import SKEWED
from woodduck.estimators.candidates import Candidate, baseline
from woodduck.estimators.lineup import Shape, lineup, lineup_within
from woodduck.pipeline.featuring import FeatureFit, Features
from woodduck.pipeline.problem import Problem
from woodduck.pipeline.workers import Workers

# Under a time limit: the share of what is left that goes to fits, the time kept for the report,
# and what the two refits, with more rows and rounds, cost in validation fits.
_FITTING_SHARE, _REPORT_SECONDS, _REFITS = 0.7, 2.0, 4.5


def shape_of(problem: Problem, fit: FeatureFit) -> Shape:
    target = fit.rows.target
    non_negative = not problem.classes and bool(target.min() >= 0)
    # Models of a rate have no plain form to fall back on, if only the holdout goes negative.
    non_negative &= not (problem.study.exposure and problem.target.negative)
    centred = (target - target.mean()) / (target.std() or 1.0)
    skewed = non_negative and bool((centred**3).mean() >= SKEWED)
    return Shape(
        len(target),
        sum(not read.offset for read in fit.inputs),
        problem.classes,
        problem.target.metric,
        non_negative,
        skewed,
        has_exposure=problem.study.exposure is not None,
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
    guesses = [None, *((offset.name, offset.words) for offset in features.offsets if offset.words)]
    naive = [baseline(problem.metric, guess) for guess in guesses]
    taken = {candidate.name for candidate in chosen}
    return [*(candidate for candidate in naive if candidate.name not in taken), *chosen]
