"""Notice a column that all but settles the target, though it may be honest."""

from collections.abc import Mapping, Sequence

import numpy as np

from woodduck.arrays import Floats, Integers
from woodduck.columns.association import centred, explained, explained_by
from woodduck.columns.column import Column
from woodduck.features.roles import Role
from woodduck.leaks.identities import NEARLY_ALL, Leak
from woodduck.problem.problem import Problem
from woodduck.splits.series import find_series
from woodduck.wording.prose import listed

# The share of the target's variance that one column may explain without remark.
_BY_BLANKS, _OF_CLASSES, _OF_AMOUNTS = 0.8, 0.9, 0.95
_FEWEST_ROWS = 5
# Past this many values, a column is read as its commonest value, the others, and blanks.
_FEW_LEVELS = 50
# Values that are the outcome: each this pure, together purer, and with this many rows.
_PURE_LEVEL, _PURE, _FEWEST_PURE_ROWS = 0.9, 0.95, 20
# They must hold most of the class; or a good part, if they all but never occur outside it.
_MOST_OF_CLASS, _PART_OF_CLASS, _ONLY_IN_CLASS = 0.5, 0.2, 0.99
# Any level is nearly pure in a class that nearly all rows have.
_LARGEST_CLASS = 0.6
# A few rows fall into bands by chance, so the sizeable bands must hold many, and most of them all.
_FEWEST_IN_BANDS, _SHARE_IN_BANDS = 30, 0.8


def find_suspects(
    problem: Problem,
    features: Sequence[Column],
    sources: Mapping[str, tuple[str, ...]],
    roles: Mapping[str, Role],
    column_leaks: Sequence[Leak],
    feature_leaks: Sequence[Leak],
) -> dict[tuple[str, ...], str]:
    """Return each group of input columns that stays though it may be a leak, and why."""
    used = {name for feature in features for name in sources[feature.name]}
    found = {} if problem.study.whole_batch else _parts_that_stay(column_leaks, used)
    found |= {(n,): role.suspect for n, role in roles.items() if role.suspect and n in used}
    texts = {name for name, role in roles.items() if role.role == "text"}
    _add_telling_features(problem, features, sources, texts, found)
    for leak in feature_leaks:
        names = tuple(dict.fromkeys(name for part in leak.columns for name in sources[part]))
        why = f"{problem.target.name} can be worked out almost exactly from {listed(names)}"
        found.setdefault(names, why)
    return {tuple(problem.in_file_order(names)): why for names, why in found.items()}


def _parts_that_stay(leaks: Sequence[Leak], used: set[str]) -> dict[tuple[str, ...], str]:
    """With one part dropped, a formula that may be honest gives nothing away."""
    parts = ((leak, tuple(name for name in leak.columns if name in used)) for leak in leaks)
    return {p: leak.identity for leak, p in parts if p and (leak.certain or p == leak.columns)}


def _add_telling_features(
    problem: Problem,
    features: Sequence[Column],
    sources: Mapping[str, tuple[str, ...]],
    texts: set[str],
    found: dict[tuple[str, ...], str],
) -> None:
    training = problem.split.training
    used = {name for feature in features for name in sources[feature.name]}
    outcome, logged = problem.outcome(training), bool(problem.target.scale)
    target = problem.target.column(problem.sample.target[training])
    known_ahead, by_time = _time_and_series(problem, used, outcome)
    for feature in sorted(features, key=lambda feature: len(sources[feature.name])):
        names = sources[feature.name]
        if set(names) <= known_ahead or any(set(flagged) & set(names) for flagged in found):
            continue
        why = _why_suspicious(feature, outcome, target, by_time, logged=logged)
        # In prose, a word that only one class uses is what a model is there to find.
        if not why and target.family == "text" and not set(names) <= texts:
            why = _is_the_outcome(feature, target)
        if why:
            made = feature.name if problem.study.step_files else "one feature"
            found[names] = why if len(names) == 1 else f"{made} is made from them, and {why}"


def _time_and_series(problem: Problem, used: set[str], outcome: Floats) -> tuple[set[str], float]:
    """Return the columns that say when and whose a row is, and the share that time explains."""
    split, time = problem.split, set(problem.split.time_parts)
    if not split.time_column:
        return time, 0.0
    moments = split.units[split.training].astype(float)
    keys = [c.take(split.training) for c in problem.columns if c.name in used - time]
    series = find_series(keys, np.unique(moments, return_inverse=True)[1])
    return time | {key.name for key in series}, explained_by(Column.unnamed(moments), outcome)


