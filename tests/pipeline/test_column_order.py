"""The same columns in another order give the same result."""

import numpy as np
import pandas as pd
import pytest

import woodduck
from tables import homes, write_study

FOREST = """
[[models]]
name = "forest"
estimator = "RandomForestRegressor"
params = { n_estimators = 5, max_features = 1 }
"""


def awkward(rows):
    """Categories, two dates that tie, copies of columns and of rows, and near twins."""
    random, table = np.random.default_rng(3), homes(rows)
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta(np.arange(rows) // 2, "D")
    table = table.assign(
        floor_area=table.area,
        surveyed_area=(table.area + random.normal(0, 1, rows)).round(1),
        zone=table.district.str.upper(),
        rooms=random.integers(1, 9, rows),
        street=[f"s{n}" for n in random.integers(0, 70, rows)],
        listed=days,
        sold=days + pd.Timedelta(days=30),
    )
    table["price"] += (300 * table.rooms * 30 / table.area).round(2)
    return pd.concat([table, table[::20]]).sort_index(kind="stable", ignore_index=True)


def result(run, new):
    return {
        "summary": {key: run.summary[key] for key in ("score", "interval", "model", "reasons")},
        "split": run.query("from splits order by _row").to_dict(),
        "features": run.query("from features order by _row").astype(str).to_dict(),
        "importance": run.query("select name, increase from importance order by name").to_dict(),
        "segments": run.query("select filter from segments order by segment").to_dict(),
        "predictions": run.predict(new).prediction.round(8).tolist(),
    }


@pytest.mark.parametrize(
    ("rows", "options"),
    [(520, {"effort": "quick", "split": "random"}), (120, {"effort": "standard"})],
)
def test_a_frame_and_a_shuffled_file_give_one_result(tmp_path, fit, rows, options):
    table = awkward(rows)
    shuffled = table[np.random.default_rng(rows).permutation(table.columns)]
    shuffled.to_csv(tmp_path / "shuffled.csv", index=False)
    first = fit(table, target="price", out=tmp_path / "a", **options)
    second = fit(tmp_path / "shuffled.csv", target="price", out=tmp_path / "b", **options)
    assert result(first, table[:30]) == result(second, table[:30])
    shown = [name for name in second.query("from features") if name in shuffled]
    assert shown == [name for name in shuffled if name in shown]


def test_a_study_that_selects_every_column_gives_one_result(tmp_path, fit):
    table, scores = homes(100), set()
    for out, given in {"a": table, "b": table[table.columns[::-1]]}.items():
        study = write_study(tmp_path, given, settings=FOREST, features="select * from source")
        run = fit(study, out=tmp_path / out)
        scores.add(tuple(run.predict(table, model="forest").prediction))
    assert len(scores) == 1


def test_checks_list_the_columns_as_the_file_does():
    table = homes(100).assign(zone="x", annex="y")
    checked = woodduck.check(table, target="price")
    assert checked.features == ["area", "age", "district"]
    assert list(checked.excluded) == ["zone", "annex"]
