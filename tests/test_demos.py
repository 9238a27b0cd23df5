"""The demos reproduce their textbook figures."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import train_test_split

from tables import holdout_score, one


@pytest.mark.xdist_group("bike")
class TestBike:
    def test_the_holdout_is_that_of_train_test_split(self, demo_run):
        held = demo_run("bike").query("select _row from splits where part = 'holdout'")._row
        assert set(held) == set(train_test_split(range(10886), test_size=0.3, random_state=0)[1])

    @pytest.mark.parametrize(
        ("model", "metric", "expected", "digits"),
        [
            ("linear", "rmse", 140.8996, 4),
            ("linear", "mae", 105.9244, 4),
            ("linear", "rmsle", 1.2835, 4),
            ("log_linear", "rmsle", 1.017, 3),
            ("one_hot_linear", "rmsle", 0.590, 3),
            ("one_hot_ridge", "rmsle", 0.590, 3),
            ("one_hot_lasso", "rmsle", 0.635, 3),
        ],
    )
    def test_linear_scores(self, demo_run, model, metric, expected, digits):
        assert round(holdout_score(demo_run("bike"), model, metric), digits) == expected

    def test_ensembles_do_far_better(self, demo_run):
        assert holdout_score(demo_run("bike"), "forest", "rmsle") <= 0.36
        assert holdout_score(demo_run("bike"), "boosted", "rmsle") <= 0.33

    def test_negative_predictions_are_floored_and_counted(self, demo_run):
        query = "select floored from metrics where (model, part, metric) = ('linear', 'holdout', 'rmsle')"
        assert one(demo_run("bike"), query) == 140

    def test_worst_rows_of_the_straight_line(self, demo_run):
        worst = demo_run("bike").query(
            "select actual, round(predicted) from predictions where model = 'linear' "
            "order by abs(actual - predicted) desc limit 4"
        )
        assert worst.to_numpy().tolist() == [[890, 322], [884, 327], [798, 241], [745, 194]]

    def test_the_docs_query_gives_the_widely_quoted_rmsle(self, demo_run, request):
        page = (request.config.rootpath / "docs" / "demos.md").read_text(encoding="utf-8")
        found = demo_run("bike").query(page.split("```sql\n")[1].split("```")[0]).iloc[0]
        assert (round(found.rmsle, 4), found.left_out) == (1.1647, 136)


@pytest.mark.xdist_group("titanic")
class TestTitanic:
    def test_the_depth_4_tree_is_the_reference_tree(self, demo_run, shared_data):
        expected = pd.read_csv(shared_data / "seed" / "titanic_tree_depth4.csv")
        nodes = demo_run("titanic").query(
            "select node, parent, feature, threshold, round(impurity, 6) as gini, samples, "
            "round(value[1] * samples) as died, round(value[2] * samples) as survived "
            "from tree_nodes where model = 'tree_depth_4' order by node"
        )
        assert nodes.feature.fillna("").tolist() == expected.feature.fillna("").tolist()
        numbers = expected.columns.drop("feature")
        np.testing.assert_allclose(nodes[numbers].astype(float), expected[numbers], atol=1e-6)

    def test_the_root(self, demo_run):
        root = (
            demo_run("titanic")
            .query("from tree_nodes where model = 'tree_depth_4' and node = 0")
            .iloc[0]
        )
        assert np.round(np.array(root.value) * root.samples).tolist() == [549, 342]
        assert root.impurity == pytest.approx(0.473013, abs=1e-6)

    def test_the_full_tree_is_larger_and_worse(self, demo_run):
        run = demo_run("titanic")
        size = run.query(
            "select count(*), count_if(feature is null), max(depth) from tree_nodes where model = 'tree_full'"
        )
        assert size.iloc[0].tolist() == [281, 141, 14]
        scores = run.query(
            "select model, value from metrics where part = 'cv' and metric = 'accuracy'"
        )
        scores = scores.set_index("model").value
        assert scores["tree_full"] < scores["tree_depth_4"]

    def test_passenger_903_and_the_often_quoted_answer(self, demo_run):
        run = demo_run("titanic")
        assert len(pd.read_csv(run.folder / "predictions.csv")) == 418
        passenger = {
            "Pclass": 1,
            "Name": "Jones, Mr. Charles",
            "Sex": "male",
            "SibSp": 0,
            "Parch": 0,
        }
        # At 50 he is in age bin 3, where re-fitting the bins on the test file puts him at 46.
        rows = pd.DataFrame(
            [passenger | {"Fare": 26.0, "Embarked": "S", "Age": age} for age in (46.0, 50.0)]
        )
        chances = run.predict(rows, model="tree_depth_4")[["probability_0", "probability_1"]]
        assert chances.round(3).to_numpy().tolist() == [[0.566, 0.434], [0.8, 0.2]]

    def test_three_algorithms_are_set_side_by_side(self, demo_run, page_text):
        text = page_text(demo_run("titanic"))
        assert "test rows marked Survived" in text
        assert "CART and CHAID ask first about Title" in text
        assert "C4.5 asks first about Sex, with 2 answers." in text

    def test_codes_show_by_name(self, demo_run):
        page = demo_run("titanic").report.read_text(encoding="utf-8")
        assert all(word in page for word in ("Died", "Survived", "Title is Mr"))


def test_quadratic_steps(demo_run):
    run = demo_run("quadratic")

    def cuts(model):
        query = (
            f"select threshold from tree_nodes where model = '{model}' and feature = 'x' order by 1"
        )
        return run.query(query).threshold.round(6).tolist()

    shallow = [0.091696, 0.197349, 0.771758]
    assert cuts("tree_depth_2") == shallow
    assert cuts("tree_depth_3") == sorted([*shallow, 0.045839, 0.129780, 0.287296, 0.903992])
    root = "select value[1] from tree_nodes where model = 'tree_depth_2' and node = 0"
    assert one(run, root) == pytest.approx(0.353869, abs=1e-6)


def test_retail_lists_the_customers_likeliest_to_lapse_first(demo_run):
    run = demo_run("retail")
    listed = pd.read_csv(run.folder / "predictions.csv")
    assert set(listed.snapshot) == {"2011-12-10"}
    assert listed.probability_true.is_monotonic_decreasing
    assert run.summary["score"] < run.summary["baseline"]


def test_the_bike_forecast_is_for_the_two_blanked_days_and_knows_their_weather(demo_run):
    run = demo_run("bike_forecast")
    assert one(run, "select count(*) from forecasts where time >= '2012-12-30'") == 48
    assert one(run, "select known_columns @> ['temp', 'weather'] from forecast_info")
    assert run.summary["score"] < run.summary["baseline"]
