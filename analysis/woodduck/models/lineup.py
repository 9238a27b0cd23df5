"""Which models a run tries, where its study lists none."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from woodduck.models.backends import BACKENDS, backend_for, own_booster
from woodduck.models.backends.growing import cases
from woodduck.models.backends.joint import JointCart
from woodduck.models.backends.naive import REPEATING
from woodduck.models.backends.words import WordsAlone
from woodduck.models.candidates import BASELINE, JOINT_TREE, Candidate, Guess
from woodduck.models.inputs import Rows
from woodduck.problem.problem import Problem
from woodduck.runs.workers import Workers
from woodduck.tasks.metric import Metric
from woodduck.tasks.regression import SKEWED
from woodduck.tasks.scale import MEDIAN, Transform
from woodduck.tasks.task import Task
from woodduck.wording.prose import listed as listed_names

# Up to this many rows, smaller trees do as well.
_SMALL_ROWS = 5000
# Each round grows a tree per class, and each split looks at every bin of every input. Past these,
# boosting gets smaller trees or fewer bins.
_MANY_CLASSES, _MANY_INPUTS, _ALL_BINS, _FEW_BINS = 8, 150, 255, 48
# Lines and forests gain little from more rows. A line's cost goes by its cells; a forest is stored
# and exported whole, so each tree's leaves are bounded.
_FEWEST_ROWS, _MOST_ROWS, _MOST_CELLS, _MOST_LEAVES = 2000, 30_000, 2_000_000, 3000
# Newton's method is the quickest up to this many coefficients, as its steps cost their cube.
_NEWTON_COEFFICIENTS = 200
# With fewer rows that have every target, some fold would have none.
_FEWEST_JOINT_ROWS = 20
# Histories lengthen and drift, so a weaker penalty must gain this many standard errors.
_CAUTION_AHEAD = 1.5
# Under a time limit: the share of what is left that goes to fits, the time kept for the report,
# and what the two refits, with more rows and rounds, cost in validation fits.
_FITTING_SHARE, _REPORT_SECONDS, _REFITS = 0.7, 2.0, 4.5
# What keeps a tree of many answers to a page: its limits, and the share of the rows in a leaf.
_WIDE_TREES = {
    "c45": ({"max_depth": 4, "max_branches": 8}, 0.015),
    "chaid": ({"max_depth": 3}, 0.04),
}


@dataclass(frozen=True)
class Shape:
    """What the line-up may depend on. All of it comes from the training part."""

    rows: int
    inputs: int
    task: Task
    metric: Metric
    non_negative: bool = False
    skewed: bool = False
    has_exposure: bool = False
    # Whether each row has a moment, so that the model is for later rows than it learns from.
    looks_ahead: bool = False
    # The study's choice of tree, and what a row counts for in C4.5 and CHAID, on average.
    tree: str = "cart"
    row_cases: float = 1.0

    @property
    def power(self) -> float | None:
        """The Tweedie power that models are fitted for. A rate's expected value is Poisson's."""
        is_rate = self.has_exposure and self.non_negative and self.metric.rewards_totals
        return self.metric.power or (1.0 if is_rate else None)

    @property
    def logged(self) -> Transform:
        """A skewed target is often a product of its causes, whatever the metric."""
        is_product = self.skewed and not (self.power or self.has_exposure)
        return "log1p" if is_product else self.metric.transform


@dataclass(frozen=True)
class Boosting:
    name: str
    # For small tables, and for the others.
    leaves: tuple[int, int]
    rate: float
    rounds: int
    leaf_rows: int
    feature_share: float = 0.5
    ordered_levels: bool = True
    # Whether it models a skewed target's ratios, rather than its differences.
    ratios: bool = False
    bins: int = _ALL_BINS
    refinements: Mapping[str, Any] = field(default_factory=dict)
    # Past this many rows, it adds too little to a blend for what it costs.
    worth_up_to: float = np.inf

    def candidate(self, shape: Shape) -> Candidate:
        leaves, rounds, rate = self.leaves[shape.rows > _SMALL_ROWS], self.rounds, self.rate
        if shape.task.outputs > 2:
            rounds = max(25, min(rounds, 3 * rounds // shape.task.outputs))
        if shape.task.outputs > _MANY_CLASSES:
            leaves, rate = max(4, leaves // 3), min(2 * rate, max(rate, 0.15))
        bins = self.bins if shape.inputs <= _MANY_INPUTS else min(self.bins, _FEW_BINS)
        params: dict[str, Any] = {
            "max_leaf_nodes": leaves,
            "learning_rate": rate,
            "max_iter": rounds,
            "max_features": self.feature_share,
            "max_bins": bins,
            "min_samples_leaf": max(2, min(self.leaf_rows, shape.rows // 100)),
            "l2_regularization": 1.0,
            "n_iter_no_change": round(2 / rate),
        }
        transform = shape.logged if self.ratios else shape.metric.transform
        if shape.power:
            params["loss"] = "poisson" if shape.power == 1 else "tweedie"
        elif shape.metric.best_constant == MEDIAN:
            params["loss"] = "absolute_error"
        return replace(
            own_booster(self.name, params, classifies=shape.task.classifies, **self.refinements),
            transform=transform,
            ordered_levels=self.ordered_levels or bins < _ALL_BINS,
            tuned="max_iter",
            power=shape.power,
        )


# A rough model, for the feature search to learn from and for the learning curve.
ROUGH = Boosting("rough", (12, 24), 0.25, 40, leaf_rows=20, feature_share=1.0, bins=63)
_SHALLOW = Boosting("boosting", (6, 16), 0.12, 400, leaf_rows=20, ordered_levels=False, ratios=True)
_DEEP = Boosting("boosting_deep", (20, 40), 0.08, 400, leaf_rows=4, feature_share=0.6)
_RANDOM = Boosting(
    "boosting_random",
    (20, 40),
    0.12,
    240,
    leaf_rows=4,
    feature_share=0.8,
    refinements={"extra_trees": True},
)
_VARIED = Boosting(
    "boosting_varied",
    (12, 31),
    0.04,
    1200,
    leaf_rows=3,
    feature_share=1.0,
    ratios=True,
    refinements={"feature_fraction": 0.5},
)
_SMOOTH = Boosting(
    "boosting_smooth",
    (16, 31),
    0.04,
    1200,
    leaf_rows=4,
    feature_share=0.6,
    refinements={"path_smooth": 3},
)
_BOOSTING = {
    "quick": [Boosting("boosting", (16, 31), 0.13, 200, leaf_rows=4, feature_share=0.6)],
    "standard": [_SHALLOW, _DEEP, replace(_RANDOM, worth_up_to=_SMALL_ROWS)],
    "best": [
        replace(_SHALLOW, rate=0.04, rounds=1400),
        replace(_DEEP, rate=0.03, rounds=1200),
        replace(_RANDOM, rate=0.05, rounds=1200),
        _VARIED,
        _SMOOTH,
    ],
}
# What a booster reads of a wide table.
_MOST_INPUTS = {"quick": 150, "standard": 200, "best": None}
# For small tables, and for the others.
_FOREST_TREES = {"quick": (20, 0), "standard": (32, 24), "best": (150, 80)}


def shape_of(problem: Problem, rows: Rows) -> Shape:
    target, facts = rows.target, problem.target.facts
    # Models of a rate have no plain form to fall back on, if only the holdout goes negative.
    non_negative = not (problem.task.classifies or target.min() < 0)
    non_negative &= not (facts.has_exposure and facts.negative)
    centred = (target - target.mean()) / (target.std() or 1.0)
    skewed = non_negative and bool((centred**3).mean() >= SKEWED)
    inputs = sum(not read.offset for read in rows.inputs)
    shape = Shape(len(rows), inputs, problem.task, problem.metric, non_negative, skewed)
    shape = replace(shape, tree=problem.study.tree or "cart", row_cases=float(cases(rows).mean()))
    return replace(shape, has_exposure=facts.has_exposure, looks_ahead=bool(problem.study.as_of))


def own_candidates(
    problem: Problem, rows: Rows, workers: Workers, searches: int
) -> list[Candidate]:
    """A time limit is shared between that many `searches` among them."""
    study, shape = problem.study, shape_of(problem, rows)
    if not study.time_limit:
        return lineup(study.effort, shape)
    left = (study.time_limit - (time.monotonic() - workers.started)) / workers.targets_left
    seconds = max(0.1, _FITTING_SHARE * left - _REPORT_SECONDS) * min(workers.count, 2) / searches
    return _lineup_within(study.effort, shape, seconds / (len(problem.split.scored) + _REFITS))


def naive_candidates(problem: Problem, guesses: Iterable[Guess]) -> list[Candidate]:
    """The best constant under the metric, and the guesses that offsets hold."""
    transform, params = problem.metric.transform, {}
    if not problem.task.classifies:
        params = {"strategy": "median" if problem.metric.best_constant == MEDIAN else "mean"}
    naive = Candidate(BASELINE, REPEATING, transform=transform)
    repeating = [replace(naive, name=g.offset.removeprefix("_"), repeats=g) for g in guesses]
    return [replace(naive, backend=backend_for(problem.task, "Dummy"), params=params), *repeating]


def lineup(effort: str, shape: Shape) -> list[Candidate]:
    candidates = [line := linear_model(shape), _drawn_tree(shape)]
    if line.transform != shape.metric.transform:
        # A skewed target may as well be a sum of skewed parts, as a bill is.
        scale = shape.metric.transform
        candidates.insert(1, replace(line, name="linear_sum", transform=scale, whole_range=True))
    if trees := _FOREST_TREES[effort][shape.rows > _SMALL_ROWS]:
        candidates.append(_forest(shape, trees))
    recipes = [one for one in _BOOSTING[effort] if shape.rows <= one.worth_up_to]
    candidates += [
        replace(one.candidate(shape), most_inputs=_MOST_INPUTS[effort]) for one in recipes
    ]
    return [corrected(candidate, shape) for candidate in candidates]


def corrected(candidate: Candidate, shape: Shape) -> Candidate:
    """What woodduck's own models get, and a study's don't: bounds, and the right total."""
    on_log_scale = bool(candidate.transform or candidate.power)
    return replace(
        candidate,
        lowest=0.0 if shape.non_negative else None,
        bounded=on_log_scale,
        recentred=on_log_scale and shape.metric.rewards_totals,
    )


