"""Store each model's validation and holdout scores, and its holdout predictions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from woodduck.estimators.inputs import Floats, Integers, Rows
from woodduck.evaluation.margins import stated_interval
from woodduck.evaluation.metrics import TOTAL_BIAS, Score, Scorer
from woodduck.pipeline.contest import Verdict
from woodduck.pipeline.problem import Problem
from woodduck.predictor.answers import classes_of
from woodduck.tasks.metrics import METRICS, metrics_for
from woodduck.warehouse import Database

Ends = tuple[Floats, Floats]


def scorer_for(
    problem: Problem, rows: Rows, positions: Integers, threshold: float | None
) -> Scorer:
    return Scorer.for_structure(rows, problem.split.structure.take(positions), threshold)


def store_validation_metrics(db: Database, problem: Problem, verdict: Verdict) -> None:
    scorer = scorer_for(problem, verdict.rows, verdict.positions, verdict.threshold)
    records = (
        _record(problem, model, "cv", metric, scorer.score(metric, predicted), predicted)
        for model, predicted in verdict.predictions.items()
        for metric in _metric_names(problem)
    )
    db.insert("metrics", records)


def store_holdout_metrics(
    db: Database, problem: Problem, verdict: Verdict, scorer: Scorer, held: Mapping[str, Floats]
) -> None:
    """Under a time split, each validation fold shows what another period would have scored."""
    folds = problem.split.folds[verdict.positions]
    periods = [folds == fold for fold in problem.split.scored if problem.split.name == "time"]
    scorers = [
        scorer_for(problem, verdict.rows.take(rows), verdict.positions[rows], verdict.threshold)
        for rows in periods
    ]
    records = []
    for model, predicted in held.items():
        for metric in _metric_names(problem):
            earlier = [
                one.score(metric, verdict.predictions[model][rows])
                for one, rows in zip(scorers, periods, strict=True)
            ]
            score = scorer.score(metric, predicted)
            records.append(_record(problem, model, "holdout", metric, score, predicted, earlier))
    db.insert("metrics", records)


def _metric_names(problem: Problem) -> list[str]:
    names = [metric.name for metric in metrics_for(regression=not problem.classes)]
    return names if problem.classes else [*names, TOTAL_BIAS]


def _record(
    problem: Problem,
    model: str,
    part: str,
    metric: str,
    score: Score,
    predicted: Floats,
    earlier: Sequence[Score] = (),
) -> dict[str, Any]:
    about = METRICS.get(metric)
    needs_positives = about.counts_ratios if about else not np.isfinite(score.value)
    if needs_positives and problem.target.negative:
        note = "Not applicable: the target has negative values."
        return {"model": model, "part": part, "metric": metric, "note": note}
    record = metric_record(model, part, metric, score, earlier)
    if about and about.counts_ratios:
        record["floored"] = int((predicted <= 0 if about.power else predicted < 0).sum())
    elif about and problem.classes and not about.lower_is_better and score.row_interval[0] == 1:
        # Resampling a faultless test shows no doubt. This is the exact binomial bound.
        record["low"] = min(record["low"], 0.025 ** (1 / len(predicted)))
    return record


def metric_record(
    model: str, part: str, metric: str, score: Score, earlier: Sequence[Score] = ()
) -> dict[str, Any]:
    record = {"model": model, "part": part, "metric": metric}
    if not np.isfinite(score.value):
        return record | {"note": "Not defined: these rows all have the same target."}
    low, high = stated_interval(metric, score, earlier)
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
