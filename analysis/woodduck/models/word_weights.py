"""A linear model of texts: TF-IDF of their words, pairs and letter runs. This runs in a worker."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from woodduck.arrays import Array, Floats, Integers

# From strong to weak. Each fit starts where the last ended, so a few steps are enough.
PENALTIES = (np.inf, 10.0, 2.5, 0.6, 0.15, 0.04, 0.01)
_STEPS, _REMEMBERED_STEPS, _HALVINGS = 8, 4, 20
# A term of one row can only repeat that row's target. Pairs and runs are many, so each counts less.
_FEWEST_ROWS, _PART_SCALE = 2, 0.6
# Rare terms count for a little more than in plain TF-IDF, which did better on held-out texts.
_RARITY_POWER = 1.3
# The intercept moves at about the pace of a common term. A first step aims to gain this share.
_INTERCEPT_SCALE, _FIRST_GAIN = 0.15, 0.2
# The commonest terms are kept, as the weights are stored and exported whole.
_MOST_TERMS, _MOST_WEIGHTS = 150_000, 2_000_000


@dataclass(frozen=True)
class Bag:
    """One feature's texts. Words and pairs are numbered from 0, and so are letter runs."""

    # Each row with each of its terms, and each word with each of its runs.
    holds: tuple[Integers, Integers]
    spells: tuple[Integers, Integers]
    # The length of each word, and 0 for a pair.
    lengths: Integers
    runs: int

    @property
    def shares(self) -> Floats:
        """What each of a word's runs counts for, lest long words drown the short."""
        return np.asarray(np.maximum(self.lengths, 1) ** -0.25)


@dataclass(frozen=True)
class Corpus:
    bags: Sequence[Bag]
    # One column for an amount, or for two classes; otherwise one for each class.
    target: Floats
    weight: Floats
    classifies: bool


@dataclass(frozen=True)
class Weights:
    """A text's score is `start` plus its weights, over the root of 1 plus its squares."""

    # The terms that are kept, with runs numbered after words and pairs.
    terms: Integers
    rows: Integers
    squares: Floats
    weights: Floats
    start: Floats


def cross_score(corpus: Corpus, learning: Integers, scored: Integers) -> tuple[Floats, Array]:
    """Return the loss of the `scored` rows by penalty, and their scores by penalty and feature."""
    model = _Model(corpus, learning)
    losses, scores = list[float](), []
    for coefficients in model.path():
        scores.append(model.scores(coefficients, scored))
        raw = (scores[-1].sum(axis=0) - model.centre) / model.unit
        losses.append(model.loss(raw, scored)[0])
    return np.array(losses), np.array(scores, dtype=np.float32)


def fit_weights(corpus: Corpus, learning: Integers, penalty: int) -> list[Weights]:
    model = _Model(corpus, learning)
    coefficients = next(found for place, found in enumerate(model.path()) if place == penalty)
    return [
        Weights(part.kept, part.rows, part.scale**2, own * part.scale[:, None], start)
        for part, own, start in model.by_feature(coefficients)
    ]


class _Vectors:
    """TF-IDF as a product of two sparse matrices, so that each word is spelled out only once."""

    def __init__(self, bag: Bag, rows: int, learning: Integers, most: int) -> None:
        from scipy import sparse

        def ones(cells: tuple[Integers, Integers], *shape: int) -> Any:
            return sparse.csr_array((np.ones(len(cells[0])), cells), shape=shape)

        terms = len(bag.lengths)
        holds, spells = ones(bag.holds, rows, terms), ones(bag.spells, terms, bag.runs)
        counts = holds[learning].sum(axis=0)
        counts = np.append(counts, np.minimum(counts @ spells, len(learning)))
        common = np.argsort(-counts, kind="stable")[:most]
        self.kept = np.sort(common[counts[common] >= _FEWEST_ROWS])
        self.rows = counts[self.kept].astype(np.int64)
        emphasis = np.where(np.append(bag.lengths, np.zeros(bag.runs)), 1, _PART_SCALE)[self.kept]
        self.scale = emphasis * (1 + np.log((1 + len(learning)) / (1 + self.rows))) ** _RARITY_POWER

        def basis(shares: Floats) -> Any:
            both = [sparse.eye_array(terms), sparse.diags_array(shares) @ spells]
            return sparse.hstack(both, format="csr")[:, self.kept]

        sizes = np.sqrt(1 + holds @ (basis(bag.shares**2) @ self.scale**2))
        self.texts = (sparse.diags_array(1 / sizes) @ holds).astype(np.float32)
        self.terms = (basis(bag.shares) @ sparse.diags_array(self.scale)).astype(np.float32)


