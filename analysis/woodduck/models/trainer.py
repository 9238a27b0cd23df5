"""Send fits to the workers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from woodduck.arrays import Floats, Integers
from woodduck.errors import WoodduckError
from woodduck.models import fitting
from woodduck.models.candidates import Candidate, FitError, Job
from woodduck.models.fitting import Fitted, Validated
from woodduck.models.inputs import Fold, Rows
from woodduck.runs.workers import Workers
from woodduck.tasks.task import Task

T = TypeVar("T")
# What a function named start_... returns: calling it waits for the work, and gives the result.
Pending = Callable[[], T]
# Slow fits start first, so that the quick ones fill the gaps at the end.
_SLOWEST_FIRST = ("boosting", "forest", "linear", "tree", "baseline")
# Enough rows for a rough model to answer a question about the data, within a few percent.
TRIAL_ROWS = 8_000


@dataclass(frozen=True)
class Trainer:
    workers: Workers
    task: Task
    seed: int

    def job(self, candidate: Candidate, rows: Rows, validation: Rows | None = None) -> Job:
        return Job(candidate, rows, self.task, self.seed, validation)

    def start_fit(self, candidate: Candidate, rows: Rows) -> Pending[Fitted]:
        return self.workers.start(fitting.fit, self.job(candidate, rows))

    def start_validation(self, candidate: Candidate, fold: Fold) -> Pending[Validated]:
        job = self.job(candidate, fold.training, fold.validation)
        return self.workers.start(fitting.validate, job)

    def start_refits(
        self, candidates: Sequence[Candidate], rows: Rows
    ) -> Pending[dict[str, Fitted]]:
        running = {c.name: self.start_fit(c, rows) for c in slowest_first(candidates)}
        return lambda: {name: _refitted(name, fitted) for name, fitted in running.items()}

    def cross_predict(
        self, candidates: Sequence[Candidate], rows: Rows, folds: Integers
    ) -> list[Floats]:
        """Predict each fold from the others, by each candidate as it stands, with no tuning."""
        sides = [folds == fold for fold in np.unique(folds)]
        running = [[self.start_fit(c, rows.take(~side)) for side in sides] for c in candidates]
        predicted = np.empty((len(candidates), len(rows), self.task.outputs))
        for own, fits in zip(predicted, running, strict=True):
            for side, fitted in zip(sides, fits, strict=True):
                own[side] = fitted().model.predict(rows.matrix[side])
        return list(predicted)


def slowest_first(candidates: Sequence[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: _SLOWEST_FIRST.index(candidate.kind))


def _refitted(name: str, fitted: Pending[Fitted]) -> Fitted:
    try:
        return fitted()
    except FitError as cause:
        raise WoodduckError(
            f"The model {name!r} passed validation, but could not be refitted: {cause}"
        ) from None
