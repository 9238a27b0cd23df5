"""woodduck's own boosted trees, fitted by LightGBM: three times as quick as scikit-learn's."""

import ctypes
import re
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from woodduck.arrays import Array, Integers, starts_of
from woodduck.errors import WoodduckError, first_line
from woodduck.models.backends.tree_design import TreeDesign
from woodduck.models.candidates import Backend, Candidate, FitError, Job, check_against
from woodduck.models.inputs import CODES, Rows
from woodduck.models.model import Link, Model, checked_rows
from woodduck.models.trees import LEAF, Trees

NO_OPENMP = (
    "LightGBM can't be loaded without OpenMP, so scikit-learn stands in, and boosts more slowly. "
    "Install OpenMP with 'apt install libgomp1' or 'brew install libomp'."
)
_FIXED = {
    "verbosity": -1,
    "num_threads": 1,
    "deterministic": True,
    "force_row_wise": True,
    # The design has binned each column already.
    "max_bin": CODES,
    "min_data_in_bin": 1,
    "enable_bundle": False,
    "is_enable_sparse": False,
    "feature_pre_filter": False,
    # The default would halve each step.
    "poisson_max_delta_step": 0.05,
    # The median as a quantile. Under "l1", boosting stalls where many targets are equal.
    "alpha": 0.5,
}
_LOSSES: dict[str, tuple[str, Link]] = {
    "squared_error": ("l2", "identity"),
    "absolute_error": ("quantile", "identity"),
    "poisson": ("poisson", "exp"),
    "tweedie": ("tweedie", "exp"),
    "gamma": ("gamma", "exp"),
}
# The bits of a node's decision_type.
_CATEGORICAL, _DEFAULT_LEFT, _SAW_MISSING = 1, 2, 8


@cache
def lightgbm_loads() -> bool:
    """Its wheels need the system's OpenMP. Importing it would take a second, for scikit-learn."""
    package = find_spec("lightgbm")
    assert package
    try:
        ctypes.CDLL(str(next(Path(str(package.origin)).parent.glob("*/lib_lightgbm.*"))))
    except OSError:
        return False
    return True


class LightBoosting(Backend):
    def describe(self, candidate: Candidate) -> str:
        cuts = ", cut at random" if candidate.params.get("extra_trees") else ""
        return f"{self.words} of {candidate.params['max_leaf_nodes']} leaves{cuts}"

    def fit(self, job: Job) -> tuple[Model, float | None]:
        if not lightgbm_loads():
            raise WoodduckError("A Dask worker lacks OpenMP. On Debian, install libgomp1 there.")
        from lightgbm.basic import LightGBMError

        design = TreeDesign(job, binned=True, regroups=not job.candidate.ordered_levels)
        objective, link = _objective(job)
        labels = _Labels(job.rows, link)
        try:
            booster, rounds = _boost(job, design, objective, labels)
        except LightGBMError as error:
            raise FitError(first_line(error)) from None
        outputs = booster.num_model_per_iteration()
        trees = design.to_inputs(_read_trees(booster.model_to_string(rounds), outputs))
        # The first round's trees include the starting guess.
        start = trees.value[trees.roots[:outputs], 0]
        first = trees.tree_of < outputs
        trees.value[first, 0] -= start[trees.tree_of[first]]
        some = design.values(checked_rows(job.rows.matrix))
        raw = booster.predict(some, num_iteration=rounds, raw_score=True, num_threads=1)
        check_against(raw.reshape(len(some), -1), Model(start, trees=trees), job.rows.matrix)
        trees = replace(trees, value=trees.value * labels.spread)
        model = Model(labels.centre + labels.spread * start, link, trees=trees)
        return model, rounds if job.validation else None


def _objective(job: Job) -> tuple[dict[str, Any], Link]:
    if not job.task.classifies:
        name, link = _LOSSES[job.candidate.params.get("loss", "squared_error")]
        power = {"tweedie_variance_power": job.candidate.power} if name == "tweedie" else {}
        return {"objective": name, **power}, link
    if (classes := len(np.unique(job.rows.target))) == 2:
        return {"objective": "binary"}, "logistic"
    return {"objective": "multiclass", "num_class": classes}, "softmax"


class _Labels:
    """LightGBM holds labels in 32 bits, so amounts are standardised. Classes count from 0."""

    def __init__(self, rows: Rows, link: Link) -> None:
        self._classes = np.unique(rows.target) if link in ("logistic", "softmax") else None
        self.centre = float(np.median(rows.target)) if link == "identity" else 0.0
        self.spread = float(rows.target.std()) if link == "identity" else 1.0

    def of(self, rows: Rows) -> Array:
        if self._classes is not None:
            return np.searchsorted(self._classes, rows.target)
        return (rows.target - self.centre) / self.spread


