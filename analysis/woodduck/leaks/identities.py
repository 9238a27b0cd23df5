"""Test whether a formula of some columns equals the target, and put it into words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from woodduck.arrays import Array, Floats
from woodduck.columns.association import TINY
from woodduck.columns.column import Column
from woodduck.columns.recoding import nearly_always, rounding

# A ratio that was worked out from slightly other figures is still this close.
_NEAR = 0.03
# A refit leaves out the rows whose error is this many times this quantile of them all.
_REFITS, _FAR_OFF, BULK = 5, 4, 0.8
# What floating point may be off by. The ridge keeps collinear columns solvable.
_FLOAT_ERROR, _RIDGE = 1e-6, 1e-9
# Coarse rounding would let any close predictor pass, so slack stops at this share of the spread.
LARGEST_SLACK = 0.1
# Rounding stops at its limit, and mistakes land far off. Honest noise puts rows just past it.
_JUST_PAST, _NOISY_SHARE = 1.1, 0.01
# A share that falls short of 1 must not be printed as 100%.
NEARLY_ALL = 0.999


@dataclass(frozen=True)
class Leak:
    columns: tuple[str, ...]
    # As a clause: "count = casual + registered in every row".
    identity: str
    # False for a weighted sum or a near miss, which honest predictors can make too.
    certain: bool = True


@dataclass(frozen=True, eq=False)
class Term(Column):
    """A part of a formula, such as `(1 - discount)`, made from the columns named in `sources`."""

    sources: tuple[str, ...]
    # How far rounding in those columns can move it.
    slack: Floats | float

    @classmethod
    def of(cls, column: Column) -> "Term":
        name, slack = column.name, rounding(column)
        return cls(name, column.type, column.values, (name,), slack, place=column.place)


def sources_of(parts: Sequence[Term]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for part in parts for name in part.sources))


def in_rows(matches: Array) -> str:
    return "in every row" if matches.all() else f"in {min(matches.mean(), NEARLY_ALL):.1%} of rows"


def trimmed_fit(table: Floats, goal: Floats) -> tuple[Floats, float, Floats]:
    """Least squares that ignores the worst rows: coefficients, intercept and each row's error."""
    centre, spread = table.mean(axis=0), np.maximum(table.std(axis=0), TINY)
    design = np.column_stack([(table - centre) / spread, np.ones(len(goal))])
    errors = np.zeros(len(goal))
    for _ in range(_REFITS):
        near = errors <= _FAR_OFF * np.quantile(errors, BULK)
        gram = design[near].T @ design[near] + _RIDGE * np.eye(design.shape[1])
        solution = np.linalg.solve(gram, design[near].T @ goal[near])
        errors = np.abs(design @ solution - goal)
    coefficients = solution[:-1] / spread
    return coefficients, float(solution[-1] - centre @ coefficients), errors


def identity(parts: Sequence[Term], powers: Floats, target: Column, logged: bool) -> Leak | None:
    """Test a sum, or if `logged` a product, allowing for a change of unit and for rounding."""
    table = np.column_stack([part.values for part in parts])
    slacks = np.column_stack([np.broadcast_to(part.slack, len(table)) for part in parts])
    certain = logged or bool((np.abs(powers) == 1).all())
    # Free weights fit closely enough as it is.
    slacks = np.nan_to_num(slacks) * np.abs(powers) * certain
    with np.errstate(all="ignore"):
        if logged:
            combined = np.prod(table**powers, axis=1)
            slack = np.abs(combined) * np.nan_to_num(slacks / np.abs(table), posinf=0).sum(axis=1)
        else:
            combined, slack = np.nan_to_num(table) @ powers, slacks.sum(axis=1)
    known = np.isfinite(combined)
    combined, slack, goal = combined[known], slack[known], target.values[known]
    if known.mean() < 0.5 or not np.ptp(combined):
        return None
    [factor], offset, _ = trimmed_fit(combined[:, None], goal)
    # Plain forms first, so that rounding noise doesn't show up as a factor of 1.0001.
    short, short_offset = float(f"{factor:.3g}"), float(f"{offset:.3g}")
    forms = (1.0, 0.0), (short, 0.0), (factor, 0.0), (short, short_offset), (factor, offset)
    own_slack = rounding(target)
    for scale, shift in forms:
        allowed = (abs(scale) * slack + own_slack) * (1 - _FLOAT_ERROR)
        allowed = np.minimum(allowed, LARGEST_SLACK * goal.std())
        allowed += _FLOAT_ERROR * (np.abs(goal - shift) + goal.std())
        errors = np.abs(scale * combined + shift - goal)
        matches = errors <= allowed
        tails_away = ((errors > _JUST_PAST * allowed) & (errors < 2 * allowed)).mean()
        if tails_away <= _NOISY_SHARE and nearly_always(matches, goal):
            formula = _formula(parts, powers, logged, scale, shift)
            return Leak(sources_of(parts), f"{target.name} = {formula} {in_rows(matches)}", certain)
    return None


def near_product(parts: Sequence[Term], powers: Floats, target: Column) -> Leak | None:
    """Test a product that misses by more than rounding, as a price per area often does."""
    table = np.column_stack([part.values for part in parts])
    with np.errstate(all="ignore"):
        ratios = target.values / np.prod(table**powers, axis=1)
    known = np.isfinite(ratios) & (ratios != 0)
    if known.mean() < 0.5:
        return None
    scale = float(f"{np.median(ratios[known]):.3g}")
    matches = np.abs(ratios[known] / scale - 1) <= _NEAR
    if not nearly_always(matches, target.values[known]):
        return None
    formula = _formula(parts, powers, True, scale, 0)
    clause = f"{target.name} is within {_NEAR:.0%} of {formula} {in_rows(matches)}"
    return Leak(sources_of(parts), clause, certain=False)


def _formula(
    parts: Sequence[Term], powers: Floats, logged: bool, scale: float, shift: float
) -> str:
    def term(name: str, size: float) -> str:
        return name if size == 1 else f"{name}²" if logged else f"{size:.4g} × {name}"

    signs = (" × ", " / ") if logged else (" + ", " - ")
    ordered = sorted(zip(parts, powers, strict=True), key=lambda pair: (pair[1] < 0, pair[0].place))
    terms = [(part.name, power) for part, power in ordered]
    text = "".join(signs[int(power < 0)] + term(name, abs(power)) for name, power in terms)
    text = text[3:] if terms[0][1] > 0 else "1" + text if logged else "-" + text[3:]
    if abs(scale - 1) > _FLOAT_ERROR:
        text = f"{scale:.4g} × " + (text if logged or len(parts) == 1 else f"({text})")
    return text + (f" {'+' if shift > 0 else '-'} {abs(shift):.4g}" if shift else "")
