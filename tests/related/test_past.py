"""What a row may see of its events."""

import numpy as np
import pandas as pd
import pytest

from customers import assert_same, days, earlier, featurised, lines, orders, problem_of, snapshots
from woodduck import WoodduckError
from woodduck.features.related import writing

ROWS, ORDERS = snapshots(), orders()
WINDOWS = {
    "_age < interval 30 day": lambda age: age < 30,
    "_age <= '30 days'": lambda age: age <= 30,
    "interval 1 month >= o._age": lambda age: age <= 30,
    "_age between interval 5 day and to_days(10)": lambda age: age.between(5, 10),
    "_age < interval 1 day or _age > interval 90 day": lambda age: (age < 1) | (age > 90),
    "not _age <= interval 12 hour": lambda age: age > 0.5,
    "true": lambda age: age > 0,
}


def by_row(values):
    return values.reindex(ROWS.index)


@pytest.fixture
def every_aggregate(monkeypatch):
    monkeypatch.setattr(writing, "helpful", lambda made, *_, **__: {c.name for c in made})


def joined(*steps):
    joins = "".join(f" left join {step} using (_row)" for step in steps)
    return f"select * from (select _row, size from source){joins}"


def test_past_holds_the_events_strictly_before_the_moment_however_a_window_is_spelt():
    events = ORDERS.assign(placed=ORDERS.placed.mask(ORDERS.index < 7))
    steps = {
        f"w{n}": f"select _row, sum(amount) as s{n} from past.orders as o where {test} group by 1"
        for n, test in enumerate(WINDOWS)
    }
    # A step may be named like its table.
    steps["lines"] = "select _row, sum(units) as units, max(epoch(_age)) as oldest from past.lines "
    steps["lines"] += "where _age <= interval 50 day group by _row"
    endless = events.assign(amount=events.amount.mask(events.index % 50 == 0, np.inf))
    tables = {"orders": endless, "lines": lines(events)}
    events = endless.assign(amount=endless.amount.replace(np.inf, np.nan))
    made, _ = featurised(ROWS, steps | {"features": joined(*steps)}, tables=tables)
    pairs = earlier(ROWS, events)
    for n, test in enumerate(WINDOWS.values()):
        inside = pairs[test(pairs.days_ago)].groupby("_row")
        assert_same(made[f"s{n}"], by_row(inside.amount.sum(min_count=1)))
    recent = pairs[pairs.days_ago <= 50].merge(tables["lines"]).groupby("_row")
    assert_same(made.units, by_row(recent.units.sum()))
    assert_same(made.oldest, by_row(recent.days_ago.max() * 86_400))
    findings = problem_of(ROWS, as_of="snapshot", tables=tables).findings
    assert "7 rows of orders with no placed are left out." in [one.message for one in findings]


def test_generated_features_are_what_they_say_and_ignore_all_later_events(every_aggregate):
    made, features = featurised(ROWS, tables={"orders": ORDERS})
    said = {spec.description: name for name, spec in features.generated.specs.items()}
    pairs = earlier(ROWS, ORDERS)
    mean = next(words for words in said if words.startswith("mean amount of orders in the last"))
    count = mean.removeprefix("mean amount of ")
    recent = pairs[pairs.days_ago <= int(count.split()[4])].groupby("_row")
    assert_same(made[said[count]], by_row(recent.size()).fillna(0))
    assert_same(made[said[f"total amount of {count}"]], by_row(recent.amount.sum()).fillna(0))
    assert_same(made[said[mean]], by_row(recent.amount.mean()))
    fading = next(words for words in said if words.startswith("recent mean amount"))
    known = pairs.dropna(subset="amount")
    weights = 0.5 ** (known.days_ago / float(fading.split()[-2]))
    sums = [values.groupby(known._row).sum() for values in (weights * known.amount, weights)]
    assert_same(made[said[fading]], by_row(sums[0] / sums[1]))
    since = by_row(pairs.groupby("_row").days_ago.min())
    assert_same(made[said["days since the last order"]], since)

    others = orders(seed=1).assign(order_id=lambda table: table.order_id + 10_000)
    changed = pd.concat([ORDERS[ORDERS.placed < days(150)], others[others.placed >= days(150)]])
    again, _ = featurised(ROWS, features.generated.steps, tables={"orders": changed})
    before = ROWS.snapshot <= days(150).date()
    pd.testing.assert_frame_equal(again[before], made[before])
    assert not again[~before].equals(made[~before])


