"""Under a time split, the baseline is a real rival, and the intervals allow for time passing."""

import numpy as np
import pandas as pd
import pytest

import engines
from tables import findings, holdout_score, homes, one


def shops(months=60, seed=0):
    """Each shop has a level and a season of its own, and no column explains either."""
    rng = np.random.default_rng(seed)
    table = pd.MultiIndex.from_product(
        [pd.date_range("2018-01-01", periods=months, freq="MS"), [f"s{n}" for n in range(8)]],
        names=["month", "shop"],
    ).to_frame(index=False)
    shape = rng.normal(500, 80, (12, 8))
    sales = shape[table.month.dt.month - 1, np.arange(len(table)) % 8] + rng.normal(
        0, 10, len(table)
    )
    return table.assign(noise=rng.normal(size=len(table)), sales=sales.round(1))


def walk(days=600, seed=3):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"day": pd.date_range("2022-01-01", periods=days), "x": rng.normal(size=days)}
    )
    return table.assign(y=500 + rng.normal(0, 3, days).cumsum())


@pytest.mark.parametrize(
    "written",
    [
        lambda t: t,
        lambda t: t.assign(month=t.month.dt.strftime("%YM%m")),
        lambda t: t.assign(month=t.month.dt.year * 100 + t.month.dt.month),
        lambda t: t.assign(month=np.arange(len(t)) // 8 + 1),
    ],
    ids=["dates", "periods", "yyyymm", "counted"],
)
def test_the_last_season_of_each_series_is_a_baseline_and_a_model(fit, tmp_path, written):
    both = shops(72)
    table, later = written(both)[: 60 * 8], written(both)[60 * 8 :]
    run = fit(table, target="sales", time="month")
    held, before = (table.sales[start * 8 : (start + 12) * 8].to_numpy() for start in (48, 36))
    assert run.summary["baseline"] == pytest.approx(np.sqrt(np.mean((held - before) ** 2)))
    assert "for each shop" in one(run, "select guess from naive_scores where metric = 'rmse'")

    model = one(run, "select model from models where model like 'last_%'")
    later.to_csv(file := tmp_path / "later.csv", index=False)
    predicted = run.predict(file, model)
    np.testing.assert_allclose(predicted.prediction, held)
    exported = engines.on_duckdb(run.export("new_rows", model=model), file)
    assert engines.largest_gap(exported, predicted) < 1e-9


def test_a_random_walk_gets_its_recent_level_and_intervals_that_widen(fit):
    both = walk(720)
    run = fit(both[:600], target="y")
    predicted = run.predict(both[600:])
    widths = (predicted.prediction_high - predicted.prediction_low).to_numpy()
    assert run.summary["model"] == "recent_level"
    assert predicted.prediction.iloc[0] == pytest.approx(both.y[599], abs=5)
    assert widths[-20:].mean() > 1.5 * widths[:5].mean()
    assert (
        "repeating the recent level" in run.report.read_text(encoding="utf-8").partition("<nav")[0]
    )


def test_a_model_that_loses_on_the_holdout_is_called_worse_and_its_intervals_are_doubted(fit):
    table = homes(500).assign(day=pd.date_range("2022-01-01", periods=500))
    table.loc[400:, "price"] = 2 * table.price.mean() - table.price[400:]
    run = fit(table, target="price")
    page_one = run.report.read_text(encoding="utf-8").partition("<nav")[0]
    assert run.summary["headline"].startswith("The chosen model is worse than the baseline")
    assert "worse than the baseline" in page_one
    assert "prediction intervals held only" in page_one
    assert findings(run, "coverage")[0]["warning"]


@pytest.mark.parametrize("months", [5, 10])
def test_a_holdout_of_few_periods_says_so_and_is_no_surer_than_its_rows(fit, months):
    dates = np.repeat(pd.date_range("2024-01-01", periods=months, freq="MS"), 200)
    run = fit(homes(200 * months).assign(month=dates), target="price")
    errors = run.query(
        "select actual - predicted as e from predictions semi join run_info using (model)"
    ).e
    rng = np.random.default_rng(0)
    resampled = np.sqrt((rng.choice(errors, (2000, len(errors))) ** 2).mean(axis=1))
    assert np.ptp(run.summary["interval"]) >= 0.85 * np.ptp(np.quantile(resampled, [0.025, 0.975]))
    assert f"only {months // 5} period" in findings(run, "few_units")[0]["message"]


def test_a_holdout_of_one_group_still_has_an_interval(fit):
    run = fit(homes(500).assign(city=np.arange(500) % 5), target="price", group="city")
    assert np.ptp(run.summary["interval"]) > 0.15 * run.summary["score"]
    assert "only 1 group" in findings(run, "few_units")[0]["message"]


def test_no_naive_guess_learns_from_the_holdout(fit, tmp_path):
    table = shops()
    changed = table.assign(sales=table.sales.where(table.index < 48 * 8, 1.0 + table.index))
    query = "select predicted from predictions where model in ('recent_level', 'last_year') order by model, _row"
    one_run, other = (
        fit(t, target="sales", out=tmp_path / name) for name, t in (("a", table), ("b", changed))
    )
    pd.testing.assert_frame_equal(one_run.query(query), other.query(query))
    assert holdout_score(one_run, "last_year", "rmse") < holdout_score(
        one_run, "recent_level", "rmse"
    )


def test_a_straight_trend_goes_on_at_its_whole_slope(fit):
    table = pd.DataFrame({"month": pd.date_range("2020-01-01", periods=72, freq="MS")})
    table["y"] = np.random.default_rng(0).normal(5000 - 50 * np.arange(72), 60)
    predicted = fit(table[:60], target="y").predict(table[60:]).prediction
    assert predicted.sum() == pytest.approx(table.y[60:].sum(), rel=0.05)


@pytest.mark.parametrize("tested", [False, True])
def test_a_year_and_a_month_keep_their_season_however_many_years_there_are(fit, tested):
    table = shops()
    table = table.assign(year=table.month.dt.year, month=table.month.dt.month)
    run = (
        fit(table[:384], target="sales", test=table[384:]) if tested else fit(table, target="sales")
    )
    guess = one(run, "select guess from naive_scores where metric = 'rmse'")
    assert guess == "repeating the same time a year before for each shop"


def test_shops_with_several_rows_a_day_each_have_their_own_recent_level(fit):
    rng = np.random.default_rng(0)
    levels = 500 + 60 * np.arange(4) + rng.normal(0, 3, (400, 4)).cumsum(axis=0)
    day, shop = np.arange(1600) // 4, rng.integers(0, 4, 1600)
    table = pd.DataFrame({"day": walk().day.to_numpy()[day], "shop": [f"s{n}" for n in shop]})
    run = fit(table.assign(y=rng.normal(levels[day, shop], 5)), target="y")
    assert one(run, "select guess from naive_scores where metric = 'rmse'").endswith("each shop")


def test_the_key_of_a_series_is_no_suspect_however_much_it_explains(fit):
    table = shops()
    sizes = 3.0 ** (np.arange(len(table)) % 8)
    assert not findings(fit(table.assign(sales=table.sales * sizes), target="sales"), "suspicious")


def test_one_huge_gain_does_not_make_a_steady_winner_look_lucky(fit):
    rng = np.random.default_rng(0)
    table = walk(1000).assign(storm=np.isin(np.arange(1000) // 4, [20, 60, 100, 140, 190, 230]))
    run = fit(table.assign(y=rng.normal(500 + 10 * table.x - 400 * table.storm, 3)), target="y")
    assert run.summary["score"] < 0.3 * run.summary["baseline"]
