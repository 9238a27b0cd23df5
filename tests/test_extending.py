"""The examples in docs/development.md work, with one line in a registry each."""

import re
from pathlib import Path

import duckdb
import pytest

from tables import holdout_score, homes
from woodduck.models.backends import BACKENDS
from woodduck.models.backends.linear import Linear
from woodduck.tasks import TASKS
from woodduck.tasks.metrics import METRICS


@pytest.fixture
def examples():
    page = (Path(__file__).parents[1] / "docs" / "development.md").read_text(encoding="utf-8")
    names = {}
    exec("\n".join(re.findall(r"(?s)```python\n(.*?)```", page)), names)  # noqa: S102
    return names


def test_a_new_metric_chooses_the_model_and_is_reported(examples, monkeypatch, fit, page_text):
    monkeypatch.setitem(METRICS, "mape", examples["MAPE"])
    run = fit(homes(), target="price", metric="mape")
    rows = run.query("from predictions semi join run_info using (model)")
    score, (low, high) = run.summary["score"], run.summary["interval"]
    assert score == pytest.approx((rows.predicted / rows.actual - 1).abs().mean())
    assert low < score < high < run.summary["baseline"]
    assert f"MAPE {score:.1%}" in page_text(run)


def test_a_new_task_runs_and_predicts(examples, monkeypatch, fit):
    monkeypatch.setitem(TASKS, "count", examples["Count"])
    run = fit(homes().round(), target="price", task="count")
    assert (run.summary["task"], run.summary["metric"]) == ("count", "poisson")
    assert run.predict(homes()).prediction.sum() == pytest.approx(homes().price.sum(), rel=0.02)


def test_new_backends_are_stored_and_exported(examples, monkeypatch, fit):
    for backend in (
        examples["Midrange"]("Midrange", "baseline", "Halfway between the extremes"),
        Linear("HuberRegressor", "linear", "Huber regression"),
    ):
        monkeypatch.setitem(BACKENDS, backend.estimator, backend)
    models = [{"name": name, "estimator": name} for name in ("Midrange", "HuberRegressor")]
    run = fit(table := homes(), target="price", models=models)
    assert holdout_score(run, "HuberRegressor", "rmse") < holdout_score(run, "Midrange", "rmse") / 2
    with duckdb.connect() as db:
        db.register("homes", table)
        exported = db.sql(run.export("homes", model="Midrange")).df().prediction
    assert set(exported) == {(table.price.min() + table.price.max()) / 2}
