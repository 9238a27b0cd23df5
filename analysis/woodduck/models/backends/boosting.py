"""Histogram boosting, whose trees are read from scikit-learn's private attributes."""

import time
from typing import Any

import numpy as np

from woodduck.arrays import Array
from woodduck.models.backends.cart import GradientBoosting
from woodduck.models.backends.scikit import link_of
from woodduck.models.backends.tree_design import TreeDesign
from woodduck.models.candidates import Job
from woodduck.models.inputs import CODES, Rows
from woodduck.models.model import Model
from woodduck.models.trees import LEAF, Trees

# Under a time limit, this many rounds show the pace; more follow if they would add this much.
_TIMED_ROUNDS, _WORTHWHILE_GROWTH = 10, 1.2


class HistogramBoosting(GradientBoosting):
    renumbers_classes = True

    def prepare(self, job: Job) -> TreeDesign:
        # scikit-learn's own binning takes seconds a column once rows have weights.
        binned = job.candidate.prepared or job.rows.weight is not None
        return TreeDesign(job, binned=binned, regroups=not job.candidate.ordered_levels)

    def params(self, job: Job, design: TreeDesign) -> dict[str, Any]:
        from sklearn._loss.loss import HalfTweedieLoss

        params: dict[str, Any] = {
            "categorical_features": design.native if any(design.native) else None
        }
        if job.candidate.power and job.candidate.params.get("loss") == "tweedie":
            # It takes this loss as an object, though it has no name for it.
            params["loss"] = HalfTweedieLoss(power=job.candidate.power)
        return params

    def extract(self, estimator: Any, design: TreeDesign) -> Model:
        start = estimator._baseline_prediction[0].astype(float)
        trees = design.to_inputs(_trees_of(estimator, len(start)))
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


def _trees_of(estimator: Any, outputs: int) -> Trees:
    """Categories must come first among its columns."""
    fitted = [tree for one_round in estimator._predictors for tree in one_round]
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
        outputs=np.arange(len(fitted)) % outputs,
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
    return trees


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
