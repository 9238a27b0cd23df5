"""Tables with no time."""

import numpy as np
import pandas as pd
import pytest

from customers import CUSTOMERS, assert_same, days, featurised, snapshots
from woodduck import WoodduckError

ROWS, IDS = snapshots(), np.arange(CUSTOMERS) + 1
LEFT = pd.Series(days(5 * IDS)).mask(IDS > 35)
PEOPLE = pd.DataFrame({"customer_id": IDS, "left_on": LEFT, "fee": IDS.astype(float)})
PEOPLE["fee"] = PEOPLE.fee.mask(LEFT.isna())
JOIN = "left join people using (customer_id)"


def test_later_dates_are_blank_in_every_form_of_sql():
    forms = {
        "plain": f"select _row, fee from source {JOIN}",
        "aliased": "select s._row, P.Fee from people p join source s using (customer_id)",
        "starred": f"select _row, people.* from source {JOIN}",
        "all_starred": f"select * exclude (size) from source {JOIN}",
        "correlated": "select _row, (select max(fee) from people as p "
        "where p.customer_id = source.customer_id) as fee from source",
        "in_a_cte": f"with rows as (select _row, customer_id from source) "
        f"select _row, fee from rows {JOIN}",
        "nested": "select _row, fee from source left join (select * from people) "
        "using (customer_id)",
        "later": f"select _row, fee from (select 1) as one, (from source) as rows {JOIN}",
        "filtered": f"select _row, customer_id as fee from source {JOIN} where left_on notnull",
    }
    items = ", ".join(f"{name}.fee as {name}_fee" for name in forms)
    joins = "".join(f" left join {name} using (_row)" for name in forms)
    steps = forms | {
        "learned": f"select count(fee) as seen from train.source {JOIN}",
        "features": f"select _row, size, seen, {items} from source {joins} cross join learned",
    }
    made, features = featurised(ROWS, steps, tables={"people": PEOPLE})
    both = ROWS.merge(PEOPLE, how="left")
    expected = both.fee.where(both.left_on < pd.to_datetime(both.snapshot))
    for name in forms:
        assert_same(made[f"{name}_fee"], expected)
    assert made.seen[0] == expected[: len(features.training.rows.matrix)].count()


@pytest.mark.parametrize(
    "sql",
    [
        f"with people as (select * from people) select _row, fee from source {JOIN}",
        f"select _row, left_on.month() as month from source {JOIN}",
        f"select _row, people.fee.round() as fee from source {JOIN}",
        f"select _row, people::varchar as whole from source {JOIN}",
        f"from source {JOIN}",
        "select _row, fee from (select * from people) right join source using (customer_id)",
        f"select _row, columns('fee') from source {JOIN}",
        f"select _row, n from source {JOIN} left join (select 9 as fee, 1 as n) using (fee)",
    ],
)
def test_sql_in_which_later_dates_could_not_be_blanked_is_refused(sql):
    with pytest.raises(WoodduckError, match=r"people\.left_on lies after some rows' moments"):
        featurised(ROWS, {"features": sql}, tables={"people": PEOPLE})


@pytest.mark.parametrize("steps", [None, {"features": f"select * from source {JOIN}"}])
def test_a_column_that_gives_the_target_away_is_left_out(steps):
    rows = snapshots(at=[100]).drop(columns="snapshot")
    people = rows[["customer_id", "spend"]].assign(cents=100 * rows.spend)
    screened = featurised(rows, steps, tables={"people": people}, as_of=None)[1].screened
    assert not {"people.cents", "people.spend"} & screened.used_columns
    assert any(one.kind == "leak" and "cents" in one.message for one in screened.findings)
