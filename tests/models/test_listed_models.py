"""A study's own models are scikit-learn's, even once they are stored as tables."""

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, linear_model, tree

from tables import findings, homes, one
from woodduck import WoodduckError

SMALL = {"n_estimators": 8}
REGRESSORS = [
    (linear_model.LinearRegression, {}),
    (linear_model.Ridge, {"alpha": 50}),
    (linear_model.Lasso, {"alpha": 2}),
    (
        tree.DecisionTreeRegressor,
        {"ccp_alpha": 5, "min_impurity_decrease": 0.1, "criterion": "absolute_error"},
    ),
    (tree.DecisionTreeRegressor, {"max_leaf_nodes": 20, "max_features": 1}),
    (ensemble.RandomForestRegressor, SMALL),
    (ensemble.ExtraTreesRegressor, SMALL),
    (ensemble.GradientBoostingRegressor, SMALL),
    (ensemble.HistGradientBoostingRegressor, {"max_iter": 20, "loss": "poisson"}),
]
CLASSIFIERS = [
    (linear_model.LogisticRegression, {"C": 0.1, "max_iter": 1000}),
    (tree.DecisionTreeClassifier, {"criterion": "entropy", "class_weight": "balanced"}),
    (ensemble.RandomForestClassifier, SMALL),
    (ensemble.GradientBoostingClassifier, SMALL),
    (ensemble.HistGradientBoostingClassifier, {"max_iter": 20}),
]


def listed(pairs):
    return [
        {"name": f"m{n}", "estimator": kind.__name__, "params": params}
        for n, (kind, params) in enumerate(pairs)
    ]


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_stored_models_predict_as_scikit_learn_does(fit, classes):
    table, pairs = homes().drop(columns="district"), CLASSIFIERS if classes else REGRESSORS
    if classes:
        table["price"] = pd.qcut(table.price, classes, labels=False)
    run = fit(table, target="price", models=listed(pairs))
    # Models read columns in the order of their names.
    # Values on a 0.1 grid fall exactly on thresholds, where 32-bit rounding decides.
    new = homes(1000, seed=1)[["age", "area"]]
    for name, (kind, params) in zip((model["name"] for model in listed(pairs)), pairs, strict=True):
        own = kind(**params)
        own.set_params(**{"random_state": 0} if "random_state" in own.get_params() else {})
        own.fit(table[["age", "area"]].to_numpy(float), table.price)
        ours = run.predict(new, model=name)
        if classes:
            np.testing.assert_allclose(
                ours.filter(like="probability_"), own.predict_proba(new.to_numpy(float)), atol=1e-4
            )
        else:
            np.testing.assert_allclose(ours.prediction, own.predict(new.to_numpy(float)), rtol=1e-6)


@pytest.mark.parametrize("pairs", [REGRESSORS, CLASSIFIERS])
def test_every_model_takes_categories_blanks_and_an_empty_column(fit, pairs):
    table = homes().assign(lone=[1.5] + [np.nan] * 299)
    table.loc[::7, "area"] = np.nan
    table.loc[::9, "district"] = None
    if pairs is CLASSIFIERS:
        table["price"] = pd.qcut(table.price, 3, labels=list("abc")).astype(str)
    models = [model | {"one_hot": ["age"] * (n % 2)} for n, model in enumerate(listed(pairs))]
    run = fit(table, target="price", models=models)
    assert not findings(run, "failed_model")
    assert one(run, "select count(*) from tree_nodes where len(levels) > 0") > 0


def test_one_failing_model_is_named_and_the_others_go_on(fit):
    table = homes().assign(price=lambda t: t.price - 300)
    run = fit(table, target="price", models=listed([REGRESSORS[0], REGRESSORS[-1]]))
    assert run.summary["model"] == "m0"
    assert "m1 could not be fitted" in findings(run, "failed_model")[0]["message"]
    with pytest.raises(WoodduckError, match=r"(?s)No model could be fitted.*m0: "):
        fit(table, target="price", models=listed(REGRESSORS[-1:]))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"estimator": "Rigde"}, "Did you mean 'Ridge'"),
        ({"estimator": "LogisticRegression"}, "does not fit a regression task"),
        (
            {"estimator": "Ridge", "params": {"alhpa": 1}},
            "no parameter 'alhpa'. Did you mean 'alpha'",
        ),
        ({"estimator": "Ridge", "params": {"alpha": -1}}, "'alpha' parameter of Ridge must be"),
        ({"estimator": "Ridge", "one_hot": ["aeg"]}, "Did you mean 'age'"),
        (
            {"estimator": "Ridge", "parms": {}},
            r"Unknown key 'parms' under \[models\]. Did you mean 'params'",
        ),
    ],
)
def test_a_mistaken_model_is_explained(fit, model, message):
    with pytest.raises(WoodduckError, match=message):
        fit(homes(), target="price", models=[{"name": "mine"} | model])
