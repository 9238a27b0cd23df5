"""Put a figure on each reason to distrust the headline score."""

from collections.abc import Iterator, Sequence

import numpy as np

from woodduck.arrays import Floats, Integers, some_of
from woodduck.columns.association import additive_residuals, autocorrelation, is_sorted_by
from woodduck.columns.column import Column
from woodduck.evaluation.drivers.what_if import Change, WhatIf
from woodduck.evaluation.holdout import Tested, coverage
from woodduck.features.feature_set import Features
from woodduck.findings import Finding
from woodduck.models.candidates import BASELINE
from woodduck.models.inputs import Rows
from woodduck.models.lineup import quick_model, shape_of
from woodduck.models.selection import Selection
from woodduck.models.trainer import TRIAL_ROWS, Trainer
from woodduck.problem.problem import Problem
from woodduck.sqltext import identifier
from woodduck.tasks.metric import Metric
from woodduck.tasks.scoring import Scorer, Z
from woodduck.warehouse import Record
from woodduck.wording.formats import percent, trimmed
from woodduck.wording.prose import counted, listed

# A code with this many levels and this share of the importance gets a score for new codes.
_MANY_CODES, _LEANED_ON = 25, 0.1
_CODE_ROWS, _CODE_TYPES = 5000, ("VARCHAR", "BIGINT", "INTEGER", "DOUBLE")
# Fewer periods or groups than this in the holdout are worth saying.
_FEW_UNITS = 8
# Intervals that miss their level by this much are worth saying, and by twice this a warning.
CLEAR_MISS = 0.05
# A share of the baseline's error, and the holdout rows from which it can't be luck.
_NEAR_PERFECT, _FEWEST_PERFECT = 0.07, 200
# Fewer rows with a known code say nothing of what an unknown one costs.
_FEWEST_CODE_ROWS = 10
_FEWEST_NEIGHBOURS, _CHECKED_ROWS = 200, 20_000
# What neighbours in the file must share of their errors, and by how many standard errors.
_SHARED_ERROR, _STANDARD_ERRORS = 0.1, 4
_STRETCHES, _FOLDS, _STRETCH_ROUNDS = 12, 3, 60
# How many times the error on random rows is worth saying, and worth a warning.
_WORSE, _FAR_WORSE = 1.15, 1.5
# An outlier is this many times as far from the median as the rest. Heavy tails seldom leap so.
_LEAP = 20
# More rows than both of these are a population, not slips.
_MOST_OUTLIERS, _MOST_OUTLYING_SHARE = 3, 0.01
_MOST_NAMED = 3


def with_new_codes(
    problem: Problem, features: Features, tested: Tested, importance: Sequence[Record]
) -> Iterator[Finding]:
    """Where the model leans on a many-level code, score codes that it has seen and not seen."""
    leaned_on = {row["name"] for row in importance if row["share"] >= _LEANED_ON and row["low"] > 0}
    for column in (column for column in problem.columns if column.name in leaned_on):
        known = column.take(problem.split.training).distinct
        seen = np.flatnonzero(np.isin(column.values[tested.positions], known))[:_CODE_ROWS]
        is_code = features.screened.roles[column.name].role == "category"
        enough = len(known) >= _MANY_CODES and len(seen) >= _FEWEST_CODE_ROWS
        if is_code and enough and column.type in _CODE_TYPES:
            yield _as_new_codes(problem, WhatIf(problem, features, tested, ()), column, seen)


def _as_new_codes(problem: Problem, what_if: WhatIf, column: Column, seen: Integers) -> Finding:
    tested, name, is_text = what_if.tested, identifier(column.name), column.family == "text"
    new = f"own.{name} || ' (new)'" if is_text else f"(select max({name}) from source) + 1"
    positions = tested.positions[seen]
    [as_new] = what_if.predictions([Change({column.name: new}, positions)], positions)
    scorer = tested.rows.take(seen).scorer(tested.selection.threshold)
    scores = problem.metric.contrast(scorer, as_new, tested.predicted[seen])
    message = (
        f"The model leans on {column.name}. Given a value that it has not seen, the "
        f"holdout rows with a known one score {scores}."
    )
    return Finding("unseen_codes", message, (column.name,), warning=True)


