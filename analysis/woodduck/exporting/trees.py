"""Trees as SQL: a CASE for each, or arrays that a recursive query walks."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from woodduck import sqltext
from woodduck.estimators.inputs import FIRST_LEVEL, MISSING, OTHER, Input
from woodduck.estimators.trees import LEAF, Trees
from woodduck.exporting.text import number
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
            cells.append(f"coalesce({column}, '-inf'), coalesce({column}, 'inf')")
            continue
        known = (
            f"when {column} = {literal(v)} then {k}" for k, v in enumerate(read.levels, FIRST_LEVEL)
        )
        cells.append(
            f"case when {column} is null then {MISSING} {' '.join(known)} else {OTHER} end, 0"
        )
    return "array[\n    " + ",\n    ".join(cells) + "\n]::float8[]"


def walk(trees: Trees, inputs: Sequence[Input], vector: str, sums: dict[int, str]) -> str:
    """A subquery that gives one row's sum of leaves for each raw output, under its name in `sums`.

    PostgreSQL compiles a large CASE to machine code, which takes minutes; arrays it only reads.
    """
    leaf = trees.left == LEAF
    splits = np.flatnonzero(~leaf)
    # Questions count up from 1, and leaves down from -1.
    place = np.where(leaf, -np.cumsum(leaf), np.cumsum(~leaf))
    code_set, asked = trees.code_set[splits], trees.input[splits]
    widths = np.zeros(len(trees.code_sets), dtype=int)
    widths[code_set[code_set >= 0]] = [inputs[column].codes for column in asked[code_set >= 0]]
    goes_right = ~trees.code_sets[np.arange(trees.code_sets.shape[1]) < widths[:, None]]
    starts = np.append(np.cumsum(widths) - widths + 1, 0)

    if trees.value.shape[1] == 1:
        values = trees.value
        totals = [f"sum(leaves[-node]) filter (where output = {output})" for output in sums]
    else:
        values = trees.value[:, list(sums)]
        totals = [f"sum(leaves[(-node - 1) * {len(sums)} + {k + 1}])" for k in range(len(sums))]
    return sqltext.load(
        "export/walk",
        vector=vector,
        roots=_array(place[trees.roots]),
        outputs=_array(trees.outputs),
        slots=_array(2 * asked + 1 + ~(trees.missing_left[splits] | (code_set >= 0))),
        cuts=_array(np.where(code_set >= 0, 0, np.minimum(trees.cut[splits], 1e300))),
        sets=_array(starts[code_set]),
        goes_right=_array(goes_right.astype(int)),
        lefts=_array(place[trees.left[splits]]),
        rights=_array(place[trees.right[splits]]),
        leaves=_array(values[leaf].ravel()),
        totals=",\n    ".join(
            f"{sql} as {n}" for sql, n in zip(totals, sums.values(), strict=True)
        ),
    )


def _array(values: Iterable[np.generic]) -> str:
    return "'{" + ",".join(map(repr, np.asarray(values).tolist())) + "}'"
