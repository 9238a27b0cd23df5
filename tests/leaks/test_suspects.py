"""Columns that may give the answer away are named, and a model without them can be used."""

import numpy as np
import pandas as pd
import pytest

import engines
import woodduck
from tables import findings, holdout_score, homes, write_study

ROWS = 1200


def loans(seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"x": rng.normal(size=ROWS).round(2), "z": rng.normal(size=ROWS).round(2)})
    return rng, table.assign(
        failed=(rng.random(ROWS) < 1 / (1 + np.exp(1.5 - table.x))).astype(int)
    )


def suspects(run):
    return {name for finding in findings(run, "suspicious") for name in finding["columns"]}


def worst_grade(rng, failed):
    return np.where(failed & (rng.random(ROWS) < 0.85), 4, rng.integers(1, 4, ROWS))


def recovered(rng, failed):
    return failed * (rng.random(ROWS) < 0.4) * rng.lognormal(5, 1, ROWS).round(2)


def status(rng, failed):
    early = rng.choice(["current", "late"], ROWS)
    return np.where(failed & (rng.random(ROWS) < 0.7), rng.choice(["sued", "sold"], ROWS), early)


@pytest.mark.parametrize("column", [worst_grade, recovered, status])
def test_values_that_occur_only_with_the_outcome_make_a_suspect(fit, column):
    rng, table = loans()
    assert suspects(fit(table.assign(after=column(rng, table.failed)), target="failed")) == {
        "after"
    }


def test_a_shop_that_sells_nothing_when_shut_is_no_suspect(fit):
    table = homes(600).assign(open=np.arange(600) % 6 > 0)
    assert not suspects(fit(table.assign(price=table.price * table.open), target="price"))


def test_columns_that_stand_in_for_a_suspect_are_named_too(fit):
    rng, table = np.random.default_rng(0), homes(ROWS)
    table["price"] += rng.normal(0, 100, ROWS)
    part = rng.normal(0, 150, ROWS)
    table = table.assign(quote=table.price + rng.normal(0, 24, ROWS), deposit=part)
    table["balance"] = table.price - part + rng.normal(0, 5, ROWS)
    run = fit(table, target="price")
    assert suspects(run) == {"quote", "deposit", "balance"}
    assert holdout_score(run, "without_suspects", "rmse") > 90


@pytest.mark.parametrize("target", ["price", "dear"])
def test_the_honest_model_leads_beside_the_other_and_needs_no_suspect(fit, tmp_path, target):
    table = homes(600)
    table = table.assign(quote=table.price + np.random.default_rng(0).normal(0, 3, 600))
    if target == "dear":
        table = table.assign(dear=table.price > 340, quote=table.price).drop(columns="price")
    run = fit(table, target=target, effort="standard")
    honest = run.summary["score_without_suspects"]
    assert (
        honest
        == holdout_score(run, "without_suspects", run.summary["metric"])
        > 3 * run.summary["score"]
    )
    assert "quote may give the answer away: without it, the model scores" in run.summary["headline"]
    assert "without suspects: " in run.report.read_text(encoding="utf-8").partition("<nav")[0]

    fresh = homes(400, seed=1)
    fresh.to_csv(file := tmp_path / "new.csv", index=False)
    predicted = run.predict(file, "without_suspects")
    assert not any("quote" in message for message in predicted.attrs["messages"])
    exported = engines.on_duckdb(run.export("new_rows", model="without_suspects"), file)
    assert engines.largest_gap(exported, predicted) < 1e-9
    assert "quote" not in set(run.explain(file, "_row < 3", "without_suspects").column)
    if target == "price":
        assert np.sqrt(((predicted.prediction - fresh.price) ** 2).mean()) < 1.2 * honest
        assert (
            fresh.price.between(predicted.prediction_low, predicted.prediction_high).mean() > 0.83
        )
    with pytest.raises(woodduck.WoodduckError, match=r"lack columns.*'quote'"):
        run.predict(file)


def test_a_finding_never_names_a_feature_that_woodduck_wrote(fit):
    rng = np.random.default_rng(0)
    item = rng.integers(0, 80, 3000)
    table = pd.DataFrame({"item": [f"pen {n}" for n in item], "x": rng.normal(size=3000)})
    run = fit(table.assign(price=100 * (item % 25 + 1)), target="price", split="random")
    assert suspects(run) == {"item"}
    assert "item_" not in str(run.summary["findings"]) + str(run.summary["excluded"])


def test_a_lag_of_the_target_is_not_blanked_in_silence(tmp_path):
    table = homes().assign(day=pd.date_range("2024-01-01", periods=300).date)
    study = write_study(
        tmp_path,
        table,
        before="select day + 1 as day, price as yesterday from train.source",
        features="select _row, area, yesterday from source left join before using (day)",
    )
    [finding] = woodduck.check(study).findings
    assert finding.warning
    assert "before.sql looks up the target of other rows" in finding.message
    assert "yesterday is blank in 96% of the training rows" in finding.message


def test_a_mean_of_the_target_by_group_is_no_lag(tmp_path):
    study = write_study(
        tmp_path,
        homes().assign(day=pd.date_range("2024-01-01", periods=300).date),
        usual="select district, avg(price) as usual from train.source group by district",
        features="select _row, area, usual from source left join usual using (district)",
    )
    assert woodduck.check(study).findings == []


def test_time_and_what_moves_with_it_are_no_suspects(fit):
    days = np.arange(600)
    table = pd.DataFrame(
        {"day": pd.date_range("2020-01-01", periods=600), "people": 1e6 + 7 * days}
    )
    noise = np.random.default_rng(0).normal(size=600)
    assert not suspects(fit(table.assign(y=100 + 30 * np.sin(days / 80) + noise), target="y"))


def test_a_faultless_holdout_still_leaves_doubt(fit):
    run = fit(homes().assign(price=lambda t: t.area > 120), target="price")
    scores = run.query("from metrics semi join run_info using (model) where part = 'holdout'")
    widths = (scores.high - scores.low).set_axis(scores.metric)
    assert widths.min() > 0
    assert widths["accuracy"] > 0.025


def test_a_price_per_area_with_a_little_noise_is_a_suspect_until_it_is_dropped(fit):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"area": rng.normal(90, 20, ROWS).round()})
    table["price"] = (table.area * 2000 + rng.normal(1e5, 4e4, ROWS)).round()
    table["rate"] = (table.price / table.area * rng.normal(1, 0.01, ROWS)).round()
    [finding] = findings(fit(table, target="price"), "suspicious")
    assert "price is within 3% of area × rate" in finding["message"]
    assert not suspects(fit(table, target="price", drop=["rate"]))


def test_a_share_of_variation_names_its_scale(fit):
    rng, table = loans()
    claims, hours = table.failed.to_numpy() * rng.gamma(3, [[500], [2]], (2, ROWS))
    run = fit(table[["x"]].assign(claim=claims.round(), hours=hours), target="claim")
    assert "variation on a log scale" in findings(run, "suspicious")[0]["message"]
