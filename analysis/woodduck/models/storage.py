"""Write fitted models to the warehouse's tables, and read them back."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from woodduck import sqltext
from woodduck.arrays import Array
from woodduck.models.branch_storage import load_branched, store_branches
from woodduck.models.inputs import CODES, EXPOSURE, FIRST_LEVEL, MISSING, OTHER, Input, place_of
from woodduck.models.model import MISSING_NUMBER, NUMBER, Blend, Model, Terms
from woodduck.models.trees import LEAF, Trees
from woodduck.warehouse import Database

# The fields that are stored under their own names, of a model and of its nodes.
_AS_THEY_ARE = ("transform", "link", "lowest", "highest")
_OF_NODES = ("threshold", "cut", "missing_left", "impurity", "samples", "weight")
_TERM_KINDS = {NUMBER: "number", MISSING_NUMBER: "missing", MISSING: "missing", OTHER: "other"}


def store_model(db: Database, name: str, model: Model, inputs: Sequence[Input]) -> dict[str, Any]:
    """Store a model's trees and terms, and return its own cells of `models`."""
    if model.trees:
        store_trees(db, "tree_nodes", name, model.trees, inputs)
        store_branches(db, name, model, inputs)
    if model.terms:
        _store_terms(db, name, model.terms, inputs)
    return {
        **{field: getattr(model, field) for field in _AS_THEY_ARE},
        "intercept": model.intercept.tolist(),
        "tree_weight": model.tree_weight if model.trees else None,
    }


def load_inputs(db: Database) -> list[Input]:
    rows = db.rows("select feature, kind, levels from feature_columns order by position")
    inputs = []
    for feature, kind, levels in rows:
        if kind in ("number", "offset"):
            inputs.append(Input(feature, offset=kind == "offset"))
        if levels is not None:
            inputs.append(Input(feature, tuple(levels), on_request=kind == "number"))
    return inputs


def load_models(db: Database, name: str, inputs: Sequence[Input]) -> dict[str, Model | Blend]:
    """Load a model by name, with its members if it is a blend."""
    [record] = db.records("select kind, transform from models where model = $name", name=name)
    if record["kind"] != "blend":
        return {name: load_model(db, name, inputs)}
    query = "select model, blend_weight from models where blend = $name order by position"
    weights = dict(db.rows(query, name=name))
    loaded = {member: load_model(db, member, inputs) for member in weights}
    return {**loaded, name: Blend(weights, record["transform"])}


def load_model(db: Database, name: str, inputs: Sequence[Input]) -> Model:
    [record] = db.records("from models where model = $name", name=name)
    trees = None
    if record["tree_weight"]:
        trees = load_branched(db, name, inputs) or load_trees(db, "tree_nodes", name, inputs)
    return Model(
        intercept=np.array(record["intercept"]),
        **{field: record[field] for field in _AS_THEY_ARE},
        exposure=place_of(EXPOSURE, inputs),
        terms=None if record["tree_weight"] else _load_terms(db, name, inputs),
        trees=trees,
        tree_weight=record["tree_weight"] or 1.0,
    )


def store_trees(db: Database, table: str, name: str, trees: Trees, inputs: Sequence[Input]) -> None:
    parents, depths = trees.parents_and_depths()
    two_way = (trees.left != LEAF) & ~trees.is_link[trees.right]
    nodes = {
        "tree": trees.tree_of,
        "node": trees.numbers,
        "parent": trees.numbers[parents],
        "depth": depths,
        "two_way": two_way,
        "left_node": trees.numbers[trees.left],
        "right_node": trees.numbers[trees.right],
        "input": trees.input,
        "code_set": np.where(two_way, trees.code_set, -1),
        **{field: getattr(trees, field) for field in _OF_NODES},
        "output": trees.outputs[trees.tree_of],
    }
    nodes |= {field: np.where(two_way, nodes[field], np.nan) for field in ("threshold", "cut")}
    values = {f"value_{k}": column for k, column in enumerate(trees.value.T)}
    nodes = {key: column[~trees.is_link] for key, column in (nodes | values).items()}
    # Each set's members, as places in one list of all inputs' codes.
    starts = np.cumsum([0] + [read.codes for read in inputs])
    set_input = np.zeros(len(trees.code_sets), dtype=np.int64)
    set_input[trees.code_set[trees.code_set >= 0]] = trees.input[trees.code_set >= 0]
    code_set, code = np.nonzero(
        trees.code_sets & (np.arange(CODES) < np.diff(starts)[set_input, None])
    )
    going_left = {"code_set": code_set, "code": code, "place": starts[set_input[code_set]] + code}
    going_left = {key: np.ascontiguousarray(column) for key, column in going_left.items()}
    with db.registered("new_nodes", nodes), db.registered("going_left", going_left):
        db.run(
            sqltext.load("models/store_trees", nodes=table, values=", ".join(values)),
            model=name,
            features=[read.feature for read in inputs],
            levels=[level for read in inputs for level in ("", "", *(read.levels or ()))],
        )


