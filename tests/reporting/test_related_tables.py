import html
import re

import numpy as np
import pandas as pd
import pytest

import woodduck

SELLERS = ["Maria O'Brien", "James Miller", "Sarah Johnson"]
PLANS = ["oncology", "dialysis"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Customers keep buying if they have one seller, or one plan. Source has only a key."""
    random, customers = np.random.default_rng(0), 240
    seller, plan = random.integers(3, size=customers), random.integers(2, size=customers)
    who = random.integers(customers, size=6000)
    day = random.integers(360, size=len(who))
    orders = pd.DataFrame(
        {
            "customer_id": who,
            "placed": pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D"),
            "salesperson": np.array(SELLERS)[np.where(day % 4, seller[who], day % 3)],
        }
    )[random.random(len(who)) < 0.1 + 0.55 * (seller[who] == 0) + 0.3 * plan[who]]
    orders["shipped"] = orders["placed"] + pd.to_timedelta(1 + orders.index % 9, "D")
    folder = tmp_path_factory.mktemp("related")
    orders.to_csv(folder / "orders.csv", index=False)
    plans = pd.DataFrame({"customer_id": range(customers + 10)})
    plans["plan"] = np.resize(np.array(PLANS)[plan], len(plans))
    plans.to_csv(folder / "plans.csv", index=False)
    return woodduck.run(
        target="lapses",
        tables={
            "orders": {"data": folder / "orders.csv", "on": "customer_id", "time": "placed"},
            "plans": {"data": folder / "plans.csv"},
        },
        label={"from": "orders", "value": "count(*) = 0", "within": "40 days", "every": "20 days"},
        private=["plans.plan"],
        effort="quick",
        pdf=False,
        out=folder / "out",
    )


@pytest.fixture(scope="module")
def text(run):
    page = run.report.read_text(encoding="utf-8")
    return html.unescape(re.sub(r"<[^>]+>", "", page))


def value(run, query):
    return run.query(query).iloc[0, 0]


def test_page_one_says_what_the_label_means_and_accounts_for_every_row(run, text):
    train, gap = (
        value(run, f"select count(*) from splits where part = '{part}'")
        for part in ("train", "gap")
    )
    expected = value(run, "select sum(probability_true) from latest_predictions")
    assert "lapses, is whether it has no row in orders in the 40 days from its snapshot" in text
    assert f"went without {gap:,} earlier rows" in text
    assert f"On the other {train:,} rows," in text
    assert f"expects lapses to be true for about {expected:,.0f} of them" in text
    assert "from 2 related tables" in text
    actual = value(run, "select avg(actual::int) from predictions")
    assert f"and the share was {actual:.0%}." in text
    assert "It takes plans as timeless" in text


def test_the_joins_are_drawn_with_their_matches_and_no_path(run, text):
    matched = value(run, "select rows_matched from related_tables where name = 'plans'")
    assert "joins source on customer_id" in text
    assert f"{matched} of its 250 rows matched" in text
    assert "In orders, shipped is blank until that date has passed." in text
    assert "past.orders" in text
    assert value(run, "select path from related_tables") not in text


def test_the_constant_guess_is_not_given_the_accuracy_of_the_recent_level(run, text):
    share = value(run, "select avg(actual::int) from predictions")
    shown = re.search(r"The same guess for every row.*?(\d+\.\d)%", text, re.DOTALL)[1]
    assert shown in {f"{100 * share:.1f}", f"{100 - 100 * share:.1f}"}


def test_a_key_that_the_model_does_not_use_is_no_driver(run):
    assert value(run, "select count(*) from importance where lookup is null and share = 0") == 0


def test_personal_and_private_values_of_related_tables_are_masked(run, text):
    assert value(run, "select count(*) from importance where name like '%Brien%'")
    assert "with salesperson “orders.salesperson " in text
    assert not re.findall("brien|maria|miller|johnson|" + "|".join(PLANS), text.lower())


def test_explain_names_the_table_of_each_line(run):
    lines = run.explain(where="customer_id = 1")
    assert set(lines["table"].dropna()) == {"orders", "plans"}
    assert not lines["value"].dropna().str.endswith(".0").any()
