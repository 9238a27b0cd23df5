"""Codes such as -9999, and single values that dwarf the rest."""

import duckdb
import numpy as np
import pandas as pd
import pytest

import woodduck
from tables import findings, homes, one
from woodduck.columns.sentinels import find_sentinels

RANDOM = np.random.default_rng(0)


def beside(others, *codes, times=12):
    return np.append(others, np.repeat(codes, times)).astype(float)


def between(low, high, decimals=0):
    return RANDOM.uniform(low, high, 400).round(decimals)


@pytest.mark.parametrize(
    ("others", "codes", "times"),
    [
        (between(-20, 80, 2), (-9999,), 2),
        (between(0, 12, 1), (-200,), 3600),
        (between(600, 2000), (-200,), 15),
        (between(400, 80_000), (-9900,), 4000),
        (between(2, 1479), (-200,), 80),
        (between(-2, 44, 1), (-200,), 15),
        (between(18, 90), (998, 999), 6),
        (between(0, 40, 1), (-9999, -1, 999.9), 20),
        (RANDOM.lognormal(10, 1, 400).round(), (-1,), 4),
        (between(1, 5), (99,), 10),
        (between(0, 1), (-9,), 10),
        (between(250, 310, 1), (1e20,), 10),
    ],
)
def test_codes_far_outside_are_found(others, codes, times):
    assert find_sentinels(beside(others, *codes, times=times), certain=True) == codes


@pytest.mark.parametrize(
    "values",
    [
        beside(between(500, 900), 0, times=900),
        beside(between(15_000, 200_000), 500_001, times=40),
        beside(between(5, 60), 500, times=40),
        beside(between(1, 98), 99),
        beside([], 9.99, 19.99, 29.99, 99.99),
        beside([], 19, 29, 39, 59, 129, 149, 199, 249, 299, 349, 399, 999),
        beside([], 10, 20, 99),
        beside([], 0, 999),
        beside([], -1, 0, 1),
        beside(between(0.1, 6, 2), -1, times=500),
        between(-9, 35),
        RANDOM.pareto(0.8, 5000).round(),
        beside(between(0, 12), -9999, times=1),
    ],
    ids=[
        *("zeros", "cap", "round price", "top code", "few prices", "many prices", "tiers"),
        *("two values", "signs", "lost bets", "temperatures", "heavy tail", "once"),
    ],
)
def test_real_values_are_no_codes(values):
    assert find_sentinels(values) == ()


def test_the_top_of_a_heavy_tail_is_flagged_but_never_missing():
    gains = beside(np.geomspace(100, 41_000, 120).round(), 99_999)
    assert (find_sentinels(gains), find_sentinels(gains, certain=True)) == ((99_999,), ())


def coded(rows, seed):
    table = homes(rows, seed)
    table.loc[::15, "price"] = -9999
    table.loc[1::10, "area"] = -200
    return table


@pytest.fixture(scope="module")
def coded_run(tmp_path_factory):
    out = tmp_path_factory.mktemp("coded")
    test = coded(90, 1).assign(age=lambda table: table.age.mask(table.index < 5, 999))
    return woodduck.run(
        coded(300, 0), target="price", test=test, out=out, effort="quick", pdf=False
    )


def test_a_code_in_the_target_is_missing_in_training_and_test(coded_run):
    [finding] = findings(coded_run, "target_sentinel")
    assert "In 26 rows, price holds -9999" in finding["message"]
    assert coded_run.summary["rows"]["labelled"] == 364
    assert coded_run.summary["score"] < 50
    assert one(coded_run, "select count(*) from source where price = -9999") == 26
    assert one(coded_run, "select min(minimum) from profiles where name = 'price'") > 0


def test_a_code_in_a_feature_is_flagged_as_training_decided(coded_run):
    [finding] = findings(coded_run, "sentinel")
    assert finding["columns"] == ["area"]
    assert "-200" in finding["message"]
    assert "missing" not in finding["message"]
    flagged = "select count(*) from features where area_is_minus_200 and area is null"
    assert one(coded_run, flagged) == 39
    assert one(coded_run, "select max(age) from features") == 999
    assert one(coded_run, "select min(number) from effects where name = 'area'") > 0


def test_new_rows_and_the_export_treat_the_code_alike(coded_run):
    new = pd.DataFrame({"area": [-200, 30, 200.0], "age": 40, "district": "west"})
    unknown, small, large = predicted = coded_run.predict(new).prediction
    assert small + 50 < unknown < large - 50
    exported = duckdb.sql(coded_run.export(table="new")).df().prediction
    np.testing.assert_allclose(exported, predicted)
    assert "-200" in coded_run.export(table="new", dialect="postgres")


def test_the_previous_model_is_not_scored_on_codes(tmp_path, fit):
    table, file = coded(210, 0), tmp_path / "homes.csv"
    for rows in (150, 210):
        table[:rows].to_csv(file, index=False)
        run = fit(file, target="price")
    assert one(run, "select max(new_rows_scored) from history") == 56


@pytest.fixture(scope="module")
def wild_run(tmp_path_factory):
    table, test = homes(200), homes(60, 1)
    table.loc[16, "price"] = test.loc[4, "price"] = table.loc[30, "area"] = 3e14
    out = tmp_path_factory.mktemp("wild")
    return woodduck.run(
        table, target="price", test=test, metric="mae", out=out, effort="quick", pdf=False
    )


def test_wild_targets_are_named_with_what_they_do_to_the_score(wild_run):
    [finding] = findings(wild_run, "outlying_target")
    assert finding["warning"]
    assert "data row 17 has 300,000,000,000,000; test row 5 has" in finding["message"]
    assert "1 of them fell in training" in finding["message"]
    stated = finding["message"].split("holdout: without it, the model scores MAE ")[1].split()[0]
    others = one(
        wild_run,
        "select avg(abs(predicted - actual)) from predictions semi join run_info using (model) "
        "where actual < 1e9",
    )
    assert float(stated.replace(",", "")) == pytest.approx(others, rel=0.01)


@pytest.mark.parametrize(("name", "rows"), [("price", 2), ("area", 1)])
def test_wild_values_go_in_an_overflow_bar(wild_run, name, rows):
    bars = wild_run.query(f"from histograms where name = '{name}' and transform is null")
    assert len(bars) > 10
    assert bars[bars.high.isna()].rows.tolist() == [rows]
    assert "The grey bar on the right holds the 2 rows" in wild_run.report.read_text("utf-8")


def test_a_wild_row_is_not_named_where_rows_may_not_be_shown(fit):
    table = homes(120)
    table.loc[16, "price"] = 7_654_321
    page = fit(table, target="price", show_rows=False).report.read_text("utf-8")
    assert "price lies far from all other values." in page
    assert "row 17" not in page
    assert "7,654,321" not in page
