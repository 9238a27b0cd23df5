"""Every estimator that can be fitted, by its name in study.toml."""

from collections.abc import Mapping
from typing import Any

from woodduck.models.backends.c45 import C45
from woodduck.models.backends.chaid import Chaid
from woodduck.models.backends.light import LightBoosting, lightgbm_loads
from woodduck.models.backends.linear import GeneralisedLinear, Linear, Logistic
from woodduck.models.backends.naive import Dummy
from woodduck.models.backends.trees import Cart, GradientBoosting, HistogramBoosting
from woodduck.models.candidates import Backend, Candidate, Kind
from woodduck.tasks.task import Task


def _both(backend: type[Backend], stem: str, kind: Kind, words: str) -> tuple[Backend, Backend]:
    return backend(f"{stem}Regressor", kind, words), backend(f"{stem}Classifier", kind, words, True)


BACKENDS = {
    backend.estimator: backend
    for backend in (
        *_both(Dummy, "Dummy", "baseline", "The same guess for every row"),
        Linear("LinearRegression", "linear", "Linear regression"),
        Linear("Ridge", "linear", "Ridge regression"),
        Linear("Lasso", "linear", "Lasso regression"),
        Linear("ElasticNet", "linear", "Elastic-net regression"),
        GeneralisedLinear("PoissonRegressor", "linear", "Poisson regression"),
        GeneralisedLinear("GammaRegressor", "linear", "Gamma regression"),
        GeneralisedLinear("TweedieRegressor", "linear", "Tweedie regression"),
        Logistic("LogisticRegression", "linear", "Logistic regression", classifies=True),
        *_both(Cart, "DecisionTree", "tree", "One decision tree"),
        C45("C45", "tree", "One C4.5 tree", classifies=True),
        Chaid("CHAID", "tree", "One CHAID tree"),
        *_both(Cart, "RandomForest", "forest", "A random forest"),
        *_both(Cart, "ExtraTrees", "forest", "A forest of randomised trees"),
        *_both(GradientBoosting, "GradientBoosting", "boosting", "Gradient-boosted trees"),
        *_both(HistogramBoosting, "HistGradientBoosting", "boosting", "Gradient-boosted trees"),
    )
}


def backend_for(task: Task, stem: str) -> Backend:
    return BACKENDS[stem + ("Classifier" if task.classifies else "Regressor")]


def own_booster(
    name: str, params: Mapping[str, Any], *, classifies: bool = False, **refinements: Any
) -> Candidate:
    """`params` go by scikit-learn's names, as it stands in where LightGBM can't be loaded.

    `refinements` are LightGBM's alone.
    """
    backend = BACKENDS["HistGradientBoosting" + ("Classifier" if classifies else "Regressor")]
    if lightgbm_loads():
        backend = LightBoosting("LightGBM", "boosting", backend.words, classifies)
    else:
        refinements = {"early_stopping": False}
    return Candidate(name, backend, {**params, **refinements}, prepared=True, ordered_levels=True)
