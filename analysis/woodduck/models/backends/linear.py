"""Linear models: prepare their terms, tune their penalty, and read their coefficients back."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from woodduck.arrays import Floats
from woodduck.models.backends.scikit import Design, ScikitBackend, link_of
from woodduck.models.candidates import Candidate, Job
from woodduck.models.inputs import Input, Rows
from woodduck.models.model import MISSING_NUMBER, NUMBER, Model, Terms

# Wide tables get fewer bends and levels, as the cost grows with the square of the terms.
_MOST_TERMS, _MOST_BENDS, _ROWS_A_BEND = 600, 5, 100
# Enough rows to centre and scale the terms.
_MEASURED_ROWS = 20_000
# One wild value in new rows must not give a wild prediction, so numbers are held between these.
_USUAL_RANGE = (0.002, 0.998)
# A class with less of the weight than this could hide in a tail, or under the solver's tolerance.
_RARE_SHARE = 0.01
_Term = tuple[int, float, float, float]


class LinearDesign(Design):
    """A listed model gets one-hot categories and filled blanks; woodduck's own is also scaled."""

    def __init__(self, job: Job) -> None:
        candidate, rows, columns, inputs = job.candidate, job.rows, job.columns, job.rows.inputs
        self.columns, self._prepared = columns, candidate.prepared
        self._rare = np.zeros(len(rows), dtype=bool)
        if job.task.classifies and self._prepared:
            classes = rows.target.astype(np.intp)
            totals = np.bincount(classes, rows.weight)
            shares = (totals / totals.sum())[classes]
            self._rare = shares < _RARE_SHARE
            tightening = min(1.0, shares.min() / _RARE_SHARE) ** 2
            self.params = {"tol": candidate.params["tol"] * tightening}
        self._share = max(2, _MOST_TERMS // max(1, len(columns)))
        found = [
            (column, *term)
            for column in columns
            for term in self._terms_of(inputs[column], rows.matrix[:, column])
        ]
        column, code, fill, low, high = np.array(found).reshape(-1, 5).T
        self.terms = Terms(column.astype(np.int64), code.astype(np.int64), fill, low, high)
        values = self.terms.values(rows.at_most(_MEASURED_ROWS).matrix)
        self.terms.spread = values.std(axis=0)
        self.centre = values.mean(axis=0) if self._prepared else np.zeros(len(found))
        self.scale = _scales(self.terms) if self._prepared else np.ones(len(found))

    def values(self, matrix: Floats) -> Floats:
        values = self.terms.values(matrix)
        values -= self.centre
        values /= self.scale
        return values

    def _terms_of(self, column: Input, values: Floats) -> Iterator[_Term]:
        if column.is_category:
            counts = np.bincount(values.astype(np.intp))
            codes = np.flatnonzero(counts)
            if self._prepared:
                codes = np.sort(codes[np.argsort(-counts[codes], kind="stable")][: 3 * self._share])
            yield from ((int(code), np.nan, -np.inf, np.inf) for code in codes)
            return
        present = values[~np.isnan(values)]
        fill = float(np.median(present))
        if not self._prepared:
            yield NUMBER, fill, -np.inf, np.inf
            return
        if len(present) < len(values):
            yield MISSING_NUMBER, np.nan, -np.inf, np.inf
        low, high = np.quantile(present, _USUAL_RANGE, method="nearest")
        if low == high:
            low, high = present.min(), present.max()
        if len(rare := values[self._rare & ~np.isnan(values)]):
            middle = float(np.median(rare))
            low, high = min(low, middle), max(high, middle)
        # A trend goes on past its training rows, for as long again.
        yield NUMBER, fill, low, high + (high - low) * column.trend
        bends = min(
            0 if column.trend else _MOST_BENDS, self._share - 2, len(values) // _ROWS_A_BEND
        )
        knots = np.quantile(present, np.arange(1, bends + 1) / (bends + 1), method="nearest")
        yield from ((NUMBER, fill, knot, high) for knot in np.unique(knots) if low < knot < high)


def _scales(terms: Terms) -> Floats:
    """Scale all of a number's terms by its own spread, so that bends are shrunk the most."""
    scale, numbers = np.ones(len(terms.code)), np.flatnonzero(terms.code == NUMBER)
    _, first, which = np.unique(terms.input[numbers], return_index=True, return_inverse=True)
    scale[numbers] = terms.spread[numbers[first]][which]
    return np.where(scale > 0, scale, 1.0)


class Linear(ScikitBackend[LinearDesign]):
    def prepare(self, job: Job) -> LinearDesign:
        return LinearDesign(job)

    def extract(self, estimator: Any, design: LinearDesign) -> Model:
        coefficients = np.atleast_2d(estimator.coef_).T / design.scale[:, None]
        intercept = np.atleast_1d(estimator.intercept_) - design.centre @ coefficients
        terms = replace(design.terms, coefficients=coefficients)
        return Model(intercept, link_of(estimator, len(intercept)), terms=terms)

    def describe(self, candidate: Candidate) -> str:
        return f"{self.words}, with slopes that can change" if candidate.prepared else self.words

    def tune(self, estimator: Any, job: Job, rows: Rows, validation: Rows) -> tuple[Any, float]:
        """Follow the regularisation path until validation gets worse."""
        candidate, actual = job.candidate, validation.target
        metric = replace(job.task.plain_loss, power=candidate.power)
        if self.classifies:
            actual = np.searchsorted(np.unique(rows.target), actual).astype(float)
        best, least = (estimator, candidate.path[0]), np.inf
        for value in candidate.path:
            estimator.set_params(**{str(candidate.tuned): value})
            estimator.fit(rows.matrix, rows.target, sample_weight=rows.weight)
            predicted = job.task.own_output(self.outputs(estimator, validation.matrix), actual)
            loss = np.average(metric.row_losses(actual, predicted), weights=validation.weight)
            if loss >= least:
                break
            best, least = (copy.deepcopy(estimator), value), loss
        return best


class GeneralisedLinear(Linear):
    # The default solver stalls on features of unlike sizes, and a listed model's aren't scaled.
    defaults: ClassVar = {"solver": "newton-cholesky"}


class Logistic(Linear):
    defaults: ClassVar = {"max_iter": 1000}
