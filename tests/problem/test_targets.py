"""What is predicted, and how it is scored."""

import numpy as np
import pandas as pd
import pytest

import woodduck
from tables import findings, homes, one
from woodduck import WoodduckError


def labelled(labels, rows=200):
    table = homes(rows)
    places = pd.qcut(table.price, len(labels), labels=False)
    return table.assign(price=[labels[place] for place in places])


def test_a_class_with_one_member_trains_and_is_named(fit):
    table = homes(100).assign(price=["a"] * 50 + ["b"] * 49 + ["c"])
    run = fit(table, target="price", effort="standard")
    assert run.query("select part from splits where _row = 99").part.tolist() == ["train"]
    assert "'c'" in findings(run, "rare_class")[0]["message"]
    assert not findings(run, "failed_model")


def test_a_target_of_unique_labels_looks_like_an_id():
    with pytest.raises(WoodduckError, match="looks like an id"):
        woodduck.check(homes().assign(price=[f"r{n}" for n in range(300)]), target="price")


def test_missing_and_infinite_targets_are_left_out_and_counted(tmp_path, fit):
    table = homes(100).astype({"price": object})
    table.loc[:3, "price"] = ["", "", "NaN", "inf"]
    table.to_csv(tmp_path / "homes.csv", index=False)
    run = fit(tmp_path / "homes.csv", target="price")
    assert (run.summary["rows"]["read"], run.summary["rows"]["labelled"]) == (100, 96)
    assert "2 blank, 1 NaN, 1 infinite" in findings(run, "missing_target")[0]["message"]
    assert one(run, "select count(*) from source anti join splits using (_row)") == 4


def test_too_few_rows_are_refused_with_the_minimum():
    with pytest.raises(WoodduckError, match=r"Only 4 rows .* At least 10"):
        woodduck.check(homes(4), target="price")


@pytest.mark.parametrize(
    "table", [homes(10), labelled(["a", "b"], 10), labelled(["a", "b", "c"], 12)]
)
def test_the_smallest_tables_finish(fit, table):
    assert np.isfinite(fit(table, target="price", effort="standard").summary["score"])


def test_rmsle_does_not_apply_to_a_negative_target(fit):
    table = homes()
    table.loc[0, "price"] = -5
    run = fit(table, target="price", metric="rmsle")
    assert run.summary["metric"] == "rmse"
    scores = run.query("select distinct value, note from metrics where metric = 'rmsle'")
    assert scores.value.isna().all()
    assert "negative" in scores.note[0]


@pytest.mark.parametrize("labels", [("false", "true"), ("no", "yes"), ("-1", "1"), ("0.5", "1.5")])
def test_labels_come_back_as_they_were_written(tmp_path, fit, labels):
    file = tmp_path / "homes.csv"
    labelled(labels).to_csv(file, index=False)
    run = fit(file, target="price", predict=file)
    written = pd.read_csv(run.folder / "predictions.csv", dtype=str)
    assert set(written.prediction) == set(labels)
    assert list(written.columns[-2:]) == [f"probability_{label}" for label in labels]
    assert run.summary["positive"] == labels[1]
    assert set(run.query("select distinct predicted::varchar as p from predictions").p) == set(
        labels
    )


def test_a_constant_target_is_refused_by_name():
    table = homes().assign(price=[np.nan] + [7] * 299)
    with pytest.raises(WoodduckError, match=r"'price' is '7(\.0)?' in every usable row"):
        woodduck.check(table, target="price")


@pytest.mark.parametrize(
    ("labels", "task"),
    [
        ([1, 2, 3, 4, 5], "regression"),
        ([1.0, 2.0, 3.0, 4.0, 5.0], "regression"),
        (list(range(13)), "regression"),
        ([10, 20, 30, 40, 50], "regression"),
        ([101, 205, 330], "multiclass"),
        ([101.0, 205.0, 330.0, 412.0], "multiclass"),
        ([0, 1], "binary"),
    ],
)
def test_whole_numbers_are_amounts_unless_they_read_as_codes(labels, task):
    assert woodduck.check(labelled(labels), target="price").task == task


def test_the_task_can_be_overridden():
    assert (
        woodduck.check(labelled([1, 2, 3, 4]), target="price", task="multiclass").task
        == "multiclass"
    )


def test_a_skewed_target_gets_rmsle_with_the_bias_of_its_total(fit):
    table = homes()
    run = fit(table.assign(price=np.exp(table.area / 40 + table.price / 300)), target="price")
    assert run.summary["metric"] == "rmsle"
    where = f"model = '{run.summary['model']}'"
    bias = one(run, f"select sum(predicted) / sum(actual) - 1 from predictions where {where}")
    stored = (
        f"select value from metrics where {where} and part = 'holdout' and metric = 'total_bias'"
    )
    assert one(run, stored) == pytest.approx(bias)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "prise"}, "Did you mean 'price'"),
        ({"target": "district", "task": "regression"}, "holds text"),
        ({"target": "district", "task": "binary"}, "--task multiclass"),
        ({"target": "district", "metric": "rmse"}, "leave out --metric"),
        ({"target": "price", "drop": "aera"}, "Did you mean 'area'"),
        ({"target": "price", "threshold": 0.3}, "for a binary task"),
        ({"target": "price", "weight": "district"}, "must hold numbers"),
        ({"target": "price", "split": "time"}, "--time COL"),
        ({"target": "price", "time": "district"}, "no order in time"),
        ({"target": "price", "holdout": 20}, "holdout can't be 20"),
    ],
)
def test_settings_that_do_not_fit_the_data_are_explained(options, message):
    with pytest.raises(WoodduckError, match=message):
        woodduck.check(homes(), **options)


def test_a_zero_with_a_sign_is_no_class_of_its_own():
    table = homes().assign(price=[0.0, -0.0, 1.0] * 100)
    assert woodduck.check(table, target="price").task == "binary"
