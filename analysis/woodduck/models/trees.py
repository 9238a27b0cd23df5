"""Any number of trees as flat arrays, and the leaves that rows reach in them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from woodduck.arrays import Array, Floats, Integers
from woodduck.models.inputs import CODES, MISSING

LEAF = -1
# Trees are scored in blocks, and rows in chunks, that stay in the processor's cache.
_BLOCK, _BLOCK_NODES, _CELLS = 128, 30_000, 50_000
# For so few rows, a sieve takes longer to build than the walk does.
_FEW_ROWS = 200


class Answer(NamedTuple):
    """One of a question's answers: a number's range, or the codes that it names."""

    input: int
    above: float
    at_most: float
    codes: tuple[int, ...]
    # Whether it also takes the codes that no answer lists, and missing values.
    rest: bool
    missing: bool


@dataclass
class Trees:
    """Nodes are numbered across all trees. A number goes left if it is at most `cut`."""

    roots: Integers
    # Per tree: the first raw output that its leaves add to.
    outputs: Integers
    left: Integers
    right: Integers
    input: Integers
    threshold: Floats
    cut: Floats
    missing_left: Array
    # The row of `code_sets` that says which category codes go left; -1 for a number.
    code_set: Integers
    code_sets: Array
    value: Floats
    impurity: Floats
    samples: Integers
    weight: Floats
    # A question with many answers is a chain of two-way ones, each to the right of the last. This
    # marks all but the first. Such a link repeats that one's figures, and is no node to a reader.
    links: Array | None = None

    def __getstate__(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached_property
    def tree_of(self) -> Integers:
        sizes = np.diff(self.roots, append=len(self.left))
        return np.repeat(np.arange(len(self.roots)), sizes)

    @cached_property
    def is_link(self) -> Array:
        return np.zeros(len(self.left), dtype=bool) if self.links is None else self.links

    @cached_property
    def numbers(self) -> Integers:
        """Each node's number in its own tree, which links do not count towards."""
        counted = np.cumsum(~self.is_link)
        return np.asarray(counted - counted[self.roots[self.tree_of]])

    def parents_and_depths(self) -> tuple[Integers, Integers]:
        """All the answers to one question have the same parent and depth."""
        parents = np.full(len(self.left), -1)
        depths = np.zeros(len(self.left), dtype=np.int64)
        level = self.roots
        while len(level := level[self.left[level] != LEAF]):
            asking = np.where(self.is_link[level], parents[level], level)
            for children in (self.left[level], self.right[level]):
                parents[children] = asking
                depths[children] = depths[asking] + 1
            level = np.concatenate([self.left[level], self.right[level]])
        return parents, depths

    def average_upwards(self) -> None:
        """Give each inner node the mean of its leaves: boosting shrinks only the leaves."""
        depths = self.parents_and_depths()[1]
        for depth in range(int(depths.max()) - 1, -1, -1):
            nodes = np.flatnonzero((depths == depth) & (self.left != LEAF))
            left, right = self.left[nodes], self.right[nodes]
            share = (self.samples[left] / self.samples[nodes])[:, None]
            self.value[nodes] = share * self.value[left] + (1 - share) * self.value[right]

    def add_to(self, raw: Floats, matrix: Floats) -> None:
        """Add each row's leaf values to its raw outputs."""
        for output, chunks in self.leaves(matrix):
            for rows, leaves in chunks:
                if self.value.shape[1] == 1:
                    raw[rows, output] += self.value.take(leaves).sum(axis=1)
                else:
                    raw[rows] += self.value.take(leaves, axis=0).sum(axis=1)

    def leaves(self, matrix: Floats) -> Iterator[tuple[int, Iterator[tuple[slice, Array]]]]:
        """For each block of trees: its first output, and chunks of rows with their leaves."""
        sieved = len(matrix) > _FEW_ROWS and self._sieves_apply
        finder = _Bins(self, matrix) if sieved else Descent(self, matrix)

        def chunks(number: int) -> Iterator[tuple[slice, Array]]:
            step = max(1, _CELLS // (len(self._blocks[number]) * self.value.shape[1]))
            for start in range(0, len(matrix), step):
                rows = slice(start, start + step)
                yield rows, finder.leaves(rows, number)

        for number, block in enumerate(self._blocks):
            yield self.outputs[block[0]], chunks(number)

    @cached_property
    def above(self) -> Integers:
        """The node or link that leads to each one; -1 for a root."""
        above, splits = np.full(len(self.left), -1), np.flatnonzero(self.left != LEAF)
        above[self.left[splits]] = above[self.right[splits]] = splits
        return above

    @cached_property
    def _blocks(self) -> list[Integers]:
        """Groups of trees that add to the same output."""
        fitting = max(1, _BLOCK_NODES * len(self.roots) // len(self.left))
        size = _BLOCK if self._sieves_apply else fitting
        groups = [np.flatnonzero(self.outputs == output) for output in np.unique(self.outputs)]
        return [group[at : at + size] for group in groups for at in range(0, len(group), size)]

    @cached_property
    def _sieves_apply(self) -> bool:
        """Whether every tree has at most 64 leaves, and lists its nodes from left to right."""
        splits = np.flatnonzero(self.left != LEAF)
        most_nodes = np.diff(self.roots, append=len(self.left)).max()
        return bool(most_nodes < 128 and (self.left[splits] == splits + 1).all())

    @cached_property
    def _sieves(self) -> "list[_Sieve]":
        return [_Sieve(self, block) for block in self._blocks]

    @cached_property
    def _cuts(self) -> dict[int, Floats | None]:
        """Each input's distinct cuts, in order; None for a category."""
        cuts: dict[int, Floats | None] = {}
        for column in np.unique(self.input[self.left != LEAF]):
            asking = self.input == column
            is_category = self.code_set[asking][0] >= 0
            cuts[int(column)] = None if is_category else np.unique(self.cut[asking])
        return cuts

    @cached_property
    def _moves(self) -> tuple[Array, Array, Floats, Array | None, Array]:
        """Per node, for `Descent`: its children, its column, its cut and its category lookup."""
        leaf = self.left == LEAF
        itself = np.arange(len(leaf))
        children = np.where(leaf, itself, [self.left, self.right]).T.ravel()
        is_category = self.code_set >= 0
        column = np.where(leaf, 0, 2 * self.input + ~(self.missing_left | is_category))
        cut = np.where(leaf | is_category, np.inf, np.minimum(self.cut, np.finfo(float).max))
        lookup = (self.code_set + 1) * CODES if is_category.any() else None
        goes_right = np.concatenate([np.zeros(CODES, dtype=bool), ~self.code_sets.ravel()])
        return children, column, cut, lookup, goes_right


class Descent:
    """Moves many rows down many trees, one level at a time."""

    def __init__(self, trees: Trees, matrix: Floats) -> None:
        self._trees = trees
        self._width = 2 * matrix.shape[1]
        # Each column twice: with missing values as the lowest, and as the highest.
        both = np.stack([np.fmax(matrix, -np.inf), np.fmin(matrix, np.inf)], axis=2)
        self._numbers = both.reshape(-1)
        self._codes = np.clip(self._numbers, MISSING, CODES - 1).astype(np.uint8)
        self._rows = np.arange(len(matrix))

    def step(self, rows: Array, nodes: Array) -> Array:
        """Return where each row goes from its node. It stays in a leaf."""
        nodes = self._step(rows * self._width, nodes)
        while len(going := np.flatnonzero(self._trees.is_link[nodes])):
            nodes[going] = self._step(rows[going] * self._width, nodes[going])
        return nodes

    def _step(self, offsets: Array, nodes: Array) -> Array:
        children, column, cut, lookup, goes_right = self._trees._moves
        # Every index is in range, and "wrap" is the quickest way to take.
        cells = column.take(nodes, mode="wrap")
        cells += offsets
        right = self._numbers.take(cells, mode="wrap") > cut.take(nodes, mode="wrap")
        if lookup is not None:
            places = lookup.take(nodes, mode="wrap")
            places += self._codes.take(cells, mode="wrap")
            right |= goes_right.take(places, mode="wrap")
        moves = nodes + nodes
        moves += right
        return children.take(moves, mode="wrap")

    def leaves(self, rows: slice, block: int) -> Array:
        roots = self._trees.roots[self._trees._blocks[block]]
        offsets = np.repeat(self._rows[rows] * self._width, len(roots))
        nodes = np.tile(roots, len(offsets) // len(roots))
        leaves, places = nodes.copy(), np.arange(len(nodes))
        while len(nodes):
            for _ in range(4):
                nodes = self._step(offsets, nodes)
            leaves[places] = nodes
            going = np.flatnonzero(self._trees.left.take(nodes) != LEAF)
            offsets, nodes, places = offsets.take(going), nodes.take(going), places.take(going)
        return leaves.reshape(-1, len(roots))


class _Sieve:
    """Finds leaves in small trees without walking them (QuickScorer; Lucchese et al., 2015).

    A tree's leaves are the bits of one word. Each question that a row answers with "no" strikes
    out the leaves on its left, and the row's leaf is the first one that remains. All the
    questions about one input are folded into one lookup.
    """

    def __init__(self, trees: Trees, block: Integers) -> None:
        ends = np.append(trees.roots, len(trees.left))
        nodes = np.concatenate([np.arange(ends[tree], ends[tree + 1]) for tree in block])
        tree = np.repeat(np.arange(len(block)), ends[block + 1] - ends[block])
        leaf = trees.left[nodes] == LEAF
        before = np.cumsum(leaf) - leaf
        first = before[np.searchsorted(tree, np.arange(len(block)))]
        self.leaf_nodes, self.first = nodes[leaf], first - 1
        self.word = np.min_scalar_type(2 ** int((before - first[tree]).max() + 1) - 1)

        splits = np.flatnonzero(~leaf)
        nodes, tree = nodes[splits], tree[splits]
        low = (before[splits] - first[tree]).astype(np.uint64)
        high = (before[splits + trees.right[nodes] - nodes] - first[tree]).astype(np.uint64)
        one = np.uint64(1)
        keeps = (~((one << high) - (one << low))).astype(self.word)
        self.all = np.iinfo(self.word).max
        self.tables: dict[int, Array] = {}
        for column in np.unique(trees.input[nodes]).tolist():
            asking = trees.input[nodes] == column
            self.tables[column] = self._table(trees, nodes[asking], tree[asking], keeps[asking])

    def _table(self, trees: Trees, nodes: Array, tree: Array, keeps: Array) -> Array:
        """The leaves that remain, for each bin of one input and each tree."""
        cuts = trees._cuts[trees.input[nodes[0]]]
        bins = CODES if cuts is None else len(cuts) + 2
        table = np.full((bins, len(self.first)), self.all, dtype=self.word)
        if cuts is None:
            masks = np.where(trees.code_sets[trees.code_set[nodes]], self.all, keeps[:, None])
            starts = np.flatnonzero(np.diff(tree, prepend=-1))
            table[:, tree[starts]] = np.bitwise_and.reduceat(masks, starts, axis=0).T
            return table
        np.bitwise_and.at(table, (np.searchsorted(cuts, trees.cut[nodes]) + 1, tree), keeps)
        np.bitwise_and.accumulate(table[:-1], axis=0, out=table[:-1])
        missing_right = ~trees.missing_left[nodes]
        np.bitwise_and.at(table[-1], tree[missing_right], keeps[missing_right])
        return table


class _Bins:
    """Rows as places among each input's cuts, which is all that a sieve needs."""

    def __init__(self, trees: Trees, matrix: Floats) -> None:
        self._sieves, self._rows, self._bins = trees._sieves, np.arange(len(matrix)), {}
        for column, cuts in trees._cuts.items():
            values = matrix[:, column]
            places = values if cuts is None else np.searchsorted(cuts, values) + np.isnan(values)
            self._bins[column] = places.astype(np.intp, copy=False)

    def leaves(self, rows: slice, block: int) -> Array:
        sieve = self._sieves[block]
        remain = np.full((len(self._rows[rows]), len(sieve.first)), sieve.all, dtype=sieve.word)
        for column, table in sieve.tables.items():
            remain &= table.take(self._bins[column][rows], axis=0)
        leaves: Array = sieve.leaf_nodes.take(sieve.first + np.bitwise_count(remain ^ (remain - 1)))
        return leaves
