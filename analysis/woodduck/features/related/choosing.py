"""Forward stagewise selection: keep the candidates that a slowly grown linear model takes up.

Small steps let several of a family in, such as the windows of one sum, which together are steadier
than the best alone. A candidate must help in the earlier and in the later rows, so that no passing
circumstance is kept.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import cache

import numpy as np

from woodduck.arrays import Array, Floats, Mask
from woodduck.columns.column import Column

_MOST_KEPT, _ROWS_A_FEATURE, _FEWEST_KEPT = 30, 40, 5
# A step goes this part of the way, while it promises this many rows' worth of the error.
_STEP, _LEAST_GAIN, _MOST_STEPS = 0.2, 1.0, 600
_MOST_LEVELS = 8


def helpful(
    candidates: Sequence[Column],
    given: Sequence[Column],
    outcome: Floats,
    is_later: Mask,
    basic: Collection[str],
) -> set[str]:
    """The `given` columns compete too, and the `basic` ones are kept in any case."""
    varying = [column for column in candidates if column.codes.any()]
    names = {column.name for column in varying}
    owned = [(c.name, term) for c in (*given, *varying) for term in _terms(c) if np.ptp(term)]
    kept = names & set(basic)
    most = len(kept) + int(np.clip(len(outcome) // _ROWS_A_FEATURE, _FEWEST_KEPT, _MOST_KEPT))
    terms = np.array([term for _, term in owned], dtype=np.float32)
    for place in _steps(terms, outcome, is_later) if owned else ():
        kept |= names & {owned[place][0]}
        if len(kept) == most:
            break
    return kept


def _terms(column: Column) -> Iterator[Floats]:
    """A category's commonest levels; or a number's blanks, its rank, and two bends of that."""
    sizes = np.bincount(column.codes)
    if column.family == "text":
        commonest = np.argsort(-sizes, kind="stable")[:_MOST_LEVELS]
        yield from ((column.codes == code) * 1.0 for code in commonest)
        return
    yield column.missing * 1.0
    ranks = (np.cumsum(sizes) - sizes / 2)[column.codes] / max(len(column.present), 1) - 0.5
    yield (ranks := np.where(column.missing, 0, ranks))
    if len(column.distinct) > 2:
        yield ranks * ranks
        yield ranks * ranks * ranks


def _steps(terms: Array, outcome: Floats, is_later: Mask) -> Iterator[int]:
    """Yield the term that each step takes."""
    terms -= terms.mean(axis=1, keepdims=True)
    terms /= np.linalg.norm(terms, axis=1, keepdims=True)
    errors = (outcome - outcome.mean(axis=0)).astype(np.float32)
    halves = np.column_stack([~is_later, is_later]).astype(np.float32)

    @cache
    def overlaps(place: int) -> Array:
        return np.asarray(terms @ (halves * terms[place][:, None]))

    # By term, half and output.
    products = np.stack([terms @ (half[:, None] * errors) for half in halves.T], axis=1)
    for _ in range(_MOST_STEPS):
        gains = 4 * (products[:, 0] * products[:, 1]).sum(axis=1)
        best = int(gains.argmax())
        if gains[best] <= _LEAST_GAIN * (errors**2).sum() / len(errors):
            return
        yield best
        slopes = _STEP * products[best].sum(axis=0)
        errors -= np.outer(terms[best], slopes)
        products -= overlaps(best)[:, :, None] * slopes