def quick_model(shape: Shape, rounds: int = ROUGH.rounds) -> Candidate:
    return corrected(replace(ROUGH, rounds=rounds).candidate(shape), shape)


def _lineup_within(effort: str, shape: Shape, seconds: float) -> list[Candidate]:
    """The fullest line-up, up to `effort`, that takes about `seconds` to fit once."""
    efforts = list(_BOOSTING)
    for level in reversed(efforts[: efforts.index(effort) + 1]):
        candidates = lineup(level, shape)
        ensembles = sum(candidate.kind in ("forest", "boosting") for candidate in candidates)
        allowance = seconds / (ensembles + 0.5)
        # Roughly what a model needs to get anywhere. The allowance, not this guess, is the bound.
        a_round = 30 * (20 + shape.inputs) / 1e6 + shape.rows * shape.inputs / 1e9
        if allowance > a_round * max(1, shape.task.outputs - 1) * 12 / _BOOSTING[level][-1].rate:
            break
    return [replace(candidate, seconds=allowance) for candidate in candidates]


def readable_tree(shape: Shape) -> Candidate:
    params = _readable_limits(shape.rows) | _criterion(shape)
    return Candidate(
        "tree", backend_for(shape.task, "DecisionTree"), params, shape.metric.transform
    )


def _drawn_tree(shape: Shape) -> Candidate:
    """Questions with many answers make a tree wide, so its leaves must be larger than CART's."""
    backend = BACKENDS.get(shape.tree.upper())
    if not (backend and backend.suits(shape.task)):
        return readable_tree(shape)
    limits, share = _WIDE_TREES[shape.tree]
    leaf = max(2, int(share * shape.rows * shape.row_cases))
    return Candidate("tree", backend, limits | {"min_samples_leaf": leaf}, shape.metric.transform)


