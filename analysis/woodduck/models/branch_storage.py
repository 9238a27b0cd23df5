"""Store the branches and the statistics of a C4.5 or CHAID tree, and read the tree back."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from woodduck import sqltext
from woodduck.models.inputs import CODES, FIRST_LEVEL, MISSING, OTHER, Input
from woodduck.models.model import Model
from woodduck.models.multiway import Branch, Node, as_model
from woodduck.models.trees import LEAF, Trees
from woodduck.warehouse import Database, Record


def store_branches(db: Database, name: str, model: Model, inputs: Sequence[Input]) -> None:
    trees = model.trees
    if trees is None or trees.links is None:
        return
    questions = np.flatnonzero((trees.left != LEAF) & ~trees.links).tolist()
    branches = (one for at in questions for one in _branches(trees, at, inputs[trees.input[at]]))
    db.insert("tree_branches", ({"model": name} | branch for branch in branches))
    asked = trees.input[~trees.links]
    figures = [
        (node, inputs[column].feature, column == asked[node], statistic, float(value))
        for (node, column), values in model.statistics.items()
        for statistic, value in values.items()
    ]
    if figures:
        names = ("node", "feature", "chosen", "statistic", "value")
        columns = dict(zip(names, map(np.array, zip(*figures, strict=True)), strict=True))
        with db.registered("new_figures", columns) as view:
            query = f"insert into tree_statistics by name select $name as model, * from {view}"
            db.run(query, name=name)


def _branches(trees: Trees, question: int, read: Input) -> Iterator[Record]:
    """Follow a chain. Each answer takes its own of what the earlier ones left, and the last all."""
    chain = [question]
    while trees.is_link[trees.right[chain[-1]]]:
        chain.append(trees.right[chain[-1]])
    children = trees.numbers[[*trees.left[chain], trees.right[chain[-1]]]].tolist()
    if read.levels is None:
        edges = [-math.inf, *trees.cut[chain].tolist(), math.inf]
        missing = [*trees.missing_left[chain], True].index(True)
        for place, child in enumerate(children):
            ends = {"above": edges[place], "at_most": edges[place + 1]}
            yield {"node": child, **ends, "takes_other": False, "takes_missing": place == missing}
        return
    places = np.vstack([trees.code_sets[trees.code_set[chain]], np.ones(CODES)]).argmax(axis=0)
    for place, child in enumerate(children):
        takes = (places == place).tolist()
        yield {
            "node": child,
            "takes_levels": [v for k, v in enumerate(read.levels, FIRST_LEVEL) if takes[k]],
            "takes_other": takes[OTHER],
            "takes_missing": takes[MISSING],
        }


def load_branched(db: Database, name: str, inputs: Sequence[Input]) -> Trees | None:
    """Return None for a model that has no stored branches."""
    if not db.value("select count(*) from tree_branches where model = $name", name=name):
        return None
    places = {(read.feature, read.is_category): place for place, read in enumerate(inputs)}
    codes = [{level: k for k, level in enumerate(i.levels or (), FIRST_LEVEL)} for i in inputs]
    rows = db.records(sqltext.load("models/load_branches"), model=name)
    nodes = [Node(np.array(r["value"]), r["samples"], r["weight"], r["impurity"]) for r in rows]
    for node, row in zip(nodes[1:], rows[1:], strict=True):
        parent, levels = nodes[row["parent"]], row["takes_levels"]
        parent.input = places[rows[row["parent"]]["feature"], levels is not None]
        if row["takes_missing"]:
            parent.missing = len(parent.branches)
        if row["takes_other"]:
            parent.other = len(parent.branches)
        listed = tuple(codes[parent.input][level] for level in levels or ())
        parent.branches.append(Branch(node, listed, row["at_most"]))
    return as_model(nodes[0]).trees
