"""What models take as it stands is exported too: exposure, naive guesses and the distance ahead."""

import numpy as np
import pandas as pd
import pytest

import woodduck

pytestmark = pytest.mark.xdist_group("rates")


@pytest.fixture(scope="module", params=["dates", "periods"])
def rates(request, tmp_path_factory):
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("rates")
    months = np.repeat(pd.date_range("2018-01-01", periods=60, freq="MS"), 4)
    table = pd.DataFrame({"month": months, "ward": np.tile(list("abcd"), 60)})
    table["beds"] = rng.integers(20, 90, 240)
    level = np.exp(np.repeat(rng.normal(0, 0.1, 60).cumsum(), 4) + np.sin(months.month / 2) / 3)
    table["falls"] = rng.poisson(table.beds * level)
    if request.param == "periods":
        table["month"] = months.strftime("%YM%m")
    table[:200].to_csv(folder / "old.csv", index=False)
    later = table[200:].astype({"beds": "Int64"})
    later.loc[[200, 201], "ward"], later.loc[202, "beds"] = "new", None
    later.to_csv(folder / "new.csv", index=False)
    options = {"exposure": "beds", "out": folder / "out", "effort": "quick", "pdf": False}
    return woodduck.run(folder / "old.csv", target="falls", **options), folder / "new.csv"


@pytest.mark.parametrize("model", ["last_year", "boosting"])
def test_each_model_of_a_rate_in_time_agrees_with_predict(rates, agrees, model):
    assert agrees(*rates, model).prediction.isna().sum() == 1
