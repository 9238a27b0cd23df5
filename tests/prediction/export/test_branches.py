"""Trees whose questions have many answers export like any other."""

import numpy as np
import pandas as pd
import pytest

import woodduck
from woodduck.prediction.export.dialect import DuckDB
from woodduck.prediction.export.postgres import Postgres


@pytest.fixture(scope="module")
def grown(tmp_path_factory):
    random, rows, folder = np.random.default_rng(0), 600, tmp_path_factory.mktemp("grown")
    town, age = random.integers(9, size=rows), random.uniform(18, 80, rows).round()
    table = pd.DataFrame({"town": [f"o'town {k}" for k in town], "age": age})
    table["kind"] = np.array([*"abc"])[(town + age // 25).astype(int) % 3]
    table = table.mask(random.random((rows, 1)) // 0.1 == [0, 1, -1])
    # Rows without an age are a class of their own, and so get a branch of their own.
    table.loc[table.age.isna(), "kind"] = "z"
    models = [{"name": name.lower(), "estimator": name} for name in ("C45", "CHAID")]
    options = {"effort": "quick", "pdf": False, "threads": 1, "out": folder / "out"}
    run = woodduck.run(table, target="kind", models=models, **options)
    new = table.drop(columns="kind")
    new.loc[:20, "town"] = "nowhere"
    new.to_csv(folder / "new.csv", index=False)
    return run, folder / "new.csv"


@pytest.mark.parametrize("most_cases", [3000, 0], ids=["as CASE", "as arrays"])
def test_exports_agree_with_predict(grown, agrees, monkeypatch, most_cases):
    for engine in (DuckDB, Postgres):
        monkeypatch.setattr(engine, "most_cases", most_cases)
    for model in ("c45", "chaid"):
        agrees(*grown, model)
