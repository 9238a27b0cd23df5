"""How rows are divided, asked and unasked."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import woodduck
from tables import findings, homes, one
from woodduck.splits.structure import Structure

DAYS = pd.date_range("2023-01-01", periods=300)
RNG = np.random.default_rng(0)


def shuffled(table):
    return table.sample(frac=1, random_state=0)


def by_store():
    return homes(900).assign(store=np.repeat(list("abc"), 300), day=np.tile(DAYS, 3))


def by_customer():
    days = np.sort(RNG.choice(DAYS, (300, 3)), axis=1).ravel()
    return homes(900).assign(customer=[f"c{n // 3}" for n in range(900)], day=days)


def wandering():
    table = homes().assign(day=DAYS)
    return shuffled(table.assign(price=table.price + 25 * RNG.normal(size=300).cumsum()))


def born(name):
    days = pd.Timestamp("1945-01-01") + pd.to_timedelta(RNG.integers(0, 20_000, 300), "D")
    table = homes().assign(**{name: days})
    return table.assign(price=table.price + 4 * (days.year - 1970))


def customers(ids):
    who = RNG.permutation(np.repeat(np.arange(60), 10))
    return homes(600).assign(customer=np.array(ids)[who], price=RNG.integers(0, 2, 60)[who])


def spenders():
    """So many customers that a few share their amount by chance."""
    who = np.repeat(np.arange(2000), 3)
    amounts = RNG.uniform(0, 3000, 2000).round(2)
    return homes(6000).assign(customer=[f"c{n}" for n in who], price=amounts[who])


def visits():
    table = by_customer()
    return table.assign(price=np.repeat(RNG.integers(0, 2, 300), 3))


@pytest.mark.parametrize(
    ("table", "split"),
    [
        (homes().assign(day=np.repeat(DAYS[:180:30], 50)), "time"),
        (homes().assign(day=DAYS[np.maximum(np.arange(300) - 280, 0)]), "random"),
        (homes().assign(quarter=DAYS.to_period("W").strftime("%Y-W%W")[::-1]), "time"),
        (homes().assign(timestamp=1_700_000_000 + 3600 * np.arange(300)), "time"),
        (homes().assign(year=DAYS.year, month=DAYS.month, day=DAYS.day), "time"),
        (homes().assign(year=np.tile(np.arange(2000, 2020), 15)), "time"),
        (shuffled(homes().assign(year=lambda t: 2024 - t.age)).drop(columns="age"), "random"),
        (homes().set_index(DAYS), "time"),
        (born("BIRTHDT").sort_values("BIRTHDT"), "random"),
        (visits(), "group"),
        (spenders(), "group"),
        (homes().assign(day=DAYS), "time"),
        (homes().assign(day=DAYS[::-1]), "time"),
        (by_store(), "time"),
        (by_customer(), "time"),
        (wandering(), "time"),
        (shuffled(homes().assign(day=DAYS)), "random"),
        (born("date_of_birth").sort_values("date_of_birth"), "random"),
        (born("geboren"), "random"),
        (customers([f"c{n}" for n in range(60)]), "group"),
        (customers(RNG.choice(90_000, 60, replace=False)), "group"),
        (homes(600).assign(seller=[f"s{n % 60}" for n in range(600)]), "random"),
        (homes(900).assign(price=lambda t: t.age * 10 + RNG.normal(0, 20, 900)), "random"),
    ],
)
def test_the_kind_of_split_is_noticed(table, split):
    assert woodduck.check(table, target="price").split == split


def test_a_time_split_tests_on_later_rows_with_equal_times_on_one_side(fit):
    run = fit(shuffled(by_store()), target="price", time="DAY")
    spans = run.query(
        "select min(day) as first, max(day) as last from splits join source using (_row) "
        "group by fold order by fold nulls last"
    )
    assert (spans["first"][1:].to_numpy() > spans["last"][:-1].to_numpy()).all()
    assert one(run, "select holdout_from from run_info").startswith("2023-08-29")


def test_weeks_are_ordered_by_their_number_not_their_spelling(fit):
    table = shuffled(homes().assign(week=[f"2024-W{n // 10 + 1}" for n in range(300)]))
    weeks = fit(table, target="price", time="week", types={"week": "text"}).query(
        "select distinct week from splits join source using (_row) where part = 'holdout'"
    )
    assert set(weeks.week) == {f"2024-W{n}" for n in range(25, 31)}


def test_rows_of_no_weight_fill_no_holdout(fit):
    table = homes().assign(day=DAYS, share=(np.arange(300) < 200) * 1.0)
    run = fit(table, target="price", weight="share")
    assert run.summary["rows"]["holdout"] == 40
    assert "100 of weight 0" in findings(run, "missing_target")[0]["message"]


def test_test_rows_that_training_has_too_are_counted():
    test = pd.concat([homes()[:30], homes(20, seed=1)])
    [finding] = woodduck.check(homes(), target="price", test=test).findings
    assert finding.message.startswith("30 of the 50 test rows are also training rows")


def test_a_class_that_only_later_rows_have_is_named():
    table = homes().assign(day=DAYS, price=np.where(np.arange(300) > 280, "new", homes().district))
    [finding] = woodduck.check(table.drop(columns="district"), target="price").findings
    assert finding.message.startswith("Only holdout rows have the class 'new'")


def test_a_test_file_need_not_have_a_dropped_column():
    test = homes(50, seed=1).drop(columns="age")
    assert woodduck.check(homes(), target="price", test=test, drop="Age").rows == 350


def test_groups_stay_whole_and_out_of_the_features(fit):
    run = fit(customers([f"c{n}" for n in range(60)]), target="price", group="customer")
    places = "select count(distinct (part, fold)) as n from splits join source using (_row) group by customer"
    assert run.query(places).n.max() == 1
    assert "customer" in run.summary["excluded"]
    assert run.summary["score"] > 0.9 * run.summary["baseline"]


def test_duplicate_rows_stay_on_one_side_even_with_their_own_ids(fit):
    table = shuffled(pd.concat([homes(150)] * 3)).assign(id=range(450))
    places = "select count(distinct (part, fold)) as n from splits join source using (_row) group by area, price"
    assert fit(table, target="price").query(places).n.max() == 1


def test_repeats_are_natural_among_few_distinct_rows(fit):
    table = pd.DataFrame({name: RNG.integers(0, 2, 400) for name in "aby"})
    assert 78 <= fit(table, target="y").summary["rows"]["holdout"] <= 82


def test_a_test_file_is_the_holdout(fit):
    run = fit(homes(), target="price", test=homes(50, seed=1))
    assert (run.summary["split"], run.summary["rows"]["holdout"]) == ("file", 50)
    assert one(run, "select min(_row) from splits where part = 'holdout'") == 300


@given(
    units=st.lists(st.integers(0, 40), min_size=20, max_size=200).filter(lambda u: len(set(u)) > 5),
    kind=st.sampled_from(["random", "time", "group"]),
    classes=st.integers(1, 4),
    share=st.floats(0.05, 0.6),
)
def test_units_never_part_and_both_sides_get_rows(units, kind, classes, share):
    units = np.array(units)
    structure = Structure(kind, units, units % classes, seed=3)
    holdout, folds = structure.holdout(share), structure.folds(5)
    assert 0 < holdout.sum() < len(units)
    assert not set(units[holdout]) & set(units[~holdout])
    assert all(len(set(folds[units == unit])) == 1 for unit in units)
    if kind == "time":
        assert units[holdout].min() > units[~holdout].max()


def test_the_cut_off_names_both_year_and_month(fit):
    table = homes().assign(year=DAYS.year, month=DAYS.month)
    run = fit(table, target="price")
    assert run.query("select train_until, holdout_from from run_info").iloc[0].tolist() == [
        "2023-8",
        "2023-9",
    ]