def load_trees(db: Database, table: str, name: str, inputs: Sequence[Input]) -> Trees | None:
    places = {(read.feature, read.is_category): place for place, read in enumerate(inputs)}
    numbers = {read.feature: place for place, read in enumerate(inputs) if not read.is_category}
    # An ENUM needs a value, and no feature has an empty name.
    listed = ", ".join(map(sqltext.literal, [*numbers, ""]))
    nodes = db.arrays(sqltext.load("models/load_trees", nodes=table, numbers=listed), model=name)
    values = db.arrays(sqltext.load("models/load_values", nodes=table), model=name)["value"]
    if not len(values):
        return None
    roots = np.flatnonzero(nodes["node"] == 0)
    root = np.arange(len(nodes["node"])) - nodes["node"]
    asked = np.array([*numbers.values(), LEAF])[nodes["number"]]

    sets = db.rows(sqltext.load("models/load_code_sets", nodes=table), model=name)
    codes = [{level: FIRST_LEVEL + k for k, level in enumerate(i.levels or ())} for i in inputs]
    code_sets = np.zeros((len(sets), CODES), dtype=bool)
    code_set = np.full(len(root), -1)
    for row, (feature, levels, other_left, missing_left, in_trees, at_nodes) in enumerate(sets):
        column, askers = places[feature, True], roots[in_trees] + at_nodes
        asked[askers], code_set[askers] = column, row
        # The error-size trees were fitted before the final levels were known.
        code_sets[row, [codes[column][level] for level in levels if level in codes[column]]] = True
        code_sets[row, OTHER], code_sets[row, MISSING] = other_left, missing_left

    leaf = nodes["left_node"] < 0
    return Trees(
        roots=roots,
        outputs=nodes["output"][roots].astype(np.int64),
        left=np.where(leaf, LEAF, nodes["left_node"] + root),
        right=np.where(leaf, LEAF, nodes["right_node"] + root),
        input=asked,
        code_set=code_set,
        code_sets=code_sets,
        value=values.reshape(len(leaf), -1),
        **{field: nodes[field] for field in _OF_NODES},
    )


def _store_terms(db: Database, name: str, terms: Terms, inputs: Sequence[Input]) -> None:
    count, outputs = terms.coefficients.shape
    read = [inputs[column] for column in terms.input]
    levels = [
        one.levels[code - FIRST_LEVEL] if one.levels and code >= FIRST_LEVEL else None
        for one, code in zip(read, terms.code, strict=True)
    ]
    by_term: dict[str, Array] = {
        "term": np.arange(count),
        "feature": np.array([one.feature for one in read], dtype=object),
        "is_category": np.array([one.is_category for one in read]),
        "kind": np.array([_TERM_KINDS.get(code, "level") for code in terms.code], dtype=object),
        "level": np.array(levels, dtype=object),
        "fill": terms.fill,
        "low": np.where(np.isinf(terms.low), np.nan, terms.low),
        "high": np.where(np.isinf(terms.high), np.nan, terms.high),
        "spread": terms.spread,
    }
    columns = {key: np.repeat(values, outputs) for key, values in by_term.items()}
    columns["output"] = np.tile(np.arange(outputs), count)
    with db.registered("new_terms", columns | {"coefficient": terms.coefficients.ravel()}) as view:
        db.run(f"insert into coefficients by name select $name as model, * from {view}", name=name)


def _load_terms(db: Database, name: str, inputs: Sequence[Input]) -> Terms | None:
    records = db.records(sqltext.load("models/load_terms"), model=name)
    if not records:
        return None
    places = {(read.feature, read.is_category): place for place, read in enumerate(inputs)}
    columns = [places[record["feature"], record["is_category"]] for record in records]

    def code(record: dict[str, Any], read: Input) -> int:
        if record["kind"] == "level":
            return FIRST_LEVEL + (read.levels or ()).index(record["level"])
        missing = MISSING if read.is_category else MISSING_NUMBER
        return {"number": NUMBER, "missing": missing, "other": OTHER}[record["kind"]]

    codes = [code(record, inputs[column]) for record, column in zip(records, columns, strict=True)]
    keys = ("fill", "low", "high", "coefficients", "spread")
    numbers = (np.array([record[key] for record in records], dtype=float) for key in keys)
    return Terms(np.array(columns), np.array(codes), *numbers)
