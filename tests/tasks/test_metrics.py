"""Scores agree with scikit-learn's, and their intervals are honest."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from tables import homes
from woodduck.tasks.metrics import METRICS
from woodduck.tasks.scoring import Scorer


def score(name, actual, predictions, weight=None):
    rows = Scorer(actual.astype(float), weight, blocks=np.arange(len(actual)))
    return METRICS[name].score(rows, predictions)


@given(seed=st.integers(0, 10_000), weighted=st.booleans())
def test_regression_scores_are_scikit_learns(seed, weighted):
    rng = np.random.default_rng(seed)
    actual, weight = rng.lognormal(size=60), rng.random(60) if weighted else None
    predicted = actual + rng.normal(size=60)
    expected = {
        "rmse": reference.root_mean_squared_error(actual, predicted, sample_weight=weight),
        "rmsle": reference.root_mean_squared_log_error(
            actual, predicted.clip(0), sample_weight=weight
        ),
        "mae": reference.mean_absolute_error(actual, predicted, sample_weight=weight),
        "r2": reference.r2_score(actual, predicted, sample_weight=weight),
    }
    ours = {name: score(name, actual, predicted[:, None], weight).value for name in expected}
    assert ours == pytest.approx(expected)


@given(seed=st.integers(0, 10_000), classes=st.integers(2, 5), weighted=st.booleans())
def test_class_scores_are_scikit_learns(seed, classes, weighted):
    rng = np.random.default_rng(seed)
    actual, weight = np.arange(60) % classes, rng.random(60) if weighted else None
    # Whole counts give tied probabilities.
    counts = rng.integers(1, 4, (60, classes)) + np.eye(classes)[actual]
    chances = counts / counts.sum(axis=1, keepdims=True)
    said = chances.argmax(axis=1)
    how = {
        "sample_weight": weight,
        "average": "binary" if classes == 2 else "macro",
        "zero_division": 0,
    }
    ranked = chances[:, 1] if classes == 2 else chances
    expected = {
        "log_loss": reference.log_loss(actual, chances, sample_weight=weight),
        "roc_auc": reference.roc_auc_score(actual, ranked, sample_weight=weight, multi_class="ovr"),
        "accuracy": reference.accuracy_score(actual, said, sample_weight=weight),
        "precision": reference.precision_score(actual, said, **how),
        "recall": reference.recall_score(actual, said, **how),
        "f1": reference.f1_score(actual, said, **how),
    }
    assert {name: score(name, actual, chances, weight).value for name in expected} == pytest.approx(
        expected
    )


def test_auc_intervals_hold_the_truth_about_95_times_in_100():
    rng, truth, held = np.random.default_rng(0), 0.76025, 0
    for _ in range(200):
        actual = rng.integers(0, 2, 200)
        chance = 1 / (1 + np.exp(-rng.normal(actual)))
        low, high = score("roc_auc", actual, np.column_stack([1 - chance, chance])).interval
        held += low <= truth <= high
    assert 180 <= held <= 198


def test_rows_that_share_their_errors_get_a_wider_interval(fit, tmp_path):
    table = homes(2000).assign(street=[f"s{n // 25}" for n in range(2000)])
    table["price"] += np.random.default_rng(0).normal(0, 60, 80).repeat(25)
    grouped = fit(table, target="price", group="street").summary["interval"]
    loose = fit(table, target="price", drop="street", split="random", out=tmp_path / "b").summary[
        "interval"
    ]
    assert np.ptp(grouped) > 2 * np.ptp(loose)


def test_weights_count_in_fits_and_scores(fit):
    rng = np.random.default_rng(0)
    heavy = rng.random(600) < 0.5
    table = pd.DataFrame({"x": rng.normal(size=600), "w": np.where(heavy, 1000, 1)})
    run = fit(
        table.assign(y=np.where(heavy, table.x, -table.x) + rng.normal(0, 0.3, 600)),
        target="y",
        weight="w",
    )
    rows = run.query(
        f"from predictions join source using (_row) where model = '{run.summary['model']}'"
    )
    assert run.summary["score"] == pytest.approx(
        reference.root_mean_squared_error(rows.y, rows.predicted, sample_weight=rows.w)
    )
    assert run.summary["score"] < 0.4
    assert "w" in run.summary["excluded"]


def test_a_perfect_score_on_few_rows_is_not_certain(fit):
    table = homes(100).query("area < 90 or area > 140")
    run = fit(table.assign(price=table.area > 100), target="price", metric="accuracy")
    assert run.summary["score"] == 1
    assert 0.7 < run.summary["interval"][0] < 0.8
