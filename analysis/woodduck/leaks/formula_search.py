"""Search for a sum, difference, product or ratio of columns that equals the target."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from woodduck.arrays import Floats, some_of
from woodduck.columns.column import SECONDS_A_DAY, Column
from woodduck.leaks.identities import Leak, Term, identity, near_product, trimmed_fit

_MOST_PARTS = 40
_SEARCH_ROWS = 1500
_SEARCH_COLUMNS = 150
# Pairs are made among this many columns.
_MOST_PAIRED = 8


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
    if whole := _whole_of(np.quantile(np.abs(target.values), 0.6)):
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
    return [
        Term(
            f"{one.name} × {other.name}",
            "DOUBLE",
            one.values * other.values,
            one.sources + other.sources,
            np.abs(one.values) * other.slack + np.abs(other.values) * one.slack,
            place=one.place,
        )
        for pair in combinations(numbers, 2)
        for one, other in [sorted(pair, key=lambda term: term.place)]
    ]


def _search(terms: Sequence[Term], target: Column, logged: bool, shift: float) -> Leak | None:
    """Regress the target on all terms, or their logs. An identity shows as whole coefficients."""
    goal = target.values + shift
    rows = np.flatnonzero(goal != 0) if logged else np.arange(len(goal))
    rows = rows[some_of(len(rows), _SEARCH_ROWS)]
    if logged:
        terms = [t for t in terms if (np.abs(t.values[rows]) > 0).sum() > 0.8 * len(rows)]
    if not terms or len(rows) < 10:
        return None
    table = np.column_stack([_scaled(v[rows], logged) for v in [goal, *(t.values for t in terms)]])
    table = table[np.isfinite(table).all(axis=1)]
    if len(table) < 10 or not np.ptp(table[:, 0]):
        return None
    goal, table = table[:, 0], table[:, 1:]
    kept = sorted(_independent(table, goal, most=min(_SEARCH_COLUMNS, len(goal) // 2)))
    coefficients, _, errors = trimmed_fit(table[:, kept], goal)
    if not kept or np.quantile(errors, 0.8) > 0.1 * goal.std():
        return None
    sizes = np.abs(coefficients) * table[:, kept].std(axis=0)
    # A column that hardly varies can get any coefficient by chance.
    matters = sizes > max(float(np.median(errors)) / 3, 1e-9 * goal.std())
    powers = np.round(coefficients / (1.0 if logged else abs(coefficients[sizes.argmax()]) or 1.0))
    trials = [np.where(np.isin(np.abs(powers), [1, 2] if logged else [1]), powers, 0)]
    if not logged:
        trials.append(np.where(sizes > np.median(errors), coefficients, 0))
    for trial in trials:
        places = np.flatnonzero(matters & (trial != 0))
        parts = [terms[kept[place]] for place in places]
        several = 2 <= len({name for part in parts for name in part.sources}) <= _MOST_PARTS
        # With few rows for each part, some formula always fits.
        if not several or len(goal) < 4 * len(parts):
            continue
        if leak := identity(parts, trial[places], target, logged):
            return leak
        if logged and not shift:
            return near_product(parts, trial[places], target)
    return None


def _scaled(values: Floats, logged: bool) -> Floats:
    if not logged:
        # In a sum, a blank part counts as nothing.
        return np.nan_to_num(values)
    with np.errstate(divide="ignore"):
        return np.log(np.abs(values))


def _independent(table: Floats, goal: Floats, *, most: int) -> list[int]:
    """Pick columns, the most telling first, leaving out those that the earlier ones add up to."""
    centred = table - table.mean(axis=0)
    centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-300)
    left, reach = (centred**2).sum(axis=0), centred.T @ (goal - goal.mean())
    # A pivoted Cholesky factor needs only the picked rows of the Gram matrix, never all of it.
    factor = np.zeros((most, len(left)))
    kept: list[int] = []
    while len(kept) < most and (fresh := left > 1e-9).any():
        best = int(np.argmax(np.where(fresh, reach**2 / np.maximum(left, 1e-9), -1)))
        earlier, size = factor[: len(kept)], np.sqrt(left[best])
        row = factor[len(kept)] = (centred[:, best] @ centred - earlier[:, best] @ earlier) / size
        kept.append(best)
        reach, left = reach - row * reach[best] / size, left - row**2
    return kept
