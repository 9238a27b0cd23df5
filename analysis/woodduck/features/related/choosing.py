"""Forward selection: keep the candidates that add to what those before them tell of the target."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from woodduck.arrays import Array, Floats
from woodduck.columns.column import Column

_MOST_KEPT, _ROWS_A_FEATURE, _FEWEST_KEPT = 30, 40, 5
# A term is taken if it removes this many rows' worth of the error, as one in 70 does by chance.
_LEAST_GAIN = 6.0
# A term that earlier ones all but make up would only fit noise.
_LEAST_NEW = 0.01
_MOST_LEVELS = 8


def helpful(
    candidates: Sequence[Column], given: Sequence[Column], outcome: Floats, basic: Collection[str]
) -> set[str]:
    """Each column is a few terms of a linear model: its rank, a bend, its blanks, or its levels."""
    varying = [column for column in candidates if column.codes.any()]
    owned = [(c, term) for c in (*given, *varying) for term in _terms(c) if term.std()]
    if not owned:
        return set()
    terms = np.array([term for _, term in owned], dtype=np.float32)
    terms -= terms.mean(axis=1, keepdims=True)
    terms /= np.linalg.norm(terms, axis=1, keepdims=True)
    fit = _Fit(terms, outcome)
    kept = {column.name for column in varying if column.name in basic}
    own = set(map(id, given))
    for place, (column, _) in enumerate(owned):
        if id(column) in own or column.name in kept:
            fit.add(place)
    most = len(kept) + int(np.clip(len(outcome) // _ROWS_A_FEATURE, _FEWEST_KEPT, _MOST_KEPT))
    while len(kept) < most and (best := fit.best()) is not None:
        fit.add(best)
        kept.add(owned[best][0].name)
    return kept


def _terms(column: Column) -> Iterator[Array]:
    sizes = np.bincount(column.codes)
    if column.family == "text":
        yield from (
            column.codes == code for code in np.argsort(-sizes, kind="stable")[:_MOST_LEVELS]
        )
        return
    yield column.missing
    ranks = (np.cumsum(sizes) - sizes / 2)[column.codes] / max(len(column.present), 1) - 0.5
    yield (ranks := np.where(column.missing, 0, ranks))
    if len(column.distinct) > 2:
        yield ranks**3
        yield ranks**2


class _Fit:
    """Least squares, grown a term at a time by Gram-Schmidt."""

    def __init__(self, terms: Array, outcome: Floats) -> None:
        self._terms = terms
        self._errors = (outcome - outcome.mean(axis=0)).astype(np.float32)
        self._basis = np.empty((0, len(outcome)), dtype=np.float32)
        # For each term: its product with the errors, and the part of it that the basis lacks.
        self._products, self._new = terms @ self._errors, np.ones(len(terms))

    def add(self, place: int) -> None:
        if self._new[place] < _LEAST_NEW:
            return
        term = self._terms[place] - (self._basis @ self._terms[place]) @ self._basis
        term /= np.linalg.norm(term)
        overlap, slopes = self._terms @ term, term @ self._errors
        self._basis = np.vstack([self._basis, term])
        self._errors -= np.outer(term, slopes)
        self._products -= np.outer(overlap, slopes)
        self._new -= overlap**2

    def best(self) -> int | None:
        gains = (self._products**2).sum(axis=1) / np.maximum(self._new, _LEAST_NEW)
        gains[self._new < _LEAST_NEW] = 0
        a_row = (self._errors**2).sum() / len(self._errors)
        return int(gains.argmax()) if gains.max() > _LEAST_GAIN * a_row > 0 else None
