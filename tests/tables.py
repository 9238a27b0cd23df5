"""Small seeded tables and studies for the tests."""

import numpy as np
import pandas as pd

TREE = (
    '\n[[models]]\nname = "tree"\nestimator = "DecisionTreeRegressor"\nparams = { max_depth = 3 }\n'
)


def homes(rows=300, seed=0):
    """Price follows area and district, with noise."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "area": rng.uniform(30, 200, rows).round(1),
            "age": rng.integers(0, 80, rows),
            "district": rng.choice(["north", "south", "west"], rows),
        }
    )
    premium = table.district.map({"north": 60, "south": 0, "west": 25})
    table["price"] = (
        150 + 1.5 * table.area - 0.5 * table.age + premium + rng.normal(0, 30, rows)
    ).round(2)
    return table


def write_study(folder, table, *, target="price", settings="", **steps):
    folder = folder / "study"
    folder.mkdir(exist_ok=True)
    table.to_csv(folder / "data.csv", index=False)
    text = f'data = "data.csv"\ntarget = "{target}"\n{settings}'
    (folder / "study.toml").write_text(text, encoding="utf-8")
    for name, sql in steps.items():
        (folder / f"{name}.sql").write_text(sql, encoding="utf-8")
    return folder


def one(run, sql):
    return run.query(sql).iloc[0, 0]


def findings(run, kind):
    return [finding for finding in run.summary["findings"] if finding["kind"] == kind]


def holdout_score(run, model, metric):
    where = f"model = '{model}' and metric = '{metric}' and part = 'holdout'"
    return one(run, f"select value from metrics where {where}")
