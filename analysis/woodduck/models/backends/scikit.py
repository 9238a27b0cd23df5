"""What all of scikit-learn's estimators share: prepare, fit, extract, and check the extract."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import numpy as np

from woodduck.arrays import Floats
from woodduck.errors import WoodduckError, did_you_mean
from woodduck.models.candidates import Backend, Job, check_against
from woodduck.models.inputs import Rows
from woodduck.models.model import Link, Model, checked_rows
from woodduck.models.named_params import by_position


class Design(Protocol):
    """The columns that an estimator is given, and the input behind each."""

    @property
    def columns(self) -> Sequence[int]: ...

    def values(self, matrix: Floats) -> Floats: ...


D = TypeVar("D", bound=Design)


class ScikitBackend(Backend, Generic[D]):
    # Parameters whose usual values don't suit woodduck's inputs.
    defaults: ClassVar[Mapping[str, Any]] = {}
    # Whether class_weight counts the classes that a fit meets afresh, from 0.
    renumbers_classes = False

    @abstractmethod
    def prepare(self, job: Job) -> D: ...

    @abstractmethod
    def extract(self, estimator: Any, design: D) -> Model: ...

    def params(self, job: Job, design: D) -> dict[str, Any]:
        """The parameters that follow from the design."""
        return {}

    def tune(self, estimator: Any, job: Job, rows: Rows, validation: Rows) -> tuple[Any, float]:
        """Return the fitted estimator, and its tuned parameter."""
        raise NotImplementedError

    def fit(self, job: Job) -> tuple[Model, float | None]:
        design = self.prepare(job)
        estimator, tuned = self._estimator(job, design), None
        rows = replace(job.rows, matrix=design.values(job.rows.matrix))
        if job.candidate.tuned and job.validation:
            validation = replace(job.validation, matrix=design.values(job.validation.matrix))
            estimator, tuned = self.tune(estimator, job, rows, validation)
        else:
            estimator.fit(rows.matrix, rows.target, sample_weight=rows.weight)
        model = self.extract(estimator, design)
        check_against(self.outputs(estimator, checked_rows(rows.matrix)), model, job.rows.matrix)
        return model, tuned

    def outputs(self, estimator: Any, matrix: Floats) -> Floats:
        predict = estimator.predict_proba if self.classifies else estimator.predict
        return np.asarray(predict(matrix), dtype=float).reshape(len(matrix), -1)

    def _estimator(self, job: Job, design: D) -> Any:
        from sklearn import dummy, ensemble, linear_model, tree

        candidate = job.candidate
        classes = vars(dummy) | vars(ensemble) | vars(linear_model) | vars(tree)
        estimator = classes[self.estimator]()
        known = estimator.get_params()
        if unknown := [name for name in candidate.params if name not in known]:
            raise WoodduckError(
                f"study.toml, model {candidate.name!r}: {self.estimator} has no parameter "
                f"{unknown[0]!r}.{did_you_mean(unknown[0], known)}"
            )
        seed = {"random_state": job.seed} if "random_state" in known else {}
        named = by_position(job, design.columns, renumbers_classes=self.renumbers_classes)
        return estimator.set_params(
            **{**seed, **self.defaults, **candidate.params, **named, **self.params(job, design)}
        )


def link_of(estimator: Any, outputs: int) -> Link:
    if hasattr(estimator, "classes_"):
        return "logistic" if outputs == 1 else "softmax"
    loss = getattr(estimator, "_loss", None) or getattr(estimator, "_base_loss", None)
    return "exp" if loss and type(loss.link).__name__ == "LogLink" else "identity"
