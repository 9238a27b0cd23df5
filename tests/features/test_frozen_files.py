"""A step that reads a file: it may not look ahead, and predict says when the file has changed."""

import json
import textwrap
import tomllib

import numpy as np
import pandas as pd
import pytest

import woodduck
from tables import TREE, homes, one, write_study
from woodduck import WoodduckError

JOINED = "select _row, age, n from source left join orders using (customer_id)"
COUNTED = "select customer_id, count(*) as n from 'orders.csv' group by 1"
START = pd.Timestamp("2024-01-01")


def customers(folder, steps, *, days=60, dated=True, spelling="%Y-%m-%d %H:%M:%S"):
    """Snapshots from March on, and orders throughout 2024, each with a later due date."""
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"customer_id": rng.permutation(80), "age": rng.integers(18, 80, 80)})
    if dated:
        rows["snapshot"] = START + pd.to_timedelta(60 + np.arange(80) % days, "D")
    rows["spend"] = rng.normal(rows.age, 20).round(2)
    study = write_study(folder, rows, target="spend", settings=TREE, **{"features": JOINED} | steps)
    placed = START + pd.to_timedelta(np.linspace(0, 365 * 24, 3000).round(), "h")
    orders = {"customer_id": rng.integers(0, 80, 3000), "placed": placed.strftime(spelling)}
    orders |= {"amount": rng.uniform(1, 99, 3000), "due": placed + pd.Timedelta(days=30)}
    pd.DataFrame(orders).to_csv(study / "orders.csv", index=False)
    return study


def test_counting_later_events_is_refused_with_the_table_to_write(tmp_path, fit):
    with pytest.raises(WoodduckError) as refused:
        fit(customers(tmp_path, {"orders": COUNTED}))
    message = str(refused.value)
    assert "orders.sql reads orders.csv, whose placed runs to 2024-12-31, 246 days past" in message
    assert "from past.orders" in message
    settings = message.partition("study.toml:\n")[2].partition("In place")[0]
    table = {"data": "orders.csv", "on": "customer_id", "time": "placed"}
    expected = {"as_of": "snapshot", "tables": {"orders": table}}
    assert tomllib.loads(textwrap.dedent(settings)) == expected


@pytest.mark.parametrize(
    ("steps", "options", "on"),
    [
        pytest.param(
            {
                "raw": "select orders.* from 'orders.csv';",
                "orders": "select customer_id, arg_max(amount, due) as n from raw group by 1",
            },
            {"days": 1, "spelling": "%d %b %Y"},
            '"customer_id"',
            id="one moment, dates as text, summed up in a later step",
        ),
        pytest.param(
            {
                "orders": "from read_csv('orders.csv') as o (buyer)",
                "features": "select _row, sum(amount) as n from source join orders on "
                "buyer = customer_id and placed < snapshot + interval 20 day group by _row",
            },
            {},
            '{ buyer = "customer_id" }',
            id="an inner join that looks a little ahead",
        ),
    ],
)
def test_other_ways_of_looking_ahead_are_refused(tmp_path, steps, options, on):
    with pytest.raises(WoodduckError, match=f'on = {on}\n    time = "placed"'):
        woodduck.check(customers(tmp_path, steps, **options))


def test_joins_that_keep_to_the_past_or_to_one_row_pass(tmp_path):
    steps = {
        "orders": "from 'orders.csv'",
        "before": "select _row, sum(amount) as spent from source left join orders on "
        "source.customer_id = orders.customer_id and placed < snapshot group by _row",
        "usual": "select avg(spent) as usual from train.before",
        "daily": "select customer_id, placed::date as snapshot, avg(amount) as that_day "
        "from orders group by all",
        "plans": "from 'plans.csv'",
        "people": "from 'people.csv'",
        "holidays": "select placed as holiday from 'orders.csv'",
        "old": f"{COUNTED.replace('orders', 'old')}",
        "features": "select _row, spent - usual as more, that_day, tomorrow, renews, n, "
        "(select min(holiday) from holidays where holiday > snapshot + 5) as next_holiday "
        "from source join before using (_row) cross join usual "
        "left join daily using (customer_id, snapshot) join people using (customer_id) "
        "left join old using (customer_id) "
        "join plans on plans.customer_id = source.customer_id and day = snapshot + 1",
    }
    study = customers(tmp_path, steps)
    pd.read_csv(study / "orders.csv").head(400).to_csv(study / "old.csv", index=False)
    days = pd.date_range(START, periods=130)
    plans = pd.MultiIndex.from_product([range(80), days], names=["customer_id", "day"]).to_frame()
    plans.assign(tomorrow=range(len(plans))).to_csv(study / "plans.csv", index=False)
    people = pd.DataFrame({"customer_id": range(80), "renews": days[50:]})
    people.to_csv(study / "people.csv", index=False)
    assert "undated_events" not in [finding.kind for finding in woodduck.check(study).findings]


def test_rows_without_a_date_get_a_warning(tmp_path):
    checked = woodduck.check(customers(tmp_path, {"orders": COUNTED}, dated=False))
    [finding] = [finding for finding in checked.findings if finding.kind == "undated_events"]
    assert finding.warning
    assert "orders.sql reads orders.csv" in finding.message


def test_predict_and_explain_say_when_a_file_has_changed(tmp_path, fit):
    sql = "select _row, area, rank from source left join ranks using (district)"
    study = write_study(tmp_path, homes(), settings=TREE, ranks="from 'rank*.csv'", features=sql)
    file, new = study / "ranks.csv", homes(5)
    file.write_text("district,rank\nnorth,1\nwest,2\nsouth,3\n")
    run = fit(study)
    assert one(run, "select path from lookup_files") == str(file)
    assert str(file) not in (run.folder / "report.html").read_text() + json.dumps(run.summary)

    def said(frame):
        return [text for text in frame.attrs["messages"] if "changed since training" in text]

    before = run.predict(new)
    assert not said(before)
    file.write_text("district,rank\nnorth,3\nwest,2\nsouth,1\n")
    after = run.predict(new)
    assert said(after)[0].startswith("ranks.csv has changed")
    assert after.prediction.equals(before.prediction)
    assert said(run.explain(new)) == said(after)
    file.rename(study / "ranks_2.csv")
    assert said(run.predict(new))[0].startswith("ranks_2.csv has changed")
    (study / "ranks_2.csv").unlink()
    assert not said(run.predict(new))
