"""Refit what validation chose: on the training part to be scored, and on all rows to be kept."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace

import numpy as np

from woodduck.errors import WoodduckError
from woodduck.estimators.candidates import Candidate
from woodduck.estimators.fitting import Fitted
from woodduck.estimators.inputs import Floats, Rows
from woodduck.estimators.model import Blend, Model, predict_all
from woodduck.evaluation.metrics import Scorer
from woodduck.pipeline import scores
from woodduck.pipeline.contest import Fold, Verdict, gathered, start_fits
from woodduck.pipeline.featuring import FeatureFit
from woodduck.pipeline.problem import Problem
from woodduck.pipeline.uncertainty import Calibrated, Calibration
from woodduck.pipeline.workers import Workers
from woodduck.warehouse import Database


@dataclass(frozen=True)
class Tested:
    """The models of the training part, and their predictions for the holdout."""

    models: dict[str, Model | Blend]
    rows: Rows
    predictions: dict[str, Floats]
    scorer: Scorer
    # For regression.
    calibrated: Calibrated | None


class Refits:
    """Starts the fits; `test` and `final_models` wait for them."""

    def __init__(
        self,
        problem: Problem,
        verdict: Verdict,
        folds: Sequence[Fold],
        training: FeatureFit,
        final: FeatureFit,
        workers: Workers,
    ) -> None:
        self._problem, self.verdict = problem, verdict
        self._training_fits = start_fits(problem, verdict.candidates, training, workers)
        self._calibration = (
            None if problem.classes else Calibration(problem, training, folds, verdict, workers)
        )
        self.final_candidates = [_for_all_rows(problem, one) for one in verdict.candidates]
        self._final_fits = start_fits(problem, self.final_candidates, final, workers)

    def test(self, db: Database, holdout: Rows) -> Tested:
        """Store the validation and holdout scores, and the holdout's predictions."""
        problem, verdict = self._problem, self.verdict
        fitted = _refitted(self._training_fits)
        models: dict[str, Model | Blend] = {name: one.model for name, one in fitted.items()}
        models |= {verdict.blend_name: verdict.blend} if verdict.blend else {}
        predictions = predict_all(models, holdout.matrix, verdict.predictions)
        positions = np.flatnonzero(problem.split.holdout)
        scorer = scores.scorer_for(problem, holdout, positions, verdict.threshold)
        scores.store_metrics(db, problem, verdict, holdout, scorer, predictions)
        calibrated = (
            self._calibration.finish(db, holdout, predictions, scorer)
            if self._calibration
            else None
        )
        ends = calibrated.ends if calibrated else {}
        scores.store_predictions(db, problem, predictions, ends, verdict.threshold)
        return Tested(models, holdout, predictions, scorer, calibrated)

    def final_models(self) -> dict[str, Fitted]:
        return _refitted(self._final_fits)


def _for_all_rows(problem: Problem, candidate: Candidate) -> Candidate:
    """Floors and logs suit the training part, but the holdout may have negative targets."""
    if not problem.target.negative:
        return candidate
    return replace(candidate, lowest=None, transform=None, recentred=False)


def _refitted(running: Mapping[str, Sequence[Future[Fitted]]]) -> dict[str, Fitted]:
    results, failures = gathered(running)
    for name, cause in failures.items():
        raise WoodduckError(
            f"The model {name!r} passed validation, but could not be refitted: {cause}"
        )
    return {name: fitted for name, [fitted] in results.items()}
