"""Real tables, given nothing but their target."""

import numpy as np
import pandas as pd
import pytest

import woodduck
from tables import findings

# What each table's publishers describe as an id or a constant.
NOT_PREDICTORS = {"ames": {"Order", "PID"}, "telco_churn": {"customerID"}, "nyc_flights": {"year"}}
BY_TIME = {"seoul_bike", "nyc_flights"}
NAMES = "ames california_housing diamonds seoul_bike nyc_flights adult telco_churn credit_g wine_quality penguins"


@pytest.mark.parametrize("name", NAMES.split())
def test_it_runs_with_no_honest_column_excluded(shared_data, fit, name):
    table = pd.read_csv(shared_data / "open" / "manifest.csv").set_index("name").loc[name]
    with_pdf = name in ("california_housing", "credit_g", "penguins")
    run = fit(shared_data / "open" / table.file, target=table.target, pdf=with_pdf)
    summary = run.summary
    assert (summary["task"], summary["rows"]["read"]) == (table.task, table.rows)
    assert summary["split"] == ("time" if name in BY_TIME else "random")
    assert set(summary["excluded"]) == NOT_PREDICTORS.get(name, set())
    assert "reliably" not in summary["headline"]
    assert summary["score"] < summary["baseline"]
    assert not findings(run, "failed_model")
    if with_pdf and not any("Pango" in message for message in run.messages):
        assert (run.folder / "report.pdf").read_bytes().startswith(b"%PDF")


def test_the_bike_file_gets_a_score_that_holds_on_later_rows(shared_data, tmp_path):
    hours = pd.read_csv(shared_data / "seed" / "bike_train.csv")
    hours[:-2178].to_csv(tmp_path / "earlier.csv", index=False)
    run = woodduck.run(
        tmp_path / "earlier.csv", target="count", metric="rmse", out=tmp_path / "out", pdf=False
    )
    assert (run.summary["split"], set(run.summary["excluded"])) == (
        "time",
        {"casual", "registered"},
    )
    assert "count = casual + registered in every row" in findings(run, "leak")[0]["message"]
    later = run.predict(hours[-2178:].drop(columns=["casual", "registered"]))
    rmse = np.sqrt(((later.prediction - later["count"]) ** 2).mean())
    assert rmse <= min(62, 1.25 * run.summary["score"])
