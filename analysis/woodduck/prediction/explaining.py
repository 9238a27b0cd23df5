"""Explain chosen rows by the user's own columns and, for a single tree, by their path."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import duckdb
import numpy as np

from woodduck import sqltext
from woodduck.arrays import Array, Floats
from woodduck.drift.novelty import novel_values
from woodduck.errors import WoodduckError
from woodduck.findings import Finding
from woodduck.models.inputs import FIRST_LEVEL, Input
from woodduck.models.model import Model
from woodduck.models.trees import LEAF, Descent, Trees
from woodduck.prediction.crediting import Credit
from woodduck.prediction.output import select_sql
from woodduck.prediction.predictor import Classes, Predictor
from woodduck.prediction.scoring import predict_targets
from woodduck.prediction.typing_rows import as_source, select_rows, typed_columns
from woodduck.prediction.words import leading_words
from woodduck.sources import NewRows
from woodduck.sqltext import identifier
from woodduck.warehouse import Database

CHOSEN = "memory.main.woodduck_chosen_rows"


@dataclass(frozen=True)
class Share:
    # An input column, or a feature from a lookup table, as in stores.floor_area.
    column: str
    value: str | None
    contribution: float
    # The related table or the lookup that it comes from, if it is no input column.
    table: str | None = None
    # For a text: the words that push furthest the way of its contribution.
    words: Sequence[str] = ()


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
    # For one of several targets: its name, and that of its model.
    target: str = ""
    model: str = ""


def readable_rows(predictors: Sequence[Predictor], rows: NewRows, where: str) -> str:
    """A SELECT of all that `where` can read. Rows are predicted only if the input is not enough."""
    db = predictors[0].db
    columns = typed_columns(db, rows)
    written = select_rows(columns, rows.relation)
    sqltext.parse_select(f"select {where}\n", file="--where")
    try:
        db.column_types(f"(select _row from ({written}) as given where (\n{where}\n))")
    except duckdb.Error:
        predicted = predict_targets(predictors, rows)
        # A name that the input has keeps its meaning, whatever else the condition reads.
        taken = {name.lower() for name in columns}
        answers = {
            name: sql for name, sql in predicted.answers.items() if name.lower() not in taken
        }
        return select_sql({"_row": f"{rows.relation}._row"} | columns | answers, predicted.relation)
    return written


def explain_rows(
    predictor: Predictor, rows: NewRows, where: str, *, most: int, setting: str, among: str = ""
) -> tuple[list[Explained], list[Finding]]:
    """`where` is SQL over the SELECT `among`, or else the input. Messages call it `setting`."""
    db = predictor.db
    typed, findings = as_source(predictor, rows)
    among = among or select_rows(typed_columns(db, rows), rows.relation)
    choose_rows(db, among, where, most=most, setting=setting)
    chosen = f"select * from ({typed}) semi join {CHOSEN} using (_row)"
    predictor, about_tables = predictor.joined_to(f"({chosen})")
    findings += about_tables
    explained = _explain_chosen(predictor, typed)
    return explained, rows.findings + findings + novel_values(db, chosen, len(explained))


def is_single_tree(predictor: Predictor) -> bool:
    query = "select kind = 'tree' from models where model = $name"
    return bool(predictor.db.value(query, name=predictor.name))


def choose_rows(db: Database, rows: str, where: str, *, most: int, setting: str) -> None:
    """Pick the rows to explain from a SELECT, by the user's condition, which `setting` names."""
    query = f"select _row from ({rows}) as given where (\n{where}\n)"
    try:
        sqltext.parse_select(f"select {where}\n", file=setting)
        db.run(f"create or replace table {CHOSEN} as {query} order by _row limit {most + 1}")
    except duckdb.Error as error:
        reason = str(error).split("\n\nLINE")[0]
        raise WoodduckError(f"{setting} must be SQL over the input's columns. {reason}") from None
    if db.value(f"select count(*) from {CHOSEN}") > most:
        raise WoodduckError(f"{setting} picks more than {most:,} rows. Narrow it.")


