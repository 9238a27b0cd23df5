"""A forecast has the same verbs as any other run."""

import io
import json
import subprocess
import sys
import tomllib

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import woodduck
from woodduck import WoodduckError
from woodduck.cli import main

OPTIONS = {"target": "units", "horizon": 7, "holidays": "US", "effort": "quick", "pdf": False}


def sales(days=140):
    """Three stores, where an offer adds 30 units. The next week's offers are known."""
    dates = pd.date_range("2024-03-01", periods=days + 7)
    rows = pd.MultiIndex.from_product([dates, list("abc")], names=["day", "store"]).to_frame(False)
    rows["offer"] = (np.random.default_rng(0).random(len(rows)) < 0.3).astype(int)
    usual = rows.store.map({"a": 40, "b": 60, "c": 80}) + 15 * (rows.day.dt.day_of_week > 4)
    units = usual + 30 * rows.offer + np.random.default_rng(1).normal(0, 3, len(rows))
    return rows.assign(units=units.round(1).where(rows.day < dates[days]))


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    sales().to_csv(path := tmp_path_factory.mktemp("sales") / "sales.csv", index=False)
    return path


@pytest.fixture(scope="module")
def run(file):
    return woodduck.run(file, out=file.parent / "out", threads=1, **OPTIONS)


def printed(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def written(run):
    return pd.read_csv(run.folder / "predictions.csv")


def test_predict_on_the_runs_own_data_gives_its_predictions(run, file):
    again = pd.read_csv(io.StringIO(printed("predict", run.folder, file)))
    pd.testing.assert_frame_equal(again, written(run))


def test_predict_goes_on_from_newer_history_with_any_model(run):
    newer = sales(150)
    made = run.predict(newer, model="seasonal_naive")
    week_before = newer.assign(day=newer.day + pd.Timedelta(days=7))
    both = made.merge(week_before, on=["store", "day"])
    assert len(both) == 21
    assert both.prediction.tolist() == pytest.approx(both.units.tolist())


def test_a_forecast_refuses_export_a_cluster_and_a_list(run, file, tmp_path):
    with pytest.raises(WoodduckError, match="forecast can't be exported"):
        run.export("sales")
    with pytest.raises(WoodduckError, match=r"A forecast .* Omit --cluster"):
        run.predict(file, output=tmp_path / "next.csv", cluster="unused")
    with pytest.raises(WoodduckError, match="not a list to rank"):
        run.predict(file, top=5)


def test_contributions_add_up_from_the_recent_level_and_credit_the_offer(run, file):
    lines = run.explain(file, where="store = 'b' and _step <= 7 and prediction > 0")
    sums = lines.groupby("row").contribution.sum()
    assert len(sums) == 7
    assert sums.tolist() == pytest.approx(written(run).prediction[sums.index].tolist())
    level = sales().query("store == 'b'").units.dropna().tail(7).mean()
    assert lines.query("column == '(base)'").contribution.tolist() == pytest.approx([level] * 7)
    offers = lines.query("column == 'offer'").groupby("value").contribution.mean()
    assert 15 < offers.iloc[1] - offers.iloc[0] < 40


def test_the_floor_is_credited_where_a_regressor_would_go_below_zero(fit):
    rows = sales(60).assign(units=lambda rows: rows.units * 0 + 10 * rows.offer)
    rows.loc[rows.units.isna(), "offer"] = -1
    line = {"name": "line", "estimator": "LinearRegression"}
    run = fit(rows, target="units", horizon=7, keep=["offer"], models=[line])
    lines = run.explain(rows, model="line")
    assert (lines.total == 0).all()
    assert (lines.query("column == '(floor)'").contribution > 5).all()


def test_smoothing_owes_everything_to_the_target(run, file):
    arguments = "--where", "day = '2024-07-20' and store = 'a'", "--model", "theta"
    [row] = json.loads(printed("explain", run.folder, file, *arguments, "--format", "json"))
    assert [part["column"] for part in row["contributions"] if part["contribution"]] == ["units"]


def test_the_study_that_init_writes_gives_the_same_forecasts(run, file, tmp_path):
    study = woodduck.init(tmp_path / "study", data=file, **OPTIONS)
    settings = tomllib.loads((study / "study.toml").read_text(encoding="utf-8"))
    assert (settings["time"], settings["series"]) == ("day", ["store"])
    again = woodduck.run(study, out=tmp_path / "out", threads=1)
    pd.testing.assert_frame_equal(written(again), written(run))
    assert "Task: forecast" in printed("check", study)
    (study / "features.sql").write_text("select _row, nonsense from source", encoding="utf-8")
    with pytest.raises(WoodduckError, match=r"features\.sql"):
        woodduck.schedule(study, at="0 6 * * 1", out=tmp_path / "out")


@pytest.mark.parametrize(
    "option", ["series store", "every day", "holidays US", "task forecast", "metric mase"]
)
def test_a_forecasts_options_ask_for_a_horizon(fit, option):
    key, value = option.split()
    with pytest.raises(WoodduckError, match=f"--{key} .*is for a forecast. Add --horizon"):
        fit(sales(), target="units", **{key: value})


def test_predicting_with_a_plain_run_loads_no_forecasting(demo_run):
    code = (
        "import sys, pandas, woodduck\n"
        "woodduck.predict(sys.argv[1], pandas.DataFrame({'x': [0.5]}))\n"
        "assert 'woodduck.forecasting' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, demo_run("quadratic").folder], check=True)
