"""Store the branches and the statistics of a C4.5 or CHAID tree, and read the tree back."""

from collections.abc import Sequence

import numpy as np

from woodduck import sqltext
from woodduck.models.inputs import FIRST_LEVEL, OTHER, Input
from woodduck.models.model import Model
from woodduck.models.multiway import Branch, Node, as_model
from woodduck.models.trees import Answer, Trees
from woodduck.warehouse import Database, Record


def store_branches(db: Database, name: str, model: Model, inputs: Sequence[Input]) -> None:
    if model.trees is None or not model.answers:
        return
    branches = (
        {"model": name, "node": node} | _branch(answer, inputs[answer.input])
        for node, answer in sorted(model.answers.items())
    )
    db.insert("tree_branches", branches)
    asked = model.trees.input[~model.trees.is_link]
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


def _branch(answer: Answer, read: Input) -> Record:
    marks = {"takes_other": OTHER in answer.codes, "takes_missing": answer.missing}
    if read.levels is None:
        return marks | {"above": answer.above, "at_most": answer.at_most, "takes_rest": False}
    levels = [read.levels[code - FIRST_LEVEL] for code in answer.codes if code >= FIRST_LEVEL]
    return marks | {"takes_levels": levels, "takes_rest": answer.rest}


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
        if row["takes_rest"]:
            parent.other = len(parent.branches)
        listed = tuple(codes[parent.input][level] for level in levels or ())
        listed += (OTHER,) if row["takes_other"] else ()
        parent.branches.append(Branch(node, listed, row["at_most"]))
    return as_model(nodes[0]).trees
