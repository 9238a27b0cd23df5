"""The estimators fit what a run fits, and behave as scikit-learn's own do."""

import pickle
import subprocess
import sys
import tempfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import estimator_checks_generator

from woodduck import WoodduckClassifier, WoodduckError, WoodduckRegressor

LINE = [{"name": "line", "estimator": "Ridge", "params": {"alpha": 1e-6}}]
LOGISTIC = [{"name": "line", "estimator": "LogisticRegression"}]
# The checks that fit nothing, or once. tests/benchmarks/estimators.py runs them all.
QUICK_CHECKS = {
    "check_all_zero_sample_weights_error",
    "check_classifiers_regression_target",
    "check_complex_data",
    "check_do_not_raise_errors_in_init_or_set_params",
    "check_estimator_sparse_tag",
    "check_estimators_empty_data_messages",
    "check_estimators_unfitted",
    "check_fit1d",
    "check_get_params_invariance",
    "check_n_features_in_after_fitting",
    "check_no_attributes_set_in_init",
    "check_parameters_default_constructible",
    "check_requires_y_none",
    "check_set_params",
    "check_supervised_y_no_nan",
}


def tickets(rows=300, seed=0):
    random = np.random.default_rng(seed)
    agent, urgent = random.integers(0, 70, rows), random.random(rows) < 0.4
    filler = np.array(["the", "printer", "screen", "again", "today", "please", "look", "broken"])
    words = [" ".join(random.choice(filler, 6)) for _ in range(rows)]
    size = random.integers(1, 30, rows)
    table = pd.DataFrame(
        {
            "ref": [f"T{seed}-{n:05}" for n in range(rows)],
            "agent": [f"a{n}" for n in agent],
            "size": size,
            "wait": np.where(random.random(rows) < 0.1, np.nan, random.normal(5, 1, rows)),
            "opened": pd.Timestamp("2024-01-01") + pd.to_timedelta(size % 2, "D"),
            "note": [f"{text} {'urgent' * int(u)}" for text, u in zip(words, urgent, strict=True)],
        }
    )
    return table, pd.Series(20 + size + agent % 7 + 15 * urgent + random.normal(0, 1, rows))


def numbers(rows=60):
    cells = np.random.default_rng(0).normal(size=(rows, 3))
    return pd.DataFrame(cells, columns=["a", "b", "c"])


@pytest.fixture(scope="module")
def fitted():
    return WoodduckRegressor(models=LINE).fit(*tickets())


def test_it_predicts_what_a_run_does(fitted, fit):
    (table, hours), (new, actual) = tickets(), tickets(100, seed=1)
    run = fit(table.assign(y=hours), target="y", models=LINE, effort="standard")
    assert (fitted.model_, fitted.excluded_) == (run.summary["model"], run.summary["excluded"])
    np.testing.assert_allclose(fitted.predict(new), run.predict(new).prediction, rtol=1e-6)
    # Without the note's words, it would be near 0.55.
    assert fitted.score(new, actual) > 0.9


def test_its_own_models_are_chosen_and_blended():
    table = numbers(150)
    amounts = table.a + 3 * (table.b > 0) + table.c**2
    model = WoodduckRegressor(effort="quick").fit(table[:100], amounts[:100])
    assert model.model_ == "blend"
    assert model.score(table[100:], amounts[100:]) > 0.8


def test_columns_are_found_by_name_in_any_kind_of_frame(fitted):
    new = tickets(30, seed=1)[0]
    expected = fitted.predict(new)
    shuffled = new.iloc[:, ::-1].drop(columns="ref").assign(more=1).rename_axis("size_2")
    for same in (shuffled, pl.from_pandas(new), pa.table(new), new.to_numpy()):
        np.testing.assert_allclose(fitted.predict(same), expected)
    halves = new.assign(size=new["size"] + 0.5 * (new.index == 0))
    np.testing.assert_allclose(fitted.predict(halves)[1:], expected[1:])
    with pytest.raises(ValueError, match="lack columns that the model needs: 'size'") as raised:
        fitted.predict(new.drop(columns="size"))
    assert isinstance(raised.value, WoodduckError)


