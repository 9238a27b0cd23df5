"""Run with defaults on a world, and hold what the run claims against that world's fresh rows."""

import tempfile

import numpy as np
from sklearn import metrics

import woodduck

LOSSES = {
    "rmse": metrics.root_mean_squared_error,
    "rmsle": metrics.root_mean_squared_log_error,
    "poisson": metrics.mean_poisson_deviance,
    "tweedie": lambda actual, predicted: metrics.mean_tweedie_deviance(
        actual, predicted, power=1.5
    ),
}
TOTAL_TOLERANCE = 0.05


def check_claims(world, seed, **options):
    table, fresh = world(np.random.default_rng([seed, *world.__name__.encode()]))
    with tempfile.TemporaryDirectory() as out:
        run = woodduck.run(table, target="y", out=out, pdf=False, **options)
        summary, predicted = run.summary, run.predict(fresh)
    low, high = summary["interval"]
    if summary["classes"]:
        real = metrics.log_loss(fresh.y == "yes", predicted.probability_yes)
        found = {}
    else:
        real = LOSSES[summary["metric"]](fresh.y, predicted.prediction)
        covered = fresh.y.between(predicted.prediction_low, predicted.prediction_high)
        found = {"coverage": covered.mean(), **_totals(table, fresh, predicted.prediction)}
    return found | {
        "ratio": real / summary["score"],
        "allowed": real <= high,
        "inside": low <= real <= high,
        "width": (high - low) / summary["score"],
        "predictable": not any(one["kind"] == "no_signal" for one in summary["findings"]),
    }


def _totals(table, fresh, predicted):
    """A total is within chance if the luck of the two samples' means can explain it."""
    bias = predicted.sum() / fresh.y.sum() - 1
    chance = 1.96 * (fresh.y - predicted).std() * np.hypot(len(table) ** -0.5, len(fresh) ** -0.5)
    return {"bias": bias, "adds_up": abs(bias) <= max(TOTAL_TOLERANCE, chance / fresh.y.mean())}
