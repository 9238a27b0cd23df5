"""woodduck's own boosted trees. Each fit checks its arrays against the library's predictions."""

import ctypes
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tables import homes, one
from woodduck.models import fitting
from woodduck.models.backends.light import lightgbm_loads
from woodduck.models.candidates import Job
from woodduck.models.inputs import Input, Rows
from woodduck.models.lineup import Boosting, Shape
from woodduck.tasks import TASKS
from woodduck.tasks.regression import Regression

RECIPE = Boosting("boosting", (12, 12), 0.3, 30, leaf_rows=2, feature_share=1.0)
INPUTS = [Input("x"), Input("gappy"), Input("shop", ("",) * 253)]


def fitted(rows, task, recipe=RECIPE, **changes):
    candidate = recipe.candidate(Shape(len(rows), len(rows.inputs), task, task.plain_loss))
    return fitting.fit(Job(replace(candidate, **changes), rows, task, 0)).model


def matrix(rng, rows, levels=5):
    gappy = np.where(rng.random(rows) < 0.3, np.nan, rng.integers(4, size=rows))
    return np.column_stack([rng.normal(size=rows), gappy, rng.integers(levels, size=rows)])


@given(st.integers(0, 999), st.integers(4, 3000), st.integers(2, 255), st.booleans())
def test_any_mix_of_blanks_levels_and_classes_is_learned(seed, count, levels, ordered):
    rng = np.random.default_rng(seed)
    values = matrix(rng, count, levels)
    target = np.isnan(values[:, 1]) + values[:, 2] % 2
    rows = Rows(INPUTS, values, target, rng.uniform(0.5, 2, count))
    task = TASKS["multiclass"](("a", "b", "c"))
    chances = fitted(rows, task, replace(RECIPE, ordered_levels=ordered)).predict(values)
    assert chances.sum(axis=1) == pytest.approx(1)
    assert (chances.argmax(axis=1) == target).mean() >= np.bincount(
        target.astype(int)
    ).max() / count


@pytest.mark.parametrize(("offset", "unit"), [(1e12, 1), (0, 1e-15), (0, 1e30)])
def test_the_units_of_the_target_do_not_matter(offset, unit):
    values = matrix(np.random.default_rng(0), 500)
    target = np.sign(values[:, 0]) + values[:, 2]
    predicted = fitted(Rows(INPUTS, values, offset + unit * target), Regression()).predict(values)
    assert (predicted[:, 0] - offset) / unit == pytest.approx(target, abs=0.1)


def test_a_wide_table_is_screened_down_to_the_inputs_that_matter():
    values = np.random.default_rng(0).normal(size=(1000, 60))
    rows = Rows([Input(f"x{k}") for k in range(60)], values, values[:, 7] + abs(values[:, 50]))
    read = set(np.flatnonzero(fitted(rows, Regression(), most_inputs=5).movement(60)))
    assert {7, 50} <= read
    assert len(read) <= 5


def test_scikit_learn_stands_in_where_openmp_is_missing(fit, monkeypatch, request, tmp_path):
    def refusing(name, *more, **options):
        if "lib_lightgbm" in str(name):
            raise OSError("libgomp.so.1: cannot open shared object file")
        return load(name, *more, **options)

    usual, load = fit(homes(), target="price", out=tmp_path / "usual"), ctypes.CDLL
    request.addfinalizer(lightgbm_loads.cache_clear)
    lightgbm_loads.cache_clear()
    with monkeypatch.context() as patched:
        patched.setattr(ctypes, "CDLL", refusing)
        assert not lightgbm_loads()
    run = fit(homes(), target="price", effort="standard")
    estimator = "select estimator from models where model = 'boosting'"
    assert one(usual, estimator) == "LightGBM"
    assert one(run, estimator) == "HistGradientBoostingRegressor"
    assert any("install libgomp1" in message for message in run.messages)
    assert not any("OpenMP" in message for message in usual.messages)
    versions = "select versions from run_info"
    assert "lightgbm" in one(usual, versions)
    assert "lightgbm" not in one(run, versions)
    assert run.summary["score"] == pytest.approx(usual.summary["score"], rel=0.1)