def test_a_pickle_has_no_training_rows_and_predicts_in_a_new_process(fitted, tmp_path):
    new = tickets(20, seed=1)[0]
    assert b"T0-00" not in pickle.dumps(fitted)
    (tmp_path / "kept").write_bytes(pickle.dumps((fitted, new)))
    code = "import pickle; m, x = pickle.load(open('kept', 'rb')); print(*m.predict(x))"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    np.testing.assert_allclose(np.array(printed.split(), float), fitted.predict(new))


def test_labels_go_by_place_and_no_file_is_left(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    table = numbers().rename(columns={"b": "y", "c": "sample_weight"})
    labels = np.where(table.a + table.y / 4 > 0, "1.0", "01")
    labels[:3] = "NA"
    given = pd.Series(labels, index=table.index[::-1], dtype="category")
    model = WoodduckClassifier(models=LOGISTIC)
    model.fit(pl.from_pandas(table), given, sample_weight=list(labels != "NA"))
    assert list(model.classes_) == ["01", "1.0", "NA"]
    assert (model.predict(table) == labels).mean() > 0.85
    assert not model.predict_proba(table)[:, 2].any()
    assert model.fit(table, (table.a > table.y).astype("boolean")).classes_.dtype == bool
    assert list(tmp_path.iterdir()) == []


def test_a_leak_is_left_out_unless_it_is_all_there_is_or_has_no_name():
    table, model = numbers(), WoodduckRegressor(models=LINE)
    with pytest.warns(UserWarning, match="a is left out, as it gives the answer away"):
        assert list(model.fit(table, 2 * table.a).excluded_) == ["a"]
    with pytest.warns(UserWarning, match="All were kept"):
        assert model.fit(table[["a"]], 2 * table.a).score(table, 2 * table.a) > 0.999
    assert model.fit(table.to_numpy(), 2 * table.a).score(table.to_numpy(), 2 * table.a) > 0.999
    assert not hasattr(model, "feature_names_in_")


@pytest.mark.parametrize(
    ("table", "labels", "reason", "shares"),
    [
        (numbers(4), list("abbb"), "fewer than 10 rows", [0.25, 0.75]),
        (numbers(20), [True] * 20, "y has one value", [1]),
        (np.ones((20, 2)), list("abbb") * 5, "Every row gets the same", [0.25, 0.75]),
    ],
)
def test_with_nothing_to_learn_it_warns_and_guesses(table, labels, reason, shares):
    with pytest.warns(UserWarning, match=reason):
        model = WoodduckClassifier().fit(table, labels)
    np.testing.assert_allclose(model.predict_proba(table), [shares] * len(labels))
    assert set(model.predict(table)) == {labels[-1]}


def test_a_search_tunes_it_inside_a_pipeline():
    table = numbers()
    pipeline = make_pipeline(StandardScaler(), WoodduckRegressor(models=LINE))
    grid = {"woodduckregressor__drop": ["x0", "x2"]}
    search = GridSearchCV(pipeline, grid, cv=2, refit=False).fit(table, table.a + table.b / 9)
    assert search.best_params_ == {"woodduckregressor__drop": "x2"}
    assert search.best_score_ > 0.99


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator", [WoodduckClassifier(models=LOGISTIC), WoodduckRegressor(models=LINE)]
)
def test_scikit_learns_quick_checks_pass(estimator):
    checks = {check.func.__name__: check for _, check in estimator_checks_generator(estimator)}
    assert QUICK_CHECKS - checks.keys() <= {"check_classifiers_regression_target"}
    for name in QUICK_CHECKS & checks.keys():
        checks[name](clone(estimator))