def _why_suspicious(
    column: Column, outcome: Floats, target: Column, by_time: float, *, logged: bool
) -> str | None:
    """If one column alone all but settles the target, say how. Classes are given as text.

    `by_time` is the share that time alone explains, as then does any column that moves with it.
    `logged` says that the outcome is on a log scale.
    """
    least = (1 + by_time) / 2
    blanks = int(column.missing.sum())
    if min(blanks, len(outcome) - blanks) >= _FEWEST_ROWS:
        blank = (column.missing - column.missing.mean())[:, None]
        by_blank = explained(column.missing.astype(np.int64), outcome)
        if max(by_blank, explained_by(target, blank)) > _BY_BLANKS:
            return "whether it is blank follows the target almost perfectly"
    if target.family == "text":
        return _gives_the_class(column, outcome, target, least)
    rows = _while_open(column, target)
    column, target = column.take(rows), target.take(rows)
    strength = explained_by(column, centred(outcome[rows]))
    if strength > max(_OF_AMOUNTS, least):
        return _alone(strength) + (" on a log scale" if logged else "")
    if _in_bands(column.codes[~column.missing], target.values[~column.missing]):
        return "each of its values stands for a range of the target, with no overlap"
    return None


def _gives_the_class(column: Column, outcome: Floats, target: Column, least: float) -> str | None:
    if (strength := explained_by(column, outcome)) > max(_OF_CLASSES, least):
        return _alone(strength)
    if column.family != "text" and _in_bands(target.codes[~column.missing], column.present):
        return "cutting it into ranges gives the classes exactly"
    return None


def _alone(strength: float) -> str:
    return f"alone, it accounts for {min(strength, NEARLY_ALL):.1%} of the target's variation"


def _while_open(column: Column, target: Column) -> Integers:
    """Leave out the rows of a value that means "shut": it is known ahead, and the target is 0.

    Where most targets are 0, a value that marks them all is more likely the outcome itself.
    """
    nothing = np.bincount(column.codes, target.values != 0) == 0
    shut = (nothing & (np.bincount(column.codes) >= _FEWEST_ROWS))[column.codes]
    return np.flatnonzero(~shut | (shut.mean() > 0.5))


def _is_the_outcome(column: Column, target: Column) -> str | None:
    """Look for values that occur in one class alone, and in much of it."""
    usual = np.bincount(column.codes).argmax()
    codes = column.codes
    if len(column.distinct) > _FEW_LEVELS:
        codes = np.where(column.missing, 2, column.codes != usual)
    classes = len(target.distinct)
    table = np.bincount(codes * classes + target.codes, minlength=(codes.max() + 1) * classes)
    table = table.reshape(-1, classes)
    sizes, totals = table.sum(axis=1), table.sum(axis=0)
    for k in np.flatnonzero(totals <= _LARGEST_CLASS * len(codes)):
        pure = (table[:, k] >= _PURE_LEVEL * sizes) & (sizes >= _FEWEST_ROWS)
        if (rows := sizes[pure].sum()) < _FEWEST_PURE_ROWS:
            continue
        purity, covered = table[pure, k].sum() / rows, table[pure, k].sum() / totals[k]
        only_then = purity >= _ONLY_IN_CLASS and rows >= _PURE * (column.codes != usual).sum()
        if purity >= _PURE and covered >= (_PART_OF_CLASS if only_then else _MOST_OF_CLASS):
            return (
                f"of the {rows:,} training rows with certain values of it, {purity:.0%} are of one "
                f"class, and they make up {covered:.0%} of that class"
            )
    return None


def _in_bands(codes: Integers, values: Floats) -> bool:
    """Whether each code has a range of values to itself."""
    sizes = np.bincount(codes)
    sizeable = sizes >= _FEWEST_ROWS
    if sizeable.sum() < 2 or sizes[sizeable].sum() < max(
        _FEWEST_IN_BANDS, _SHARE_IN_BANDS * len(codes)
    ):
        return False
    lows, highs = np.full(len(sizes), np.inf), np.full(len(sizes), -np.inf)
    np.minimum.at(lows, codes, values)
    np.maximum.at(highs, codes, values)
    return bool((np.sort(highs[sizeable])[:-1] < np.sort(lows[sizeable])[1:]).all())
