"""Every estimator that can be fitted, by its name in study.toml."""

from woodduck.models.backends.c45 import C45
from woodduck.models.backends.chaid import Chaid
from woodduck.models.backends.linear import GeneralisedLinear, Linear, Logistic
from woodduck.models.backends.naive import Dummy
from woodduck.models.backends.trees import Cart, GradientBoosting, HistogramBoosting
from woodduck.models.candidates import Backend, Kind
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