def joint_tree(
    problem: Problem, rows: Rows, listed: Sequence[Candidate], left_out: frozenset[str]
) -> list[Candidate]:
    """One tree for all targets of this one's kind, like the study's first CART if it lists one."""
    whole = 0 if rows.joint is None else int((~np.isnan(rows.joint).any(axis=1)).sum())
    if whole < _FEWEST_JOINT_ROWS:
        return []
    names, usual = list(problem.of_its_kind), backend_for(problem.task, "DecisionTree")
    targets = [(name, problem.several[name][0].task.outputs) for name in names]
    words = f"One decision tree for {listed_names(names)}"
    backend = JointCart(
        usual.estimator, "tree", words, usual.classifies, targets, names.index(problem.target.name)
    )
    own = (c.params for c in listed if c.backend is usual and "class_weight" not in c.params)
    return [Candidate(JOINT_TREE, backend, next(own, _readable_limits(whole)), left_out=left_out)]


def with_words(
    candidates: list[Candidate], outputs: Mapping[str, int], *, only_text: bool
) -> list[Candidate]:
    """Given the output of each text's score. The tree to read asks about single words instead."""
    scores, classes = frozenset(outputs), len(set(outputs.values()))
    candidates = [replace(c, left_out=scores) if c.kind == "tree" else c for c in candidates]
    if only_text and classes > _MANY_CLASSES:
        # Other models would add only time.
        candidates = [candidate for candidate in candidates if candidate.kind == "tree"]
    backend = WordsAlone("", "linear", "A linear model of the words alone", True, outputs)
    return [*candidates, Candidate("words", backend)] if classes > 1 else candidates


