"""CART, its forests, and boosting. Histogram boosting is read from private attributes."""

import time
from typing import Any

import numpy as np

from woodduck.arrays import Array, Floats, starts_of
from woodduck.models.backends.scikit import ScikitBackend, link_of
from woodduck.models.backends.tree_design import TreeDesign
from woodduck.models.candidates import Candidate, Job
from woodduck.models.inputs import CODES, Rows
from woodduck.models.model import Model
from woodduck.models.trees import LEAF, Trees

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
# Under a time limit, this many rounds show the pace; more follow if they would add this much.
_TIMED_ROUNDS, _WORTHWHILE_GROWTH = 10, 1.2


class Cart(ScikitBackend[TreeDesign]):
    def prepare(self, job: Job) -> TreeDesign:
        return TreeDesign(job, binned=job.candidate.prepared)

    def extract(self, estimator: Any, design: TreeDesign) -> Model:
        trees = design.to_inputs(_cart_trees(estimator))
        return Model(np.zeros(trees.value.shape[1]), trees=trees, tree_weight=1 / len(trees.roots))

    def describe(self, candidate: Candidate) -> str:
        if self.kind != "tree":
            return self.words
        params = candidate.params
        limits = [text.format(params[key]) for key, text in _LIMITS.items() if params.get(key)]
        return f"{self.words}, {', '.join(limits) or 'grown in full'}"


class GradientBoosting(ScikitBackend[TreeDesign]):
    def prepare(self, job: Job) -> TreeDesign:
        return TreeDesign(job, binned=False, fills_blanks=True)

    def extract(self, estimator: Any, design: TreeDesign) -> Model:
        trees = design.to_inputs(_cart_trees(estimator))
        start = estimator._raw_predict_init(np.zeros((1, estimator.n_features_in_)))[0]
        trees.outputs = np.arange(len(trees.roots)) % len(start)
        # The exponential loss works on half the log-odds.
        scale = 2.0 if estimator.loss == "exponential" else 1.0
        weight = scale * estimator.learning_rate
        return Model(scale * start, link_of(estimator, len(start)), trees=trees, tree_weight=weight)

    def describe(self, candidate: Candidate) -> str:
        leaves = candidate.params.get("max_leaf_nodes")
        return f"{self.words} of {leaves} leaves" if leaves else self.words


def _cart_trees(estimator: Any) -> Trees:
    cores = [one.tree_ for one in np.ravel(getattr(estimator, "estimators_", [estimator]))]
    sizes = [core.node_count for core in cores]
    roots = starts_of(np.array(sizes))

    def joined(attribute: str) -> Array:
        return np.concatenate([getattr(core, attribute) for core in cores])

    leaf = joined("children_left") < 0
    offsets = np.repeat(roots, sizes)
    threshold = np.where(leaf, np.nan, joined("threshold"))
    return Trees(
        roots=roots,
        outputs=np.zeros(len(cores), dtype=np.int64),
        left=np.where(leaf, LEAF, joined("children_left") + offsets),
        right=np.where(leaf, LEAF, joined("children_right") + offsets),
        input=np.where(leaf, LEAF, joined("feature")),
        threshold=threshold,
        cut=_as_compared_in_32_bits(threshold),
        missing_left=joined("missing_go_to_left").astype(bool),
        code_set=np.full(len(leaf), -1),
        code_sets=np.empty((0, CODES), dtype=bool),
        value=joined("value")[:, 0, :],
        impurity=joined("impurity"),
        samples=joined("n_node_samples"),
        weight=joined("weighted_n_node_samples"),
    )


def _as_compared_in_32_bits(threshold: Floats) -> Floats:
    """Return the largest double that, rounded to 32 bits, is at most the threshold."""
    nearest = threshold.astype(np.float32)
    below = np.where(nearest > threshold, np.nextafter(nearest, np.float32(-np.inf)), nearest)
    halfway = below.astype(float) / 2 + np.nextafter(below, np.float32(np.inf)).astype(float) / 2
    rounds_up = halfway.astype(np.float32) > below
    return np.asarray(np.where(rounds_up, np.nextafter(halfway, -np.inf), halfway))


