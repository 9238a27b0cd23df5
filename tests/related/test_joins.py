"""Joins and times that are worked out from names and values."""

import numpy as np
import pandas as pd
import pytest

from customers import CUSTOMERS, featurised, orders, problem_of, snapshots
from woodduck import WoodduckError

ROWS, ORDERS = snapshots(at=[200]), orders(rows=400)
BY_ID, KEYS = ROWS.rename(columns={"customer_id": "id"}), ORDERS.customer_id
UNKEYED = ORDERS.drop(columns="customer_id")
SECONDS = (ORDERS.placed - pd.Timestamp(0)) // pd.Timedelta(seconds=1)


def placed(rows, **tables):
    problem = problem_of(rows, as_of="snapshot", tables=tables)
    return problem.related, {finding.kind for finding in problem.findings}


def named(numbers):
    return "c" + numbers.astype(str)


@pytest.mark.parametrize(
    ("rows", "events", "on", "said"),
    [
        (ROWS, UNKEYED.assign(CustomerID=KEYS * 1.0), {"CustomerID": "customer_id"}, None),
        (ROWS, ORDERS.assign(customer_id=KEYS.map("{:03}".format)), None, "mended_key"),
        (
            ROWS.assign(customer_id=named(ROWS.customer_id)),
            ORDERS.assign(customer_id=named(KEYS).str.upper()),
            None,
            "mended_key",
        ),
        (
            ROWS,
            ORDERS.assign(placed=ORDERS.placed + pd.DateOffset(years=1)),
            None,
            "no_earlier_events",
        ),
        (BY_ID, ORDERS.assign(id=ORDERS.index), {"customer_id": "id"}, "guessed_join"),
        (
            BY_ID.assign(land=named(BY_ID.id % 6), region_id=BY_ID.id % 6),
            ORDERS.assign(land=named(KEYS % 6), region_id=KEYS % 6),
            {"customer_id": "id"},
            None,
        ),
    ],
)
def test_the_key_is_found_however_it_is_named_and_spelt(rows, events, on, said):
    related, kinds = placed(rows, orders=events)
    assert related.relations.tables["orders"].on == (on or {"customer_id": "customer_id"})
    assert related.records["orders"]["rows_matched"] == len(events)
    assert not said or said in kinds


@pytest.mark.parametrize(
    ("rows", "events", "message"),
    [
        (ROWS, UNKEYED.assign(buyer=KEYS, seller=KEYS[::-1].to_numpy()), '"buyer".*"seller"'),
        (
            BY_ID.assign(kind=named(BY_ID.id % 3)),
            ORDERS.assign(kind=named(ORDERS.order_id % 3)),
            '"customer_id" = "id" }.*on = "kind"',
        ),
        (ROWS, ORDERS.assign(customer_id=KEYS + 1000), "barely matches"),
        (ROWS, pd.DataFrame({"order_id": np.arange(300), "n": 2}), "No column of orders matches"),
        (ROWS, ORDERS.assign(seen=ORDERS.placed[::-1].to_numpy()), 'time = "placed" or time ='),
        (
            ROWS.assign(start=named(ROWS.index % 3), goal=named(ROWS.index % 9)),
            pd.DataFrame({"faa": named(pd.Series(range(200))), "height": 1.5}),
            '"faa" = "goal".*"faa" = "start"|"faa" = "start".*"faa" = "goal"',
        ),
        (ROWS, ORDERS.drop(columns="placed"), "no date that says when"),
        (ROWS, ORDERS.assign(closed=SECONDS * 1000), r"to_timestamp\(closed / 1000\)"),
        (ROWS, ORDERS.assign(datetime=SECONDS), r"to_timestamp\(.?datetime.?\)"),
        (ROWS, ORDERS.assign(_age=1), "has a column _age"),
        (ROWS, ORDERS[:0], "no rows"),
    ],
)
def test_a_join_or_time_in_doubt_is_refused_with_what_settles_it(rows, events, message):
    with pytest.raises(WoodduckError, match=message):
        placed(rows, orders=events)


def test_days_written_as_numbers_are_read_as_the_refusal_says():
    events = ORDERS.assign(placed=ORDERS.placed.dt.strftime("%Y%m%d").astype(int))
    with pytest.raises(WoodduckError, match=r'types = { "placed" = "date" }'):
        placed(ROWS, orders=events)
    related, _ = placed(ROWS, orders={"data": events, "types": {"placed": "date"}})
    assert related.records["orders"]["last_time"] == ORDERS.placed.max().normalize()


def test_a_shared_category_does_not_take_a_lookup_from_its_parent():
    products = pd.DataFrame({"product_id": np.arange(20), "kind": named(pd.Series(range(20)) % 3)})
    events = ORDERS.assign(product_id=ORDERS.index % 20)
    related, _ = placed(ROWS.assign(kind=named(ROWS.customer_id % 3)), orders=events, a=products)
    assert related.relations.tables["a"].parent == "orders"


def test_a_lookup_may_need_two_keys():
    rows = ROWS.assign(shop_id=ROWS.index % 7, item_id=ROWS.index // 7).drop(columns="customer_id")
    prices = rows[["shop_id", "item_id"]].assign(price=np.arange(CUSTOMERS) / 7)
    assert list(placed(rows, prices=prices)[0].relations.tables["prices"].on) == [*prices][:2]


def test_odd_names_and_numbers_make_features():
    odd = {name: ORDERS.amount for name in ("days_ago", "source", 'a "b"', "select", "_row")}
    events = ORDERS.assign(**odd, ratio=ORDERS.amount.mask(ORDERS.index % 9 == 0, np.inf))
    made, _ = featurised(ROWS, tables={"order": events.rename(columns={"placed": "it's"})})
    assert made.filter(like="order_count").to_numpy().any()
    with pytest.raises(WoodduckError, match="can't be called source"):
        placed(ROWS, source=ORDERS)


def test_published_files_are_joined_with_no_help(shared_data):
    folder = shared_data / "related" / "f1"
    files = [folder / f"{name}.csv.gz" for name in ("drivers", "qualifying")]
    rows = folder / "task_driver_top3.csv.gz"
    tables = problem_of(rows, target="top3", as_of="cutoff", tables=files).relations.tables
    found = {name: (table.parent, *table.on, table.time) for name, table in tables.items()}
    assert found == {
        "drivers": ("source", "driverId", None),
        "qualifying": ("source", "driverId", "date"),
    }
