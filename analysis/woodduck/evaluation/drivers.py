"""Which input columns a model leans on, and how its predictions move with them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from woodduck import sqltext
from woodduck.estimators.inputs import Floats, Integers, Rows, some_of
from woodduck.evaluation.metrics import Scorer
from woodduck.evaluation.what_if import Change, WhatIf
from woodduck.features.values import family_of
from woodduck.predictor.sample import SAMPLE
from woodduck.sqltext import identifier, literal
from woodduck.warehouse import Database

MOST_SHUFFLED = 40
_TOP_DRIVERS = 6
_EFFECT_ROWS = 60
_EFFECT_POINTS = 16
_EFFECT_CLASSES = 6


@dataclass(frozen=True)
class Holdout:
    positions: Integers
    rows: Rows
    # The chosen model's.
    predictions: Floats
    threshold: float | None


def importance(
    what_if: WhatIf, holdout: Holdout, columns: Sequence[str], *, metric: str, budget: int
) -> list[dict[str, Any]]:
    """Shuffle each column in turn, within a budget of rows to predict in all."""
    each = max(200, budget // len(columns))
    picked = some_of(len(holdout.rows), each)
    repeats = int(np.clip(each // len(picked), 1, 5))
    changes = [
        Change(name, f"other.{identifier(name)}") for name in columns for _ in range(repeats)
    ]
    shuffled = what_if.predictions(changes, holdout.positions[picked])

    again = np.tile(picked, repeats)
    blocks = np.tile(np.arange(len(picked)) % 200, repeats)
    scorer = Scorer(holdout.rows.take(again), blocks, threshold=holdout.threshold)
    before = scorer.loss(metric, holdout.predictions[again])
    increases = {
        name: scorer.loss(metric, np.vstack(shuffled[place * repeats : (place + 1) * repeats]))
        - before
        for place, name in enumerate(columns)
    }
    increases = {name: score for name, score in increases.items() if np.isfinite(score.value)}
    total = sum(max(score.value, 0) for score in increases.values())
    return [
        {
            "name": name,
            "increase": score.value,
            "low": score.interval[0],
            "high": score.interval[1],
            "share": max(score.value, 0) / total if total else 0.0,
            "rows": len(picked),
        }
        for name, score in sorted(increases.items(), key=lambda item: -item[1].value)
    ]


def effects(
    db: Database, what_if: WhatIf, holdout: Holdout, ranked: Sequence[dict[str, Any]]
) -> list[dict[str, Any]]:
    """Set each top driver to each of its usual values, and average the predictions."""
    drivers = [row["name"] for row in ranked[:_TOP_DRIVERS] if row["share"] > 0.005]
    roles = dict(db.rows("select name, role from columns"))
    points: list[dict[str, Any]] = [
        point | {"name": name, "position": position}
        for name in drivers
        for position, point in enumerate(_points(db, name, what_if.types[name], roles[name]))
    ]
    picked = some_of(len(holdout.rows), _EFFECT_ROWS)
    changes = [Change(point["name"], point.pop("sql")) for point in points]
    weight = holdout.rows.take(picked).weight
    weight = weight if weight is not None and weight.any() else None
    outputs = holdout.predictions.shape[1]
    commonest = np.argsort(-holdout.predictions.sum(axis=0))[:_EFFECT_CLASSES]
    classes: Sequence[int | None]
    classes = [None] if outputs == 1 else [1] if outputs == 2 else sorted(commonest.tolist())
    return [
        point | {"class": k, "prediction": float(np.average(found[:, k or 0], weights=weight))}
        for point, found in zip(
            points, what_if.predictions(changes, holdout.positions[picked]), strict=True
        )
        for k in classes
    ]


def _points(db: Database, name: str, kind: str, role: str) -> list[dict[str, Any]]:
    column, family = identifier(name), family_of(kind)
    if family == "nested" or role == "text":
        return []
    if family in ("text", "boolean") or role == "category":
        query = sqltext.load("runs/usual_levels", column=column, sample=SAMPLE)
        return [{"kind": "category", "value": v, "sql": literal(v)} for v in db.values(query)]
    number = f"epoch({column})" if family in ("date", "clock") else f"{column}::double"
    if family == "date" and kind != "DATE":
        hours = db.values(
            f"select distinct hour({column}) from {SAMPLE} where {column} is not null"
        )
        if len(hours) > 3:
            day = f"date_trunc('day', own.{column})"
            return [
                {
                    "kind": "hour",
                    "value": f"{hour}",
                    "number": hour,
                    "sql": f"{day} + to_hours({hour})",
                }
                for hour in sorted(hours)
            ]
    query = sqltext.load("runs/usual_values", column=column, number=number, sample=SAMPLE)
    shares = np.linspace(0.02, 0.98, _EFFECT_POINTS).tolist()
    return [
        {
            "kind": "date" if family == "date" else "number",
            "value": value,
            "number": at,
            "sql": literal(value),
        }
        for value, at in db.rows(query, shares=shares)
    ]
