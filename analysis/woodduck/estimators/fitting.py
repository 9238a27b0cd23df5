"""Fit one candidate with scikit-learn. This runs in a worker, and returns only plain arrays."""

import copy
import importlib
import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from woodduck.errors import WoodduckError, did_you_mean, first_line
from woodduck.estimators import extraction, log_scale
from woodduck.estimators.candidates import ESTIMATORS, Candidate
from woodduck.estimators.inputs import EXPOSURE, Array, Floats, Input, Rows, place_of, some_of
from woodduck.estimators.linear import LinearDesign
from woodduck.estimators.model import Link, Model, from_scale, to_scale
from woodduck.estimators.named_params import by_position
from woodduck.estimators.terms import Terms
from woodduck.estimators.tree_design import TreeDesign
from woodduck.tasks.metrics import deviances

# The raw output of a class that a fit never saw: small odds, but a finite log loss.
_UNSEEN_LOG_ODDS = -20.0
_CHECKED_ROWS = 256
_GENERALISED_LINEAR = ("PoissonRegressor", "GammaRegressor", "TweedieRegressor")


class FitError(Exception):
    """One model could not be fitted. The others go on."""


@dataclass(frozen=True)
class Job:
    candidate: Candidate
    inputs: Sequence[Input]
    rows: Rows
    # 0 for regression.
    classes: int
    seed: int
    # Given these, the fit sets the candidate's tuned parameter on them, and predicts them.
    validation: Rows | None = None


@dataclass(frozen=True)
class Fitted:
    model: Model
    # Its predictions for `checked_rows` of the job's rows, which its stored form must repeat.
    reference: Floats
    tuned: float | None = None


@dataclass(frozen=True)
class Validated:
    predictions: Floats
    tuned: float | None


def checked_rows(rows: Rows) -> Floats:
    return rows.matrix[some_of(len(rows), _CHECKED_ROWS)]


def check_against(reference: Floats, model: Model, rows: Rows) -> None:
    """Fail loudly if a model, as woodduck holds it, does not predict as scikit-learn's did."""
    ours = model.predict(checked_rows(rows))
    tolerance = 1e-6 * max(float(np.abs(reference).max()), 1e-12)
    if not np.allclose(ours, reference, rtol=0, atol=tolerance):
        gap = np.abs(ours - reference).max()
        raise FitError(f"its stored form differs from scikit-learn's predictions by {gap:.3g}")


def validate(job: Job) -> Validated:
    assert job.validation is not None
    fitted = fit(job)
    return Validated(fitted.model.predict(job.validation.matrix), fitted.tuned)


def fit(job: Job) -> Fitted:
    with warnings.catch_warnings():
        # A fit that converges badly shows in its validation score.
        warnings.simplefilter("ignore")
        try:
            return _fit(job)
        except (ValueError, TypeError, ArithmeticError, MemoryError) as error:
            if type(error).__name__ == "InvalidParameterError":
                raise WoodduckError(f"study.toml, model {job.candidate.name!r}: {error}") from None
            raise FitError(first_line(error) or "out of memory") from None


def _fit(job: Job) -> Fitted:
    candidate, exposure = job.candidate, place_of(EXPOSURE, job.inputs)
    rates = _as_rates(job.rows, exposure)
    validation = job.validation and _as_rates(job.validation, exposure)
    if candidate.repeats:
        model, tuned = _repeat(job, candidate.repeats[0]), None
    else:
        model, tuned = _fit_estimator(replace(job, rows=rates, validation=validation))
    if model.transform or model.link == "exp":
        if candidate.recentred:
            model = log_scale.recentred(model, rates)
        if candidate.bounded:
            model = replace(model, highest=log_scale.highest_prediction(rates, job.inputs))
    model = replace(model, exposure=exposure)
    return Fitted(model, model.predict(checked_rows(job.rows)), tuned)


def _as_rates(rows: Rows, exposure: int | None) -> Rows:
    """A rate that is weighted by its exposure gives the same fit as an offset would."""
    if exposure is None:
        return rows
    exposures = rows.matrix[:, exposure]
    weight = exposures if rows.weight is None else exposures * rows.weight
    return Rows(rows.matrix, rows.target / exposures, weight)


def _repeat(job: Job, offset: str) -> Model:
    """The offset holds the guess on the model's own scale. A new series gets the usual one."""
    column = place_of(offset, job.inputs)
    assert column is not None
    guesses = job.rows.matrix[:, column]
    guesses = guesses[~np.isnan(guesses)]
    if not len(guesses):
        raise FitError("no row has a time to take a guess from")
    terms = Terms.of_one(column, 1.0, fill=float(guesses.mean()), spread=float(guesses.std()))
    link: Link = "logistic" if job.classes else "identity"
    return Model(np.zeros(1), link, job.candidate.transform, terms=terms)


