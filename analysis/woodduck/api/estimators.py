"""woodduck's models as scikit-learn estimators. Only their use imports scikit-learn."""

import multiprocessing
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import loky
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from woodduck.api.estimator_input import as_frame, as_weights, named, names_of, with_columns
from woodduck.arrays import Array, Floats
from woodduck.errors import EstimatorError, MachineError, TooLittleError, WoodduckError
from woodduck.findings import Finding
from woodduck.models.candidates import BASELINE
from woodduck.pipeline import fit_portable
from woodduck.problem.target import FEWEST_ROWS
from woodduck.records.portable import PortableModel
from woodduck.runs.workers import Workers
from woodduck.settings.loading import load_study
from woodduck.settings.study import Study
from woodduck.sources.names import distinct_names
from woodduck.wording.prose import plain

# Below this many cells, starting workers or threads costs more than they save.
_CELLS_FOR_ALL_CORES = 5_000


@dataclass(repr=False, eq=False, kw_only=True)
class _Estimator(BaseEstimator):  # type: ignore[misc]
    """Each parameter is the key of study.toml that has its name."""

    effort: str = "standard"
    metric: str | None = None
    seed: int = 0
    split: str | None = None
    time: str | None = None
    group: str | None = None
    drop: Any = None
    keep: Any = None
    types: dict[str, str] | None = None
    models: list[dict[str, Any]] | None = None
    time_limit: float | None = None
    threads: int | None = None
    memory: int | str | None = None

    # For check_estimator: the checks that it fails by design, and why.
    expected_failed_checks: ClassVar[dict[str, str]] = {
        "check_sample_weight_equivalence_on_dense_data": (
            "A row of weight 2 is not two rows: folds, leaf sizes and rare levels go by rows."
        )
    }

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _fit(self, given: Any, target: Array, sample_weight: Any, task: str) -> Floats:
        """Return the rows' weights. If there is too little to learn, no model is kept."""
        frame = as_frame(given)
        check_consistent_length(frame, target)
        weights, names = as_weights(sample_weight, len(target)), names_of(frame)
        own = names or [f"x{place}" for place in range(frame.shape[1])]
        *columns, y, weight = distinct_names([*own, "y", "sample_weight"])
        added = {y: target} | ({weight: weights} if np.ptp(weights) else {})
        options = self.get_params() | {"target": y, "task": task, "threads": self._threads(frame)}
        options["weight"] = weight if weight in added else None
        with _as_value_errors():
            table = with_columns(named(frame, columns), added)
            study = load_study(table, options)
            model = _learn(study, columns, target[weights > 0], has_names=bool(names))
        self._portable, self._columns, self.n_features_in_ = model, columns, len(columns)
        self.__dict__.pop("feature_names_in_", None)
        if names:
            self.feature_names_in_ = np.array(names, dtype=object)
        self.model_ = model.name if model else BASELINE
        self.excluded_ = dict(model.excluded) if model else {}
        self.excluded_.pop(weight, None)
        self.messages_ = [plain(finding.message) for finding in model.findings] if model else []
        _warn(found for found in (model.findings if model else ()) if found.kind == "leak")
        return weights

    def _predict(self, given: Any) -> Floats:
        check_is_fitted(self)
        frame = as_frame(given)
        if not (names_of(frame) and hasattr(self, "feature_names_in_")):
            if frame.shape[1] != self.n_features_in_:
                raise EstimatorError(
                    f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting "
                    f"{self.n_features_in_} features as input."
                )
            frame = named(frame, self._columns)
        if not self._portable:
            return np.tile(self._constant, (len(frame), 1))
        with _as_value_errors():
            threads = self._threads(frame) or loky.cpu_count()
            predicted, findings = self._portable.predict(frame, threads)
        _warn(finding for finding in findings if finding.warning)
        return predicted

    def _threads(self, frame: Any) -> int | None:
        """A worker of cross_val_score shares the cores with others."""
        is_small = frame.shape[0] * frame.shape[1] < _CELLS_FOR_ALL_CORES
        if self.threads is None and (is_small or multiprocessing.parent_process()):
            return 1
        return self.threads

    def _labels(self, y: Any) -> Array:
        if y is None:
            name = type(self).__name__
            raise EstimatorError(f"{name} requires y to be passed, but the target y is None.")
        labels: Array = column_or_1d(np.asarray(y), warn=True)
        if blank := int(pd.isna(labels).sum()):
            raise EstimatorError(f"Input y contains NaN in {blank:,} rows. Leave those rows out.")
        return labels


class WoodduckClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """Choose and fit a model of classes as `woodduck.run` does, with no report and no folder.

    >>> WoodduckClassifier().fit(customers, left).predict_proba(new)  # doctest: +SKIP
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        labels = self._labels(y)
        # pandas holds whole numbers and flags as objects if they ever had a blank.
        labels = pd.Series(labels).infer_objects().to_numpy() if labels.dtype == object else labels
        check_classification_targets(labels)
        classes, codes = np.unique(labels, return_inverse=True)
        weights = self._fit(X, codes, sample_weight, "multiclass" if classes[2:].size else "binary")
        self.classes_, self._constant = classes, np.bincount(codes, weights) / weights.sum()
        return self

    def predict_proba(self, X: Any) -> Floats:
        """One column for each of `classes_`."""
        predicted = self._predict(X)
        if not self._portable:
            return predicted
        # A class whose rows all had weight 0 was never seen.
        chances = np.zeros((len(predicted), len(self.classes_)))
        chances[:, list(map(int, self._portable.labels))] = predicted
        return chances

    def predict(self, X: Any) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])


class WoodduckRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """Choose and fit a model of amounts as `woodduck.run` does, with no report and no folder.

    >>> WoodduckRegressor().fit(homes, prices).predict(new_homes)  # doctest: +SKIP
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        amounts = check_array(self._labels(y), ensure_2d=False, dtype=float, input_name="y")
        weights = self._fit(X, amounts, sample_weight, "regression")
        self._constant = np.average(amounts, weights=weights, keepdims=True)
        return self

    def predict(self, X: Any) -> Floats:
        return self._predict(X)[:, 0]


def _learn(
    study: Study, columns: list[str], target: Array, *, has_names: bool
) -> PortableModel | None:
    """A fold of a search must not fail for what it happens to hold, so this warns instead."""
    if len(target) < FEWEST_ROWS:
        return _guess(f"There are fewer than {FEWEST_ROWS} rows to learn from.")
    if not np.ptp(target):
        return _guess("y has one value.")
    # No value of y is taken for a code that means missing.
    as_given = study.model_copy(update={"keep": [*study.keep, study.target]})
    aside = {name.lower() for name in (*study.drop, study.group or "")}
    kept = [*as_given.keep, *(name for name in columns if name.lower() not in aside)]
    with Workers(study.threads, study.memory) as workers:
        # An array's columns are features that someone has made already.
        if has_names:
            with suppress(TooLittleError):
                return fit_portable(as_given, workers)
        try:
            model = fit_portable(study.model_copy(update={"keep": kept}), workers)
        except TooLittleError as error:
            return _guess(error.reason)
    if has_names:
        message = "Every usable column looks like an id or gives the answer away. All were kept."
        warnings.warn(message, stacklevel=4)
    return model


def _guess(reason: str) -> PortableModel | None:
    warnings.warn(f"{reason} Every row gets the same prediction.", stacklevel=5)
    return None


def _warn(findings: Iterable[Finding]) -> None:
    for finding in findings:
        warnings.warn(plain(finding.message), stacklevel=4)


@contextmanager
def _as_value_errors() -> Iterator[None]:
    try:
        yield
    except MachineError:
        raise
    except WoodduckError as error:
        raise EstimatorError(*error.args) from None
