"""`woodduck compare`: which rows are paired, and what is said of them."""

import json
import lzma
import shutil
from pathlib import Path

import duckdb
import numpy as np
import pytest
from click.testing import CliRunner

import woodduck
from fixtures.shops import fit_shops
from tables import homes
from woodduck.cli import main

FIXTURES = Path(__file__).parents[1] / "fixtures"
LINE = [{"name": "line", "estimator": "Ridge"}]


def line(out, table, **options):
    usual = {"target": "price", "models": LINE, "pdf": False, "threads": 1, "split": "random"}
    return woodduck.run(table, out=out, **usual | options)


@pytest.fixture(scope="module")
def table():
    table = homes(1000)
    table["price"] += 100 * (table.district == "north")
    return table


@pytest.fixture(scope="module")
def runs(tmp_path_factory, table):
    out = tmp_path_factory.mktemp("compared")
    return line(out, table, drop="district"), line(out, table)


def rmse(run, table, rows="true"):
    errors = f"from {table} join source using (_row) where model = 'line' and {rows}"
    return run.query(f"select sqrt(avg((predicted - actual) ** 2)) {errors}").iloc[0, 0]


def unpacked(name, folder):
    folder.mkdir()
    packed = (FIXTURES / name / "warehouse.duckdb.xz").read_bytes()
    (folder / "warehouse.duckdb").write_bytes(lzma.decompress(packed))
    return folder


def test_the_difference_is_that_of_the_stored_predictions_and_of_the_history(runs):
    a, b = runs
    found = woodduck.compare(a.folder, b.folder.parents[1])
    assert found["difference"] == pytest.approx(b.summary["score"] - a.summary["score"])
    assert found["interval"][0] < found["difference"] < found["interval"][1] < 0
    assert (found["verdict"], found["rows"], found["notes"]) == ("better", 200, [])
    validated = [rmse(run, "validation_predictions") for run in runs]
    assert found["validation"]["difference"] == pytest.approx(validated[1] - validated[0])
    cv = "select value from metrics where (model, part, metric) = ('line', 'cv', 'rmse')"
    assert validated[1] == pytest.approx(b.query(cv).value[0])
    shared = b.query("from history order by run").iloc[-1]
    assert [shared.shared_change_low, shared.shared_change_high] == pytest.approx(found["interval"])
    assert woodduck.compare(b, a)["difference"] == pytest.approx(-found["difference"])


def test_it_says_where_it_gained_and_what_was_changed(runs):
    found = woodduck.compare(*runs)
    [north] = [one for one in found["gained"] if one["group"] == "north"]
    was, now = (rmse(run, "predictions", "district = 'north'") for run in runs)
    assert north["difference"] == pytest.approx(now - was)
    assert found["lost"] == found["warnings"] == []
    assert found["settings"] == {"drop": {"a": ["district"], "b": None}}
    assert "+    district" in found["sql"]["features"]


def test_the_command_prints_words_or_json(runs):
    command = ["compare", *(str(run.folder) for run in runs)]
    assert "B is better than A for price" in CliRunner().invoke(main, command).stdout
    printed = json.loads(CliRunner().invoke(main, [*command, "--format", "json"]).stdout)
    assert printed == woodduck.compare(*runs)


def test_shuffled_rows_are_paired_by_their_values(runs, table, tmp_path):
    shuffled = line(tmp_path, table.sample(frac=1, random_state=5), holdout=0.5, metric="mae")
    found = woodduck.compare(runs[1], shuffled)
    rows = "from predictions join source using (_row) where model = 'line'"
    both = runs[1].query(rows).merge(shuffled.query(rows), on=["area", "age", "price"])
    assert (found["matched_by"], found["rows"]) == ("values", len(both))
    assert found["score_a"] == pytest.approx(np.abs(both.predicted_x - both.price).mean())
    assert "Both are scored here by mae" in found["notes"][0]
    assert f"Only {len(both)} of A's 200" in found["notes"][1]


def test_a_corrected_column_leaves_the_rows_paired(runs, table, tmp_path):
    found = woodduck.compare(runs[1], line(tmp_path, table.assign(age=table.age * 12)))
    assert (found["matched_by"], found["rows"]) == ("position", 200)


def test_other_rows_targets_and_forecasts_are_refused(runs, tmp_path):
    others = {
        "data differ, and 0 holdout rows": line(tmp_path / "rows", homes(1000, seed=1)),
        "same target": unpacked("format_1/regression", tmp_path / "sales"),
        "Forecasts can't": unpacked("format_2/forecast", tmp_path / "forecast"),
        "the same run": runs[1].folder.parents[1],
    }
    for message, other in others.items():
        with pytest.raises(woodduck.WoodduckError, match=message):
            woodduck.compare(runs[1], other)


def test_a_run_of_format_1_is_compared_on_the_holdout(tmp_path, monkeypatch):
    # The stored run held out only this many rows.
    monkeypatch.setattr("woodduck.monitoring.comparison.FEWEST_SHARED", 20)
    old = unpacked("format_1/multiclass", tmp_path / "old")
    rows = int(woodduck.query(old, "select rows_read from run_info").rows_read[0])
    models = [{"name": "line", "estimator": "LogisticRegression"}]
    new = fit_shops(tmp_path / "new", "multiclass", rows, models=models, threads=1)
    found = woodduck.compare(old, new)
    assert found["rows"] == 20
    assert found["validation"] is None
    assert "A came from an earlier woodduck" in found["notes"][-1]


def test_many_runs_on_one_holdout_wear_it_out(runs, tmp_path):
    worn = shutil.copytree(runs[1].folder, tmp_path / "worn")
    with duckdb.connect(worn / "warehouse.duckdb") as db:
        # Six more on this holdout, and six on another.
        db.execute(
            "insert into history select history.* replace ('0' || k as run, score + k as score, "
            "if(k <= 6, holdout, 'other') as holdout) "
            "from (from history semi join run_info using (run)) as history, range(1, 13) as _(k)"
        )
    found = woodduck.compare(runs[0], worn)
    assert found["runs_on_holdout"] == 8
    assert "wear it out" in found["warnings"][0]
