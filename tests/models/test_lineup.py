"""The models that woodduck picks itself."""

import numpy as np
import pandas as pd

from tables import holdout_score, homes, one


def test_a_trend_goes_on_but_not_to_a_placeholder_date(fit):
    table = homes().assign(day=pd.date_range("2022", periods=300))
    run = fit(table.assign(price=table.price + 2 * np.arange(300)), target="price")
    days = np.array(["2022-10-27", "2023-01-25", "9999-12-31"], dtype="datetime64[s]")
    last, later, never = run.predict(
        homes(1).loc[[0] * 3].assign(day=days), model="linear"
    ).prediction
    assert 150 < later - last < 210
    assert never - last < 700


def test_a_long_tail_keeps_its_own_bins(fit):
    rng = np.random.default_rng(0)
    delay = rng.lognormal(2, 1, 20_000)
    run = fit(
        pd.DataFrame({"delay": delay, "late": delay + rng.normal(0, 5, 20_000)}), target="late"
    )
    rare = np.quantile(delay, 0.996)
    assert (
        one(
            run,
            f"select count(distinct cut) from tree_nodes where model = 'boosting' and cut > {rare}",
        )
        > 3
    )


def test_best_effort_tries_more_models_and_does_no_worse(fit, tmp_path):
    table = homes(400)
    quick, best = (
        fit(table, target="price", effort=e, out=tmp_path / e) for e in ("quick", "best")
    )
    assert one(best, "select count(*) from models") > one(quick, "select count(*) from models") + 3
    assert best.summary["score"] < 1.05 * quick.summary["score"]


def test_a_target_that_turns_negative_only_in_the_holdout_is_not_floored(fit):
    table = homes().assign(day=pd.date_range("2022", periods=300))
    table["price"] = np.where(table.index < 260, np.exp(table.price / 80), -table.area)
    last = fit(table, target="price").predict(table[-20:], model="boosting")
    assert (last.prediction < 0).all()
    assert (last.prediction_low < last.prediction).all()


def test_a_skewed_sum_of_skewed_parts_is_not_taken_for_a_product(fit):
    rng = np.random.default_rng(0)
    parts = pd.DataFrame(rng.lognormal(2, 0.9, (1500, 3)), columns=["fat", "sugar", "protein"])
    meals = parts.assign(calories=parts @ [9, 4, 4] + rng.normal(0, 3, 1500))
    run = fit(meals, target="calories", metric="mae")
    scores = {name: holdout_score(run, name, "mae") for name in ("linear", "linear_sum")}
    assert run.summary["score"] < 1.2 * scores["linear_sum"] < scores["linear"] / 2
