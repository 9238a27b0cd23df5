"""Which columns reach the models."""

import numpy as np
import pandas as pd
import pytest

import woodduck
from tables import findings, homes, write_study
from woodduck import WoodduckError

RNG = np.random.default_rng(0)


def test_a_constant_column_is_excluded_with_its_value(fit):
    excluded = fit(homes().assign(floors=5, empty=np.nan), target="price").summary["excluded"]
    assert "5" in excluded["floors"]
    assert "blank" in excluded["empty"]


def test_with_no_usable_column_each_exclusion_is_explained():
    table = pd.DataFrame({"floors": 5, "id": range(300), "price": homes().price})
    with pytest.raises(WoodduckError, match=r"(?s)No column is left.*floors: .*constant.*id: "):
        woodduck.check(table, target="price")


@pytest.mark.parametrize(
    "values",
    [
        [f"ord-{n:05}" for n in RNG.permutation(300)],
        [f"user{n}@example.com" for n in range(300)],
        [f"INV {n:05}" for n in range(300)],
        np.arange(300),
        np.arange(300) - np.arange(300) // 20,
        np.arange(300)[::-1] + 5000,
        RNG.permutation(300),
        RNG.choice(1000, 300, replace=False),
    ],
)
def test_ids_and_row_counters_are_excluded(values):
    table = homes().sort_values("price").assign(extra=values)
    assert list(woodduck.check(table, target="price").excluded) == ["extra"]


@pytest.mark.parametrize(
    "values",
    [RNG.normal(size=300), RNG.choice(5_000_000, 300, replace=False), RNG.integers(2e9, 9e9, 300)],
)
def test_a_measurement_is_no_id_for_being_unique(values):
    assert (
        woodduck.check(homes().assign(price_index=np.sort(values)), target="price").excluded == {}
    )


def test_an_id_is_known_by_a_name_that_runs_together():
    values = RNG.choice(5_000_000, 300, replace=False)
    table = homes().assign(CUSTOMERID=values, prepaid=values[::-1])
    assert list(woodduck.check(table, target="price").excluded) == ["CUSTOMERID"]


def test_text_may_have_any_name():
    notes = [f"flat {n} on the {side} side" for n, side in enumerate(homes().district)]
    checked = woodduck.check(homes().assign(place=notes, words=notes), target="price")
    assert {"place_has_north", "words_has_north"} <= set(checked.features)


def test_an_id_is_excluded_from_hand_written_sql_too_unless_kept(tmp_path):
    study = write_study(tmp_path, homes().assign(order_id=range(300)), features="from source")
    assert list(woodduck.check(study).excluded) == ["order_id"]
    assert "order_id" in woodduck.check(study, keep="order_id").features


def test_a_list_column_is_excluded_but_sql_can_read_it(tmp_path, fit):
    file = tmp_path / "homes.parquet"
    homes().assign(tags=[[1, 2], []] * 150, where=[{"x": 1}] * 300).to_parquet(file)
    assert set(fit(file, target="price").summary["excluded"]) == {"tags", "where"}
    study = write_study(tmp_path, homes(), features="select _row, len(tags) as n from source")
    assert woodduck.check(study, data=file).features == ["n"]


def test_a_column_that_the_rows_to_predict_lack_is_left_out_once_then_refused(tmp_path, fit):
    without_age = homes(20).drop(columns=["price", "age"])
    run = fit(homes(), target="price", predict=without_age)
    assert "rows to predict" in run.summary["excluded"]["age"]
    with pytest.raises(WoodduckError, match="lacks 'area', which the last good run used"):
        fit(homes(), target="price", predict=without_age.drop(columns="area"))
    assert woodduck.open(tmp_path / "out").folder == run.folder


def doses(values):
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"dose_mg": values, "x": rng.normal(size=300)})
    return table.assign(y=np.sqrt(table.dose_mg) + table.x + rng.normal(size=300))


@pytest.mark.parametrize("values", [np.arange(1, 301), RNG.choice(900, 300, replace=False)])
def test_a_measurement_that_looks_like_a_counter_stays_as_a_suspect(fit, values):
    run = fit(doses(values), target="y")
    assert run.summary["excluded"] == {}
    assert findings(run, "suspicious")[0]["columns"] == ["dose_mg"]


def test_a_dose_that_decides_a_class_stays():
    table = doses(np.arange(1, 301))
    assert woodduck.check(table.assign(y=table.y > 12), target="y").excluded == {}


@pytest.mark.parametrize("name", ["Unnamed: 0", "column_1", "index", "Order", "S.No", "dose_id"])
def test_a_counter_with_no_name_of_its_own_goes_though_it_predicts(name):
    table = doses(np.arange(1, 301)).rename(columns={"dose_mg": name})
    assert list(woodduck.check(table, target="y").excluded) == [name]


@pytest.mark.parametrize(
    "table",
    [
        homes().sort_values(["district", "price"]),
        homes()
        .assign(price=lambda t: pd.qcut(t.price, 3, labels=[*"bca"]).astype(str))
        .sort_values("price"),
        homes().sort_values("area").assign(sold=pd.date_range("2024-01-01", periods=300)),
    ],
)
def test_a_counter_that_only_ranks_the_target_or_the_date_goes(table):
    checked = woodduck.check(table.assign(extra=range(300)), target="price")
    assert list(checked.excluded) == ["extra"]
