"""Every number in the headline and on page one is worked out again, by SQL that shares no code."""

import html
import re

import numpy as np
import pandas as pd
import pytest

from stated import NUMBER, shows
from tables import homes, one

RNG = np.random.default_rng(0)
HOMES = homes(400).assign(share=RNG.integers(1, 5, 400), seller=RNG.integers(0, 50, 400))
SKEWED = HOMES.assign(price=(np.exp(HOMES.price / 90) * RNG.lognormal(0, 0.8, 400)).round(2))
COUNTS = HOMES.assign(price=RNG.poisson(HOMES.share * np.exp(HOMES.price / 100 - 4)))
DEAR = HOMES.assign(price=np.where(HOMES.price + RNG.normal(0, 40, 400) > 400, "yes", "no"))
BANDS = HOMES.assign(price=pd.qcut(HOMES.price, [0, 0.5, 0.8, 1], list("abc")).astype(str))
DAYS = pd.date_range("2024-01-01", periods=400)
WEEKLY = HOMES.assign(day=DAYS, price=HOMES.price + 150 * (DAYS.day_of_week > 4) + np.arange(400))

# Each is over rows of actual, predicted and weight; for classes, of the chance of the actual one too.
SCORES = {
    "rmse": "sqrt(sum(weight * (actual - predicted) ^ 2) / sum(weight))",
    "mae": "sum(weight * abs(actual - predicted)) / sum(weight)",
    "rmsle": "sqrt(sum(weight * (ln(1 + actual) - ln(1 + predicted)) ^ 2) / sum(weight))",
    "r2": "1 - weighted_avg((actual - predicted) ^ 2, weight) / (weighted_avg(actual ^ 2, weight) - weighted_avg(actual, weight) ^ 2)",
    "poisson": "2 * weighted_avg(if(actual = 0, 0, actual * ln(actual / predicted)) - actual + predicted, weight)",
    "tweedie": "4 * weighted_avg((sqrt(actual) - sqrt(predicted)) ^ 2 / sqrt(predicted), weight)",
    "log_loss": "-weighted_avg(ln(chance), weight)",
    "accuracy": "weighted_avg((actual = predicted)::int, weight)",
    "f1": "2 * sum(weight * (actual = 'yes' and predicted = 'yes')::int) / sum(weight * ((actual = 'yes')::int + (predicted = 'yes')::int))",
}
TITLES = {
    "RMSE": "rmse", "MAE": "mae", "RMSLE": "rmsle", "R²": "r2", "Poisson deviance": "poisson",
    "Tweedie deviance": "tweedie", "Log loss": "log_loss", "Accuracy": "accuracy", "F1": "f1",
    "ROC AUC": "roc_auc",
}  # fmt: skip
AUC = (
    "select sum(hit.weight * miss.weight * (sign(round(hit.chance - (1 - miss.chance), 12)) + 1) / 2) / sum(hit.weight * miss.weight) "
    "from scored as hit, scored as miss where hit.actual = 'yes' and miss.actual = 'no'"
)


def score(run, metric, rows):
    body = AUC if metric == "roc_auc" else f"select {SCORES[metric]} from scored"
    return one(run, f"with scored as ({rows}) {body}")


def model_rows(run, model):
    chance = "(select probabilities[class + 1] from target_classes where label = actual::varchar)"
    return f"select actual, predicted, weight, {chance} as chance from predictions where model = '{model}'"


def naive_rows(run, metric, options):
    """Yield the holdout under each naive guess, made from the training rows' own values."""
    weight, exposure = options.get("weight", "1"), options.get("exposure", "1")
    part = f"(select price as actual, {weight} as weight, {exposure} as exposure from source join splits using (_row) where part = '{{}}')"
    trained, held = part.format("train"), part.format("holdout")
    for model in run.query("from models where estimator is null and kind = 'baseline'").model:
        yield model_rows(run, model)
    if run.summary["classes"]:
        share = f"(select sum(if(t.actual = h.actual, t.weight, 0)) / sum(t.weight) from {trained} as t)"
        for label in run.summary["classes"]:
            yield f"select actual, '{label}' as predicted, weight, {share} as chance from {held} as h"
        return
    guess = {
        "mae": f"select median(actual / exposure) from {trained}, range(weight * exposure)",
        "rmsle": f"select exp(weighted_avg(ln(1 + actual), weight)) - 1 from {trained}",
    }.get(metric, f"select sum(weight * actual) / sum(weight * exposure) from {trained}")
    yield f"select actual, exposure * ({guess}) as predicted, weight from {held}"