def _fit_estimator(job: Job) -> tuple[Model, float | None]:
    """Return the model, and the value that validation gave its tuned parameter."""
    candidate = job.candidate
    rows = _on_model_scale(job.rows, job)
    if candidate.most_rows:
        rows = (rows.keeping_rare_classes if job.classes else rows.at_most)(candidate.most_rows)
    columns = _usable_columns(job, rows)
    if candidate.kind == "baseline" or not columns or np.ptp(rows.target) == 0:
        return _fit_constant(job), None

    design: LinearDesign | TreeDesign
    if candidate.kind == "linear":
        design = LinearDesign(candidate, job.inputs, columns, rows, classifies=job.classes > 0)
    else:
        design = TreeDesign(candidate, job.inputs, columns, rows, classifies=job.classes > 0)
        columns = design.columns
    estimator = _estimator(candidate, job.seed, _bound(job, columns, rows) | design.params())
    designed = replace(rows, matrix=design.values(rows.matrix))
    tuned, rounds = None, None
    if candidate.tuned and (validation := _validation_rows(job, rows)):
        validation = replace(validation, matrix=design.values(validation.matrix))
        if candidate.path:
            estimator, tuned = _follow_path(estimator, candidate, designed, validation)
        else:
            tuned = rounds = _stop_early(estimator, designed, validation, candidate.seconds)
    else:
        estimator.fit(designed.matrix, designed.target, sample_weight=designed.weight)

    model = _checked(job, estimator, design.model(estimator), design.values(checked_rows(job.rows)))
    if rounds:
        model = _finished(job, estimator, design.model(estimator, rounds))
    if candidate.power:
        model = replace(model, intercept=model.intercept + np.log(_unit(job.rows)))
    return model, tuned


def _fit_constant(job: Job) -> Model:
    candidate = job.candidate
    if candidate.kind != "baseline":
        estimator = "DummyClassifier" if job.classes else "DummyRegressor"
        transform = None if candidate.recentred else candidate.transform
        candidate = Candidate(candidate.name, estimator, transform=transform)
    job = replace(job, candidate=candidate)
    rows = _on_model_scale(job.rows, job)
    dummy = _estimator(candidate, job.seed, _bound(job, [], rows))
    dummy.fit(np.zeros((len(rows), 1)), rows.target, sample_weight=rows.weight)
    predict = dummy.predict_proba if job.classes else dummy.predict
    model = Model(np.ravel(predict(np.zeros((1, 1)))).astype(float))
    return _checked(job, dummy, model, np.zeros((len(checked_rows(job.rows)), 1)))


def _bound(job: Job, columns: Sequence[int], rows: Rows) -> dict[str, Any]:
    classes = np.unique(rows.target).astype(int).tolist() if job.classes else []
    return by_position(job.candidate, [job.inputs[column] for column in columns], classes)


def _on_model_scale(rows: Rows, job: Job) -> Rows:
    """The strength of woodduck's own penalties must not depend on the data's units."""
    candidate = job.candidate
    target = to_scale(rows.target, candidate.transform)
    rows = replace(rows, target=target / _unit(job.rows) if candidate.power else target)
    if rows.weight is None:
        return rows
    unit = 1.0
    if candidate.prepared:
        # A rare class that was kept whole weighs little, yet each of its rows is evidence.
        classes = (rows.target if job.classes else np.zeros(len(rows))).astype(np.intp)
        means = np.bincount(classes, rows.weight) / np.maximum(np.bincount(classes), 1)
        unit = means[means > 0].min()
    return replace(rows, weight=rows.weight / unit).take(rows.weight > 0)


def _unit(rows: Rows) -> float:
    """The size of one event: a typical target among those above 0."""
    some = rows.take(rows.target > 0)
    return float(np.average(some.target, weights=some.weight)) if len(some) else 1.0


def _usable_columns(job: Job, rows: Rows) -> list[int]:
    """Return the inputs that this model reads, less those that never vary in these rows."""
    highest, lowest = np.fmax.reduce(rows.matrix, axis=0), np.fmin.reduce(rows.matrix, axis=0)
    varies = (highest > lowest) | (np.isnan(rows.matrix).any(axis=0) & ~np.isnan(highest))
    one_hot = job.candidate.one_hot
    return [
        column
        for column, read in enumerate(job.inputs)
        if varies[column]
        and not read.offset
        and read.feature not in job.candidate.left_out
        and (read.is_category if read.feature in one_hot else not read.on_request)
    ]


def _validation_rows(job: Job, rows: Rows) -> Rows | None:
    if job.validation is None:
        return None
    validation = _on_model_scale(job.validation, job)
    if job.classes:
        validation = validation.take(np.isin(validation.target, rows.target))
    return validation