def _explain_chosen(predictor: Predictor, rows: str) -> list[Explained]:
    """`rows` is a SELECT typed like source, which holds the rows that were chosen."""
    db, outcome, target = predictor.db, predictor.outcome, predictor.runner.target
    credit = Credit.of(predictor)
    columns, looked_up = credit.names, credit.looked_up
    origins = dict(db.rows("select feature, argument from feature_columns"))
    tables = {name: origins[feature] for feature, name in looked_up.items()}
    features = predictor.features(rows, only=CHOSEN)
    matrix = predictor.encoded(features)
    answers = predictor.answer(matrix)
    records = [dict(zip(outcome.names, row, strict=True)) for row in answers.tolist()]
    classes, events = credit.classes(matrix), []
    if isinstance(outcome, Classes) and classes is not None:
        labels = db.value(f"select $labels::{outcome.type}[]", labels=list(outcome.labels))
        for record in records:
            record[outcome.names[0]] = labels[int(record[outcome.names[0]])]
        events = [f"that {target} is {outcome.labels[k]}" for k in classes]

    found, by_column = credit.contributions(matrix, classes)
    amount = target if found.scale == "units" else f"{found.scale}({target})"
    totals = found.base + found.by_input.sum(axis=1)
    explained, paths, words = [], _paths(predictor, matrix), leading_words(db, features, classes)
    for place, (row, name, texts) in enumerate(_as_text(predictor, rows, features, looked_up)):
        values = dict(zip([*predictor.required, *looked_up.values()], texts, strict=True))
        adds = by_column[place].tolist()
        parts = (
            Share(name, values.get(name), add, tables.get(name), words[place, name][add > 0])
            for name, add in zip(columns, adds, strict=True)
        )
        shares = sorted(parts, key=lambda share: -abs(share.contribution))
        scale = f"{found.scale} {events[place]}" if events else amount
        # A feature that no column is behind counts towards the base.
        base, total = float(totals[place] - by_column[place].sum()), float(totals[place])
        path = paths[place]
        explained.append(Explained(row, name, records[place], scale, base, total, shares, path))
    return explained


def _as_text(
    predictor: Predictor, rows: str, features: str, looked_up: Mapping[str, str]
) -> list[tuple[Any, ...]]:
    """Each chosen row's number, its name, and its required columns and lookups as text."""
    db = predictor.db
    keys = db.values("select name from columns where role = 'identifier' order by position")[:1]
    names = "".join(f"{sqltext.literal(f'{key} ')} || own.{identifier(key)}, " for key in keys)
    texts = [f"own.{identifier(column)}::varchar" for column in predictor.required]
    numbers = db.values("select feature from feature_columns where kind = 'number'")
    for feature in looked_up:
        text = f"made.{identifier(feature)}::varchar"
        # A count or a sum is often a double, whose ".0" says nothing.
        texts.append(rf"regexp_replace({text}, '\.0+$', '')" if feature in numbers else text)
    return db.rows(
        f"select _row, coalesce({names}'Row ' || _row), [{', '.join(texts)}] "
        f"from ({rows}) as own join {features} as made using (_row) order by _row"
    )


def _paths(predictor: Predictor, matrix: Floats) -> list[list[Visit]]:
    model = predictor.models[predictor.name]
    if not is_single_tree(predictor) or not isinstance(model, Model) or not model.trees:
        return [[] for _ in matrix]
    paths, numbers = [[Visit(0)] for _ in matrix], model.trees.numbers.tolist()
    for level in _moves(model.trees, matrix):
        for row, node, child in zip(*(part.tolist() for part in level), strict=True):
            column = model.trees.input[node]
            asked = _visit(numbers[node], predictor.inputs[column], matrix[row, column])
            paths[row][-1:] = [asked, Visit(numbers[child])]
    return paths


def _moves(tree: Trees, matrix: Floats) -> Iterator[tuple[Array, Array, Array]]:
    """Yield, level by level, the rows that are still moving, their nodes, and where they go."""
    walk, rows = Descent(tree, matrix), np.arange(len(matrix))
    nodes = np.zeros_like(rows)
    while (going := tree.left[nodes] != LEAF).any():
        rows, nodes = rows[going], nodes[going]
        children = walk.step(rows, nodes)
        yield rows, nodes, children
        nodes = children


def _visit(node: int, read: Input, value: float) -> Visit:
    if read.levels is None:
        return Visit(node, number=None if np.isnan(value) else float(value))
    if value >= FIRST_LEVEL:
        return Visit(node, level=read.levels[int(value) - FIRST_LEVEL])
    return Visit(node, other=bool(value))
