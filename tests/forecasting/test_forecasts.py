"""Forecasts use only the past, beat the seasonal naive one, and say how sure they are."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import woodduck
from tables import findings, one, write_study
from woodduck import WoodduckError
from woodduck.features.past import window_of
from woodduck.forecasting.smoothing import smooth

HORIZON, MONTHS = 6, 60
OPTIONS = {"target": "units", "horizon": HORIZON, "series": ["store", "item"]}
SETTINGS = f'horizon = {HORIZON}\nseries = ["store", "item"]\n'


def sales(months=MONTHS + HORIZON, stores=8, items=5):
    """Each series has its own size, a wandering level and a season. A promotion adds a half."""
    rng = np.random.default_rng(0)
    keys = [[f"s{n}" for n in range(stores)], [f"i{n}" for n in range(items)]]
    index = pd.MultiIndex.from_product(
        [*keys, pd.date_range("2019-01-01", periods=months, freq="MS")],
        names=["store", "item", "month"],
    )
    table, count = index.to_frame(index=False), stores * items
    level = rng.normal(4, 1, (count, 1)) + rng.normal(0, 0.03, (count, months)).cumsum(axis=1)
    table["promotion"] = (rng.random(len(table)) < 0.2).astype(int)
    usual = np.exp(level.ravel()) * (1 + 0.3 * np.sin(table.month.dt.month / 2))
    table["units"] = (usual * (1 + table.promotion / 2) * rng.normal(1, 0.05, len(table))).round(2)
    return table


def blanked(table):
    return table.assign(units=table.units.where(table.month < "2024-01-01"))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("forecast")
    return woodduck.run(blanked(sales()), out=out, pdf=False, threads=1, **OPTIONS)


@pytest.fixture(scope="module")
def outcome(run):
    made = pd.read_csv(run.folder / "predictions.csv", parse_dates=["month"])
    return made.merge(sales(), on=["store", "item", "month"])


def test_every_series_and_step_is_forecast_and_the_forecasts_add_up(run, outcome):
    assert len(outcome) == 40 * HORIZON
    assert outcome.prediction.sum() == pytest.approx(outcome.units.sum(), rel=0.03)
    sums = run.query(
        "select name, sum(predicted) as total from subtotals where part = 'future' group by name"
    )
    assert sums.total.tolist() == pytest.approx([outcome.prediction.sum()] * 3)


def test_the_headline_is_the_last_origin_s_score_against_the_seasonal_naive_forecast(run):
    rows = run.query("from backtests semi join run_info using (model) where part = 'holdout'")
    assert set(rows.origin.astype(str)) == {"2023-06-01"}
    assert run.summary["score"] == pytest.approx(
        ((rows.predicted - rows.actual) ** 2).mean() ** 0.5
    )
    table = sales()
    table["naive"] = table.groupby(["store", "item"]).units.shift(12)
    held = table[table.month.between("2023-07-01", "2023-12-01")]
    assert run.summary["baseline"] == pytest.approx(((held.naive - held.units) ** 2).mean() ** 0.5)
    assert run.summary["score"] < 0.6 * run.summary["baseline"]


def test_intervals_cover_what_came_later_and_widen_with_the_step(outcome):
    assert (
        0.85
        <= outcome.units.between(outcome.prediction_low, outcome.prediction_high).mean()
        <= 0.96
    )
    width = (
        ((outcome.prediction_high - outcome.prediction_low) / outcome.prediction)
        .groupby(outcome.month)
        .mean()
    )
    assert width.iloc[-1] > 1.1 * width.iloc[0]


def test_a_known_column_gets_its_credit(run):
    effects = run.query("select lowest, predicted, adds from known_effects").set_index("lowest")
    assert effects.adds[1] - effects.adds[0] > 0.25 * effects.predicted[0]


@pytest.mark.parametrize("changed_after", ["2022-12-01", "2023-06-01"])
def test_changing_everything_after_an_origin_changes_no_forecast_from_it(
    fit, tmp_path, changed_after
):
    table = sales(MONTHS, stores=3)
    later = table.month > changed_after
    changed = table.assign(
        units=table.units.mask(later, 7 * table.units + 3), promotion=table.promotion.mask(later, 9)
    )
    query = (
        "select model, origin, series, step, predicted from backtests "
        f"where origin <= '{changed_after}' and (model <> 'blend' or part = 'holdout') order by all"
    )
    runs = [
        fit(rows, out=tmp_path / name, **OPTIONS) for name, rows in (("a", table), ("b", changed))
    ]
    before, after = (one.query(query) for one in runs)
    assert changed_after in set(before.origin.astype(str))
    assert "boosting" in set(before.model)
    pd.testing.assert_frame_equal(before, after)
    if changed_after == "2023-06-01":
        choices = (
            "select model, blend_weight from models union all select model, null from run_info"
        )
        pd.testing.assert_frame_equal(*(one.query(choices) for one in runs))


def test_mostly_zero_series_get_means_by_default_and_medians_on_request(fit, tmp_path):
    table = sales(MONTHS).drop(columns="promotion")
    table["units"] = np.random.default_rng(0).poisson(0.3, len(table))
    means = fit(table, **OPTIONS)
    medians = fit(table, out=tmp_path / "medians", metric="mase", **OPTIONS)
    assert one(means, "select avg(prediction) from forecasts") == pytest.approx(0.3, abs=0.05)
    assert one(medians, "select avg(prediction) from forecasts") < 0.1
    assert one(means, "select min(low) from forecasts") == 0


def test_a_study_s_own_sql_reads_the_past_as_documented(fit, tmp_path):
    table = sales(MONTHS, stores=2)
    steps = {
        "seen": """select _row, arg_min(units, _lag) filter (_lag % 12 = 0) as same_month,
            arg_min(units, _age) as latest, min(_lag) as nearest, count(*) as months
            from past.source group by _row""",
        "features": "select _row, _step, seen.* exclude (_row) from source left join seen using (_row)",
    }
    run = fit(write_study(tmp_path, table, target="units", settings=SETTINGS, **steps))
    rows = run.query("from forecasts join features using (_row) join series using (_series)")
    values = table.set_index(["store", "item", "month"]).units
    year_before = pd.to_datetime(rows.time) - pd.DateOffset(years=1)
    assert (
        rows.same_month.tolist()
        == values[list(zip(rows.store, rows["item"], year_before, strict=True))].tolist()
    )
    assert set(rows.latest) == set(table.units[table.month == "2023-12-01"])
    assert (rows.nearest == rows.step).all()
    assert set(rows.months) == {MONTHS}


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ("select _row, units as peek from source", "units"),
        ("select _row, promotion from source", "known only up to the origin"),
        ("select _row, avg(units) over () as usual from train.source", r"past\.source"),
        (
            "select _row, max(seen) over (partition by store) as peek from source left join (select _row, max(month) as seen from past.source group by _row) using (_row)",
            "may know the future",
        ),
    ],
)
def test_sql_that_could_see_the_future_is_refused(fit, tmp_path, features, message):
    study = write_study(
        tmp_path,
        sales(MONTHS, stores=2),
        target="units",
        settings=SETTINGS,
        features=features,
    )
    with pytest.raises(WoodduckError, match=message):
        fit(study)


@pytest.mark.parametrize(
    ("sql", "pairs"),
    [
        ("from past.source where _lag - _step < 3 and units > 0", 6),
        ("from source as s left join past.source as p on p._row = s._row and p._lag = 12", 2),
        ("from past.source where _age < interval 2 day or _lag = 9", 6),
        ("from source left join past.source using (_row) where _lag is null or _lag = 2", 40),
        ("from past.source where _lag = 2 or units > 0", 40),
        ("from past.source where _lag = 3 union all from past.source", 40),
        ("from source as s join past.source as p using (_row) where s._step = 1", 40),
    ],
)
def test_only_the_pairs_that_a_step_can_use_are_made(sql, pairs):
    places = "select _step, _step + k as _lag, to_days(k::int) as _age from range(1, 3) s(_step), range(20) b(k)"
    assert duckdb.sql(f"select count(*) from ({places}) where {window_of(sql)}").fetchall() == [
        (pairs,)
    ]


@given(seed=st.integers(0, 1000), season=st.sampled_from([1, 4, 7]), factor=st.floats(1e-6, 1e9))
def test_smoothing_follows_the_units_and_takes_gaps(seed, season, factor):
    rng = np.random.default_rng(seed)
    values = rng.normal([[50], [0]], 3, (2, 40)) + 10 * (np.arange(40) % season == 1)
    values[rng.random(values.shape) < 0.15] = np.nan
    for plain, scaled in zip(
        smooth(values, season, 5), smooth(factor * values, season, 5), strict=True
    ):
        assert (np.abs(plain - [[50], [0]]) < 25).all()
        np.testing.assert_allclose(scaled / factor, plain, rtol=1e-5, atol=1e-5)


def test_a_short_history_says_what_was_not_tested_or_is_refused(fit):
    table = sales(9, stores=1, items=1)[["month", "units"]]
    run = fit(table, target="units", horizon=6)
    assert "only 4 months ahead" in findings(run, "untested_steps")[0]["message"]
    assert (
        one(run, "select count(*) from forecasts where low <= prediction and prediction <= high")
        == 6
    )
    with pytest.raises(WoodduckError, match=r"9 months, too few.*--horizon 4"):
        fit(table, target="units", horizon=12)


def test_a_lucky_last_origin_is_seldom_called_a_reliable_win(fit):
    """Nothing beats the last value of a random walk, but a trend can hold for eight steps."""

    def verdict(seed):
        walk = 1000 + np.random.default_rng(seed).normal(0, 10, 50).cumsum()
        rows = pd.DataFrame({"year": range(1950, 2000), "level": walk})
        run = fit(rows, target="level", horizon=8)
        return run.query(
            "select gain_low > 0 as won, verdict from naive_scores where metric = 'rmse'"
        )

    found = pd.concat(map(verdict, range(12)))
    assert (found.verdict == "better").sum() <= 1 < found.won.sum()