def near_perfect(problem: Problem, tested: Tested, importance: Sequence[Record]) -> list[Finding]:
    """Several columns can give the answer away by a rule that no check looks for."""
    metric = problem.metric if problem.metric.transform else problem.task.plain_loss
    scorer, predictions = tested.rows.scorer(), (tested.predicted, tested.predictions[BASELINE])
    ours, naive = (metric.score(scorer, one).value for one in predictions)
    drivers = [row["name"] for row in importance if row["share"] > _LEANED_ON]
    if len(tested.rows) < _FEWEST_PERFECT or ours > _NEAR_PERFECT * naive or not drivers:
        return []
    message = (
        "The model is almost perfect, which is rare unless its columns give the answer away. "
        f"Check that you will know {listed(drivers)} before you know {problem.target.name}."
    )
    return [Finding("near_perfect", message, tuple(drivers), warning=True)]


def about_the_holdout(problem: Problem, tested: Tested) -> Iterator[Finding]:
    """Say if it has few periods or groups, or if its rows often fell outside their intervals."""
    split = problem.split
    units = len(np.unique(split.units[split.holdout]))
    column = {"time": listed(split.time_parts), "group": split.group_column}.get(split.name)
    if column and units < _FEW_UNITS:
        kind = "period" if split.name == "time" else "group"
        message = (
            f"The holdout covers only {counted(units, kind)} (of {column}), so it can hardly show "
            f"how much the score varies from one {kind} to the next."
        )
        yield Finding("few_units", message, warning=units < _FEW_UNITS / 2)
    covered = coverage(tested, tested.selection.chosen)
    level, rows = problem.study.interval, int(split.holdout.sum())
    chance = Z * (level * (1 - level) / rows) ** 0.5
    if covered and level - covered.value > max(CLEAR_MISS, chance):
        message = (
            f"The {percent(level)} prediction intervals held only {percent(covered.value)} of the "
            "holdout's true values. Those for new rows were set again with these errors, and may "
            "still be too narrow."
        )
        yield Finding("coverage", message, warning=level - covered.value > 2 * CLEAR_MISS)


def failed_models(selection: Selection) -> Iterator[Finding]:
    for name, cause in selection.failures.items():
        message = f"The model {name} could not be fitted: {cause}"
        yield Finding("failed_model", message, warning=True)


def score_on_stretches(problem: Problem, features: Features, trainer: Trainer) -> list[Finding]:
    """Where only the file's order ties rows together, score whole stretches of it too."""
    if problem.split.name != "random" or not _neighbours_share_errors(problem, features):
        return []
    training, metric = features.training.rows, problem.built_in_metric
    picked = some_of(len(training), TRIAL_ROWS)
    rows, model = training.take(picked), quick_model(shape_of(problem, training), _STRETCH_ROUNDS)
    at_random = problem.split.structure.take(problem.split.training[picked]).folds(_FOLDS)
    in_stretches = np.arange(len(rows)) * _STRETCHES // len(rows) % _FOLDS
    usual, whole = (
        trainer.cross_predict([model], rows, folds)[0] for folds in (at_random, in_stretches)
    )
    scorer = rows.scorer(problem.study.threshold)
    error = problem.error_metric
    times = error.score(scorer, whole).value / max(error.score(scorer, usual).value, 1e-300)
    if not times >= _WORSE:
        return []
    stretched, scattered = (metric.score(scorer, p).value for p in (whole, usual))
    show = metric.format(scattered)
    message = (
        "Rows that are near each other in the file share their errors, as in a table sorted by "
        f"place or time. On whole stretches that it has not seen, a quick model scores "
        f"{metric.title} {show(stretched)}, against {show(scattered)} on random rows. For new "
        "places or times, expect the first, and name their column with --group or --time."
    )
    return [Finding("stretches", message, warning=bool(times >= _FAR_WORSE))]


