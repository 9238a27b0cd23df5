"""Structure that no date or id declares: clocks, look-alike rows, blocks and rare classes."""

import numpy as np
import pandas as pd
import pytest

import woodduck
from tables import findings, homes, one


def sensors(clock, each=1, ticks=400, seed=0):
    """The target and the sensors each wander by themselves."""
    rng = np.random.default_rng(seed)
    walks = np.repeat(rng.normal(size=(ticks, 3)).cumsum(axis=0), each, axis=0)
    table = pd.DataFrame(walks + rng.normal(0, 0.5, walks.shape), columns=["s1", "s2", "y"])
    return table.assign(
        **{name: np.repeat(step * np.arange(ticks), each) for name, step in clock.items()}
    )


def curve(name, shape, each=1, ticks=300):
    values = np.repeat(np.arange(1, ticks + 1), each)
    noise = np.random.default_rng(0).normal(size=(2, len(values)))
    return pd.DataFrame(
        {name: values, "x": noise[0], "y": shape(values / ticks) + noise[0] + noise[1]}
    )


def machines():
    return pd.concat(sensors({"cycle": 1}, ticks=100, seed=n).assign(site=n % 2) for n in range(6))


def batches():
    table = curve("batch", lambda share: 0 * share, each=10, ticks=100)
    return table.assign(y=table.y + np.repeat(np.random.default_rng(1).normal(size=100), 10))


@pytest.mark.parametrize(
    ("table", "split"),
    [
        (sensors({"day": 1}, each=10, ticks=100), "time"),
        (sensors({"time": 1}), "time"),
        (sensors({"time_s": 0.25}), "time"),
        (sensors({"Messung": 5})[::-1], "time"),
        (sensors({"week": 1}).drop(index=range(50, 400, 7)), "time"),
        (machines(), "time"),
        (sensors({"id": 1}), "random"),
        (sensors({"Order": 1}), "random"),
        (curve("day", lambda share: 0 * share), "random"),
        (curve("dose", lambda share: 40 / (1 + np.exp(15 * (0.4 - share)))), "random"),
        (curve("age", lambda share: 30 * np.sin(6 * share), each=20, ticks=60), "random"),
        (batches(), "random"),
        (curve("quantity", lambda share: 6 * np.floor(4 * share), each=6, ticks=100), "random"),
        (curve("years_served", lambda share: 4 * np.floor(7 * share), each=20, ticks=35), "random"),
    ],
)
def test_a_clock_is_a_number_whose_neighbours_share_their_errors(table, split):
    assert woodduck.check(table.reset_index(drop=True), target="y").split == split


def test_where_only_the_order_ties_rows_the_score_on_stretches_is_given_too(fit):
    run = fit(sensors({}, each=4), target="y")
    [finding] = findings(run, "stretches")
    assert run.summary["split"] == "random"
    assert finding["warning"]
    assert "On whole stretches" in run.report.read_text(encoding="utf-8").partition("<nav")[0]


@pytest.mark.parametrize("by", ["price", "area", "district"])
def test_a_file_that_is_merely_sorted_gets_no_such_score(fit, by):
    assert not findings(
        fit(homes(600).sort_values(by).reset_index(drop=True), target="price"), "stretches"
    )


def order_lines(decimals, columns=4):
    rng = np.random.default_rng(0)
    orders = pd.DataFrame(rng.normal(size=(400, columns)).round(decimals)).add_prefix("f")
    lines = orders.assign(y=rng.integers(0, 2, 400)).loc[rng.permutation(np.arange(1600) // 4)]
    return lines.assign(quantity=rng.integers(1, 9, 1600)).reset_index(drop=True)


@pytest.mark.parametrize("table", [order_lines(3), order_lines(2), order_lines(6, columns=2)])
def test_lines_of_one_order_stay_together_so_a_coin_toss_is_not_predicted(fit, table):
    run = fit(table, target="y")
    places = "select count(distinct (part, fold)) as n from splits join source using (_row) group by f0, f1"
    assert (run.query(places).n == 1).mean() > 0.99
    assert findings(run, "no_signal")
    assert "have alike targets" in run.report.read_text(encoding="utf-8").partition("<nav")[0]


def test_visits_of_one_person_stay_together_though_no_one_column_is_fine_grained(fit):
    rng = np.random.default_rng(0)
    people = pd.DataFrame(rng.normal([50, 170, 78], [15, 7, 9], (300, 3)).round()).add_prefix("f")
    visits = people.assign(y=rng.integers(0, 2, 300)).loc[rng.permutation(np.arange(1200) // 4)]
    visits = visits.assign(pulse=rng.normal(70, 9, 1200).round()).reset_index(drop=True)
    assert "agree in f0, f1 and f2" in fit(visits, target="y").summary["reasons"]["split"]


def test_rows_that_agree_in_all_but_their_labels_are_no_group(fit):
    table = order_lines(3).assign(y=np.random.default_rng(1).integers(0, 2, 1600))
    assert "agree" not in fit(table, target="y").summary["reasons"]["split"]


@pytest.mark.parametrize("bad_share", [0.5, 1.0])
def test_a_block_of_rows_with_no_record_is_spread_over_the_folds(fit, bad_share):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 100, (2000, 4)), columns=list("abcd"))
    table["y"] = rng.random(2000) < table.a / 100
    table.loc[:199, list("abcd")], table.loc[:199, "y"] = -9, rng.random(200) < bad_share
    shares = fit(table, target="y").query(
        "select avg((a = -9)::int) as share from splits join source using (_row) group by fold"
    )
    assert shares.share.between(0.05, 0.15).all()


def test_one_huge_group_is_trained_on_and_swamps_no_score(fit):
    table = homes(1000).assign(seller=np.maximum(np.arange(1000) // 5, 60))
    run = fit(table, target="price", group="seller", effort="standard")
    placed = run.query(
        "select distinct part, fold from splits join source using (_row) where seller = 60"
    )
    assert placed.to_numpy().tolist() == [["train", one(run, "select folds from run_info")]]
    assert findings(run, "large_groups")[0]["message"].startswith("305 rows")


def test_a_rare_class_is_kept_whole_and_its_probability_stays_true(fit):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=200_000), "z": rng.normal(size=200_000), "y": 0})
    table.loc[:39, ["x", "y"]] = np.column_stack([rng.normal(6, 0.5, 40), np.ones(40)])
    table.loc[40:79, "y"] = 1
    run = fit(table, target="y", memory="800MB")
    assert run.summary["rows"]["sampled"] < 30_000
    assert (
        one(run, "select count(*) from splits join source using (_row) where y = 1 and sampled")
        == 80
    )
    chances = run.predict(table).probability_1
    assert chances.sum() == pytest.approx(80, rel=0.35)
    assert chances[:40].median() > 0.3
    assert run.summary["baseline"] == pytest.approx(0.0035, rel=0.1)