def test_what_comes_with_a_later_date_is_blank_until_then():
    rng = np.random.default_rng(0)
    hours = pd.Series(rng.integers(1, 900, len(ORDERS))).mask(ORDERS.index % 4 == 0)
    shipped = ORDERS.placed + pd.to_timedelta(hours, unit="h")
    delivered = (shipped + pd.Timedelta(days=20)).mask(ORDERS.index % 50 == 1)
    events = ORDERS.assign(
        delivered_at=delivered,
        shipped_at=shipped,
        stage=np.select([delivered.notna(), shipped.notna()], ["there", "sent"], "new"),
        stars=pd.Series(rng.integers(1, 6, len(ORDERS))).mask(delivered.isna()),
        wait=hours.fillna(0),
    )
    counts = ", ".join(f"count({c}) as {c}" for c in ["shipped_at", "stage", "stars", "wait"])
    steps = {"known": f"select _row, {counts} from past.orders group by _row"}
    made, _ = featurised(ROWS, steps | {"features": joined("known")}, tables={"orders": events})
    pairs = earlier(ROWS, events)

    def known(date):
        return by_row((pairs[date] < pd.to_datetime(pairs.snapshot)).groupby(pairs._row).sum())

    assert_same(made.shipped_at, known("shipped_at"))
    for column in ("stage", "stars", "wait"):
        assert_same(made[column], known("delivered_at"))


def test_an_outcome_waits_though_every_row_is_closed_and_an_overwritten_date_is_left_out():
    later = ORDERS.placed + pd.Timedelta(days=9)
    events = ORDERS.assign(closed_at=later, updated_at=later, rating=ORDERS.index % 5)
    events["last_visit"] = ORDERS.placed - pd.Timedelta(days=2)
    study = {"as_of": "snapshot", "tables": {"orders": {"data": events, "time": "placed"}}}
    related = problem_of(ROWS, **study).related
    assert related.relations.tables["orders"].filled_at == {"rating": "closed_at"}
    assert list(related.barred) == ["orders.updated_at"]
    kept = problem_of(ROWS, keep=["orders.rating", "orders.updated_at"], **study).related
    assert not kept.relations.tables["orders"].filled_at
    assert not kept.barred


def test_a_table_with_a_time_is_read_only_through_past():
    steps = {"features": "select _row, amount from source join orders using (customer_id)"}
    with pytest.raises(WoodduckError, match=r"(?s)orders has a time.*from past\.orders"):
        featurised(ROWS, steps, tables={"orders": ORDERS})
    with pytest.raises(WoodduckError, match=r"orders has a time, placed.*--as-of"):
        problem_of(ROWS, tables={"orders": ORDERS})


def test_the_data_as_its_own_related_table_does_not_give_labels(tmp_path):
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    steps = {"features": "select _row, max(spend) as seen from past.again group by _row"}
    tables = {"again": {"data": tmp_path / "row*.csv", "on": "customer_id"}}
    with pytest.raises(WoodduckError, match="spend is the target"):
        featurised(tmp_path / "rows.csv", steps, tables=tables)


def test_dropping_a_related_column_stops_its_features_and_dropping_the_key_stops_none():
    own = "sum(amount) as total, max(amount.round()) as top, count(*) as n"
    steps = {"sums": f"select _row, {own} from past.orders group by 1", "features": joined("sums")}
    study = {"tables": {"orders": ORDERS}, "drop": ["Orders.Amount", "customer_id"]}
    assert [one.name for one in featurised(ROWS, steps, **study)[1].screened.used] == ["size", "n"]
    used = featurised(ROWS, group="customer_id", **study)[1].screened.used_columns
    assert used == {"size", "orders.placed"}
