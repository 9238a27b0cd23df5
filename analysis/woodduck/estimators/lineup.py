"""The models that each effort level fits when a study lists none."""

from dataclasses import dataclass, replace
from typing import Any

from woodduck.estimators.candidates import Candidate
from woodduck.estimators.model import Transform


@dataclass(frozen=True)
class Shape:
    """What the line-up may depend on. All of it comes from the training part."""

    rows: int
    inputs: int
    classes: int
    metric: str
    non_negative: bool = False
    skewed: bool = False


def lineup(effort: str, shape: Shape) -> list[Candidate]:
    scale: Transform = "log1p" if shape.metric == "rmsle" else None
    # A skewed target is often a product of its causes, whatever the metric.
    logged: Transform = "log1p" if shape.skewed else scale
    small = shape.rows <= 5000
    candidates = [_linear(shape, logged), readable_tree(shape, scale)]
    if effort == "quick":
        candidates.append(boosting("boosting", shape, scale, 8 if small else 31, 0.12, 250))
    else:
        candidates += [
            _forest(shape, scale),
            boosting("boosting", shape, logged, 6 if small else 16, 0.1, 600),
            boosting("boosting_deep", shape, scale, 15 if small else 63, 0.07, 400),
        ]
    lowest = 0.0 if shape.non_negative and not shape.classes else None
    return [replace(candidate, lowest=lowest) for candidate in candidates]


def scout(shape: Shape, transform: Transform) -> Candidate:
    """A rough model, for the feature search to learn from."""
    leaves = 6 if shape.rows < 1500 else 16
    rough = boosting("scout", shape, transform, leaves, rate=0.25, rounds=40)
    params = {**rough.params, "max_bins": 63, "max_features": 1.0}
    params.pop("loss", None)
    return replace(rough, params=params, ordered_levels=True, tuned=None)


def readable_tree(shape: Shape, transform: Transform) -> Candidate:
    params = {
        "max_depth": 4,
        "min_samples_leaf": max(2, min(shape.rows // 20, 5), shape.rows // 200),
    }
    return Candidate("tree", _named("DecisionTree", shape), params, transform)


def _named(stem: str, shape: Shape) -> str:
    return stem + ("Classifier" if shape.classes else "Regressor")


def _linear(shape: Shape, transform: Transform) -> Candidate:
    most_rows = max(2000, min(30_000, 2_000_000 // (shape.inputs * max(1, shape.classes // 4))))
    if not shape.classes:
        path = (300.0, 30.0, 3.0, 0.3, 0.01)
        return Candidate(
            "linear", "Ridge", {"alpha": 3.0}, transform,
            prepared=True, tuned="alpha", path=path, most_rows=most_rows,
        )  # fmt: skip
    solver = "newton-cholesky" if shape.classes * shape.inputs <= 200 else "lbfgs"
    params = {"solver": solver, "warm_start": True, "max_iter": 100, "tol": 1e-3}
    return Candidate(
        "linear", "LogisticRegression", params,
        prepared=True, tuned="C", path=(0.01, 0.05, 0.25, 1.5, 10.0), most_rows=most_rows,
    )  # fmt: skip


def _forest(shape: Shape, transform: Transform) -> Candidate:
    rows = min(shape.rows, 20_000)
    params = {
        "n_estimators": 50,
        "max_features": 0.4,
        "min_samples_leaf": max(
            3 if shape.classes else 1, rows * max(1, shape.classes // 4) // 3000
        ),
    }
    estimator = _named("ExtraTrees", shape)
    return Candidate("forest", estimator, params, transform, prepared=True, most_rows=20_000)


def boosting(
    name: str, shape: Shape, transform: Transform, leaves: int, rate: float, rounds: int
) -> Candidate:
    params: dict[str, Any] = {
        "max_leaf_nodes": leaves,
        "learning_rate": rate,
        "max_iter": rounds if shape.classes <= 2 else max(15, 2 * rounds // shape.classes),
        "max_features": 0.5,
        "min_samples_leaf": max(2, min(20, shape.rows // 100)),
        "l2_regularization": 1.0,
        "n_iter_no_change": round(2 / rate),
        "early_stopping": False,
    }
    if shape.metric == "mae":
        params["loss"] = "absolute_error"
    estimator = _named("HistGradientBoosting", shape)
    return Candidate(name, estimator, params, transform, prepared=True, tuned="max_iter")
