"""The holdout takes no part in anything that is fitted or chosen."""

import numpy as np
import pandas as pd
import pytest

from tables import homes, write_study

KEPT_ROWS = 30


def table_with_much_to_learn(rows, seed):
    rng = np.random.default_rng(seed)
    table = homes(rows, seed).assign(seller=[f"s{n}" for n in rng.integers(0, 150, rows)])
    table["rooms"] = (table.area / rng.uniform(10, 40, rows)).round(2)
    table["price"] += 80 * np.sin(table.area / table.rooms / 4)
    table.loc[rng.random(rows) < 0.1, "age"] = np.nan
    return table


@pytest.mark.parametrize("task", ["regression", "binary"])
@pytest.mark.parametrize("own_sql", [False, True])
def test_changing_the_holdout_changes_nothing_before_the_final_refit(tmp_path, fit, task, own_sql):
    training, holdout = table_with_much_to_learn(1500, 0), table_with_much_to_learn(200, 1)
    changed = pd.concat(
        [holdout[:KEPT_ROWS], table_with_much_to_learn(170, 2).assign(area=5.0, district="east")]
    )
    changed["price"] = np.concatenate(
        [holdout.price[:KEPT_ROWS], np.full(170, 9e5 if task == "regression" else 0)]
    )
    if task == "binary":
        for table in (training, holdout, changed):
            table["price"] = np.where(table.price > 320, "yes", "no")
    steps = {
        "usual": "select seller, median(age) as usual_age, count(distinct price) as prices from train.source group by 1",
        "features": "select _row, area, coalesce(age, usual_age) as age, prices from source left join usual using (seller)",
    }
    study = write_study(tmp_path, training, **steps if own_sql else {})
    metric = "rmse" if task == "regression" else "log_loss"
    options = {"task": task, "metric": metric, "split": "random", "effort": "standard"}
    one, other = (
        fit(study, test=rows, out=tmp_path / name, **options)
        for name, rows in {"a": holdout, "b": changed}.items()
    )

    for query in (
        "select name, role, reason from columns order by position",
        "select name, sql from sql_steps order by position",
        "select model, params, blend_weight from models order by position",
        "select model, threshold from run_info",
        "from metrics where part = 'cv' order by model, metric",
        f"from predictions where _row < {1500 + KEPT_ROWS} order by model, _row",
    ):
        pd.testing.assert_frame_equal(one.query(query), other.query(query), check_exact=True)
    assert one.summary["score"] != other.summary["score"]
