"""A run hands over the features that its models read."""

import numpy as np
import pandas as pd
import pytest

import woodduck
from tables import homes

LINE = [{"name": "line", "estimator": "LinearRegression"}]


def streets(rows=300, seed=0):
    table = homes(rows, seed)
    street = np.random.default_rng(seed).integers(0, 90, rows)
    table["advert"] = np.where(
        table.area > 100, "a roomy home at number ", "a snug home at number "
    )
    table["advert"] += table.age.astype(str)
    return table.assign(street=[f"s{n}" for n in street], double=2 * table.price)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    table = streets()
    table.loc[5, "price"] = np.nan
    options = {"models": LINE, "pdf": False, "threads": 1, "effort": "quick"}
    return woodduck.run(table, target="price", out=tmp_path_factory.mktemp("out"), **options)


def test_features_keep_the_rows_and_give_the_runs_predictions(run):
    new = streets(40, seed=1).set_axis([7] * 20 + list(range(20, 0, -1)))
    features = run.transform(new)
    assert features.index.equals(new.index)
    read = run.query("select feature from feature_columns where kind notnull order by position")
    assert list(features) == list(read.feature)
    assert not {"price", "double"} & set(features)
    [score] = run.query("select feature from feature_columns where recipe = 'words'").feature
    assert features[score].corr(features.area) > 0.5
    design = pd.get_dummies(features).assign(start=1).to_numpy(float)
    predicted = run.predict(new).prediction
    np.testing.assert_allclose(design @ np.linalg.lstsq(design, predicted)[0], predicted, rtol=1e-6)


def test_categories_are_trainings_whatever_the_rows_hold(run):
    new = streets(3, seed=1).assign(district=["west", "moon", None])
    district = run.transform(new).district
    assert district.iloc[:2].tolist() == ["west", "(other)"]
    assert pd.isna(district[2])
    assert district.dtype == run.training_features().district.dtype
    assert run.transform(new.iloc[:0]).shape == (0, run.transform(new).shape[1])


def test_training_features_never_saw_their_own_target(run):
    training, again = run.training_features(), run.transform(streets()).drop(index=5)
    assert list(training) == [*again, "price"]
    np.testing.assert_array_equal(training.price, streets().price.drop(index=5))
    np.testing.assert_array_equal(training.area, again.area)
    # A street says nothing of the price.
    query = "select feature from feature_columns where recipe = 'effect' and sources = ['street']"
    [effect] = run.query(query).feature
    assert training[effect].corr(training.price) < 0.15 < again[effect].corr(training.price)


def test_an_unknown_target_is_refused(run):
    with pytest.raises(woodduck.WoodduckError, match=r"no target 'cost'\. It has 'price'"):
        run.transform(streets(3), target="cost")
