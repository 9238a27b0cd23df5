"""The models that others must beat: a constant, and a guess that an offset holds."""

from typing import Any

import numpy as np

from woodduck.models.backends.scikit import Design, ScikitBackend
from woodduck.models.candidates import Backend, FitError, Job
from woodduck.models.inputs import place_of
from woodduck.models.model import Link, Model, Terms


class Dummy(ScikitBackend[Design]):
    def prepare(self, job: Job) -> Design:
        return Design()

    def extract(self, estimator: Any, design: Design) -> Model:
        return Model(self.outputs(estimator, np.zeros((1, 1)))[0])


class _Repeating(Backend):
    def fit(self, job: Job) -> tuple[Model, None]:
        """The offset holds the guess on the model's own scale. A new series gets the usual one."""
        assert job.candidate.repeats
        column = place_of(job.candidate.repeats.offset, job.rows.inputs)
        assert column is not None
        guesses = job.rows.matrix[:, column]
        if not len(guesses := guesses[~np.isnan(guesses)]):
            raise FitError("no row has a time to take a guess from")
        terms = Terms.of_one(column, 1.0, fill=float(guesses.mean()), spread=float(guesses.std()))
        link: Link = "logistic" if job.task.classifies else "identity"
        return Model(np.zeros(1), link, terms=terms), None


REPEATING = _Repeating("", "baseline", "A naive guess")
