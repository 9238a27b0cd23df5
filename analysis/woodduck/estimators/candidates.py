"""Which estimators can be fitted, and what describes one model to fit."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from woodduck.estimators.model import Transform
from woodduck.tasks.metrics import Metric

Kind = Literal["baseline", "linear", "tree", "forest", "boosting"]
BASELINE, BLEND, WITHOUT_SUSPECTS = "baseline", "blend", "without_suspects"


@dataclass(frozen=True)
class Estimator:
    module: str
    kind: Kind
    description: str
    classifies: bool = False


def _pair(stem: str, module: str, kind: Kind, description: str) -> dict[str, Estimator]:
    return {
        f"{stem}Regressor": Estimator(module, kind, description),
        f"{stem}Classifier": Estimator(module, kind, description, classifies=True),
    }


ESTIMATORS = {
    **_pair("Dummy", "dummy", "baseline", "The same guess for every row"),
    "LinearRegression": Estimator("linear_model", "linear", "Linear regression"),
    "Ridge": Estimator("linear_model", "linear", "Ridge regression"),
    "Lasso": Estimator("linear_model", "linear", "Lasso regression"),
    "ElasticNet": Estimator("linear_model", "linear", "Elastic-net regression"),
    "PoissonRegressor": Estimator("linear_model", "linear", "Poisson regression"),
    "GammaRegressor": Estimator("linear_model", "linear", "Gamma regression"),
    "TweedieRegressor": Estimator("linear_model", "linear", "Tweedie regression"),
    "LogisticRegression": Estimator("linear_model", "linear", "Logistic regression", True),
    **_pair("DecisionTree", "tree", "tree", "One decision tree"),
    **_pair("RandomForest", "ensemble", "forest", "A random forest"),
    **_pair("ExtraTrees", "ensemble", "forest", "A forest of randomised trees"),
    **_pair("GradientBoosting", "ensemble", "boosting", "Gradient-boosted trees"),
    **_pair("HistGradientBoosting", "ensemble", "boosting", "Gradient-boosted trees"),
}


_LIMITS = {
    "max_depth": "depth {}",
    "max_leaf_nodes": "at most {} leaves",
    "min_samples_leaf": "at least {} rows a leaf",
    "min_samples_split": "{} rows to split",
    "max_features": "{} features a question",
    "min_impurity_decrease": "gains of at least {}",
    "min_weight_fraction_leaf": "at least {} of the weight a leaf",
    "ccp_alpha": "pruned at {}",
}


@dataclass(frozen=True)
class Candidate:
    """A model to fit. Only those that woodduck picks itself use the fields after `left_out`."""

    name: str
    estimator: str
    params: Mapping[str, Any] = field(default_factory=dict)
    transform: Transform = None
    # Features to read as categories: a column for each level, unless they are `regrouped`.
    one_hot: tuple[str, ...] = ()
    # The target's classes, which `params` may name, and features that the model must not read.
    labels: tuple[str, ...] = ()
    left_out: frozenset[str] = frozenset()
    # Scale and bend a linear model's inputs; bin those of an ensemble.
    prepared: bool = False
    # Boosting: order a category's levels by their target, rather than regroup them at each split.
    ordered_levels: bool = False
    # The parameter that validation sets, and for a linear model the values to try, in order.
    tuned: str | None = None
    path: tuple[float, ...] = ()
    most_rows: int | None = None
    lowest: float | None = None
    # Boosting: the time that one validation fit may take.
    seconds: float | None = None
    # The power of the Tweedie deviance that it is fitted for, through a log link.
    power: float | None = None
    # On a log scale: hold it to the range of its rows; and make its total theirs.
    bounded: bool = False
    recentred: bool = False
    # A naive guess: the offset that it repeats, and what that is in words.
    repeats: tuple[str, str] | None = None

    @property
    def kind(self) -> Kind:
        return ESTIMATORS[self.estimator].kind

    @property
    def regrouped(self) -> list[str]:
        """The features that histogram boosting is told to read as categories of its own."""
        named = self.params.get("categorical_features")
        return named if isinstance(named, list) else []

    @property
    def description(self) -> str:
        if self.repeats:
            return self.repeats[1][:1].upper() + self.repeats[1][1:]
        words = ESTIMATORS[self.estimator].description
        if self.kind == "linear" and self.prepared:
            words += ", with slopes that can change"
        elif self.kind == "tree":
            limits = [
                text.format(self.params[key])
                for key, text in _LIMITS.items()
                if self.params.get(key)
            ]
            words += f", {', '.join(limits) or 'grown in full'}"
        elif self.kind == "boosting" and self.params.get("max_leaf_nodes"):
            words += f" of {self.params['max_leaf_nodes']} leaves"
        if self.transform:
            words += ", on log1p of the target" + (", re-centred" if self.recentred else "")
        has_one_hot = len(self.one_hot) > len(self.regrouped)
        return words + (", with one-hot columns" if has_one_hot else "")


def baseline(metric: Metric, repeats: tuple[str, str] | None = None) -> Candidate:
    """The best constant guess under the metric, or else the naive guess that an offset holds."""
    name = repeats[0].removeprefix("_") if repeats else BASELINE
    if not metric.is_for_regression:
        return Candidate(name, "DummyClassifier", repeats=repeats)
    params = {"strategy": "median" if metric.best_constant == "median" else "mean"}
    return Candidate(name, "DummyRegressor", params, metric.transform, repeats=repeats)
