"""Say when a model's predictions don't add up to the actual total."""

from woodduck.findings import Finding
from woodduck.tasks.metrics import METRICS
from woodduck.warehouse import Database

# People plan with totals, and notice one that is off by this much.
NOTABLE_BIAS = 0.05
# A metric of typical values is expected to miss the total, so this much needs no further proof.
_LARGE_BIAS = 0.1


def total_findings(db: Database, model: str) -> list[Finding]:
    [(name, target, validation)] = db.rows("select metric, target, validation from run_info")
    found = db.rows(
        "select value, low, high from metrics "
        "where (model, part, metric) = ($model, 'holdout', 'total_bias') and abs(value) >= $least",
        model=model,
        least=NOTABLE_BIAS,
    )
    if not found:
        return []
    [(bias, low, high)], metric = found, METRICS[name]
    beyond_chance = low > 0 or high < 0
    if not beyond_chance and (metric.rewards_totals or abs(bias) < _LARGE_BIAS):
        return []
    message = (
        f"Added up over the holdout, the predictions of {target} come out {abs(bias):.0%} too "
        f"{'high' if bias > 0 else 'low'}."
    )
    if not metric.rewards_totals:
        message += (
            f" {metric.title} rewards typical values, which can't be added up. For totals, "
            "choose the metric tweedie, poisson or rmse."
        )
    # In time, a total misses when the level moves, which the score already counts.
    warning = not metric.rewards_totals or validation != "time"
    return [Finding("total", message, (target,), warning)]
