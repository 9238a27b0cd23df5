"""Try a metric's SQL on made-up predictions, before anything is fitted."""

from dataclasses import replace
from decimal import Decimal

import duckdb
import numpy as np

from woodduck import sqltext
from woodduck.arrays import Floats, some_of
from woodduck.errors import WoodduckError, did_you_mean, first_few
from woodduck.problem.own_metrics.aggregate import Aggregate, Variant
from woodduck.problem.own_metrics.expression import SCORED, SOURCE, WORDS, Expression
from woodduck.problem.own_metrics.metric import OwnMetric, own_metric
from woodduck.problem.target import Target
from woodduck.runs.faults import ends_any_run
from woodduck.settings.study import Study
from woodduck.tasks.metric import Growth
from woodduck.tasks.scale import MEAN, MEDIAN
from woodduck.tasks.scoring import Scorer
from woodduck.warehouse import Database

_TRIED_ROWS, _TRIALS = 2000, 4
# A sample's deviation or quantile moves by less than this share when its rows are repeated.
_SETTLED = 0.02
# The best constant is sought among this many quantiles, on this many rows.
_QUANTILES, _SEARCHED_ROWS = 101, 20_000


def tried(db: Database, study: Study, target: Target, name: str, rows: Scorer) -> OwnMetric:
    """Return the metric, or say why it can't judge this target."""
    given, task = study.metrics[name], target.task
    expression = Expression(name, given.sql)
    expression.refuse_unsound()
    columns = list(db.column_types("source"))
    _refuse_unclear_names(expression, study, target, columns)
    _refuse_unknown_labels(expression, target)
    plain, summed = (Aggregate(db, expression, task, target.name, by_sums=b) for b in (False, True))
    _refuse_all_but_a_number(plain, rows, _made_up(target, rows)[0], columns)

    few = rows.take(some_of(len(rows.actual), _TRIED_ROWS))
    few, variants = Scorer(few.actual, row_ids=few.row_ids), _made_up(target, few)
    values = plain.each(few, variants)
    if not _same(values, plain.each(few, variants)):
        raise WoodduckError(f"{expression.where} changes by chance. Take random() out of it.")
    try:
        aggregate = summed if _same(values, summed.each(few, variants)) else plain
    except (WoodduckError, ValueError):
        aggregate = plain
    metric = own_metric(aggregate, task, given.better, _growth(plain, few, variants, values))
    if not metric.takes_weights and (rows.weight != 1).any():
        why = f"by {study.weight}" if study.weight else "as rare classes were sampled more densely"
        raise WoodduckError(
            f"{expression.where} would ignore that the rows are weighted, {why}. Only sum, avg "
            "and count are weighted by themselves. Write it with those, or use weight in it."
        )
    return metric


def with_best_constant(metric: OwnMetric, rows: Scorer, exposures: Floats) -> OwnMetric:
    """For amounts. Models are fitted to the mean or the median, whichever it likes better."""
    picked = some_of(len(exposures), _SEARCHED_ROWS)
    rows, exposures = rows.take(picked), exposures[picked]
    rates, weight = rows.actual / exposures, rows.weight * exposures
    centres = [centre.of(rates, weight) for centre in (MEAN, MEDIAN)]
    guesses = [*centres, 0.0, *np.unique(np.quantile(rates, np.linspace(0, 1, _QUANTILES)))]
    losses = metric.losses(rows, [(guess * exposures[:, None], None) for guess in guesses])
    # The median may only lie on the cheaper side of the mean; then the best guess is far from both.
    best = float(guesses[losses.argmin()])
    is_median = losses[1] < losses[0] and abs(best - centres[1]) < abs(centres[0] - centres[1])
    return replace(metric, constant=best, best_constant=MEDIAN if is_median else MEAN)


def refuse_undefined(metric: OwnMetric, target: Target, rows: Scorer) -> None:
    if np.isinf(metric.losses(rows, _made_up(target, rows))).all():
        raise undefined(metric)


