import io
import json

import numpy as np
import pandas as pd
import pytest

import woodduck
from fixtures.shops import TARGETS, fit_shops, model_names
from woodduck import WoodduckError
from woodduck.api.running import example_folder
from woodduck.features.encoding import read_matrix
from woodduck.models.model import Blend, predict_all
from woodduck.prediction.contributions import saabas_contributions
from woodduck.prediction.predictor import Predictor

PASSENGERS = example_folder("titanic") / "test.csv.gz"
FROM_SCALE = {"log1p": np.expm1, "log-odds": lambda total: (1 + np.tanh(total / 2)) / 2}


def assert_adds_up(run, file, model):
    predicted, explained = run.predict(file, model), run.explain(file, model=model)
    assert set(explained["column"]) <= {"(base)", *predicted.columns}
    for row, lines in explained.groupby("row"):
        scale = lines["scale"].iloc[0]
        back = FROM_SCALE.get(scale.split("(")[0].split()[0], float)
        answer = f"probability_{scale.split(' is ')[1]}" if " is " in scale else "prediction"
        total = lines["contribution"].sum()
        assert total == pytest.approx(lines["total"].iloc[0])
        assert back(total) == pytest.approx(predicted[answer][row], rel=1e-7, abs=1e-9), model


@pytest.mark.parametrize("task", TARGETS)
def test_contributions_add_up_to_the_prediction_for_every_kind_of_model(shop_run, new_file, task):
    for model in model_names(shop_run(task)):
        assert_adds_up(shop_run(task), new_file, model)


@pytest.mark.parametrize("task", ["regression", "multiclass"])
def test_contributions_add_up_for_an_automatic_blend(shop_run, new_file, task):
    run = shop_run(task, automatic=True)
    assert_adds_up(run, new_file, model_names(run)[-1])


@pytest.mark.parametrize("transform", [None, "log1p"])
def test_a_blend_of_different_links_and_transforms_adds_up(shop_run, transform):
    with shop_run("regression").warehouse() as db:
        loaded = [Predictor.load(db, name) for name in ("line", "counts", "forest")]
        matrix = read_matrix(db, "features", loaded[0].inputs)
    models = {one.name: one.models[one.name] for one in loaded}
    models["blend"] = Blend({"line": 0.5, "counts": 0.3, "forest": 0.2}, transform)
    found = saabas_contributions(models, "blend", matrix, usual=matrix, classes=None)
    predicted = predict_all(models, matrix, ["blend"])["blend"][:, 0]
    total = found.base + found.by_input.sum(axis=1)
    np.testing.assert_allclose(np.expm1(total) if transform else total, predicted)


def test_a_line_credits_each_column_with_its_own_effect(fit):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(300, 3)), columns=["a", "b", "idle"])
    rows["y"] = 3 * rows["a"] - 2 * rows["b"] + random.normal(0, 0.1, 300)
    run = fit(rows, target="y", models=[{"name": "line", "estimator": "LinearRegression"}])
    new = pd.DataFrame({"a": [0, 1], "b": [0, 1], "idle": [0, 1]})
    explained = woodduck.explain(run.folder, new, where="a = 1").set_index("column")
    wanted = {"a": 3 * (1 - rows["a"].mean()), "b": -2 * (1 - rows["b"].mean()), "idle": 0}
    wanted["(base)"] = rows["y"].mean()
    assert explained["contribution"].to_dict() == pytest.approx(wanted, abs=0.03)
    assert set(explained["row"]) == {1}


def test_a_single_tree_shows_its_path_in_words(demo_run, command):
    arguments = demo_run("titanic").folder, PASSENGERS, "--model", "tree_depth_4"
    printed = command("explain", *arguments, "--where", "PassengerId = 903").stdout
    assert "PassengerId 903" in printed
    assert "Title is Mr? Yes: Mr." in printed
    assert "0.566 Died and 0.434 Survived" in printed


def test_csv_and_json_hold_the_same_figures(shop_run, new_file, command):
    arguments = shop_run("binary").folder, new_file, "--model", "tree", "--where", "staff > 7"
    lines = pd.read_csv(io.StringIO(command("explain", *arguments, "--format", "csv").stdout))
    records = json.loads(command("explain", *arguments, "--format", "json").stdout)
    assert len(records) == lines["row"].nunique() > 1
    for record in records:
        own = lines[lines["row"] == record["row"]]
        parts = [record["base"], *(part["contribution"] for part in record["contributions"])]
        assert list(own["contribution"]) == pytest.approx(parts)
        assert own["path"].iloc[0] == " ".join(record["path"])


@pytest.mark.parametrize("where", ["stafff > 1", "staff >", "true); drop table source; select (1"])
def test_a_bad_condition_is_explained(shop_run, new_file, where):
    with pytest.raises(WoodduckError, match="--where"):
        shop_run("binary").explain(new_file, where)


def test_a_condition_that_picks_nothing_says_so(shop_run, new_file):
    explained = shop_run("binary").explain(new_file, "shop_id < 0")
    assert explained.empty
    assert "No row" in explained.attrs["messages"][-1]


def test_the_titanic_demo_walks_passenger_903_to_his_leaf(demo_run):
    run = demo_run("titanic")
    leaf = run.query("from row_paths join tree_nodes using (model, node) where feature is null")
    assert list(leaf["name"]) == ["PassengerId 903"]
    assert list(leaf["value"][0]) == pytest.approx([0.566, 0.434], abs=5e-4)
    assert "0.566 Died and 0.434 Survived" in run.report.read_text(encoding="utf-8")


def test_without_rows_to_predict_a_walk_follows_the_source(tmp_path):
    models = [{"name": "tree", "estimator": "DecisionTreeRegressor", "params": {"max_depth": 2}}]
    walks = [{"model": "tree", "where": "shop_id in (1003, 1007)"}]
    run = fit_shops(tmp_path, "regression", models=models, walks=walks)
    steps = run.query("select _row, count(*) from row_paths group by all order by all")
    assert steps.to_numpy().tolist() == [[3, 3], [7, 3]]
