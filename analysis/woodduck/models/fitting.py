"""Fit one candidate. This runs in a worker, and returns only plain arrays."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from woodduck.arrays import Array, Floats
from woodduck.errors import WoodduckError, first_line
from woodduck.models import log_scale
from woodduck.models.backends import backend_for
from woodduck.models.candidates import Candidate, FitError, Job
from woodduck.models.inputs import EXPOSURE, Rows, place_of
from woodduck.models.model import Link, Model, checked_rows
from woodduck.tasks.scale import to_scale

# The raw output of a class that a fit never saw: small odds, but a finite log loss.
_UNSEEN_LOG_ODDS = -20.0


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
    candidate, rates = job.candidate, job.rows.as_rates()
    validation = job.validation and job.validation.as_rates()
    model, tuned = _fit_rates(replace(job, rows=rates, validation=validation))
    if model.transform or model.link == "exp":
        if candidate.recentred:
            model = log_scale.recentred(model, rates)
        if candidate.bounded:
            model = replace(model, highest=log_scale.highest_prediction(rates))
    model = replace(model, exposure=place_of(EXPOSURE, rates.inputs))
    return Fitted(model, model.predict(checked_rows(job.rows.matrix)), tuned)


def _fit_rates(job: Job) -> tuple[Model, float | None]:
    candidate, scaled = job.candidate, _on_model_scale(job)
    if candidate.kind != "baseline" and not (scaled.columns and np.ptp(scaled.rows.target)):
        transform = None if candidate.recentred else candidate.transform
        constant = Candidate(candidate.name, backend_for(job.task, "Dummy"), transform=transform)
        return _fit_rates(replace(job, candidate=constant))
    model, tuned = candidate.backend.fit(scaled)
    if model.outputs < job.task.outputs:
        seen = np.unique(job.task.strata(scaled.rows.target))
        model = _with_all_classes(model, seen, job.task.outputs)
    if candidate.power:
        model = replace(model, intercept=model.intercept + np.log(_unit(job.rows)))
    return replace(model, transform=candidate.transform, lowest=candidate.lowest), tuned


def _on_model_scale(job: Job) -> Job:
    rows, strata = _scaled(job.rows, job), job.task.strata
    if most := job.candidate.most_rows:
        rows = rows.at_most(most, strata(rows.target))
    if validation := job.validation and _scaled(job.validation, job):
        validation = validation.take(np.isin(strata(validation.target), strata(rows.target)))
    return replace(job, rows=rows, validation=validation)


def _scaled(rows: Rows, job: Job) -> Rows:
    """The strength of woodduck's own penalties must not depend on the data's units."""
    candidate = job.candidate
    target = to_scale(rows.target, candidate.transform)
    rows = replace(rows, target=target / _unit(job.rows) if candidate.power else target)
    if rows.weight is None:
        return rows
    unit = 1.0
    if candidate.prepared:
        # A rare class that was kept whole weighs little, yet each of its rows is evidence.
        strata = job.task.strata(rows.target)
        means = np.bincount(strata, rows.weight) / np.maximum(np.bincount(strata), 1)
        unit = means[means > 0].min()
    return replace(rows, weight=rows.weight / unit).take(rows.weight > 0)


def _unit(rows: Rows) -> float:
    """The size of one event: a typical target among those above 0."""
    some = rows.take(rows.target > 0)
    return float(np.average(some.target, weights=some.weight)) if len(some) else 1.0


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
