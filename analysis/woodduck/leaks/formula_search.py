"""Search for a sum, difference, product or ratio of columns that equals the target."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from woodduck.arrays import Floats, some_of
from woodduck.columns.association import TINY
from woodduck.columns.column import SECONDS_A_DAY, Column
from woodduck.leaks import identities
from woodduck.leaks.identities import BULK, Leak, Term, identity, near_product, sources_of

_MOST_PARTS, _SEARCH_ROWS, _SEARCH_COLUMNS = 40, 1500, 150
# Pairs are made among this many columns.
_MOST_PAIRED = 8
# With few rows, or few for each part, some formula always fits.
_FEWEST_ROWS, _ROWS_A_PART = 10, 4
# A target reads as a share if this many of its values could be one. A factor is mostly not 0.
_MOST_TARGETS, _MOSTLY_NONZERO = 0.6, 0.8
# A share of a spread that is only floating-point error.
_NEGLIGIBLE = 1e-9


def find_formula(columns: Sequence[Column], target: Column) -> Leak | None:
    """Return the plainest certain identity, or else a weighted sum or a near miss."""
    doubtful = None
    for terms, logged, shift in _searches(columns, target):
        leak = _search(terms, target, logged, shift)
        if leak and leak.certain:
            return leak
        doubtful = doubtful or leak
    return doubtful


def _searches(
    columns: Sequence[Column], target: Column
) -> Iterator[tuple[list[Term], bool, float]]:
    """The terms to combine, whether as a product, and what to add to the target first."""
    numbers = [Term.of(column) for column in columns if column.family in ("number", "boolean")]
    terms = numbers + _durations(columns)
    yield terms, False, 0
    yield terms, True, 0
    if len(numbers) < 2:
        return
    telling = _most_telling(numbers, target)
    # A margin or a change in percent is a ratio, but for a constant.
    if whole := _whole_of(np.quantile(np.abs(target.values), _MOST_TARGETS)):
        yield from ((telling, True, shift) for shift in (whole, -whole))
    for sign in "-+":
        if rates := _rates(telling, sign):
            yield telling + rates, True, 0
    if len(numbers) > 2:
        yield terms + _products(telling), False, 0


def _most_telling(numbers: Sequence[Term], target: Column) -> list[Term]:
    """Judged by ranks, which a product follows about as well as a sum does."""
    rows = some_of(len(target.values), _SEARCH_ROWS)
    ranks = np.column_stack([number.codes[rows] for number in numbers]).astype(float)
    places = _independent(ranks, target.codes[rows].astype(float), most=_MOST_PAIRED)
    return [numbers[place] for place in sorted(places)]


def _whole_of(share: float) -> int | None:
    return 1 if share <= 1 else 100 if share <= 100 else None


def _durations(columns: Sequence[Column]) -> list[Term]:
    times = [column for column in columns if column.family in ("date", "clock")][:_MOST_PAIRED]
    terms = []
    for pair in combinations(times, 2):
        start, end = sorted(pair, key=lambda column: column.present.mean())
        days = (end.values - start.values) / SECONDS_A_DAY
        name = f"days from {start.name} to {end.name}"
        terms.append(Term(name, "DOUBLE", days, (start.name, end.name), 1 / SECONDS_A_DAY))
    return terms


def _rates(numbers: Sequence[Term], sign: str) -> list[Term]:
    """The factors that a discount or a tax would be."""
    terms = []
    for rate in numbers:
        if rate.distinct[0] >= 0 and (whole := _whole_of(rate.distinct[-1])):
            values = whole + np.nan_to_num(rate.values) * (1 if sign == "+" else -1)
            name = f"({whole} {sign} {rate.name})"
            terms.append(Term(name, "DOUBLE", values, rate.sources, rate.slack, place=rate.place))
    return terms


def _products(numbers: Sequence[Term]) -> list[Term]:
    """Terms for a total such as quantity times price, plus shipping."""
    terms = []
    for pair in combinations(numbers, 2):
        a, b = sorted(pair, key=lambda term: term.place)
        name, values = f"{a.name} × {b.name}", a.values * b.values
        slack = np.abs(a.values) * b.slack + np.abs(b.values) * a.slack
        terms.append(Term(name, "DOUBLE", values, a.sources + b.sources, slack, place=a.place))
    return terms


def _search(terms: Sequence[Term], target: Column, logged: bool, shift: float) -> Leak | None:
    """Regress the target on all terms, or their logs. An identity shows as whole coefficients."""
    terms, table = _design(terms, target.values + shift, logged)
    if not terms or len(table) < _FEWEST_ROWS or not np.ptp(table[:, 0]):
        return None
    goal, table = table[:, 0], table[:, 1:]
    kept = sorted(_independent(table, goal, most=min(_SEARCH_COLUMNS, len(goal) // 2)))
    for powers in _likely_powers(table[:, kept], goal, logged):
        places = np.flatnonzero(powers)
        parts = [terms[kept[place]] for place in places]
        if not 2 <= len(sources_of(parts)) <= _MOST_PARTS or len(goal) < _ROWS_A_PART * len(parts):
            continue
        if leak := identity(parts, powers[places], target, logged):
            return leak
        if logged and not shift:
            return near_product(parts, powers[places], target)
    return None


def _design(terms: Sequence[Term], goal: Floats, logged: bool) -> tuple[Sequence[Term], Floats]:
    """Return the usable terms, and some complete rows of the goal followed by them."""
    rows = np.flatnonzero(goal != 0) if logged else np.arange(len(goal))
    rows = rows[some_of(len(rows), _SEARCH_ROWS)]
    if logged:
        terms = [t for t in terms if (abs(t.values[rows]) > 0).sum() > _MOSTLY_NONZERO * len(rows)]
    table = np.column_stack([_scaled(v[rows], logged) for v in [goal, *(t.values for t in terms)]])
    return terms, table[np.isfinite(table).all(axis=1)]


def _likely_powers(table: Floats, goal: Floats, logged: bool) -> Iterator[Floats]:
    """If a fit is close: its coefficients made whole, and then, for a sum, as they are."""
    coefficients, _, errors = identities.trimmed_fit(table, goal)
    if not table.size or np.quantile(errors, BULK) > identities.LARGEST_SLACK * goal.std():
        return
    sizes = np.abs(coefficients) * table.std(axis=0)
    # A column that hardly varies can get any coefficient by chance.
    matters = sizes > max(float(np.median(errors)) / 3, _NEGLIGIBLE * goal.std())
    powers = np.round(coefficients / (1.0 if logged else abs(coefficients[sizes.argmax()]) or 1.0))
    yield np.where(matters & np.isin(np.abs(powers), [1, 2] if logged else [1]), powers, 0)
    if not logged:
        yield np.where(matters & (sizes > np.median(errors)), coefficients, 0)


def _scaled(values: Floats, logged: bool) -> Floats:
    if not logged:
        # In a sum, a blank part counts as nothing.
        return np.nan_to_num(values)
    with np.errstate(divide="ignore"):
        return np.log(np.abs(values))


def _independent(table: Floats, goal: Floats, *, most: int) -> list[int]:
    """Pick columns, the most telling first, leaving out those that the earlier ones add up to."""
    centred = table - table.mean(axis=0)
    centred /= np.maximum(np.linalg.norm(centred, axis=0), TINY)
    left, reach = (centred**2).sum(axis=0), centred.T @ (goal - goal.mean())
    # A pivoted Cholesky factor needs only the picked rows of the Gram matrix, never all of it.
    factor = np.zeros((most, len(left)))
    kept: list[int] = []
    while len(kept) < most and (fresh := left > _NEGLIGIBLE).any():
        best = int(np.argmax(np.where(fresh, reach**2 / np.maximum(left, _NEGLIGIBLE), -1)))
        earlier, size = factor[: len(kept)], np.sqrt(left[best])
        row = factor[len(kept)] = (centred[:, best] @ centred - earlier[:, best] @ earlier) / size
        kept.append(best)
        reach, left = reach - row * reach[best] / size, left - row**2
    return kept