def best_naive(run, metric, options):
    if metric == "roc_auc" and run.summary["task"] == "multiclass":
        return 0.5
    best = max if metric in ("r2", "accuracy", "f1", "roc_auc") else min
    return best(score(run, metric, rows) for rows in naive_rows(run, metric, options))


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (HOMES, {}),
        (HOMES, {"metric": "r2", "weight": "share"}),
        (HOMES, {"metric": "mae", "group": "seller"}),
        (HOMES, {"test": homes(90, seed=5).assign(share=1, seller=0)}),
        (SKEWED, {}),
        (SKEWED, {"metric": "rmse"}),
        (SKEWED, {"metric": "rmsle", "weight": "share"}),
        (COUNTS, {"exposure": "share"}),
        (WEEKLY, {}),
        (DEAR, {"threshold": 0.1}),
        (DEAR, {"metric": "accuracy", "costs": {"false_positive": 1, "false_negative": 9}}),
        (DEAR, {"metric": "f1", "weight": "share"}),
        (DEAR.assign(day=DAYS), {"metric": "roc_auc"}),
        (BANDS, {"weight": "share"}),
    ],
    ids=lambda value: "-".join(value) or "default" if isinstance(value, dict) else "",
)
def test_each_figure_is_what_the_warehouse_gives(fit, table, options):
    run = fit(table, target="price", **options)
    summary, page = run.summary, run.report.read_text(encoding="utf-8")
    metric, chosen = summary["metric"], model_rows(run, summary["model"])
    held = one(run, "select count(*) from splits where part = 'holdout'")

    pattern = rf"{NUMBER} \(95% interval {NUMBER} to {NUMBER}\) on {NUMBER} held-out rows, against {NUMBER}"
    value, low, high, rows, baseline = re.search(pattern, summary["headline"]).groups()
    assert summary["score"] == pytest.approx(score(run, metric, chosen))
    assert summary["baseline"] == pytest.approx(best_naive(run, metric, options))
    assert summary["interval"][0] < summary["score"] < summary["interval"][1]
    stated = [summary["score"], *summary["interval"], held, summary["baseline"]]
    assert all(map(shows, (value, low, high, rows, baseline), stated))

    plain = "accuracy" if summary["classes"] else "mae"
    lead = html.unescape(
        re.sub("<.*?>", "", re.search(r"<p[^>]*>(.*?it has never seen.*?)</p>", page)[1])
    )
    pattern = rf"from {NUMBER} columns. On {NUMBER} rows .*?(?:by|right) {NUMBER} .*? would (?:miss by|score) {NUMBER}\."
    columns = one(
        run,
        "select count(distinct name) from (select unnest(sources) as name from feature_columns where kind in ('number', 'category') or feature = '_exposure')",
    )
    stated = [columns, held, score(run, plain, chosen), best_naive(run, plain, options)]
    assert all(map(shows, re.search(pattern, lead).groups(), stated)), lead
    loses = stated[2] < stated[3] if summary["classes"] else stated[2] > stated[3]
    assert not loses or "worse than" in lead or "reliably beat" in lead

    figures = re.findall(
        rf"<b>([^<]+)</b><strong>{NUMBER}</strong>.*?best naive guess: {NUMBER}", page
    )
    assert len(figures) == 3
    for title, value, naive in figures:
        if (name := TITLES[title]) != "roc_auc" or summary["task"] == "binary":
            assert shows(value, score(run, name, chosen)), title
        assert shows(naive, best_naive(run, name, options)), title
