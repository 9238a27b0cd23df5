"""Explain chosen rows by the user's own columns and, for a single tree, by their path."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import duckdb
import numpy as np

from woodduck import sqltext
from woodduck.arrays import Floats
from woodduck.drift.novelty import novel_values
from woodduck.errors import WoodduckError
from woodduck.features.encoding import read_matrix
from woodduck.features.lookups import credited_name, lookup_tables
from woodduck.features.runner import WAREHOUSE, Learned
from woodduck.findings import Finding
from woodduck.models.inputs import FIRST_LEVEL, Input
from woodduck.models.model import Model
from woodduck.prediction.answers import Classes
from woodduck.prediction.contributions import contributions, moves
from woodduck.prediction.predictor import Predictor
from woodduck.prediction.typing_rows import as_source, select_rows, typed_columns
from woodduck.sources import NewRows
from woodduck.sqltext import identifier

_CHOSEN = "memory.main.woodduck_chosen_rows"
_USUAL_ROWS = 5_000


@dataclass(frozen=True)
class Share:
    # An input column, or a feature from a lookup table, as in stores.floor_area.
    column: str
    value: str | None
    contribution: float


@dataclass(frozen=True)
class Visit:
    """A node on a row's path, and the row's value of the feature that it asks about."""

    node: int
    number: float | None = None
    level: str | None = None
    # Whether the value is a level that is too rare, or too new, to have a name in the model.
    other: bool = False


@dataclass(frozen=True)
class Explained:
    """`base` and the contributions add up to `total`, which is the prediction on `scale`."""

    row: int
    # The row's first identifier, such as "PassengerId 903"; or "Row 12".
    name: str
    answers: dict[str, Any]
    scale: str
    base: float
    total: float
    # The largest first.
    shares: list[Share]
    # From the root to the leaf, if the model is a single tree.
    path: list[Visit]


def explain_rows(
    predictor: Predictor, rows: NewRows, where: str, *, most: int, setting: str
) -> tuple[list[Explained], list[Finding]]:
    """`where` is SQL over the input's columns. Messages call it `setting`."""
    db = predictor.db
    typed, findings = as_source(predictor, rows)
    given = select_rows(typed_columns(db, rows), rows.relation)
    _choose_rows(predictor, given, where, most=most, setting=setting)
    explained = _explain_chosen(predictor, typed)
    chosen = f"select * from ({typed}) semi join {_CHOSEN} using (_row)"
    return explained, rows.findings + findings + novel_values(db, chosen, len(explained))


def is_single_tree(predictor: Predictor) -> bool:
    query = "select kind = 'tree' from models where model = $name"
    return bool(predictor.db.value(query, name=predictor.name))


def _choose_rows(predictor: Predictor, rows: str, where: str, *, most: int, setting: str) -> None:
    """Pick the rows to explain from a SELECT, by the user's condition, which `setting` names."""
    db, query = predictor.db, f"select _row from ({rows}) as given where (\n{where}\n)"
    try:
        sqltext.parse_select(f"select {where}\n", file=setting)
        db.run(f"create or replace table {_CHOSEN} as {query} order by _row limit {most + 1}")
    except duckdb.Error as error:
        reason = str(error).split("\n\nLINE")[0]
        raise WoodduckError(f"{setting} must be SQL over the input's columns. {reason}") from None
    if db.value(f"select count(*) from {_CHOSEN}") > most:
        raise WoodduckError(f"{setting} picks more than {most:,} rows. Narrow it.")


def _explain_chosen(predictor: Predictor, rows: str) -> list[Explained]:
    """`rows` is a SELECT typed like source, which holds the rows that were chosen."""
    db, outcome, tables = predictor.db, predictor.outcome, lookup_tables(predictor.db)
    columns, sharing = _sharing(predictor, tables)
    matrix = predictor.matrix(rows, only=_CHOSEN)
    answers = predictor.answer(matrix)
    records = [dict(zip(outcome.names, row, strict=True)) for row in answers.tolist()]
    classes = None
    if isinstance(outcome, Classes):
        labels = db.value(f"select $labels::{outcome.type}[]", labels=list(outcome.labels))
        for record in records:
            record["prediction"] = labels[int(record["prediction"])]
        classes = np.ones(len(matrix), int) if len(labels) == 2 else answers[:, 0].astype(int)

    found = contributions(
        predictor.models, predictor.name, matrix, usual=_usual_rows(predictor), classes=classes
    )
    by_column = found.by_input @ sharing
    totals = found.base + found.by_input.sum(axis=1)
    explained = []
    paths = _paths(predictor, matrix)
    looked_up = _looked_up(predictor, rows, tables)
    for place, (row, name, given) in enumerate(_as_given(predictor, rows)):
        values = dict(zip(predictor.required, given, strict=True)) | looked_up.get(row, {})
        shares = map(Share, columns, map(values.get, columns), by_column[place].tolist())
        label = None if classes is None else getattr(outcome, "labels", ())[classes[place]]
        explained.append(
            Explained(
                row=row,
                name=name,
                answers=records[place],
                scale=_scale_words(found.scale, predictor.runner.target, label),
                # A feature that no column is behind counts towards the base.
                base=float(totals[place] - by_column[place].sum()),
                total=float(totals[place]),
                shares=sorted(shares, key=lambda share: -abs(share.contribution)),
                path=paths[place],
            )
        )
    return explained


