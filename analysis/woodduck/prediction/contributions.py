"""Saabas contributions: each split's change in a tree's mean goes to the input that it reads."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from woodduck.arrays import Array, Floats, Integers
from woodduck.models.model import Blend, Model, members
from woodduck.models.trees import Trees
from woodduck.tasks.scale import to_scale

# Rows are explained in batches of this many cells, which bounds the memory.
_CELLS, _MOST_ROWS = 4_000_000, 25_000
# Up to this many numbers for each leaf, adding them all is quicker than skipping the zeros.
_DENSE_WIDTH = 64
# Where the parts cancel out, this share of the start stands in for the whole way.
_NUDGE, _LEAST_START = 1e-8, 1e-3


@dataclass(frozen=True)
class Contributions:
    """For each row, `base` plus its row of `by_input` is the prediction on this scale."""

    # units, log1p, log-odds or probability.
    scale: str
    base: Floats
    by_input: Floats


def saabas_contributions(
    models: Mapping[str, Model | Blend],
    name: str,
    matrix: Floats,
    usual: Floats,
    classes: Integers | None,
) -> Contributions:
    """Explain each row's number, or the probability of its entry in `classes`.

    Linear terms count from their mean in the `usual` rows, and trees from their roots.
    """
    whole, fitted = models[name], members(models, name)
    scale: str = whole.transform or "units"
    if classes is not None:
        scale = "log-odds" if getattr(whole, "link", None) == "logistic" else "probability"
    base, by_input = np.zeros(len(matrix)), np.zeros(matrix.shape)
    for member, model in fitted.items():
        weight = whole.weights[member] if isinstance(whole, Blend) else 1.0
        step = min(_MOST_ROWS, 1 + _CELLS // (len(model.intercept) * max(matrix.shape[1], 1)))
        for first in range(0, len(matrix), step):
            rows = slice(first, first + step)
            start, parts = _raw_parts(model, matrix[rows], usual)
            own = None if classes is None else classes[rows]
            on_scale = partial(_on_scale, model, whole, own)
            slopes = _slopes(on_scale, start, parts.sum(axis=1))
            base[rows] += weight * on_scale(start)
            by_input[rows] += weight * np.einsum("rio,ro->ri", parts, slopes)
    if (column := next(iter(fitted.values())).exposure) is not None:
        # That explains the rate. The base has a usual exposure, and the row's own adds the rest.
        exposure, typical = matrix[:, column], np.nanmean(usual[:, column])
        by_input *= exposure[:, None]
        by_input[:, column] = base * (exposure - typical)
        base *= typical
    return Contributions(scale, base, by_input)


def _raw_parts(model: Model, matrix: Floats, usual: Floats) -> tuple[Floats, Floats]:
    """Return where each row's raw outputs start, and what each input adds to each of them."""
    start = model.intercept.astype(float)
    parts = np.zeros((*matrix.shape, len(start)))
    if terms := model.terms:
        for column in np.unique(terms.input):
            mean = terms.contribution(column, usual[:, column]).mean(axis=0)
            parts[:, column] += terms.contribution(column, matrix[:, column]) - mean
            start += mean
    if trees := model.trees:
        outputs = trees.outputs[:, None] + np.arange(trees.value.shape[1])
        np.add.at(start, outputs, model.tree_weight * trees.value[trees.roots])
        width = trees.value.shape[1]
        for output, chunks in trees.leaves(matrix):
            leaves = np.vstack([leaves for _, leaves in chunks])
            added = _along_paths(trees, leaves, matrix.shape[1]).reshape(*matrix.shape, width)
            parts[:, :, output : output + width] += model.tree_weight * added
    return np.tile(start, (len(matrix), 1)), parts


def _along_paths(trees: Trees, leaves: Array, inputs: int) -> Floats:
    """Sum each row's leaves' contributions. Those of a leaf are worked out once, for all rows."""
    # Only explanations need SciPy, which is slow to import.
    from scipy.sparse import csr_array

    first = leaves.min()
    leaves = leaves - first
    is_reached = np.zeros(leaves.max() + 1, dtype=bool)
    is_reached[leaves] = True
    nodes, width = first + np.flatnonzero(is_reached), trees.value.shape[1]
    places, shape, steps = np.arange(len(nodes)), (len(nodes), inputs * width), []
    while len(nodes):
        going = trees.above[nodes] >= 0
        places, below, nodes = places[going], nodes[going], trees.above[nodes[going]]
        cells = trees.input[nodes, None] * width + np.arange(width)
        changes = trees.value[below] - trees.value[nodes]
        steps.append((changes.ravel(), places.repeat(width), cells.ravel()))
    changes, places, cells = map(np.concatenate, zip(*steps, strict=True))
    by_leaf = csr_array((changes, (places, cells)), shape=shape)

    places = (np.cumsum(is_reached) - 1).take(leaves.ravel())
    starts = np.arange(0, leaves.size + 1, leaves.shape[1])
    reaches = csr_array((np.ones(leaves.size), places, starts), shape=(len(leaves), shape[0]))
    is_narrow = shape[1] <= _DENSE_WIDTH
    return np.asarray(reaches @ by_leaf.toarray() if is_narrow else (reaches @ by_leaf).toarray())


def _on_scale(model: Model, whole: Model | Blend, classes: Integers | None, raw: Floats) -> Floats:
    """Return a copy, as the caller goes on to change `raw`."""
    if classes is not None and whole is model and model.link == "logistic":
        return raw[:, 0].copy()
    predicted = model.finish(raw)
    if classes is not None:
        return predicted[np.arange(len(raw)), classes].copy()
    if whole is model and model.transform:
        return np.log1p(np.maximum(predicted[:, 0], np.nextafter(-1, 0)))
    return to_scale(predicted[:, 0], whole.transform).copy()


def _slopes(on_scale: Callable[[Floats], Floats], start: Floats, change: Floats) -> Floats:
    """What a unit of each raw output is worth on the way from its start to its end.

    Outputs move one at a time, so their effects add up exactly; both orders are averaged.
    """
    nudge = _NUDGE * np.maximum(np.abs(start), _LEAST_START)
    stride = np.where(np.abs(change) > nudge, change, nudge)
    slopes = np.zeros(start.shape)
    outputs = range(start.shape[1])
    for order in (outputs, reversed(outputs)):
        at = start.copy()
        for output in order:
            before = on_scale(at)
            at[:, output] += stride[:, output]
            slopes[:, output] += (on_scale(at) - before) / stride[:, output] / 2
            at[:, output] = start[:, output] + change[:, output]
    return slopes
