"""A tree whose questions may have many answers, as C4.5 and CHAID grow it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from woodduck.arrays import Array, Floats
from woodduck.models.inputs import CODES, MISSING
from woodduck.models.model import Model
from woodduck.models.trees import LEAF, Answer, Trees


@dataclass
class Branch:
    node: "Node"
    # For a category: the codes that go this way.
    codes: tuple[int, ...] = ()
    # For a number: the greatest value that goes this way, of those that no earlier branch takes.
    # The last of them has inf, and a branch for missing values alone has None.
    upto: float | None = None


@dataclass
class Node:
    """A leaf has no branches."""

    # The mean, or the share of each class.
    value: Floats
    samples: int
    weight: float
    # Entropy in bits for classes, and the variance for numbers.
    impurity: float
    # The column of the matrix that it asks about.
    input: int | None = None
    branches: list[Branch] = field(default_factory=list)
    # The branches that take a missing value, and a code that no branch lists.
    missing: int = 0
    other: int = 0
    # The figures that chose its question, by name.
    # C4.5: gain and split_information, in bits, and gain_ratio. For a number the gain is what
    # is left after threshold_cost, the charge for having tried many thresholds. Only a question
    # whose gain reaches average_gain may be chosen.
    # CHAID: statistic (chi-squared for classes, F for numbers), degrees_of_freedom, p_value,
    # bonferroni (the multiplier), adjusted_p_value, and log10_adjusted_p_value, which decides
    # since a p-value may be too small for a float. F also has residual_degrees_of_freedom.
    statistics: dict[str, float] = field(default_factory=dict)
    # At the root: the same figures for each other column that offered a question, by column.
    rivals: dict[int, dict[str, float]] = field(default_factory=dict)


def as_model(root: Node) -> Model:
    """Ask each question as a chain of two-way ones: the first answer, or else the second, ..."""
    # Each link is a node, and the place of the answer that goes left from it.
    chain: list[tuple[Node, int]] = []
    right: dict[int, int] = {}
    waiting = [(root, 0, LEAF)]
    while waiting:
        node, place, right_of = waiting.pop()
        right[right_of] = len(chain)
        if answers := _in_order(node):
            rest = (node, place + 1) if place + 2 < len(answers) else (answers[-1].node, 0)
            waiting += [(*rest, len(chain)), (answers[place].node, 0, LEAF)]
        chain.append((node, place))

    nodes = [node for node, _ in chain]
    asks = np.array([bool(node.branches) for node in nodes])
    cut, missing_left = np.full(len(chain), np.nan), np.zeros(len(chain), dtype=bool)
    code_sets = {}
    for at in np.flatnonzero(asks):
        node, place = chain[at]
        branch = _in_order(node)[place]
        missing_left[at] = branch is node.branches[node.missing]
        if branch.upto is None:
            code_sets[at] = _codes_of(node, branch)
        else:
            cut[at] = branch.upto
    code_set = np.full(len(chain), -1)
    code_set[list(code_sets)] = np.arange(len(code_sets))
    trees = Trees(
        roots=np.array([0]),
        outputs=np.array([0]),
        left=np.where(asks, np.arange(len(chain)) + 1, LEAF),
        right=np.array([right.get(at, LEAF) for at in range(len(chain))]),
        input=np.array([node.input if node.branches else LEAF for node in nodes]),
        threshold=cut.copy(),
        cut=cut,
        missing_left=missing_left,
        code_set=code_set,
        code_sets=np.array([*code_sets.values()], dtype=bool).reshape(-1, CODES),
        value=np.array([node.value for node in nodes], dtype=float),
        impurity=np.array([node.impurity for node in nodes], dtype=float),
        samples=np.array([node.samples for node in nodes], dtype=np.int64),
        weight=np.array([node.weight for node in nodes], dtype=float),
        links=np.array([place > 0 for _, place in chain]),
    )
    real = [node for node, place in chain if not place]
    numbers = {id(node): number for number, node in enumerate(real)}
    statistics = {
        (number, column): figures
        for number, node in enumerate(real)
        if node.branches and node.input is not None
        for column, figures in (node.rivals | {node.input: node.statistics}).items()
    }
    leading = {numbers[id(child)]: answer for node in real for child, answer in _answers(node)}
    return Model(np.zeros(len(root.value)), trees=trees, answers=leading, statistics=statistics)


def _answers(node: Node) -> Iterator[tuple[Node, Answer]]:
    above = -np.inf
    for branch in _in_order(node):
        assert node.input is not None
        upto = np.inf if branch.upto is None else branch.upto
        rest, missing = (branch is node.branches[way] for way in (node.other, node.missing))
        yield branch.node, Answer(node.input, above, upto, branch.codes, rest, missing)
        above = upto


def _in_order(node: Node) -> list[Branch]:
    """An answer for missing numbers alone comes last, as no cut describes it."""
    return sorted(node.branches, key=lambda branch: branch.upto is None)


def _codes_of(node: Node, branch: Branch) -> Array:
    codes = np.full(CODES, branch is node.branches[node.other])
    for each in node.branches:
        codes[list(each.codes)] = each is branch
    codes[MISSING] = branch is node.branches[node.missing]
    return codes
