"""Predictions can be added up, or the run says that they can't."""

import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model

import engines
import woodduck
from tables import findings, homes, one, write_study


def amounts(rows=2000, seed=0, spread=1.0, buying=1.0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"x": rng.normal(size=rows).round(2), "kind": rng.choice(list("abc"), rows)}
    )
    spent = rng.lognormal(6 + 0.8 * table.x + 0.5 * (table.kind == "a"), spread)
    return table.assign(spend=(spent * (rng.random(rows) < buying)).round(2))


def claims(rows=2000, seed=0):
    rng = np.random.default_rng(seed)
    table = (
        amounts(rows, seed).drop(columns="spend").assign(years=rng.uniform(0.1, 4, rows).round(2))
    )
    return table.assign(claims=rng.poisson(table.years * np.exp(0.6 * table.x - 1)))


def total_bias(run, fresh, target="spend", model=None):
    return run.predict(fresh, model).prediction.sum() / fresh[target].sum() - 1


@pytest.mark.parametrize("shape", [{"spread": 1.0}, {"spread": 0.5, "buying": 0.3}], ids=str)
def test_by_default_the_total_is_right_where_the_log_scale_would_lose_it(fit, shape):
    run = fit(amounts(6000, **shape), target="spend")
    assert run.summary["metric"] == "tweedie"
    assert "too low" in run.summary["reasons"]["metric"]
    assert abs(total_bias(run, amounts(40_000, seed=1, **shape))) < 0.06
    page = run.report.read_text(encoding="utf-8")
    assert all(f">{title}</th>" in page for title in ("RMSLE", "RMSE", "MAE"))


def test_counts_get_the_poisson_deviance():
    assert woodduck.check(claims(), target="claims").metric == "poisson"


def test_rmsle_stays_where_it_costs_the_total_little_whatever_the_trend():
    table = amounts(spread=0.15).assign(day=pd.date_range("2020-01-01", periods=2000))
    table["spend"] *= np.exp(np.linspace(0, 1.5, 2000))
    checked = woodduck.check(table, target="spend")
    assert (checked.metric, checked.split) == ("rmsle", "time")


def test_a_leak_does_not_vouch_for_the_log_scale():
    table = amounts().assign(taxed=lambda t: t.spend * 1.2)
    assert woodduck.check(table, target="spend").metric == "tweedie"


def test_under_rmse_a_log_scale_model_is_recentred_and_held_to_the_range(fit):
    table = amounts(4000)
    run = fit(table, target="spend", metric="rmse")
    fresh = amounts(40_000, seed=1)
    assert one(run, "select transform from models where model = 'linear'") == "log1p"
    assert all(abs(total_bias(run, fresh, model=name)) < 0.07 for name in ("linear", None))


def test_a_log_scale_line_stops_at_the_highest_target_seen(fit):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(500, 6)), columns=list("abcdef"))
    table["price"] = np.exp(3 + 0.4 * table.sum(axis=1) + rng.normal(0, 0.1, 500))
    run = fit(table, target="price")
    extreme = table[:1].assign(**dict.fromkeys("abcdef", 2.5))
    assert run.predict(extreme, "linear").prediction[0] == pytest.approx(table.price.max())


@pytest.mark.parametrize("metric", ["rmsle", "mae"])
def test_a_total_that_an_asked_for_metric_misses_is_said_everywhere(fit, metric):
    run = fit(amounts(), target="spend", metric=metric)
    [finding] = findings(run, "total")
    assert run.summary["metric"] == metric
    assert "too low" in finding["message"]
    assert finding["message"] in run.messages
    assert finding["message"] in run.predict(amounts(5)).attrs["messages"]
    assert "too low" in run.report.read_text(encoding="utf-8").partition("<nav")[0]


def test_a_pinned_rmsle_that_loses_the_total_starts_a_new_series_once(fit, tmp_path):
    study = write_study(tmp_path, amounts(spread=0.1), target="spend")
    runs = [fit(study)]
    for seed, spread in ((1, 1.0), (2, 0.1)):
        amounts(seed=seed, spread=spread).to_csv(study / "data.csv", index=False)
        runs.append(fit(study))
    history = runs[-1].query("select metric, series from history order by run")
    assert history.metric.tolist() == ["rmsle", "tweedie", "tweedie"]
    assert history.series.nunique() == 2
    assert [len(findings(run, "new_series")) for run in runs] == [0, 1, 0]
    assert "too low" in runs[-1].summary["reasons"]["metric"]


@pytest.mark.xdist_group("exposure")
class TestExposure:
    @pytest.fixture(scope="class")
    @classmethod
    def run(cls, tmp_path_factory):
        features = "select _row, x, kind from source"
        settings = 'exposure = "Years"'
        study = write_study(
            tmp_path_factory.mktemp("rate"),
            claims(),
            target="claims",
            settings=settings,
            features=features,
        )
        return woodduck.run(study, out=study / "out", effort="quick", pdf=False)

    def test_counts_are_predicted_in_proportion_to_it(self, run):
        fresh = claims(20_000, seed=1)
        once, twice = (run.predict(fresh.assign(years=k * fresh.years)).prediction for k in (1, 2))
        assert (run.summary["task"], run.summary["metric"]) == ("regression", "poisson")
        np.testing.assert_allclose(twice, 2 * once)
        assert once.sum() == pytest.approx(fresh.claims.sum(), rel=0.05)

    def test_a_row_without_one_gets_no_prediction_and_is_counted(self, run):
        predicted = run.predict(claims(3).assign(years=[0, None, -1]))
        assert predicted.prediction.fillna(-9).tolist() == [0, -9, -9]
        assert any("2 of 3 rows have no prediction" in m for m in predicted.attrs["messages"])
        with pytest.raises(woodduck.WoodduckError, match=r"lack columns.*'years'"):
            run.predict(claims(3).drop(columns="years"))

    def test_the_export_and_explain_agree_with_predict(self, run, tmp_path):
        claims(30, seed=2).to_csv(file := tmp_path / "new.csv", index=False)
        predicted = run.predict(file)
        assert (
            engines.largest_gap(engines.on_duckdb(run.export("new_rows"), file), predicted) < 1e-9
        )
        explained = run.explain(file)
        np.testing.assert_allclose(
            explained.groupby("row").contribution.sum(), predicted.prediction
        )
        shares = explained[explained.column == "years"].contribution.to_numpy()
        assert np.corrcoef(shares, predicted.years)[0, 1] > 0.7


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "rmsle"}, "RMSLE does not suit a rate"),
        ({"task": "multiclass"}, "for counts and amounts"),
        ({"exposure": "kind"}, "must hold numbers"),
        ({"exposure": "x"}, "blank, negative or infinite"),
    ],
)
def test_an_exposure_that_cannot_work_is_refused(options, message):
    with pytest.raises(woodduck.WoodduckError, match=message):
        woodduck.check(claims(200), target="claims", **{"exposure": "years"} | options)


@pytest.mark.parametrize(
    ("estimator", "params"),
    [("PoissonRegressor", {}), ("GammaRegressor", {}), ("TweedieRegressor", {"power": 1.5})],
)
def test_generalised_linear_models_can_be_listed(fit, estimator, params):
    table = homes().drop(columns="district")
    run = fit(
        table, target="price", models=[{"name": "glm", "estimator": estimator, "params": params}]
    )
    reference = getattr(linear_model, estimator)(solver="newton-cholesky", **params)
    expected = reference.fit(table[["area", "age"]], table.price).predict(table[["area", "age"]])
    np.testing.assert_allclose(run.predict(table, "glm").prediction, expected, rtol=1e-6)
