"""CART, and the forests and classic boosting that are made of it."""

from typing import Any

import numpy as np

from woodduck.arrays import Array, Floats
from woodduck.models.backends.scikit import ScikitBackend, link_of
from woodduck.models.backends.tree_design import TreeDesign
from woodduck.models.candidates import Candidate, Job
from woodduck.models.inputs import CODES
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


class Cart(ScikitBackend[TreeDesign]):
    def prepare(self, job: Job) -> TreeDesign:
        return TreeDesign(job, binned=job.candidate.prepared)

    def extract(self, estimator: Any, design: TreeDesign) -> Model:
        trees = design.to_inputs(_trees_of(estimator))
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
        trees = design.to_inputs(_trees_of(estimator))
        start = estimator._raw_predict_init(np.zeros((1, estimator.n_features_in_)))[0]
        trees.outputs = np.arange(len(trees.roots)) % len(start)
        # The exponential loss works on half the log-odds.
        scale = 2.0 if estimator.loss == "exponential" else 1.0
        weight = scale * estimator.learning_rate
        return Model(scale * start, link_of(estimator, len(start)), trees=trees, tree_weight=weight)

    def describe(self, candidate: Candidate) -> str:
        leaves = candidate.params.get("max_leaf_nodes")
        return f"{self.words} of {leaves} leaves" if leaves else self.words


def _trees_of(estimator: Any) -> Trees:
    cores = [one.tree_ for one in np.ravel(getattr(estimator, "estimators_", [estimator]))]
    sizes = [core.node_count for core in cores]
    roots = np.cumsum([0, *sizes[:-1]])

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