def _neighbours_share_errors(problem: Problem, features: Features) -> bool:
    """Rows that the split keeps together count once."""
    training = problem.split.training
    rows = training[np.diff(problem.split.structure.units[training], prepend=-1) != 0]
    start = max(0, len(rows) - _CHECKED_ROWS) // 2
    rows = rows[start : start + _CHECKED_ROWS]
    if len(rows) < _FEWEST_NEIGHBOURS:
        return False
    outcome, least = problem.outcome(rows), max(_SHARED_ERROR, _STANDARD_ERRORS / len(rows) ** 0.5)
    if autocorrelation(outcome) < least or is_sorted_by(outcome):
        return False
    used = [c.take(rows) for c in problem.columns if c.name in features.screened.used_columns]
    # Errors that a repeating name accounts for are the matter of another finding.
    used = [c for c in used if c.family != "text" or len(c.distinct) <= len(rows) / 3]
    return autocorrelation(additive_residuals(used[:50], outcome)) >= least


def outlying_targets(
    problem: Problem, training: Rows, holdout: Tested, trainer: Trainer
) -> list[Finding]:
    """Name the few rows whose target dwarfs all others, and measure what they do to the score."""
    if problem.task.classifies or not len(far := _far_rows(problem.sample.target)):
        return []
    name, held = problem.target.name, np.isin(holdout.positions, far)
    trained = np.isin(problem.split.training, far)
    places = "; ".join(_place(problem, position) for position in far[:_MOST_NAMED])
    places += f"; and {len(far) - _MOST_NAMED} more" if len(far) > _MOST_NAMED else ""
    sentences = [
        f"In {counted(len(far), 'row')}, {name} lies far from all other values ({places})."
    ]
    others, everything = holdout.rows.take(~held), holdout.rows.scorer()
    scorer = others.scorer()
    if held.any() and not held.all():
        without = scorer, holdout.predicted[~held]
        scores = _scores(problem.metric, without, (everything, holdout.predicted))
        fell = _fell(held.sum(), len(far), "the holdout")
        sentences.append(f"{fell}, the model scores {scores}.")
    if trained.any() and not held.all():
        model = quick_model(shape_of(problem, training))
        picked = np.union1d(some_of(len(training), TRIAL_ROWS), np.flatnonzero(trained))
        parts = picked[~trained[picked]], picked
        fits = [trainer.start_fit(model, training.take(part)) for part in parts]
        trials = ((scorer, fitted().model.predict(others.matrix)) for fitted in fits)
        where = " on the holdout's other rows" if held.any() else ""
        fell = _fell(trained.sum(), len(far), "training")
        sentences.append(f"{fell}, a quick model scores {_scores(problem.metric, *trials)}{where}.")
    sentences.append("Correct or blank what is a mistake, and run again.")
    return [Finding("outlying_target", " ".join(sentences), (name,), warning=True)]


def _far_rows(values: Floats) -> Integers:
    """Return their positions, the farthest first."""
    distances = np.abs(values - np.median(values))
    most = max(_MOST_OUTLIERS, int(_MOST_OUTLYING_SHARE * len(values)))
    order = np.argsort(-distances, kind="stable")[: most + 1]
    outer, inner = distances[order[:-1]], distances[order[1:]]
    leaps = np.flatnonzero((outer > _LEAP * inner) & (inner > 0))
    return order[: leaps[-1] + 1 if len(leaps) else 0]


def _place(problem: Problem, position: int) -> str:
    row, value = problem.sample.row_ids[position] + 1, trimmed(problem.sample.target[position])
    if row > problem.first_test_row:
        return f"test row {row - problem.first_test_row:,} has {value}"
    return f"data row {row:,} has {value}"


def _fell(rows: int, among: int, part: str) -> str:
    who = f"{rows:,} of them" if rows < among else "It" if among == 1 else "They"
    return f"{who} fell in {part}: without {'it' if rows == 1 else 'them'}"


def _scores(metric: Metric, *scored: tuple[Scorer, Floats]) -> str:
    values = [metric.score(scorer, predictions).value for scorer, predictions in scored]
    without, usual = (metric.format(abs(value))(value) for value in values)
    return f"{metric.title} {without} instead of {usual}"