class HistogramBoosting(GradientBoosting):
    renumbers_classes = True

    def prepare(self, job: Job) -> TreeDesign:
        from sklearn._loss.loss import HalfTweedieLoss

        # scikit-learn's own binning takes seconds a column once rows have weights.
        binned = job.candidate.prepared or job.rows.weight is not None
        design = TreeDesign(job, binned=binned, regroups=not job.candidate.ordered_levels)
        design.params = {"categorical_features": design.native if any(design.native) else None}
        if job.candidate.power and job.candidate.params.get("loss") == "tweedie":
            # It takes this loss as an object, though it has no name for it.
            design.params = {**design.params, "loss": HalfTweedieLoss(power=job.candidate.power)}
        return design

    def extract(self, estimator: Any, design: TreeDesign) -> Model:
        start = estimator._baseline_prediction[0].astype(float)
        trees = design.to_inputs(_histogram_trees(estimator, len(start)))
        return Model(start, link_of(estimator, len(start)), trees=trees)

    def tune(self, estimator: Any, job: Job, rows: Rows, validation: Rows) -> tuple[Any, float]:
        """Stop early, once validation stops improving or time is up, and keep the best rounds."""
        most, seconds, started = estimator.max_iter, job.candidate.seconds, time.monotonic()
        estimator.set_params(early_stopping=True, tol=0, warm_start=True)
        rounds = min(most, _TIMED_ROUNDS) if seconds else most
        while True:
            estimator.set_params(max_iter=rounds).fit(
                rows.matrix,
                rows.target,
                sample_weight=rows.weight,
                X_val=validation.matrix,
                y_val=validation.target,
                sample_weight_val=validation.weight,
            )
            affordable = min(most, int(rounds * (seconds or 0) / (time.monotonic() - started)))
            if estimator.n_iter_ < rounds or affordable < _WORTHWHILE_GROWTH * rounds:
                break
            rounds = affordable
        best = max(1, int(np.argmax(estimator.validation_score_)))
        del estimator._predictors[best:]
        return estimator, best


def _histogram_trees(estimator: Any, outputs: int) -> Trees:
    """Categories must come first among its columns."""
    fitted = [tree for one_round in estimator._predictors for tree in one_round]
    sizes = [len(tree.nodes) for tree in fitted]
    roots = starts_of(np.array(sizes))
    nodes = np.concatenate([tree.nodes for tree in fitted])
    leaf = nodes["is_leaf"].astype(bool)
    offsets = np.repeat(roots, sizes)
    threshold = np.where(leaf, np.nan, nodes["num_threshold"])
    regrouped = np.flatnonzero(nodes["is_categorical"].astype(bool) & ~leaf)
    code_set = np.full(len(nodes), -1)
    code_set[regrouped] = np.arange(len(regrouped))
    trees = Trees(
        roots=roots,
        outputs=np.arange(len(fitted)) % outputs,
        left=np.where(leaf, LEAF, nodes["left"] + offsets),
        right=np.where(leaf, LEAF, nodes["right"] + offsets),
        input=np.where(leaf, LEAF, nodes["feature_idx"]),
        threshold=threshold,
        cut=threshold.copy(),
        missing_left=nodes["missing_go_to_left"].astype(bool),
        code_set=code_set,
        code_sets=_code_sets(estimator, fitted, nodes, regrouped),
        value=nodes["value"][:, None].copy(),
        impurity=np.full(len(nodes), np.nan),
        samples=nodes["count"].astype(np.int64),
        weight=np.full(len(nodes), np.nan),
    )
    trees.average_upwards()
    return trees


def _code_sets(estimator: Any, fitted: list[Any], nodes: Array, regrouped: Array) -> Array:
    """Decode each categorical split. Codes that the fit never saw go the way of missing values."""
    splits = nodes[regrouped]
    sets = np.repeat(splits["missing_go_to_left"].astype(bool)[:, None], CODES, axis=1)
    if not len(splits):
        return sets
    bitsets, sizes = [t.raw_left_cat_bitsets for t in fitted], [len(t.nodes) for t in fitted]
    first = np.repeat(np.cumsum([0, *map(len, bitsets[:-1])]), sizes)[regrouped]
    words = np.concatenate(bitsets)[first + splits["bitset_idx"]].astype("<u4")
    bits = np.unpackbits(words.view(np.uint8), axis=1, bitorder="little").astype(bool)
    for place, seen in enumerate(estimator._preprocessor["encoder"].categories_):
        asking = np.flatnonzero(splits["feature_idx"] == place)
        sets[np.ix_(asking, seen.astype(np.intp))] = bits[asking, : len(seen)]
    return sets
