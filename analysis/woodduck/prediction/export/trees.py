"""Trees as SQL: a CASE for each, or, where that would be too slow to plan, arrays to walk."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from woodduck.arrays import Array
from woodduck.models.inputs import CODES, FIRST_LEVEL, MISSING, OTHER, Input
from woodduck.models.trees import LEAF, Trees
from woodduck.prediction.export.text import number
from woodduck.sqltext import literal

# Trees of up to this many nodes, all told, get a line for each branch.
_SPREAD_OUT = 130


class Cases:
    """`columns` holds the SQL of each input."""

    def __init__(self, trees: Trees, inputs: Sequence[Input], columns: Sequence[str]) -> None:
        self._trees, self._inputs, self._columns = trees, inputs, columns
        self._spread_out = len(trees.left) <= _SPREAD_OUT

    def tree(self, node: int, leaf: Callable[[int], str], depth: int = 1) -> str:
        if self._trees.left[node] == LEAF:
            return leaf(node)
        line = "\n" + "    " * depth if self._spread_out else " "
        branches = []
        # One CASE takes a whole chain of ELSEs, which keeps deep trees shallow.
        while self._trees.left[node] != LEAF:
            question, yes, node = self._question(node)
            branches.append(f"{line}when {question} then {self.tree(yes, leaf, depth + 1)}")
        return f"case{''.join(branches)}{line}else {leaf(node)}{line.removesuffix('    ')}end"

    def _question(self, node: int) -> tuple[str, int, int]:
        """Return a test, the node to go to if it is true, and the one if it is false or NULL."""
        trees = self._trees
        left, right, column = trees.left[node], trees.right[node], self._columns[trees.input[node]]
        if trees.code_set[node] < 0:
            if trees.missing_left[node]:
                return f"{column} > {number(trees.cut[node])}", right, left
            return f"{column} <= {number(trees.cut[node])}", left, right
        # List the values that don't go the way of unseen ones.
        goes_left = trees.code_sets[trees.code_set[node]]
        apart = goes_left != goes_left[OTHER]
        levels = self._inputs[trees.input[node]].levels or ()
        listed = [literal(v) for v, k in zip(levels, apart[FIRST_LEVEL:], strict=False) if k]
        tests = [f"{column} in ({', '.join(listed)})"] * bool(listed)
        tests += [f"{column} is null"] * bool(apart[MISSING])
        return " or ".join(tests) or "false", *(
            (right, left) if goes_left[OTHER] else (left, right)
        )


def row_vector(inputs: Sequence[Input], columns: Sequence[str]) -> str:
    """Each input twice, with a missing number as the lowest and as the highest; or its code."""
    cells = []
    for read, column in zip(inputs, columns, strict=True):
        if read.levels is None:
            cells.append(f"coalesce({column}, '-inf'::float8), coalesce({column}, 'inf'::float8)")
            continue
        known = (
            f"when {column} = {literal(v)} then {k}" for k, v in enumerate(read.levels, FIRST_LEVEL)
        )
        cells.append(
            f"case when {column} is null then {MISSING} {' '.join(known)} else {OTHER} end, 0"
        )
    return "array[\n    " + ",\n    ".join(cells) + "\n]::float8[]"


@dataclass(frozen=True)
class Walk:
    """What a stage joins and selects to walk some trees, and each raw output's sum after it."""

    join: str
    items: dict[str, str]
    sums: dict[int, str]


def node_arrays(trees: Trees, inputs: Sequence[Input]) -> dict[str, Array]:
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
    return {
        "roots": place[trees.roots],
        "outputs": trees.outputs,
        "slots": 2 * asked + 1 + ~(trees.missing_left[splits] | (code_set >= 0)),
        # An infinite cut must still send a missing number, the highest of all, to the right.
        "cuts": np.where(code_set >= 0, 0.0, np.minimum(trees.cut[splits], 1e300)),
        "sets": np.append(np.cumsum(widths) - widths + 1, 0)[code_set],
        "goes_right": ~trees.code_sets[np.arange(CODES) < widths[:, None]],
        "lefts": place[trees.left[splits]],
        "rights": place[trees.right[splits]],
        "leaves": trees.value[leaf],
    }


def array_items(arrays: Mapping[str, Array], brackets: str) -> str:
    """Each array is one text, cast: far quicker to parse than a list of literals."""
    items = []
    for name, values in arrays.items():
        kind = {"i": "integer", "f": "float8", "b": "boolean"}[values.dtype.kind]
        text = json.dumps((values + 0).tolist(), separators=(",", ":"))
        text = text.translate(str.maketrans("[]", brackets))
        items.append(f"'{text}'::{kind}{'[]' * values.ndim} as {name}")
    return ",\n".join(items)
