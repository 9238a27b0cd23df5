"""Store each model's validation and holdout scores, and its holdout predictions."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np

from woodduck.estimators.inputs import Array, Floats, Integers, Rows
from woodduck.evaluation.margins import stated_interval
from woodduck.evaluation.metrics import TOTAL_BIAS, Score, Scorer
from woodduck.pipeline.contest import Verdict
from woodduck.pipeline.problem import Problem
from woodduck.predictor.answers import classes_of
from woodduck.tasks.metrics import METRICS, Metric, metrics_for
from woodduck.warehouse import Database

Ends = tuple[Floats, Floats]
_ONE_TAIL = 0.025


def scorer_for(
    problem: Problem, rows: Rows, positions: Integers, threshold: float | None
) -> Scorer:
    return Scorer.for_structure(rows, problem.split.structure.take(positions), threshold)


def store_metrics(
    db: Database,
    problem: Problem,
    verdict: Verdict,
    holdout: Rows,
    scorer: Scorer,
    held: Mapping[str, Floats],
) -> None:
    """`scorer` and `held` are the holdout's. Validation shows how sure its scores can be."""

    def scorer_of(rows: Array | slice) -> Scorer:
        positions = verdict.positions[rows]
        return scorer_for(problem, verdict.rows.take(rows), positions, verdict.threshold)

    folds = problem.split.folds[verdict.positions]
    periods = [folds == fold for fold in problem.split.scored if problem.split.name == "time"]
    validation, scorers = scorer_of(slice(None)), [scorer_of(rows) for rows in periods]
    records = []
    for (model, predicted), metric in product(verdict.predictions.items(), _metric_names(problem)):
        validated, tested = validation.score(metric, predicted), scorer.score(metric, held[model])
        records.append(_record(problem, model, "cv", metric, validated, verdict.rows, predicted))
        earlier = [one.score(metric, predicted[r]) for one, r in zip(scorers, periods, strict=True)]
        expected = 0.0
        if not periods and np.isfinite(validated.value):
            expected = validated.row_variance * len(predicted) / len(held[model])
        interval = stated_interval(metric, tested, earlier, expected)
        records.append(
            _record(problem, model, "holdout", metric, tested, holdout, held[model], interval)
        )
    db.insert("metrics", sorted(records, key=lambda record: record["part"]))


def _metric_names(problem: Problem) -> list[str]:
    names = [metric.name for metric in metrics_for(regression=not problem.classes)]
    return names if problem.classes else [*names, TOTAL_BIAS]


def _record(
    problem: Problem,
    model: str,
    part: str,
    metric: str,
    score: Score,
    rows: Rows,
    predicted: Floats,
    interval: tuple[float, float] | None = None,
) -> dict[str, Any]:
    about = METRICS.get(metric)
    needs_positives = about.counts_ratios if about else not np.isfinite(score.value)
    if needs_positives and problem.target.negative:
        note = "Not applicable: the target has negative values."
        return {"model": model, "part": part, "metric": metric, "note": note}
    record = metric_record(model, part, metric, score, interval)
    if about and about.counts_ratios:
        record["floored"] = int((predicted <= 0 if about.power else predicted < 0).sum())
    elif about and problem.classes and "value" in record:
        record |= _doubt_of_a_clean_sheet(about, record, rows, predicted)
    return record


def _doubt_of_a_clean_sheet(
    metric: Metric, record: Mapping[str, Any], rows: Rows, chances: Floats
) -> dict[str, float]:
    """Resampling shows no doubt where every row went one way. The exact binomial bound does."""
    sizes = np.bincount(rows.target.astype(np.intp))
    # All but accuracy turn on the rows of the rarest class.
    count = len(rows) if metric.name in ("accuracy", "log_loss") else sizes[sizes > 0].min()
    unseen = 1 - _ONE_TAIL ** (1 / count)
    if metric.lower_is_better:
        # That share of rows may be mistakes, each given the chance of one row among these.
        faultless = (chances.argmax(axis=1) == rows.target).all()
        return {"high": max(record["high"], unseen * np.log(count))} if faultless else {}
    if record["low"] == 1:
        return {"low": 1 - unseen}
    return {"high": unseen} if record["high"] == 0 else {}


def metric_record(
    model: str, part: str, metric: str, score: Score, interval: tuple[float, float] | None = None
) -> dict[str, Any]:
    record = {"model": model, "part": part, "metric": metric}
    if not np.isfinite(score.value):
        return record | {"note": "Not defined: these rows all have the same target."}
    low, high = interval or stated_interval(metric, score)
    return record | {"value": score.value, "low": low, "high": high}


def close_to_best(
    scorer: Scorer, metric: str, predictions: Mapping[str, Floats], chosen: str
) -> set[str]:
    """Return the models whose difference from the chosen one could be chance."""
    best = scorer.loss(metric, predictions[chosen])
    gaps = {name: (scorer.loss(metric, p) - best).interval for name, p in predictions.items()}
    return {name for name, (low, high) in gaps.items() if not (low > 0 or high < 0)}


def store_predictions(
    db: Database,
    problem: Problem,
    predictions: Mapping[str, Floats],
    ends: Mapping[str, Ends],
    threshold: float | None,
) -> None:
    holdout, sample = problem.split.holdout, problem.sample
    shared = {
        "_row": sample.row_ids[holdout],
        "actual": sample.target[holdout],
        "weight": np.ones(holdout.sum()) if sample.weight is None else sample.weight[holdout],
    }
    items, labels = "actual, predicted, low, high", {}
    if problem.classes:
        for column, kind in db.column_types("(select actual, predicted from predictions)").items():
            if kind != problem.target.type:
                db.run(f"alter table predictions alter {column} type {problem.target.type}")
        chances = ", ".join(f"chance_{k}" for k in range(problem.classes))
        items = (
            "$labels[actual::integer + 1] as actual, $labels[predicted + 1] as predicted, "
            f"[{chances}] as probabilities"
        )
        labels = {"labels": list(problem.target.classes)}
    for model, predicted in predictions.items():
        if problem.classes:
            own = {f"chance_{k}": column.copy() for k, column in enumerate(predicted.T)}
            own["predicted"] = classes_of(predicted, threshold)
        else:
            own = {"predicted": predicted[:, 0], "low": ends[model][0], "high": ends[model][1]}
        with db.registered("scored", shared | own):
            query = f"select $model as model, _row, weight, {items} from scored"
            db.run(f"insert into predictions by name {query}", model=model, **labels)