def _estimator(candidate: Candidate, seed: int, from_design: dict[str, Any]) -> Any:
    module = importlib.import_module(f"sklearn.{ESTIMATORS[candidate.estimator].module}")
    estimator = getattr(module, candidate.estimator)()
    known = estimator.get_params()
    for name in candidate.params:
        if name not in known:
            raise WoodduckError(
                f"study.toml, model {candidate.name!r}: {candidate.estimator} has no parameter "
                f"{name!r}.{did_you_mean(name, known)}"
            )
    defaults: dict[str, Any] = {"random_state": seed} if "random_state" in known else {}
    if candidate.estimator == "LogisticRegression":
        defaults["max_iter"] = 1000
    elif candidate.estimator in _GENERALISED_LINEAR:
        # The default solver stalls on features of unlike sizes, and a listed model's aren't scaled.
        defaults["solver"] = "newton-cholesky"
    if candidate.power and candidate.params.get("loss") == "tweedie":
        from_design = from_design | {"loss": extraction.tweedie_loss(candidate.power)}
    return estimator.set_params(**(defaults | dict(candidate.params) | from_design))


def _stop_early(estimator: Any, rows: Rows, validation: Rows, seconds: float | None) -> int:
    """Boost until validation stops improving or time is up. Return the best number of rounds."""
    most, started = estimator.max_iter, time.monotonic()
    estimator.set_params(early_stopping=True, tol=0, warm_start=True)
    rounds = min(most, 10) if seconds else most
    while True:
        estimator.set_params(max_iter=rounds).fit(
            rows.matrix,
            rows.target,
            sample_weight=rows.weight,
            X_val=validation.matrix,
            y_val=validation.target,
            sample_weight_val=validation.weight,
        )
        affordable = min(most, int(rounds * (seconds or 0) / (time.monotonic() - started)))
        if estimator.n_iter_ < rounds or affordable < 1.2 * rounds:
            break
        rounds = affordable
    return max(1, int(np.argmax(estimator.validation_score_)))


def _follow_path(
    estimator: Any, candidate: Candidate, rows: Rows, validation: Rows
) -> tuple[Any, float]:
    """Loosen the penalty until validation gets worse."""
    best, least = (estimator, candidate.path[0]), np.inf
    for value in candidate.path:
        estimator.set_params(**{str(candidate.tuned): value})
        estimator.fit(rows.matrix, rows.target, sample_weight=rows.weight)
        if hasattr(estimator, "classes_"):
            own = np.searchsorted(estimator.classes_, validation.target)
            chances = estimator.predict_proba(validation.matrix)[np.arange(len(own)), own]
            losses = -np.log(np.maximum(chances, 1e-15))
        elif candidate.power:
            predicted = estimator.predict(validation.matrix)
            losses = deviances(validation.target, predicted, candidate.power)
        else:
            losses = (estimator.predict(validation.matrix) - validation.target) ** 2
        loss = np.average(losses, weights=validation.weight)
        if loss >= least:
            break
        best, least = (copy.deepcopy(estimator), value), loss
    return best


def _checked(job: Job, estimator: Any, model: Model, designed: Floats) -> Model:
    model = _finished(job, estimator, model)
    if job.classes:
        reference = np.zeros((len(designed), job.classes))
        reference[:, estimator.classes_.astype(np.intp)] = estimator.predict_proba(designed)
    else:
        reference = from_scale(estimator.predict(designed)[:, None], model.transform)
        reference = reference if model.lowest is None else np.maximum(reference, model.lowest)
    check_against(reference, model, job.rows)
    return model


def _finished(job: Job, estimator: Any, model: Model) -> Model:
    if job.classes and len(estimator.classes_) < job.classes:
        return _with_all_classes(model, estimator.classes_.astype(np.intp), job.classes)
    return replace(model, transform=job.candidate.transform, lowest=job.candidate.lowest)


def _with_all_classes(model: Model, seen: Array, classes: int) -> Model:
    """Make room for the classes that were not among a fit's rows."""
    intercept = np.zeros(classes)
    if model.link != "identity":
        intercept[:] = _UNSEEN_LOG_ODDS + min(0.0, model.intercept.min())
    if model.link == "logistic":
        intercept[seen[0]], seen = 0.0, seen[1:]
    intercept[seen] = model.intercept

    def widened(values: Floats) -> Floats:
        wide = np.zeros((len(values), classes))
        wide[:, seen] = values
        return wide

    terms, trees = model.terms, model.trees
    if terms:
        terms = replace(terms, coefficients=widened(terms.coefficients))
    if trees and model.link == "identity":
        trees = replace(trees, value=widened(trees.value))
    elif trees:
        trees = replace(trees, outputs=seen[trees.outputs])
    link: Link = "identity" if model.link == "identity" else "softmax"
    return replace(model, intercept=intercept, link=link, terms=terms, trees=trees)
