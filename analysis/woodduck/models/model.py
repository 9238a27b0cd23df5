"""A fitted model as plain arrays. It predicts with numpy alone."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np

from woodduck.arrays import Floats, Integers, some_of
from woodduck.models.inputs import CODES
from woodduck.models.trees import LEAF, Answer, Trees
from woodduck.tasks.scale import LARGEST_LOG, Transform, from_scale, to_scale

# A term's code is the category code that it marks, or one of these.
NUMBER, MISSING_NUMBER = -1, -2
Link = Literal["identity", "exp", "logistic", "softmax"]
_BATCH_CELLS = 2_000_000
_CHECKED_ROWS = 256


@dataclass
class Terms:
    """A number term is its input, filled if missing, then held between `low` and `high`."""

    input: Integers
    code: Integers
    fill: Floats
    low: Floats
    high: Floats
    # One row per term, one column per raw output.
    coefficients: Floats = field(default_factory=lambda: np.empty((0, 0)))
    spread: Floats = field(default_factory=lambda: np.empty(0))

    @classmethod
    def of_one(cls, column: int, coefficient: float, *, fill: float, spread: float) -> Self:
        """One number, with no bounds."""
        numbers = (np.array([value]) for value in (column, NUMBER, fill, -np.inf, np.inf))
        return replace(
            cls(*numbers), coefficients=np.array([[coefficient]]), spread=np.array([spread])
        )

    def values(self, matrix: Floats) -> Floats:
        """One column per term."""
        design = np.empty((len(matrix), len(self.input)), order="F")
        for term, column in enumerate(self.input):
            design[:, term] = self._value(term, matrix[:, column])
        return design

    def contribution(self, column: int, values: Floats) -> Floats:
        """What one input adds to each raw output."""
        terms = np.flatnonzero(self.input == column)
        if self.code[terms[0]] >= 0:
            by_code = np.zeros((CODES, self.coefficients.shape[1]))
            by_code[self.code[terms]] = self.coefficients[terms]
            return by_code[values.astype(np.intp)]
        total = np.zeros((len(values), self.coefficients.shape[1]))
        for term in terms:
            total += self._value(int(term), values)[:, None] * self.coefficients[term]
        return total

    def add_to(self, raw: Floats, matrix: Floats) -> None:
        for column in np.unique(self.input):
            raw += self.contribution(column, np.ascontiguousarray(matrix[:, column]))

    def _value(self, term: int, values: Floats) -> Floats:
        if self.code[term] >= 0:
            return np.asarray(values == self.code[term], dtype=float)
        if self.code[term] == MISSING_NUMBER:
            return np.isnan(values).astype(float)
        filled = np.where(np.isnan(values), self.fill[term], values)
        held: Floats = np.clip(filled, self.low[term], self.high[term])
        return held


@dataclass
class Model:
    """Predictions have one column for regression, and otherwise one probability per class."""

    intercept: Floats
    link: Link = "identity"
    transform: Transform = None
    lowest: float | None = None
    terms: Terms | None = None
    trees: Trees | None = None
    tree_weight: float = 1.0
    highest: float | None = None
    # The column of the matrix that multiplies the prediction, which is a rate until then.
    exposure: int | None = None
    # For a tree of several targets: each one's value in every node, side by side.
    joint_values: Floats | None = None
    # For C4.5 and CHAID: what leads to each node but the root, by node, and the figures that chose
    # each question, by node and input. Predictions need neither.
    answers: Mapping[int, Answer] = field(default_factory=dict)
    statistics: Mapping[tuple[int, int], Mapping[str, float]] = field(default_factory=dict)

    @property
    def outputs(self) -> int:
        return 2 if self.link == "logistic" else len(self.intercept)

    def predict(self, matrix: Floats) -> Floats:
        return self.exposed(self.finish(self.raw(matrix)), matrix)

    def exposed(self, rates: Floats, matrix: Floats) -> Floats:
        return rates if self.exposure is None else rates * matrix[:, [self.exposure]]

    def raw(self, matrix: Floats) -> Floats:
        raw = np.zeros((len(matrix), len(self.intercept)))
        step = max(1000, _BATCH_CELLS // max(1, matrix.shape[1]))
        for start in range(0, len(matrix), step):
            rows = slice(start, start + step)
            if self.trees:
                self.trees.add_to(raw[rows], matrix[rows])
                raw[rows] *= self.tree_weight
            if self.terms:
                self.terms.add_to(raw[rows], matrix[rows])
        return raw + self.intercept

    def finish(self, raw: Floats) -> Floats:
        """Turn raw outputs into the target's units, or into probabilities."""
        if self.link == "logistic":
            positive = 1 / (1 + np.exp(np.minimum(-raw, LARGEST_LOG)))
            return np.hstack([1 - positive, positive])
        if self.link == "softmax":
            odds: Floats = np.exp(raw - raw.max(axis=1, keepdims=True))
            return np.asarray(odds / odds.sum(axis=1, keepdims=True))
        if self.link == "exp":
            raw = np.exp(np.minimum(raw, LARGEST_LOG))
        values = from_scale(raw, self.transform)
        values = values if self.highest is None else np.minimum(values, self.highest)
        return values if self.lowest is None else np.maximum(values, self.lowest)

    def movement(self, inputs: int) -> Floats:
        """Roughly how much of the output's variation on the training rows each input makes."""
        if self.terms:
            moved = (self.terms.coefficients**2).sum(axis=1) * self.terms.spread**2
            return np.bincount(self.terms.input, moved, inputs).astype(float)
        if not (trees := self.trees):
            return np.zeros(inputs)
        splits = np.flatnonzero(trees.left != LEAF)
        moved = sum(
            trees.samples[child] * ((trees.value[child] - trees.value[splits]) ** 2).sum(axis=1)
            for child in (trees.left[splits], trees.right[splits])
        )
        return np.bincount(trees.input[splits], moved, inputs).astype(float)


@dataclass(frozen=True)
class Blend:
    """A weighted mean of other models' predictions, taken on the scale of `transform`."""

    weights: Mapping[str, float]
    transform: Transform = None

    def combine(self, predictions: Mapping[str, Floats]) -> Floats:
        parts = [
            weight * to_scale(predictions[name], self.transform)
            for name, weight in self.weights.items()
        ]
        return from_scale(np.sum(parts, axis=0), self.transform)


def members(models: Mapping[str, Model | Blend], name: str) -> dict[str, Model]:
    """Return the fitted models behind a name: a blend's members, or the model itself."""
    model = models[name]
    names = model.weights if isinstance(model, Blend) else [name]
    return {member: found for member in names if isinstance(found := models[member], Model)}


def predict_all(
    models: Mapping[str, Model | Blend], matrix: Floats, names: Iterable[str]
) -> dict[str, Floats]:
    """Predict with each named model, scoring a blend's members only once."""
    names = list(names)
    needed = {member: model for name in names for member, model in members(models, name).items()}
    predictions = {name: model.predict(matrix) for name, model in needed.items()}
    for name in names:
        if isinstance(blend := models[name], Blend):
            predictions[name] = blend.combine(predictions)
    return {name: predictions[name] for name in names}


def checked_rows(matrix: Floats) -> Floats:
    return matrix[some_of(len(matrix), _CHECKED_ROWS)]
