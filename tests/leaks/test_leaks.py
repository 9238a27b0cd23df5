"""Columns that give the answer away go; honest strong ones stay."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import woodduck
from tables import findings, homes, write_study

ROWS = 400


def parts(seed=0):
    rng = np.random.default_rng(seed)
    table = homes(ROWS, seed).drop(columns="price")
    return table.assign(
        a=rng.lognormal(4, 0.6, ROWS).round(2),
        b=rng.integers(1, 60, ROWS),
        c=rng.uniform(1, 30, ROWS).round(1),
    )


@pytest.mark.parametrize(
    ("formula", "leaks", "identity"),
    [
        ("a", "a", "y = a in every row"),
        ("a / 1.2", "a", "y = 0.833"),
        ("a * 1.8 + 32", "a", "y = 1.8 × a + 32"),
        ("log(a) * 100", "a", "on another scale"),
        ("a + b", "ab", "y = a + b in every row"),
        ("b - a", "ab", "y = b - a in every row"),
        ("a + b - c", "abc", "y = a + b - c in every row"),
        ("a * b", "ab", "y = a × b in every row"),
        ("100 * a / b", "ab", "y = 100 × a / b in every row"),
        ("a * b / c", "abc", "y = a × b / c in every row"),
        ("a + b * c", "abc", "y = a + b × c in every row"),
        ("a * b * (1 - c / 100)", "abc", "y = 0.01 × a × b × (100 - c) in every row"),
        ("100 * (a - c) / a", "ac", "y = -100 × c / a + 100 in every row"),
    ],
)
def test_an_identity_is_excluded_and_stated(formula, leaks, identity):
    table = parts()
    excluded = woodduck.check(table.assign(y=table.eval(formula).round(2)), target="y").excluded
    assert set(excluded) == set(leaks)
    assert identity in excluded["a"]


@given(seed=st.integers(0, 1000), sign=st.sampled_from("+-*/"), spoilt=st.integers(0, 8))
def test_an_identity_is_found_despite_rounding_and_a_few_wrong_rows(seed, sign, spoilt):
    table = parts(seed)
    table["y"] = table.eval(f"a {sign} c").round(1)
    table.loc[: spoilt - 1, "y"] *= 3
    assert set(woodduck.check(table, target="y").excluded) == {"a", "c"}


def test_a_recoded_class_is_excluded():
    table = homes()
    table["price"] = np.where(table.price > 320, "dear", "cheap")
    table = table.assign(flag=(table.price == "dear").astype(int), code=table.price.str[0])
    assert set(woodduck.check(table, target="price").excluded) == {"flag", "code"}


def test_the_dates_that_a_duration_is_made_from_are_excluded():
    table = parts()
    start = pd.Timestamp("2024-01-01") + pd.to_timedelta(table.age * 3, "D")
    table = table.assign(start=start, end=start + pd.to_timedelta(table.b, "D")).drop(columns="age")
    assert set(woodduck.check(table, target="b").excluded) == {"start", "end"}


def test_minutes_between_times_that_span_years_are_a_leak():
    table = parts()
    start = pd.Timestamp("2024-01-01") + pd.to_timedelta(table.pop("area") * 100, "h")
    table = table.assign(start=start, end=start + pd.to_timedelta(table.b, "min"))
    excluded = woodduck.check(table, target="b").excluded
    assert set(excluded) == {"start", "end"}
    assert "b = 1440 × days from start to end" in excluded["end"]


@pytest.mark.parametrize(("items", "top"), [(20, 5), (2, 1)])
def test_a_total_of_many_items_or_with_few_values_is_a_leak(items, top):
    answers = pd.DataFrame(np.random.default_rng(0).integers(0, top + 1, (300, items)))
    answers = answers.add_prefix("q")
    table = homes().assign(price=answers.sum(axis=1)).join(answers)
    assert set(woodduck.check(table, target="price").excluded) == set(answers)


@pytest.mark.parametrize("gap", [np.nan, 0, -999])
def test_a_copy_with_many_gaps_is_a_leak(gap):
    table = homes()
    table["paid"] = table.price.where(table.age < 25, gap)
    assert list(woodduck.check(table, target="price").excluded) == ["paid"]


@pytest.mark.parametrize("target", ["price // 1", "price // 5", "age % 20"])
def test_the_target_in_words_is_a_leak_and_no_group(target):
    table = homes(600)
    table["code"] = table.eval(target).astype(int)
    table = table.assign(words="no. " + table.code.astype(str) + " of all").drop(
        columns=["price", "age"]
    )
    task = "multiclass" if "age" in target else "regression"
    checked = woodduck.check(table, target="code", task=task)
    assert checked.split == "random"
    assert "recoding" in checked.excluded["words"]


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"band": lambda t: pd.cut(t.price, 3)}, ["band"]),
        ({"price": lambda t: t.area > 194}, ["area"]),
        ({"price": lambda t: (0.7 * t.area + 1.3 * t.age).round(2)}, ["area", "age"]),
    ],
)
def test_bands_and_weighted_sums_stay_but_are_named(fit, changes, named):
    run = fit(homes().assign(**changes), target="price")
    assert run.summary["excluded"] == {}
    assert [finding["columns"] for finding in findings(run, "suspicious")] == [named]


def test_sharing_the_targets_many_zeros_is_no_leak():
    rng = np.random.default_rng(0)
    rare = rng.random((2, 2000)) < 0.02
    table = homes(2000).assign(
        claims=rare[0] * rng.lognormal(size=2000), price=rare[1] * rng.lognormal(size=2000)
    )
    assert woodduck.check(table, target="price").excluded == {}


def test_noise_about_as_large_as_rounding_is_no_leak():
    table = homes(2000)
    table["price"] = (3 * table.age + np.random.default_rng(0).normal(0, 0.7, 2000)).round(2)
    assert woodduck.check(table, target="price").excluded == {}


def test_a_very_strong_column_stays_and_the_score_without_it_is_given(fit):
    table = homes()
    run = fit(
        table.assign(valuation=table.price + np.random.default_rng(1).normal(0, 4, 300)),
        target="price",
    )
    assert run.summary["excluded"] == {}
    [finding] = findings(run, "suspicious")
    assert finding["columns"] == ["valuation"]
    without = float(finding["message"].split("scores RMSE ")[1].split()[0])
    assert without > 4 * run.summary["score"]


def test_a_column_that_is_blank_for_one_class_is_suspicious(fit):
    table = homes()
    sold = table.price > 330
    run = fit(table.assign(price=sold, sold_by=table.age.where(sold) % 9), target="price")
    [finding] = findings(run, "suspicious")
    assert (finding["columns"], run.summary["excluded"]) == (["sold_by"], {})
    assert "blank" in finding["message"]


def test_a_kept_leak_stays_with_a_warning(fit):
    table = homes()
    run = fit(table.assign(taxed=table.price * 1.2), target="price", keep="taxed")
    assert run.summary["excluded"] == {}
    assert findings(run, "suspicious")[0]["columns"] == ["taxed"]


@pytest.mark.parametrize("items", ["a, b", "a * 2 as twice, ln(b) as logged", "a + b as total"])
def test_hand_written_features_are_checked_too(tmp_path, items):
    table = parts()
    sql = f"select _row, area, {items} from source"
    study = write_study(tmp_path, table.assign(y=table.a + table.b), target="y", features=sql)
    checked = woodduck.check(study)
    assert checked.features == ["area"]
    assert "y = a + b" in checked.findings[0].message


def test_a_leak_that_only_the_sql_uncovers_is_excluded(tmp_path):
    table = homes()
    table["note"] = "sold for " + table.price.astype(str)
    sql = "select _row, area, split_part(note, ' ', 3)::double as sum from source"
    assert woodduck.check(write_study(tmp_path, table, features=sql)).features == ["area"]


def test_a_shuffled_target_beats_no_baseline(fit):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"code": rng.integers(0, 500, 2000).astype(str), "y": rng.integers(0, 2, 2000)}
    )
    run = fit(table.assign(code="c" + table.code), target="y", effort="standard")
    assert run.summary["score"] > 0.98 * run.summary["baseline"]
    assert findings(run, "no_signal")


def test_an_almost_perfect_model_is_doubted_by_its_drivers(fit):
    table = homes(1500)
    run = fit(table.assign(price=np.hypot(table.area, 2.5 * table.age)), target="price")
    [finding] = findings(run, "near_perfect")
    assert set(finding["columns"]) == {"area", "age"}
    assert "too good to be true" in run.report.read_text(encoding="utf-8")