def _boost(
    job: Job, design: TreeDesign, objective: Mapping[str, Any], labels: _Labels
) -> tuple[Any, int]:
    """Return the booster and its best number of rounds, which validation rows and time may cut."""
    import lightgbm

    started, candidate = time.monotonic(), job.candidate
    own = dict(candidate.params)
    rounds, patience = own.pop("max_iter"), own.pop("n_iter_no_change", np.inf)
    own["feature_fraction_bynode"] = own.pop("max_features", 1.0)
    own = {name: value for name, value in own.items() if name not in ("loss", "max_bins")}
    params = {**_FIXED, **objective, **own, "seed": job.seed}

    values, levelled = design.values(job.rows.matrix, np.float32), list(range(sum(design.native)))
    dataset = partial(lightgbm.Dataset, params=params, categorical_feature=levelled)
    bins = dataset(_every_value(values))
    training = dataset(values, labels.of(job.rows), reference=bins, weight=job.rows.weight)
    booster = lightgbm.Booster(params, training)
    if validation := candidate.tuned and job.validation:
        values = design.values(validation.matrix, np.float32)
        scored = dataset(
            values, labels.of(validation), reference=training, weight=validation.weight
        )
        booster.add_valid(scored, "validation")
    best, least = 1, np.inf
    for done in range(1, rounds + 1):
        booster.update()
        loss = booster.eval_valid()[0][2] if validation else -done
        if loss < least:
            best, least = done, loss
        out_of_time = time.monotonic() - started > (candidate.seconds or np.inf)
        if validation and (done - best >= patience or out_of_time):
            break
    return booster, best


def _every_value(values: Array) -> Array:
    """A few rows that hold all of a design's values, which spares LightGBM sorting each column."""
    every = np.arange(CODES + 1, dtype=values.dtype)[:, None] % (np.nanmax(values, axis=0) + 1)
    every[-1, np.isnan(values).any(axis=0)] = np.nan
    return np.asarray(every)


def _read_trees(text: str, outputs: int) -> Trees:
    """From LightGBM's model file, which gives each field of each tree on a line."""

    def field(name: str, kind: type = np.int64) -> Array:
        lines = re.findall(rf"\n{name}=(.*)", text)
        return np.array(" ".join(lines).split(), dtype=kind)

    leaves = field("num_leaves")
    splits = int((leaves - 1).sum())
    tree = np.repeat(np.arange(len(leaves)), leaves - 1)
    # At first, all splits are numbered before all leaves.
    first_split, first_leaf = starts_of(leaves - 1), splits + starts_of(leaves)
    left, right = (
        np.where(child < 0, first_leaf[tree] + ~child, first_split[tree] + child)
        for child in (field("left_child"), field("right_child"))
    )
    roots = starts_of(2 * leaves - 1)
    place = _in_preorder(np.where(leaves > 1, first_split, first_leaf), roots, left, right)

    def of_splits(values: Array, in_leaves: float) -> Array:
        placed = np.full(len(place), in_leaves, dtype=values.dtype)
        placed[place[:splits]] = values
        return placed

    samples = np.empty(len(place), dtype=np.int64)
    samples[place] = np.append(field("internal_count"), field("leaf_count"))
    value = np.zeros((len(place), 1))
    value[place[splits:], 0] = field("leaf_value", float)
    kind = field("decision_type")
    regrouped = kind & _CATEGORICAL > 0
    threshold = of_splits(field("threshold", float), np.nan)
    larger_left = samples[place[left]] > samples[place[right]]
    trees = Trees(
        roots=roots,
        outputs=np.arange(len(roots)) % outputs,
        left=of_splits(place[left], LEAF),
        right=of_splits(place[right], LEAF),
        input=of_splits(field("split_feature"), LEAF),
        threshold=threshold,
        cut=threshold.copy(),
        missing_left=of_splits(
            np.where(kind & _SAW_MISSING, kind & _DEFAULT_LEFT > 0, larger_left), False
        ),
        code_set=of_splits(np.where(regrouped, np.cumsum(regrouped) - 1, -1), -1),
        code_sets=_code_sets(field("cat_boundaries"), field("cat_threshold")),
        value=value,
        impurity=np.full(len(place), np.nan),
        samples=samples,
        weight=np.full(len(place), np.nan),
    )
    trees.average_upwards()
    return trees


def _in_preorder(tops: Integers, roots: Integers, left: Integers, right: Integers) -> Integers:
    """Each node's place, where it comes before all on its left, and those before its right."""
    levels = [tops[tops < len(left)]]
    while len(levels[-1]):
        children = np.append(left[levels[-1]], right[levels[-1]])
        levels.append(children[children < len(left)])
    sizes = np.ones(2 * len(left) + len(tops), dtype=np.int64)
    for level in reversed(levels):
        sizes[level] += sizes[left[level]] + sizes[right[level]]
    place = np.empty_like(sizes)
    place[tops] = roots
    for level in levels:
        place[left[level]] = place[level] + 1
        place[right[level]] = place[level] + 1 + sizes[left[level]]
    return place


def _code_sets(boundaries: Integers, words: Integers) -> Array:
    """Each split's codes are the bits of a few words. The boundaries start afresh in each tree."""
    counts = np.diff(boundaries)[boundaries[1:] > 0]
    padded = np.zeros((len(counts), CODES // 32), dtype="<u4")
    padded[np.arange(padded.shape[1]) < counts[:, None]] = words
    return np.unpackbits(padded.view(np.uint8), axis=1, bitorder="little").astype(bool)