def _readable_limits(rows: int) -> dict[str, Any]:
    return {"max_depth": 4, "min_samples_leaf": max(2, min(rows // 20, 5), rows // 200)}


def linear_model(shape: Shape) -> Candidate:
    affordable = _MOST_CELLS // (shape.inputs * max(1, shape.task.outputs // 4))
    most_rows = max(_FEWEST_ROWS, min(_MOST_ROWS, affordable))
    ridge = Candidate(
        "linear",
        BACKENDS["Ridge"],
        transform=shape.logged,
        prepared=True,
        tuned="alpha",
        path=(300.0, 30.0, 3.0, 0.3, 0.01),
        most_rows=most_rows,
        caution=_CAUTION_AHEAD if shape.looks_ahead else 0.0,
    )
    is_small = max(2, shape.task.outputs) * shape.inputs <= _NEWTON_COEFFICIENTS
    params = {"solver": "newton-cholesky" if is_small else "lbfgs", "warm_start": True}
    if shape.power:
        return replace(
            ridge,
            backend=BACKENDS["PoissonRegressor" if shape.power == 1 else "TweedieRegressor"],
            params=params | ({} if shape.power == 1 else {"power": shape.power}),
            # These penalise the mean loss, where Ridge penalises the sum.
            path=tuple(alpha / min(shape.rows, most_rows) for alpha in ridge.path),
            power=shape.power,
        )
    if not shape.task.classifies:
        return ridge
    return replace(
        ridge,
        backend=BACKENDS["LogisticRegression"],
        params=params | {"max_iter": 100, "tol": 3e-4},
        tuned="C",
        path=(0.01, 0.05, 0.25, 1.5, 10.0, 50.0),
    )


def _forest(shape: Shape, trees: int) -> Candidate:
    rows = min(shape.rows, _MOST_ROWS)
    leaf_rows = rows * max(1, shape.task.outputs // 4) // _MOST_LEAVES
    params = {
        "n_estimators": trees,
        "max_features": min(0.4, 40 / shape.inputs),
        "min_samples_leaf": max(3 if shape.task.outputs == 2 else 1, leaf_rows),
        **_criterion(shape),
    }
    backend, scale = backend_for(shape.task, "ExtraTrees"), shape.metric.transform
    most_rows = rows if rows < shape.rows else None
    return Candidate("forest", backend, params, scale, prepared=True, most_rows=most_rows)


def _criterion(shape: Shape) -> dict[str, str]:
    """Poisson's makes no leaf of zeros alone, whose deviance on new rows would be infinite."""
    return {"criterion": "poisson"} if shape.power else {}
