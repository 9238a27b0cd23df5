"""Snapshots, their labels and their split."""

import numpy as np
import pandas as pd
import pytest

from customers import CUSTOMERS, assert_same, days, lines, orders, posed, problem_of, snapshots
from woodduck import WoodduckError

ORDERS = orders(rows=500)
KEYED = {"orders": {"data": ORDERS, "on": "customer_id"}}
SPEND = {"from": "orders", "value": "sum(amount)", "within": "30 days"}


def labelled(data=None, tables=KEYED, label=SPEND, **options):
    with posed(data, tables=tables, label=label, **options) as (db, problem):
        rows = pd.DataFrame(db.records("from source order by _row"))
        latest = problem.new_rows and db.records(f"from {problem.new_rows.relation}")
    return rows.assign(snapshot=pd.to_datetime(rows.snapshot)), problem, pd.DataFrame(latest)


def sums(rows, events, column, within, time="placed"):
    pairs = rows[["_row", "customer_id", "snapshot"]].merge(events, on="customer_id")
    inside = (pairs[time] >= pairs.snapshot) & (pairs[time] < pairs.snapshot + within)
    return pairs[inside].groupby("_row")[column].sum().reindex(rows._row, fill_value=0)


def active(moment, reach):
    recent = (ORDERS.placed < moment) & (ORDERS.placed >= moment - reach)
    return sorted(set(ORDERS.customer_id[recent]))


@pytest.mark.parametrize(
    ("spans", "within", "every", "reach"),
    [
        ({"every": "10 days", "active": "20 days"}, {"days": 30}, {"days": 10}, {"days": 20}),
        ({"within": "1 month"}, {"months": 1}, {"months": 1}, {"months": 4}),
        ({"within": "252 hours"}, {"hours": 252}, {"hours": 252}, {"hours": 1008}),
    ],
)
def test_active_entities_are_labelled_from_whole_windows_that_overlap_no_later_part(
    spans, within, every, reach
):
    grain = pd.Timedelta(**{"hours" if "hours" in within else "days": 1})
    within, reach, last = pd.DateOffset(**within), pd.DateOffset(**reach), ORDERS.placed.max()
    rows, problem, latest = labelled(label=SPEND | spans)
    back = (pd.DateOffset(**{unit: k * n for unit, n in every.items()}) for k in range(40))
    moments = sorted(last.floor(grain) - within - offset for offset in back)
    expected = [(moment, key) for moment in moments for key in active(moment, reach)]
    assert list(zip(rows.snapshot, rows.customer_id, strict=True)) == expected
    assert_same(rows.spend, sums(rows, ORDERS, "amount", within))

    split = problem.split
    for learned, scored in [(split.training, split.held_out), *split.validations()]:
        assert rows.snapshot[learned].max() + within <= rows.snapshot[scored].min()
    now = last.floor(grain) + grain
    assert set(pd.to_datetime(latest.snapshot)) == {now}
    assert list(latest.customer_id) == active(now, reach)


def test_own_moments_are_labelled_from_a_child_table_where_their_window_is_over():
    data, parts = snapshots(at=(100, 150, 200, 280)).drop(columns="spend"), lines(ORDERS)
    label = SPEND | {"from": "lines", "value": "sum(units)"}
    rows, _, _ = labelled(data, {"orders": ORDERS, "lines": parts}, label, as_of="snapshot")
    expected = sums(rows, ORDERS.merge(parts), "units", pd.Timedelta(days=30))
    assert_same(rows.spend, expected.mask((rows.snapshot == days(280)).to_numpy()))


def test_events_may_reach_their_entities_through_a_table_with_no_time():
    ids = np.arange(CUSTOMERS) + 1
    data = pd.DataFrame({"customer_id": ids, "left_on": pd.Series(days(9 * ids)).mask(ids > 20)})
    tables = {
        "accounts": pd.DataFrame({"customer_id": ids, "account_id": ids + 900}),
        "orders": ORDERS.assign(account_id=ORDERS.customer_id + 900).drop(columns="customer_id"),
    }
    rows, _, _ = labelled(data, tables)
    assert_same(rows.spend, sums(rows, ORDERS, "amount", pd.Timedelta(days=30)))
    assert rows.left_on.notna().any()
    assert not (pd.to_datetime(rows.left_on) >= rows.snapshot).any()


def test_rare_events_label_the_entities_that_other_events_show():
    ends = pd.DataFrame({"customer_id": np.arange(1, 26), "ended": days([*range(9, 225, 9), 290])})
    label = {"from": "ends", "value": "count(*)", "within": "30 days"}
    tables = {"ends": {"data": ends, "on": "customer_id"}}
    rows, _, _ = labelled(tables=KEYED | tables, label=label)
    assert rows.customer_id.nunique() == ORDERS.customer_id.nunique()
    assert_same(rows.spend, sums(rows, ends.assign(n=1), "n", pd.Timedelta(days=30), "ended"))
    with pytest.raises(WoodduckError, match="ends has one row for each customer_id"):
        labelled(tables=tables, label=label)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"value": "amount"}, "must be an aggregate"),
        ({"value": "sum(('x' || amount)::int)"}, "value fails"),
        ({"within": "2 years"}, "covers less than 2 years"),
        ({"within": "200 days", "every": "10 days"}, "history is too short"),
    ],
)
def test_a_label_that_cannot_be_made_says_why(change, message):
    with pytest.raises(WoodduckError, match=message):
        labelled(label=SPEND | change)


def test_a_mistyped_last_date_is_refused():
    events = ORDERS.assign(placed=ORDERS.placed.mask(ORDERS.index == 3, days(9000)))
    with pytest.raises(WoodduckError, match="and then only 1 row"):
        labelled(tables={"orders": {"data": events, "on": "customer_id"}})


@pytest.mark.parametrize(("at", "kind"), [([100], "random"), ([100, 150], "time")])
def test_two_moments_split_by_time_and_a_blank_is_no_moment(at, kind):
    rows = snapshots(at)
    rows.loc[:29, "snapshot"] = None
    split = problem_of(rows, as_of="snapshot", tables=KEYED).split
    assert split.name == kind
    assert kind == "random" or len(split.held_out) == CUSTOMERS


def test_a_test_file_is_the_holdout_and_needs_its_keys():
    study, later = {"as_of": "snapshot", "tables": KEYED, "drop": ["customer_id"]}, snapshots([250])
    assert len(problem_of(snapshots(), test=later, **study).split.held_out) == len(later)
    with pytest.raises(WoodduckError, match="has no customer_id, by which"):
        problem_of(snapshots(), test=later.drop(columns="customer_id"), **study)
