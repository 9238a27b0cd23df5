"""Store each model's validation and holdout scores, and its holdout predictions."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from woodduck.estimators.inputs import Floats, Integers, Rows
from woodduck.evaluation.metrics import CLASSIFICATION, REGRESSION, Score, Scorer
from woodduck.pipeline.problem import Problem
from woodduck.predictor.answers import classes_of
from woodduck.warehouse import Database

Ends = tuple[Floats, Floats]


def scorer_for(
    problem: Problem, rows: Rows, positions: Integers, threshold: float | None
) -> Scorer:
    blocks = problem.split.structure.take(positions).bootstrap_blocks()
    return Scorer(rows, blocks, threshold=threshold)


def store_metrics(
    db: Database, problem: Problem, part: str, scorer: Scorer, predictions: Mapping[str, Floats]
) -> None:
    records = []
    for model, predicted in predictions.items():
        for metric in CLASSIFICATION if problem.classes else REGRESSION:
            record = metric_record(model, part, metric, scorer.score(metric, predicted))
            if metric in ("rmsle", "total_bias") and problem.target.negative:
                record |= {"value": None, "low": None, "high": None}
                record["note"] = "Not applicable: the target has negative values."
            elif metric == "rmsle":
                record["floored"] = int((predicted < 0).sum())
            elif record.get("low") == 1 and problem.classes and metric != "log_loss":
                # Resampling a faultless test shows no doubt. This is the exact binomial bound.
                record["low"] = 0.025 ** (1 / len(predicted))
            records.append(record)
    db.insert("metrics", records)


def metric_record(model: str, part: str, metric: str, score: Score) -> dict[str, Any]:
    record = {"model": model, "part": part, "metric": metric}
    if not np.isfinite(score.value):
        return record | {"note": "Not defined: these rows all have the same target."}
    return record | dict(zip(("value", "low", "high"), (score.value, *score.interval), strict=True))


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
        for column in ("actual", "predicted"):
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
