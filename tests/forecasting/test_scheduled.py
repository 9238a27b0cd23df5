"""Forecasts that are run again and again into one folder."""

import numpy as np
import pandas as pd
import pytest

from woodduck import GateError


def sales(days, stores="abcd", *, until=None):
    """Warmer days sell more, and the year is warming. The next week's temperatures are known."""
    dates = pd.date_range("2024-01-01", periods=days + 7)
    if until:
        dates += until - dates[-1]
    parts = []
    for store in stores:
        warmth = np.arange(len(dates)) / 5 + np.random.default_rng(0).normal(0, 2, len(dates))
        units = 50 + warmth + np.random.default_rng(ord(store)).normal(0, 3, len(dates))
        units[days:] = np.nan
        parts.append(pd.DataFrame({"day": dates, "store": store, "warmth": warmth, "units": units}))
    return pd.concat(parts).round({"warmth": 1, "units": 1})


@pytest.fixture
def forecast(fit, tmp_path):
    def run(rows, **options):
        rows.to_csv(tmp_path / "sales.csv", index=False)
        return fit(tmp_path / "sales.csv", **{"target": "units", "horizon": 7} | options)

    return run


def warnings(run):
    return {finding["kind"] for finding in run.summary["findings"] if finding["warning"]}


def own_history(run):
    return run.query("from history semi join run_info using (run)").iloc[0]


def test_each_run_scores_the_earlier_forecasts_against_what_happened(forecast):
    first = forecast(sales(100, "bcde"))
    assert forecast(sales(100, "bcde")).folder == first.folder

    # Its series and periods have other numbers: a store is new, and the oldest days are gone.
    rows = sales(110, "abcde").query("day > '2024-01-03' and (store > 'a' or day > '2024-04-01')")
    second = forecast(rows, gates={"max_drift": 0.4, "max_worsening": "100%"})
    made = pd.read_csv(first.folder / "predictions.csv", parse_dates=["day"]).merge(rows)
    history = own_history(second)
    assert history.new_rows_scored == len(made) == 28
    errors = made.prediction - made.units
    assert history.new_rows_score == pytest.approx((errors**2).mean() ** 0.5)
    assert history.drift_rows == "new"
    assert history.drifted.tolist() == ["store"]
    assert not warnings(second) & {"past_forecasts", "earlier_run"}

    rows = sales(120, "abcde")
    rows.loc[rows.day >= "2024-04-20", "units"] *= 10
    with pytest.raises(GateError, match=r"(?s)max_worsening.*max_drift") as failed:
        forecast(rows, gates={"max_drift": 0.4, "max_worsening": "100%"})
    third = failed.value.run
    assert "past_forecasts" in warnings(third)
    kept = third.query("select count(actual) as n from past_forecasts group by run order by run")
    assert kept.n.tolist() == [28, 35]


def test_only_runs_of_one_kind_and_horizon_are_compared(forecast):
    forecast(sales(60))
    shorter = forecast(sales(63).dropna(), horizon=3)
    assert "no_longer_known" in warnings(shorter)
    assert len(shorter.query("from past_forecasts where actual is not null")) == 12
    plain = forecast(sales(66), horizon=None)
    assert any("--horizon" in message for message in plain.messages)
    last = forecast(sales(69))
    history = last.query("from history order by run")
    assert history.series.tolist() == history.run[[0, 1, 2, 0]].tolist()
    assert history.new_rows_score.isna().all()
    assert "earlier_run" not in warnings(shorter) | warnings(plain) | warnings(last)


def test_rows_that_wait_for_a_forecast_do_not_make_stale_data_fresh(forecast):
    rows = sales(40, until=pd.Timestamp.now().normalize())
    with pytest.raises(GateError, match="The newest day with a value of units"):
        forecast(rows, gates={"max_age": "3 days", "age_column": "day"})