def _scale_words(scale: str, target: str, label: str | None) -> str:
    if label is not None:
        return f"{scale} that {target} is {label}"
    return target if scale == "units" else f"{scale}({target})"


def _usual_rows(predictor: Predictor) -> Floats:
    count = predictor.db.value("select count(*) from features")
    stored = predictor.runner.with_offsets(WAREHOUSE)
    sample = f"(select * from {stored} where hash(_row) % {1 + count // _USUAL_ROWS} = 0)"
    return read_matrix(predictor.db, sample, predictor.inputs)


def _sharing(predictor: Predictor, tables: Mapping[str, str]) -> tuple[list[str], Floats]:
    """Who gets the credit, and one row per input with each one's part of it.

    The columns that a feature is made from share it equally. One from a lookup table keeps it.
    """
    sources = dict(predictor.db.rows("select feature, sources from feature_columns"))
    keys = {column for feature in tables for column in sources[feature]}
    looked_up = {feature: credited_name(feature, table) for feature, table in tables.items()}
    sources |= {feature: [name] for feature, name in looked_up.items()}
    credited = [sources[read.feature] for read in predictor.inputs]
    keys -= {name for names in credited for name in names}
    names = [*(name for name in predictor.required if name not in keys), *looked_up.values()]
    behind = np.array([[name in own for name in names] for own in credited], dtype=float)
    return names, behind / np.maximum(behind.sum(axis=1, keepdims=True), 1)


def _looked_up(
    predictor: Predictor, rows: str, tables: Mapping[str, str]
) -> dict[int, dict[str, str | None]]:
    """Each chosen row's features from lookup tables, as text."""
    if not tables:
        return {}
    if not predictor.whole_batch:
        rows = f"select * from ({rows}) semi join {_CHOSEN} using (_row)"
    features = predictor.runner.apply(Learned((WAREHOUSE,)), rows)
    texts = ", ".join(f"{identifier(feature)}::varchar" for feature in tables)
    query = f"select _row, [{texts}] from {features} semi join {_CHOSEN} using (_row)"
    names = [credited_name(feature, table) for feature, table in tables.items()]
    return {row: dict(zip(names, own, strict=True)) for row, own in predictor.db.rows(query)}


def _as_given(predictor: Predictor, rows: str) -> list[tuple[int, str, Sequence[str | None]]]:
    """Each chosen row's number, its name, and its values as text."""
    db = predictor.db
    keys = db.values("select name from columns where role = 'identifier' order by position")[:1]
    names = [f"{sqltext.literal(f'{key} ')} || {identifier(key)}" for key in keys]
    name = ", ".join([*names, "'Row ' || _row"])
    chosen = f"select * from ({rows}) semi join {_CHOSEN} using (_row)"
    texts = ", ".join(f"{identifier(column)}::varchar" for column in predictor.required)
    found = db.rows(f"select _row, coalesce({name}), [{texts}] from ({chosen}) order by _row")
    return [(row, name, values) for row, name, values in found]


def _paths(predictor: Predictor, matrix: Floats) -> list[list[Visit]]:
    model = predictor.models[predictor.name]
    if not is_single_tree(predictor) or not isinstance(model, Model) or not model.trees:
        return [[] for _ in matrix]
    paths = [[Visit(0)] for _ in matrix]
    for level in moves(model.trees, matrix):
        for row, node, child in zip(*(part.tolist() for part in level), strict=True):
            column = model.trees.input[node]
            asked = _visit(node, predictor.inputs[column], matrix[row, column])
            paths[row][-1:] = [asked, Visit(child)]
    return paths


def _visit(node: int, read: Input, value: float) -> Visit:
    if read.levels is None:
        return Visit(node, number=None if np.isnan(value) else float(value))
    if value >= FIRST_LEVEL:
        return Visit(node, level=read.levels[int(value) - FIRST_LEVEL])
    return Visit(node, other=bool(value))
