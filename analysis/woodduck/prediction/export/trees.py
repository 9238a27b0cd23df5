"""Trees as SQL: a CASE for each, or, where that would be too slow to plan, arrays to walk."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from woodduck.arrays import Floats
from woodduck.models.inputs import CODES, FIRST_LEVEL, MISSING, OTHER, Input
from woodduck.models.trees import LEAF, Trees
from woodduck.prediction.export.text import number
from woodduck.sqltext import literal

# Trees of up to this many nodes, all told, get a line for each branch.
_SPREAD_OUT = 130
# An infinite cut must still send a missing number, the highest of all, to the right.
_HIGHEST_CUT = 1e300


@dataclass(frozen=True)
class Cases:
    trees: Trees
    inputs: Sequence[Input]
    # The SQL of each input, and of a leaf's values.
    columns: Sequence[str]
    leaf: Callable[[Floats], str]

    def tree(self, node: int, depth: int = 1) -> str:
        if self.trees.left[node] == LEAF:
            return self.leaf(self.trees.value[node])
        line = "\n" + "    " * depth if len(self.trees.left) <= _SPREAD_OUT else " "
        branches = []
        # One CASE takes a whole chain of ELSEs, which keeps deep trees shallow.
        while self.trees.left[node] != LEAF:
            question, yes, node = self._question(node)
            branches.append(f"{line}when {question} then {self.tree(yes, depth + 1)}")
        return f"case{''.join(branches)}{line}else {self.tree(node)}{line.removesuffix('    ')}end"

    def _question(self, node: int) -> tuple[str, int, int]:
        """Return a test, the node to go to if it is true, and the one if it is false or NULL."""
        trees = self.trees
        left, right, column = trees.left[node], trees.right[node], self.columns[trees.input[node]]
        if trees.code_set[node] < 0:
            if trees.missing_left[node]:
                return f"{column} > {number(trees.cut[node])}", right, left
            return f"{column} <= {number(trees.cut[node])}", left, right
        # List the values that don't go the way of unseen ones.
        goes_left = trees.code_sets[trees.code_set[node]]
        apart = goes_left != goes_left[OTHER]
        levels = self.inputs[trees.input[node]].levels or ()
        listed = [literal(v) for v, k in zip(levels, apart[FIRST_LEVEL:], strict=False) if k]
        tests = [f"{column} in ({', '.join(listed)})"] if listed else []
        if apart[MISSING]:
            tests.append(f"{column} is null")
        yes, no = (right, left) if goes_left[OTHER] else (left, right)
        return " or ".join(tests) or "false", yes, no


def row_vector(inputs: Sequence[Input], columns: Sequence[str]) -> str:
    """Each input twice, with a missing number as the lowest and as the highest; or its code."""
    cells = []
    for read, column in zip(inputs, columns, strict=True):
        if read.levels is None:
            cells.append(f"coalesce({column}, '-inf'::float8), coalesce({column}, 'inf'::float8)")
            continue
        levels = enumerate(read.levels, FIRST_LEVEL)
        known = " ".join(f"when {column} = {literal(v)} then {k}" for k, v in levels)
        cells.append(f"case when {column} is null then {MISSING} {known} else {OTHER} end, 0")
    return "array[\n    " + ",\n    ".join(cells) + "\n]::float8[]"


@dataclass(frozen=True)
class ArrayWalk:
    """What a stage joins and selects to walk some trees, and each raw output's sum after it."""

    join: str
    items: dict[str, str]
    sums: dict[int, str]


def node_arrays(trees: Trees, inputs: Sequence[Input], brackets: str) -> str:
    """Trees as arrays that count from 1. Questions are numbered up from 1, leaves down from -1.

    A question reads its slot of the row's vector. If it has a place in `sets`, that plus the code
    is its place in `goes_right`; otherwise it compares the number with its cut.
    """
    leaf = trees.left == LEAF
    splits = np.flatnonzero(~leaf)
    place = np.where(leaf, -np.cumsum(leaf), np.cumsum(~leaf))
    code_set, asked = trees.code_set[splits], trees.input[splits]
    widths = np.zeros(len(trees.code_sets), dtype=int)
    widths[code_set[code_set >= 0]] = [inputs[column].codes for column in asked[code_set >= 0]]
    arrays = {
        "roots": place[trees.roots],
        "outputs": trees.outputs,
        "slots": 2 * asked + 1 + ~(trees.missing_left[splits] | (code_set >= 0)),
        "cuts": np.where(code_set >= 0, 0.0, np.minimum(trees.cut[splits], _HIGHEST_CUT)),
        "sets": np.append(np.cumsum(widths) - widths + 1, 0)[code_set],
        "goes_right": ~trees.code_sets[np.arange(CODES) < widths[:, None]],
        "lefts": place[trees.left[splits]],
        "rights": place[trees.right[splits]],
        "leaves": trees.value[leaf],
    }
    # Each array is one text, cast: far quicker to parse than a list of literals.
    items = []
    for name, values in arrays.items():
        kind = {"i": "integer", "f": "float8", "b": "boolean"}[values.dtype.kind]
        text = json.dumps((values + 0).tolist(), separators=(",", ":"))
        text = text.translate(str.maketrans("[]", brackets))
        items.append(f"'{text}'::{kind}{'[]' * values.ndim} as {name}")
    return ",\n".join(items)
