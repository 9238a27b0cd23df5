"""Fit one candidate. This runs in a worker, and returns only plain arrays."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from woodduck.arrays import Array, Floats
from woodduck.errors import WoodduckError, first_line
from woodduck.models.backends import backend_for
from woodduck.models.candidates import Candidate, FitError, Job
from woodduck.models.inputs import EXPOSURE, Rows, place_of
from woodduck.models.model import Link, Model, checked_rows
from woodduck.models.trees import Descent
from woodduck.tasks.metric import Metric
from woodduck.tasks.scale import LARGEST_LOG, to_scale

# The raw output of a class that a fit never saw: small odds, but a finite log loss.
_UNSEEN_LOG_ODDS = -20.0
# A few rows settle the total of a close fit; only a noisy one needs them all.
_FEW_ROWS, _MOST_ROWS = 4_000, 100_000
_PRECISE = 0.003
# However fast the target has grown, a prediction past this multiple of its record is a guess.
_MOST_GROWTH = 3.0
_DEEPEST = 12
# Screening inputs costs these rounds on all of them, which only a much narrower fit repays.
_SCREENING, _WORTH_SCREENING = {"max_iter": 15, "learning_rate": 0.3, "max_leaf_nodes": 40}, 2


@dataclass(frozen=True)
class Fitted:
    model: Model
    # Some of the job's rows, and its predictions for them, which its stored form must repeat.
    checked: Floats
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
            model = _recentred(model, rates)
        if candidate.bounded:
            model = replace(model, highest=_highest_prediction(rates))
    model = replace(model, exposure=place_of(EXPOSURE, rates.inputs))
    checked = checked_rows(job.rows.matrix)
    return Fitted(model, checked, model.predict(checked), tuned)


def _fit_rates(job: Job) -> tuple[Model, float | None]:
    candidate, scaled = job.candidate, _on_model_scale(job)
    if candidate.kind != "baseline" and not (scaled.columns and np.ptp(scaled.rows.target)):
        transform = None if candidate.recentred else candidate.transform
        constant = Candidate(candidate.name, backend_for(job.task, "Dummy"), transform=transform)
        return _fit_rates(replace(job, candidate=constant))
    model, tuned = candidate.backend.fit(_screened(scaled))
    if model.outputs < job.task.outputs:
        seen = np.unique(job.task.strata(scaled.rows.target))
        model = _with_all_classes(model, seen, job.task.outputs)
    if candidate.power:
        model = replace(model, intercept=model.intercept + np.log(_unit(job.rows)))
    return replace(model, transform=candidate.transform, lowest=candidate.lowest), tuned


def _screened(job: Job) -> Job:
    """Each fit chooses on its own rows, so that validation rows take no part."""
    candidate, inputs = job.candidate, job.rows.inputs
    if not (most := candidate.most_inputs) or len(job.columns) <= _WORTH_SCREENING * most:
        return job
    rough = replace(candidate, params={**candidate.params, **_SCREENING}, tuned=None)
    use = rough.backend.fit(replace(job, candidate=rough))[0].movement(len(inputs))
    idle = {inputs[k].feature for k in np.argsort(-use, kind="stable")[most:] if use.any()}
    return replace(job, candidate=replace(candidate, left_out=candidate.left_out | idle))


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


def _highest_prediction(rows: Rows) -> float:
    """The greatest target; with a trend, times the growth from the first third to the last."""
    growth = 1.0
    for column in (column for column, read in enumerate(rows.inputs) if read.trend):
        early, _, late = np.array_split(rows.target[np.argsort(rows.matrix[:, column])], 3)
        if len(late) and early.mean() > 0:
            growth = float(np.clip(late.mean() / early.mean(), 1, _MOST_GROWTH))
    return growth * float(rows.target.max())


def _recentred(model: Model, rows: Rows) -> Model:
    """Move the intercept so that the predictions for these rows add up to their targets.

    exp() of a mean log is less than the mean, by more the noisier the target is (Duan, 1983).
    """
    shift = 1.0 if model.transform else 0.0
    for count in (_FEW_ROWS, _MOST_ROWS):
        some = rows.at_most(count)
        weight = 1.0 if some.weight is None else some.weight
        actual = weight * (some.target + shift)
        predicted = weight * np.exp(np.minimum(model.raw(some.matrix)[:, 0], LARGEST_LOG))
        ratio = actual.sum() / predicted.sum()
        doubt = np.linalg.norm(actual - ratio * predicted)
        if len(some) == len(rows) or doubt < _PRECISE * actual.sum():
            break
    return replace(model, intercept=model.intercept + np.log(ratio)) if ratio > 0 else model


def scores_by_depth(job: Job, metric: Metric) -> Floats:
    """One row per depth from 1: the training and the validation score."""
    assert job.validation is not None
    criterion = {key: value for key, value in job.candidate.params.items() if key == "criterion"}
    candidate = replace(job.candidate, params=criterion | {"max_depth": _DEEPEST})
    # A tree is grown greedily, so its top levels are the shallower trees.
    model = fit(replace(job, candidate=candidate)).model
    return np.column_stack(
        [_scores_down(model, rows, metric) for rows in (job.rows, job.validation)]
    )


def _scores_down(model: Model, rows: Rows, metric: Metric) -> list[float]:
    scorer = rows.scorer()
    if model.trees is None:
        return [metric.score(scorer, model.predict(rows.matrix)).value] * _DEEPEST
    walk, places = Descent(model.trees, rows.matrix), np.arange(len(rows))
    nodes, scores = np.zeros(len(rows), dtype=np.int64), []
    for _ in range(_DEEPEST):
        nodes = walk.step(places, nodes)
        predicted = model.exposed(model.finish(model.trees.value[nodes]), rows.matrix)
        scores.append(metric.score(scorer, predicted).value)
    return scores