def undefined(metric: OwnMetric) -> WoodduckError:
    return WoodduckError(
        f"{metric.aggregate.expression.where} gives NULL, NaN or infinity on the training rows, "
        "so it can't choose a model. If it divides by what may be 0, use nullif(x, 0); if a "
        "filter may leave no rows, use coalesce."
    )


def _made_up(target: Target, rows: Scorer) -> list[Variant]:
    random, task, count = np.random.default_rng(0), target.task, len(rows.actual)
    if task.classifies:
        return [(random.dirichlet(np.ones(task.outputs), count), None) for _ in range(_TRIALS)]
    # A model is seldom exactly right, and seldom says exactly 0.
    mixed = (
        (9 * random.permutation(rows.actual) + rows.actual.mean()) / 10 for _ in range(_TRIALS)
    )
    return [(one[:, None], None) for one in mixed]


def _same(values: Floats, others: Floats) -> bool:
    return bool(np.allclose(values, others, rtol=1e-7, atol=0, equal_nan=True))


def _growth(plain: Aggregate, rows: Scorer, variants: list[Variant], values: Floats) -> Growth:
    """See what becomes of it when every row comes twice, and four times."""
    again = (np.tile(np.arange(len(rows.actual)), times) for times in (2, 4))
    twice, fourfold = (
        plain.each(rows.take(places), [(p[places], cut) for p, cut in variants]) for places in again
    )
    if _same(values, twice):
        return None
    if _same(2 * values, twice):
        return "total"
    with np.errstate(all="ignore"):
        moved = np.abs(fourfold - values) > _SETTLED * np.abs(values)
    return "other" if moved.any() else None


def _refuse_all_but_a_number(
    plain: Aggregate, rows: Scorer, variant: Variant, columns: list[str]
) -> None:
    expression = plain.expression
    try:
        found = plain.as_written(rows, variant)
    except duckdb.Error as error:
        if ends_any_run(error):
            raise
        said = sqltext.located_error(error, file=expression.where, lines_before=1)
        known = [*WORDS, *columns]
        odd = {parts[-1] for parts in expression.references} - {name.lower() for name in known}
        hints = (did_you_mean(name, known) for name in sorted(odd))
        raise WoodduckError(
            f"{said}\nWrite an aggregate over actual, predicted, probability, weight and the "
            f"data's columns.{''.join(hints)}"
        ) from None
    if len(found) != 1:
        raise WoodduckError(
            f"{expression.where} gives a value for each row. Put it in avg() or sum()."
        )
    if isinstance(value := found[0][0], bool) or not isinstance(
        value, int | float | Decimal | None
    ):
        raise WoodduckError(f"{expression.where} must give a number. Cast it, or count something.")


def _refuse_unclear_names(
    expression: Expression, study: Study, target: Target, columns: list[str]
) -> None:
    same = {"actual": target.name, "weight": study.weight}
    bare = {parts[0] for parts in expression.references}
    for name in columns:
        if (word := name.lower()) in WORDS and word in bare and same.get(word) != name:
            raise WoodduckError(
                f"{expression.where} reads {word}, which is also a column of the data. Write "
                f"{SOURCE}.{word} for the column, or {SCORED}.{word} for woodduck's own."
            )
    if expression.reads("probability") and not target.task.classifies:
        raise WoodduckError(
            f"{expression.where} reads probability, but {target.name} is predicted as an amount. "
            "Use predicted, or pass --task binary or multiclass."
        )
    if study.weight and expression.reads(study.weight, SOURCE) and not expression.reads("weight"):
        raise WoodduckError(
            f"{expression.where} reads {study.weight}, which already weights the rows, so it "
            "would count twice. Write weight in its place."
        )


def _refuse_unknown_labels(expression: Expression, target: Target) -> None:
    labels = target.task.labels
    for text in expression.labels_named() if labels and target.type == "VARCHAR" else ():
        if text not in labels:
            hint = did_you_mean(text, labels) or f" Its values are {first_few(labels)}."
            raise WoodduckError(
                f"{expression.where} names {text!r}, which is not a value of {target.name}.{hint}"
            )
