"""Parameters that name features or labels reach those, wherever a fit puts their columns."""

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, linear_model

from woodduck import WoodduckError
from woodduck.models import fitting
from woodduck.models.candidates import Job
from woodduck.models.inputs import Input, Rows
from woodduck.models.listed import listed_candidates
from woodduck.settings.study import ListedModel
from woodduck.tasks.classification import Classification
from woodduck.tasks.regression import Regression
from woodduck.tasks.task import TargetFacts

BOOSTED = "HistGradientBoostingRegressor"
LABELS = ["low", "Mid", "high"]
TREES = {
    "tree": ("DecisionTreeRegressor", {"max_depth": 6}),
    "forest": ("RandomForestRegressor", {"n_estimators": 3, "max_depth": 6}),
    "boosted": (BOOSTED, {"max_iter": 10}),
}


def plots(rows=400):
    """Everything interacts, and the yield rises and falls with rain. `rare` is empty in a fold."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "rare": [1.5] + [np.nan] * (rows - 1),
            "bed": random.integers(1, 5, rows),
            "Rain": random.uniform(0, 6, rows).round(2),
            "sun": random.uniform(0, 2, rows).round(2),
            "soil": random.choice(["clay", "loam", "sand"], rows),
        }
    )
    factor = (1 + table.sun) * (1 + (table.soil == "loam")) * (1 + table.bed % 2)
    table["crop"] = factor * (table.Rain / 2 + np.sin(table.Rain)) + random.normal(size=rows)
    table.loc[::20, "Rain"] = np.nan
    return table


def task_of(labels):
    return Classification(tuple(labels)) if labels else Regression()


def candidate(estimator, params, labels=(), made_from=None):
    facts = TargetFacts(negative=False, skew=0, counts_events=False, has_exposure=False)
    models = [ListedModel(name="mine", estimator=estimator, params=params)]
    features = ["rain", "rain_level", "sun"]
    return listed_candidates(models, task_of(labels), facts, features, made_from or {})[0]


def fitted(candidate, matrix, target, labels=()):
    inputs = [Input("rain"), Input("rain_level"), Input("sun")]
    return fitting.fit(Job(candidate, Rows(inputs, matrix, target), task_of(labels), 0)).model


def paths(run, model):
    """The features that are asked about on the way to each node."""
    nodes = run.query(
        f"select tree, node, parent, feature from tree_nodes where model = '{model}' order by depth"
    )
    asked = {}
    for node in nodes.dropna(subset="feature").itertuples():
        above = set() if pd.isna(node.parent) else asked[node.tree, node.parent]
        asked[node.tree, node.node] = above | {node.feature}
    return set(map(frozenset, asked.values()))


def test_constraints_hold_among_categories_one_hot_and_empty_columns(fit):
    signs = {"monotonic_cst": {"rain": 1, "sun": -1, "rare": 1}}
    models = [
        {"name": name, "estimator": estimator, "params": params | signs, "one_hot": ["bed"]}
        for name, (estimator, params) in TREES.items()
    ]
    groups = [["rain", "soil"], ["rare"], ["bed", "sun"]]
    for name, params, one_hot in [
        ("grouped", {"interaction_cst": groups}, ["bed"]),
        ("pairs", {"interaction_cst": "pairwise"}, ["bed", "soil"]),
        ("coded", {"interaction_cst": groups, "categorical_features": ["BED"]}, []),
    ]:
        params["max_iter"] = 10
        models.append({"name": name, "estimator": BOOSTED, "params": params, "one_hot": one_hot})
    run = fit(plots(), target="crop", models=models, split="random")

    for column, sign in [("Rain", 1), ("sun", -1)]:
        grid = plots(20).loc[np.repeat(range(20), 25)]
        grid[column] = np.tile(np.linspace(0, 6, 25), 20)
        for name in TREES:
            steps = sign * np.diff(run.predict(grid, name).prediction.to_numpy().reshape(20, 25))
            assert steps.min() >= 0, (name, column)
            assert steps.max() > 0 or sign < 0, name
    for name in ("grouped", "coded"):
        mixed = {path for path in paths(run, name) if len(path) > 1}
        assert mixed == {frozenset({"Rain", "soil"}), frozenset({"bed", "sun"})}
    assert max(map(len, paths(run, "pairs"))) == 2
    asked = run.query("select levels from tree_nodes where model = 'coded' and feature = 'bed'")
    assert any({"1", "3"} <= set(levels) or {"2", "4"} <= set(levels) for levels in asked.levels)


def test_a_column_stands_for_every_feature_that_is_generated_from_it():
    made_from = {"rain": "rain", "rain_level": "rain", "sun": "sun"}
    grouped = candidate(BOOSTED, {"interaction_cst": [["Rain"]]}, made_from=made_from)
    assert grouped.params["interaction_cst"] == [["rain", "rain_level"]]
    rain = np.linspace(0, 6, 200)
    matrix = np.column_stack([rain, rain.round(), np.ones(200)])
    rising = candidate(BOOSTED, {"monotonic_cst": {"rain": 1}}, made_from=made_from)
    assert np.diff(fitted(rising, matrix, np.sin(rain)).predict(matrix)[:, 0]).min() >= 0


@pytest.mark.parametrize("seen", [[0, 1, 2], [1, 2]])
@pytest.mark.parametrize(
    ("kind", "params"),
    [
        (linear_model.LogisticRegression, {}),
        (ensemble.RandomForestClassifier, {"n_estimators": 3, "max_depth": 2}),
        (ensemble.HistGradientBoostingClassifier, {"max_iter": 3}),
    ],
)
def test_class_weights_go_by_label_though_a_fold_lacks_a_class(kind, params, seen):
    random = np.random.default_rng(0)
    matrix, target = random.integers(0, 5, (200, 3)).astype(float), random.choice(seen, 200)
    weights = {"class_weight": {"mid": 9, "low": 2}}
    mine = candidate(kind.__name__, params | weights, labels=LABELS)
    own = kind(**params, random_state=0)
    own.fit(matrix, target, sample_weight=np.array([2, 9, 1])[target])
    predicted = fitted(mine, matrix, target.astype(float), LABELS).predict(matrix)
    np.testing.assert_allclose(predicted[:, seen], own.predict_proba(matrix), atol=1e-3)


@pytest.mark.parametrize(
    ("labels", "constant"),
    [(["no", "yes"], "yes"), (["1", "0"], 0), (["0.0", "1.0"], 1), (["false", "true"], True)],
)
def test_a_constant_guess_goes_by_label(labels, constant):
    params = {"strategy": "constant", "constant": constant}
    guess = candidate("DummyClassifier", params, labels=labels)
    model = fitted(guess, np.zeros((4, 3)), np.array([0.0, 0, 0, 1]), labels)
    assert model.predict(np.zeros((1, 3))).tolist() == [[0, 1]]


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"monotonic_cst": {"rian": 1}}, "monotonic_cst names 'rian'.*Did you mean 'rain'"),
        ({"interaction_cst": [["snu"]]}, "Did you mean 'sun'"),
        ({"categorical_features": ["x"]}, "Choose from 'rain', 'rain_level', 'sun'"),
        ({"class_weight": {"hihg": 2}}, "not a class of the target. Did you mean 'high'"),
        ({"monotonic_cst": [1, 0, 0]}, r'monotonic_cst = \{ "FEATURE" = 1.*from \'rain\''),
        ({"monotonic_cst": {"rain": "up"}}, '"OTHER" = -1'),
        ({"interaction_cst": [[0, 1]]}, "takes names, not positions"),
        ({"interaction_cst": ["rain", "sun"]}, r'\[\["FEATURE", "OTHER"\]'),
        ({"categorical_features": [True, False]}, "takes names, not positions"),
        ({"class_weight": [1, 2, 3]}, "from 'low', 'Mid', 'high'"),
    ],
)
def test_a_wrong_name_or_a_position_says_what_to_write(params, message):
    with pytest.raises(WoodduckError, match=message):
        candidate("HistGradientBoostingClassifier", params, labels=LABELS)


def test_a_category_has_no_order_to_keep():
    rising = candidate(BOOSTED, {"monotonic_cst": {"sun": 1}})
    rows = Rows([Input("sun", ("a", "b"))], np.array([[2.0], [3.0]]), np.array([0.0, 1.0]))
    with pytest.raises(WoodduckError, match="'sun', which this model reads as a category"):
        fitting.fit(Job(rising, rows, Regression(), 0))


def test_a_study_weights_its_classes_by_label(fit):
    table = plots().assign(crop=lambda t: np.where(t.crop > t.crop.quantile(0.8), "rich", "poor"))
    models = [
        {"name": name, "estimator": "LogisticRegression", "params": {"class_weight": weights}}
        for name, weights in [("even", {"poor": 1}), ("eager", {"Rich": 9})]
    ]
    run = fit(table, target="crop", models=models, split="random")
    rich = {
        name: (run.predict(table, name).prediction == "rich").mean() for name in ("even", "eager")
    }
    assert rich["eager"] > rich["even"] + 0.1
