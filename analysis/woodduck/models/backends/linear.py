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
# A number that correlates this well with its own rank has no long tail.
_NEARLY_STRAIGHT = 0.9
_Term = tuple[int, float, float, float]


class LinearDesign(Design):
    """A listed model gets one-hot categories and filled blanks; woodduck's own is also scaled."""

    def __init__(self, job: Job) -> None:
        candidate, rows, columns, inputs = job.candidate, job.rows, job.columns, job.rows.inputs
        self.columns, self._prepared = columns, candidate.prepared
        self._range = (0.0, 1.0) if candidate.whole_range else _USUAL_RANGE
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
        # For each skewed number, the mix of its terms that follows its rank.
        self.ranks = _rank_mixes(self.terms, values) * self.scale[:, None]

    def values(self, matrix: Floats) -> Floats:
        values = self.terms.values(matrix)
        values -= self.centre
        values /= self.scale
        return np.hstack([values, values @ self.ranks]) if self.ranks.size else values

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
        low, high = np.quantile(present, self._range, method="nearest")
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


def _rank_mixes(terms: Terms, values: Floats) -> Floats:
    """In a long tail, a straight line hardly tells the usual values apart, and bends cost much.

    Knots are quantiles, so a line that rises alike from each to the next is nearly the rank.
    """
    mixes = []
    for column in np.unique(terms.input[terms.code == NUMBER]):
        own = np.flatnonzero((terms.input == column) & (terms.code == NUMBER))
        if len(own) < 2:
            continue
        slopes = np.diff(1 / np.diff([*terms.low[own], terms.high[own[0]]]), prepend=0)
        rank = values[:, own] @ slopes
        if rank.std() and np.corrcoef(rank, values[:, own[0]])[0, 1] < _NEARLY_STRAIGHT:
            mixes.append(np.zeros(len(terms.code)))
            mixes[-1][own] = slopes / rank.std()
    return np.array(mixes).reshape(len(mixes), len(terms.code)).T


class Linear(ScikitBackend[LinearDesign]):
    def prepare(self, job: Job) -> LinearDesign:
        return LinearDesign(job)

    def extract(self, estimator: Any, design: LinearDesign) -> Model:
        own, of_ranks = np.split(np.atleast_2d(estimator.coef_).T, [len(design.scale)])
        coefficients = (own + design.ranks @ of_ranks) / design.scale[:, None]
        intercept = np.atleast_1d(estimator.intercept_) - design.centre @ coefficients
        terms = replace(design.terms, coefficients=coefficients)
        return Model(intercept, link_of(estimator, len(intercept)), terms=terms)

    def describe(self, candidate: Candidate) -> str:
        return f"{self.words}, with slopes that can change" if candidate.prepared else self.words

    def tune(self, estimator: Any, job: Job, rows: Rows, validation: Rows) -> tuple[Any, float]:
        """Follow the regularisation path until validation stops improving."""
        candidate, actual = job.candidate, validation.target
        metric = replace(job.task.plain_loss, power=candidate.power)
        if self.classifies:
            actual = np.searchsorted(np.unique(rows.target), actual).astype(float)
        best, least = (estimator, candidate.path[0]), None
        for value in candidate.path:
            estimator.set_params(**{str(candidate.tuned): value})
            estimator.fit(rows.matrix, rows.target, sample_weight=rows.weight)
            predicted = job.task.own_output(self.outputs(estimator, validation.matrix), actual)
            losses = metric.row_losses(actual, predicted)
            if least is not None and not _gains(least - losses, validation, candidate.caution):
                break
            best, least = (copy.deepcopy(estimator), value), losses
        return best


def _gains(by_row: Floats, rows: Rows, standard_errors: float) -> bool:
    weighted = by_row if rows.weight is None else by_row * rows.weight
    return bool(weighted.mean() > standard_errors * weighted.std() / np.sqrt(len(weighted)))


class GeneralisedLinear(Linear):
    # The default solver stalls on features of unlike sizes, and a listed model's aren't scaled.
    defaults: ClassVar = {"solver": "newton-cholesky"}


class Logistic(Linear):
    defaults: ClassVar = {"max_iter": 1000}
