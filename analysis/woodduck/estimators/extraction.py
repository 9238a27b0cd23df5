"""Copy the trees out of scikit-learn's estimators. Private attributes are read only here."""

from typing import Any

import numpy as np

from woodduck.estimators.inputs import CODES, Array, Floats
from woodduck.estimators.model import Link, Model
from woodduck.estimators.trees import LEAF, Trees


def from_cart(estimator: Any) -> Model:
    """One tree, a forest, or classic gradient boosting."""
    cores = [one.tree_ for one in np.ravel(getattr(estimator, "estimators_", [estimator]))]
    sizes = [core.node_count for core in cores]
    roots = np.cumsum([0, *sizes[:-1]])

    def joined(attribute: str) -> Array:
        return np.concatenate([getattr(core, attribute) for core in cores])

    leaf = joined("children_left") < 0
    offsets = np.repeat(roots, sizes)
    threshold = np.where(leaf, np.nan, joined("threshold"))
    trees = Trees(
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
    if not hasattr(estimator, "learning_rate"):
        return Model(np.zeros(trees.value.shape[1]), trees=trees, tree_weight=1 / len(cores))
    start = estimator._raw_predict_init(np.zeros((1, estimator.n_features_in_)))[0]
    trees.outputs = np.arange(len(cores)) % len(start)
    # The exponential loss works on half the log-odds.
    scale = 2.0 if estimator.loss == "exponential" else 1.0
    weight = scale * estimator.learning_rate
    return Model(scale * start, link_of(estimator, len(start)), trees=trees, tree_weight=weight)


def from_histogram_boosting(estimator: Any, rounds: int | None) -> Model:
    """Take the trees of the first `rounds` rounds, or of all. Categories must come first."""
    start = estimator._baseline_prediction[0].astype(float)
    fitted = [tree for one_round in estimator._predictors[:rounds] for tree in one_round]
    sizes = [len(tree.nodes) for tree in fitted]
    roots = np.cumsum([0, *sizes[:-1]])
    nodes = np.concatenate([tree.nodes for tree in fitted])
    leaf = nodes["is_leaf"].astype(bool)
    offsets = np.repeat(roots, sizes)
    threshold = np.where(leaf, np.nan, nodes["num_threshold"])
    regrouped = np.flatnonzero(nodes["is_categorical"].astype(bool) & ~leaf)
    code_set = np.full(len(nodes), -1)
    code_set[regrouped] = np.arange(len(regrouped))
    trees = Trees(
        roots=roots,
        outputs=np.arange(len(fitted)) % len(start),
        left=np.where(leaf, LEAF, nodes["left"] + offsets),
        right=np.where(leaf, LEAF, nodes["right"] + offsets),
        input=np.where(leaf, LEAF, nodes["feature_idx"]),
        threshold=threshold,
        cut=threshold.copy(),
        missing_left=nodes["missing_go_to_left"].astype(bool),
        code_set=code_set,
        code_sets=_code_sets(estimator, fitted, nodes, regrouped, sizes),
        value=nodes["value"][:, None].copy(),
        impurity=np.full(len(nodes), np.nan),
        samples=nodes["count"].astype(np.int64),
        weight=np.full(len(nodes), np.nan),
    )
    _average_upwards(trees)
    return Model(start, link_of(estimator, len(start)), trees=trees)


def _code_sets(
    estimator: Any, fitted: list[Any], nodes: Array, regrouped: Array, sizes: list[int]
) -> Array:
    """Decode each categorical split. Codes that the fit never saw go the way of missing values."""
    splits = nodes[regrouped]
    sets = np.repeat(splits["missing_go_to_left"].astype(bool)[:, None], CODES, axis=1)
    if not len(splits):
        return sets
    bitsets = [tree.raw_left_cat_bitsets for tree in fitted]
    first = np.repeat(np.cumsum([0, *map(len, bitsets[:-1])]), sizes)[regrouped]
    words = np.concatenate(bitsets)[first + splits["bitset_idx"]].astype("<u4")
    bits = np.unpackbits(words.view(np.uint8), axis=1, bitorder="little").astype(bool)
    for place, seen in enumerate(estimator._preprocessor["encoder"].categories_):
        asking = np.flatnonzero(splits["feature_idx"] == place)
        sets[np.ix_(asking, seen.astype(np.intp))] = bits[asking, : len(seen)]
    return sets


def _average_upwards(trees: Trees) -> None:
    """Give each inner node the mean of its leaves: scikit-learn shrinks only the leaves."""
    depths = trees.parents_and_depths()[1]
    for depth in range(int(depths.max()) - 1, -1, -1):
        nodes = np.flatnonzero((depths == depth) & (trees.left != LEAF))
        left, right = trees.left[nodes], trees.right[nodes]
        share = (trees.samples[left] / trees.samples[nodes])[:, None]
        trees.value[nodes] = share * trees.value[left] + (1 - share) * trees.value[right]


def link_of(estimator: Any, outputs: int) -> Link:
    if hasattr(estimator, "classes_"):
        return "logistic" if outputs == 1 else "softmax"
    loss = getattr(estimator, "_loss", None) or getattr(estimator, "_base_loss", None)
    return "exp" if loss and type(loss.link).__name__ == "LogLink" else "identity"


def tweedie_loss(power: float) -> Any:
    """HistGradientBoosting takes this loss as an object, though it has no name for it."""
    from sklearn._loss.loss import HalfTweedieLoss

    return HalfTweedieLoss(power=power)


def _as_compared_in_32_bits(threshold: Floats) -> Floats:
    """Return the largest double that, rounded to 32 bits, is at most the threshold."""
    nearest = threshold.astype(np.float32)
    below = np.where(nearest > threshold, np.nextafter(nearest, np.float32(-np.inf)), nearest)
    halfway = below.astype(float) / 2 + np.nextafter(below, np.float32(np.inf)).astype(float) / 2
    rounds_up = halfway.astype(np.float32) > below
    return np.asarray(np.where(rounds_up, np.nextafter(halfway, -np.inf), halfway))