class _Model:
    """Ridge or logistic regression. The last row of coefficients is the intercept."""

    def __init__(self, corpus: Corpus, learning: Integers) -> None:
        from scipy import sparse

        rows, outputs = corpus.target.shape
        most = min(_MOST_TERMS, _MOST_WEIGHTS // outputs) // len(corpus.bags)
        self._parts = [_Vectors(bag, rows, learning, most) for bag in corpus.bags]
        self._texts = sparse.hstack([part.texts[learning] for part in self._parts], format="csr")
        self._terms = sparse.block_diag([part.terms for part in self._parts], format="csr")
        self._learning, self._classifies = learning, corpus.classifies
        self._weight = (corpus.weight / corpus.weight[learning].mean()).astype(np.float32)[:, None]
        own, weight = corpus.target[learning], corpus.weight[learning]
        self.centre, self.unit = np.average(own, axis=0, weights=weight), float(own.std()) or 1.0
        self._start = np.zeros(outputs)
        if corpus.classifies:
            # One more row of each class keeps the odds of an unseen one finite.
            shares = (self.centre * len(own) + 1) / (len(own) + 2)
            self._start = np.log(shares / (1 - shares if outputs == 1 else 1))
            self.centre, self.unit = np.zeros(outputs), 1.0
        self._target = ((corpus.target - self.centre) / self.unit).astype(np.float32)
        # Centred terms leave the intercept to itself, so that few steps are needed.
        self._means = self._texts.mean(axis=0) @ self._terms

    def path(self) -> Iterator[Array]:
        coefficients = np.zeros((self._terms.shape[1] + 1, len(self._start)), np.float32)
        yield coefficients
        for penalty in PENALTIES[1:]:
            coefficients = _minimised(partial(self._objective, penalty=penalty), coefficients)
            yield coefficients

    def by_feature(self, coefficients: Array) -> Iterator[tuple[_Vectors, Array, Floats]]:
        """In the target's units. The features share the intercept equally."""
        start = self.centre + self.unit * self._intercept(coefficients)
        ends = np.cumsum([len(part.kept) for part in self._parts])
        for part, own in zip(self._parts, np.split(coefficients, ends), strict=False):
            yield part, self.unit * own, start / len(self._parts)

    def scores(self, coefficients: Array, rows: Integers) -> Floats:
        parts = self.by_feature(coefficients)
        return np.array([start + p.texts[rows] @ (p.terms @ own) for p, own, start in parts])

    def loss(self, raw: Array, rows: Integers) -> tuple[float, Array]:
        """Return it summed over the rows, and its slope at each raw output."""
        target, weight = self._target[rows], self._weight[rows]
        if not self._classifies:
            predicted, losses = raw, (raw - target) ** 2 / 2
        elif raw.shape[1] == 1:
            predicted, losses = (1 + np.tanh(raw / 2)) / 2, np.logaddexp(0, raw) - target * raw
        else:
            raw = raw - raw.max(axis=1, keepdims=True)
            odds = np.exp(raw)
            total = odds.sum(axis=1, keepdims=True)
            predicted, losses = odds / total, (np.log(total) - raw) * target
        return float((weight * losses).sum(dtype=float)), weight * (predicted - target)

    def _intercept(self, coefficients: Array) -> Array:
        own = self._start + _INTERCEPT_SCALE * coefficients[-1] - self._means @ coefficients[:-1]
        return np.asarray(own, dtype=np.float32)

    def _objective(self, coefficients: Array, penalty: float) -> tuple[float, Array]:
        own = coefficients[:-1]
        raw = self._texts @ (self._terms @ own) + self._intercept(coefficients)
        loss, slopes = self.loss(raw, self._learning)
        total = slopes.sum(axis=0)
        gradient = self._terms.T @ (self._texts.T @ slopes) - np.outer(self._means, total)
        gradient += penalty * own
        return loss + penalty * _dot(own, own) / 2, np.vstack([gradient, _INTERCEPT_SCALE * total])


def _minimised(objective: Callable[[Array], tuple[float, Array]], at: Array) -> Array:
    """Some steps of L-BFGS. With a million weights, SciPy's spends most of its time on itself."""
    (loss, gradient), memory = objective(at), list[tuple[Array, Array, float]]()
    for _ in range(_STEPS):
        step = _direction(gradient, memory, loss)
        for _ in range(_HALVINGS):
            new_loss, new_gradient = objective(at + step)
            if new_loss < loss:
                break
            step /= 3
        change = new_gradient - gradient
        if not (new_loss < loss and (curvature := _dot(step, change)) > 0):
            break
        memory = [*memory, (step, change, curvature)][-_REMEMBERED_STEPS:]
        at, loss, gradient = at + step, new_loss, new_gradient
    return at


def _direction(gradient: Array, memory: Sequence[tuple[Array, Array, float]], loss: float) -> Array:
    """The two-loop recursion (Nocedal, 1980)."""
    if not memory:
        return -gradient * (_FIRST_GAIN * loss / (_dot(gradient, gradient) or 1.0))
    way, shares = -gradient, []
    for step, change, curvature in reversed(memory):
        shares.append(_dot(step, way) / curvature)
        way -= shares[-1] * change
    way *= memory[-1][2] / _dot(memory[-1][1], memory[-1][1])
    for (step, change, curvature), share in zip(memory, reversed(shares), strict=True):
        way += (share - _dot(change, way) / curvature) * step
    return way


def _dot(one: Array, other: Array) -> float:
    return float(np.vdot(one, other))
