"""What all of scikit-learn's estimators share: prepare, fit, extract, and check the extract."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from woodduck.arrays import Floats
from woodduck.errors import WoodduckError, did_you_mean
from woodduck.models.candidates import Backend, Job, check_against
from woodduck.models.inputs import Input, Rows
from woodduck.models.model import Link, Model, checked_rows

_GROUP_SIZES = {"no_interactions": 1, "pairwise": 2}


class Design:
    """The columns that an estimator is given. The plain one is for an estimator that reads none."""

    # The input behind each column, and the estimator's parameters that follow from them.
    columns: Sequence[int] = ()
    params: Mapping[str, Any] = {}

    def values(self, matrix: Floats) -> Floats:
        return np.zeros((len(matrix), 1))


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
        named = _by_position(job, design.columns, renumbers_classes=self.renumbers_classes)
        params = {**seed, **self.defaults, **candidate.params, **named, **design.params}
        return estimator.set_params(**params)


def link_of(estimator: Any, outputs: int) -> Link:
    if hasattr(estimator, "classes_"):
        return "logistic" if outputs == 1 else "softmax"
    loss = getattr(estimator, "_loss", None) or getattr(estimator, "_base_loss", None)
    return "exp" if loss and type(loss.link).__name__ == "LogLink" else "identity"


def _by_position(job: Job, places: Sequence[int], *, renumbers_classes: bool) -> dict[str, Any]:
    """Turn the features and labels that parameters name into positions, which differ by fit."""
    candidate, labels = job.candidate, job.task.labels
    columns = [job.rows.inputs[k] for k in places]
    params, features = candidate.params, [read.feature for read in columns]
    bound: dict[str, Any] = {}
    if isinstance(signs := params.get("monotonic_cst"), dict):
        bound["monotonic_cst"] = [_sign(read, signs, candidate.name) for read in columns]
    if (groups := params.get("interaction_cst")) is not None:
        bound["interaction_cst"] = _interactions(groups, features)
    if isinstance(weights := params.get("class_weight"), dict):
        classes = np.unique(job.rows.target).astype(int).tolist()
        keys = range(len(classes)) if renumbers_classes else classes
        bound["class_weight"] = {
            key: weights.get(labels[k], 1) for key, k in zip(keys, classes, strict=True)
        }
    if labels and params.get("constant") is not None:
        bound["constant"] = labels.index(params["constant"])
    return bound


def _sign(read: Input, signs: Mapping[str, int], model: str) -> int:
    if read.is_category and signs.get(read.feature):
        raise WoodduckError(
            f"study.toml, model {model!r}: monotonic_cst names {read.feature!r}, "
            "which this model reads as a category, with no order. Remove it there."
        )
    return signs.get(read.feature, 0)


def _interactions(groups: Any, features: Sequence[str]) -> Any:
    """A feature's one-hot columns count as one feature."""
    if isinstance(groups, str):
        if groups not in _GROUP_SIZES:
            return groups
        groups = combinations(dict.fromkeys(features), _GROUP_SIZES[groups])
    places = ([k for k, feature in enumerate(features) if feature in group] for group in groups)
    return list(filter(None, places)) or None
