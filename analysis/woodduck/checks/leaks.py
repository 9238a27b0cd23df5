"""Find columns that restate the target, alone or as a sum, difference, product or ratio."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from woodduck.checks.columns import SECONDS_A_DAY, Column
from woodduck.checks.signal import explained, explained_by
from woodduck.estimators.inputs import Array, Floats, some_of

_NEARLY_EVERY_ROW = 0.95
_MOST_PARTS = 8
_SEARCH_ROWS = 1500
_SEARCH_COLUMNS = 150


@dataclass(frozen=True)
class Leak:
    columns: tuple[str, ...]
    # As a clause: "count = casual + registered in every row".
    identity: str


def find_leaks(columns: Sequence[Column], target: Column) -> list[Leak]:
    """A target of labels is given as text, so that it is never treated as an amount."""
    rows = some_of(len(target.values), 20_000)
    columns, target = [column.take(rows) for column in columns], target.take(rows)
    columns = [c for c in columns if len(c.distinct) > 1 and c.family != "nested"]
    leaks = [leak for column in columns if (leak := _restatement(column, target))]
    if target.family == "text":
        return leaks
    while True:
        found = {name for leak in leaks for name in leak.columns}
        numbers = [c for c in columns if c.family != "text" and c.name not in found]
        numbers = [_in_days(c) for c in numbers]
        if not (
            leak := _combination(numbers, target, False) or _combination(numbers, target, True)
        ):
            return leaks
        leaks.append(leak)


def why_suspicious(column: Column, outcome: Floats, *, classifies: bool) -> str | None:
    """If one column alone all but settles the target, say how."""
    blanks = int(column.missing.sum())
    if min(blanks, len(outcome) - blanks) >= 5:
        blank = (column.missing - column.missing.mean())[:, None]
        by_target = Column("", "DOUBLE", outcome @ np.arange(1.0, outcome.shape[1] + 1))
        if (
            max(explained(column.missing.astype(np.int64), outcome), explained_by(by_target, blank))
            > 0.8
        ):
            return "whether it is blank follows the target almost perfectly"
    strength = explained_by(column, outcome)
    if strength > (0.9 if classifies else 0.95):
        return f"alone, it accounts for {min(strength, 0.999):.1%} of the target's variation"
    return None


def _in_days(column: Column) -> Column:
    if column.type != "DATE":
        return column
    return Column(column.name, "DOUBLE", column.values / SECONDS_A_DAY)


def _in_rows(matches: Array) -> str:
    return "in every row" if matches.all() else f"in {min(matches.mean(), 0.999):.1%} of rows"


def _nearly_always(matches: Array, target: Floats) -> bool:
    """Agreeing only where the target has its commonest value, such as 0, proves nothing."""
    if len(matches) < 8 or matches.mean() < _NEARLY_EVERY_ROW:
        return False
    values, counts = np.unique(target, return_counts=True)
    unusual = target != values[counts.argmax()]
    return bool(unusual.sum() >= 3 and matches[unusual].mean() >= 0.9)


def _restatement(column: Column, target: Column) -> Leak | None:
    if column.missing.mean() > 0.5:
        return None
    rows = np.flatnonzero(~column.missing)
    column, target = column.take(rows), target.take(rows)
    if "text" not in (column.family, target.family) and len(target.distinct) > 2:
        if abs(_correlation(column.codes, target.codes)) < 0.8:
            return None
        for logged in (False, True):
            if leak := _identity([column], np.ones(1), target, logged):
                return leak
        if len(target.distinct) > 20 and _rises_with(column, target):
            return Leak((column.name,), f"{column.name} is {target.name} on another scale")
    levels = len(target.distinct)
    if not levels <= len(column.distinct) <= min(1.2 * levels, len(rows) / 3):
        return None
    # A recoding pairs each value with one of the target's, and no other.
    pairs, counts = np.unique(column.codes * levels + target.codes, return_counts=True)
    pairs = pairs[np.argsort(-counts, kind="stable")]
    of_column, of_target = [
        np.unique(side, return_index=True)[1] for side in np.divmod(pairs, levels)
    ]
    matches = np.isin(
        column.codes * levels + target.codes, pairs[np.intersect1d(of_column, of_target)]
    )
    # With few values, an honest predictor can agree often too.
    if matches.mean() < 0.99 or not _nearly_always(matches, target.values):
        return None
    return Leak((column.name,), f"{column.name} is a recoding of {target.name} {_in_rows(matches)}")


def _correlation(one: Array, other: Array) -> float:
    return float(np.corrcoef(one, other)[0, 1]) if np.ptp(one) and np.ptp(other) else 0.0


def _rises_with(column: Column, target: Column) -> bool:
    """Whether the two put the rows in one order, or in opposite ones, in like detail."""
    fewer, more = sorted([len(column.distinct), len(target.distinct)])
    if fewer < max(20, more / 10):
        return False
    # Any two series that only grow share one order, so there the curve itself must fit.
    if abs(np.sign(np.diff(target.values)).mean()) > 0.5 and not _on_a_log_scale(column, target):
        return False
    direction = np.sign(_correlation(column.codes, target.codes)) * target.codes
    steps = np.diff(direction[np.lexsort((direction, column.codes))])
    return bool((steps < 0).sum() <= 0.005 * fewer)


def _on_a_log_scale(column: Column, target: Column) -> bool:
    def scales(values: Floats) -> list[Floats]:
        logs = [np.log(values + shift) for shift in (0, 1) if values.min() + shift > 0]
        return [values, *logs]

    pairs = product(scales(column.values), scales(target.values))
    return any(abs(_correlation(one, other)) > 0.99999 for one, other in pairs)


def _combination(columns: Sequence[Column], target: Column, logged: bool) -> Leak | None:
    """Regress the target on all columns, or their logs. An identity shows as whole coefficients."""
    rows = np.flatnonzero(target.values != 0) if logged else np.arange(len(target.values))
    rows = rows[some_of(len(rows), _SEARCH_ROWS)]
    if logged:
        columns = [c for c in columns if (np.abs(c.values[rows]) > 0).sum() > 0.8 * len(rows)]
    if len(columns) < 2 or len(rows) < 10:
        return None
    table = np.column_stack([_scaled(c.values[rows], logged) for c in [target, *columns]])
    table = table[np.isfinite(table).all(axis=1)]
    if len(table) < 10 or not np.ptp(table[:, 0]):
        return None
    goal, table = table[:, 0], table[:, 1:]
    kept = _independent(table, goal, most=min(_SEARCH_COLUMNS, len(goal) // 2))
    coefficients, _, errors = _trimmed_fit(table[:, kept], goal)
    if len(kept) < 2 or np.quantile(errors, 0.8) > 0.1 * goal.std():
        return None
    unit = abs(coefficients[np.argmax(np.abs(coefficients) * table[:, kept].std(axis=0))])
    powers = np.round(coefficients / (1.0 if logged else unit or 1.0)).astype(float)
    allowed = np.isin(np.abs(powers), [1, 2] if logged else [1])
    # A column that hardly varies can get any coefficient by chance.
    sizes = np.abs(coefficients) * table[:, kept].std(axis=0)
    parts = np.flatnonzero(allowed & (sizes > np.median(errors) / 3))
    if not 2 <= len(parts) <= _MOST_PARTS:
        return None
    parts = parts[np.argsort(np.array(kept)[parts])]
    return _identity([columns[kept[part]] for part in parts], powers[parts], target, logged)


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
    gram, reach = centred.T @ centred, centred.T @ (goal - goal.mean())
    kept: list[int] = []
    while len(kept) < most and (fresh := np.diag(gram) > 1e-9).any():
        best = int(np.argmax(np.where(fresh, reach**2 / np.maximum(np.diag(gram), 1e-9), -1)))
        kept.append(best)
        along = gram[best] / gram[best, best]
        reach, gram = reach - along * reach[best], gram - np.outer(along, gram[best])
    return kept


def _trimmed_fit(table: Floats, goal: Floats) -> tuple[Floats, float, Floats]:
    """Least squares that ignores the worst rows: coefficients, intercept and each row's error."""
    centre, spread = table.mean(axis=0), np.maximum(table.std(axis=0), 1e-300)
    design = np.column_stack([(table - centre) / spread, np.ones(len(goal))])
    errors = np.zeros(len(goal))
    for _ in range(5):
        near = errors <= 4 * np.quantile(errors, 0.8)
        gram = design[near].T @ design[near] + 1e-9 * np.eye(design.shape[1])
        solution = np.linalg.solve(gram, design[near].T @ goal[near])
        errors = np.abs(design @ solution - goal)
    coefficients = solution[:-1] / spread
    return coefficients, float(solution[-1] - centre @ coefficients), errors


