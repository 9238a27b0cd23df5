"""Say when a model's predictions don't add up to the actual total."""

import math

from woodduck.findings import Finding
from woodduck.problem.own_metrics.metric import stored_metric
from woodduck.tasks.metrics.amounts import NOTABLE_BIAS
from woodduck.warehouse import Database

# A metric of typical values is expected to miss the total, so this much needs no further proof.
_LARGE_BIAS = 0.1
# The share of the bias that the typical row must have for a moving level to be its cause.
_MOSTLY = 0.5


def total_findings(db: Database, model: str) -> list[Finding]:
    [(target, validation, asked_for)] = db.rows(
        "select target, validation, settings ->> 'metric' from run_info"
    )
    found = db.rows(
        "select value, low, high from metrics "
        "where (model, part, metric) = ($model, 'holdout', 'total_bias') and abs(value) >= $least",
        model=model,
        least=NOTABLE_BIAS,
    )
    if not found:
        return []
    [(bias, low, high)], metric = found, stored_metric(db)
    beyond_chance = low > 0 or high < 0
    if not beyond_chance and (metric.rewards_totals or abs(bias) < _LARGE_BIAS):
        return []
    message = (
        f"Added up over the holdout, the predictions of {target} come out {abs(bias):.0%} too "
        f"{'high' if bias > 0 else 'low'}."
    )
    if not beyond_chance:
        message += " That may be chance."
    # If the typical row is as far off, the level has moved, and no other metric would help.
    typical = db.value(
        "select median(ln((1 + greatest(predicted, 0)) / (1 + greatest(actual, 0)))) "
        "from predictions where model = $model",
        model=model,
    )
    level_moved = validation == "time" and typical / math.log(max(1 + bias, 1e-9)) > _MOSTLY
    if level_moved:
        message += " The typical row is off the same way: the model has that period's level wrong."
    by_the_metric = not (metric.rewards_totals or metric.sql) and (
        bool(asked_for) or not level_moved
    )
    if metric.sql:
        message += f" The model was chosen by {metric.title}, which may not reward a right total."
    if by_the_metric:
        message += (
            f" {metric.title} rewards typical values, which can't be added up. For totals, "
            "choose the metric tweedie, poisson or rmse."
        )
    # Under a time split, the score already counts a moving level.
    warning = by_the_metric or validation != "time"
    return [Finding("total", message, (target,), warning)]