def _rounding(column: Column) -> float:
    """Half the last decimal place that a column's values use."""
    values = column.distinct[some_of(len(column.distinct), 500)]
    for places in range(-6, 10):
        scaled = values * 10.0**places
        if (np.abs(scaled - np.round(scaled)) <= 1e-7 * np.abs(scaled)).mean() > 0.9:
            return 0.5 * 10.0**-places
    return 0.0


def _identity(parts: Sequence[Column], powers: Floats, target: Column, logged: bool) -> Leak | None:
    """Test one formula on all rows, allowing for a change of unit and for rounding."""
    table = np.column_stack([part.values for part in parts])
    roundings = np.array([_rounding(part) for part in parts]) * np.abs(powers)
    with np.errstate(all="ignore"):
        if logged:
            combined = np.prod(table**powers, axis=1)
            slack = np.abs(combined) * np.nan_to_num(roundings / np.abs(table), posinf=0).sum(
                axis=1
            )
        else:
            combined, slack = np.nan_to_num(table) @ powers, np.full(len(table), roundings.sum())
    known = np.isfinite(combined)
    combined, slack, goal = combined[known], slack[known], target.values[known]
    if known.mean() < 0.5 or not np.ptp(combined):
        return None
    [factor], offset, _ = _trimmed_fit(combined[:, None], goal)
    # Plain forms first, so that rounding noise doesn't show up as a factor of 1.0001.
    short = float(f"{factor:.3g}")
    for scale, shift in ((1.0, 0.0), (short, 0.0), (factor, 0.0), (factor, offset)):
        allowed = (abs(scale) * slack + _rounding(target)) * (1 - 1e-6)
        # Coarse rounding would let any close predictor pass.
        allowed = np.minimum(allowed, 0.1 * goal.std()) + 1e-6 * (np.abs(goal - shift) + goal.std())
        matches = np.abs(scale * combined + shift - goal) <= allowed
        if _nearly_always(matches, goal):
            formula = _formula([part.name for part in parts], powers, logged, scale, shift)
            names = tuple(part.name for part in parts)
            return Leak(names, f"{target.name} = {formula} {_in_rows(matches)}")
    return None


def _formula(names: Sequence[str], powers: Floats, logged: bool, scale: float, shift: float) -> str:
    signs = (" × ", " / ") if logged else (" + ", " - ")
    terms = sorted(zip(names, powers, strict=True), key=lambda term: term[1] < 0)
    text = "".join(signs[int(p < 0)] + name + "²" * int(abs(p) == 2) for name, p in terms)
    text = text[3:] if terms[0][1] > 0 else "1" + text if logged else "-" + text[3:]
    if abs(scale - 1) > 1e-6:
        text = f"{scale:.4g} × " + (text if logged or len(names) == 1 else f"({text})")
    return text + (f" {'+' if shift > 0 else '-'} {abs(shift):.4g}" if shift else "")
