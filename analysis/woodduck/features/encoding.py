"""Turn a table of features into the matrix that models read."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from woodduck import sqltext
from woodduck.arrays import Floats
from woodduck.models.inputs import FIRST_LEVEL, MISSING, MOST_LEVELS, OTHER, Input
from woodduck.sqltext import identifier, literal
from woodduck.warehouse import Database
from woodduck.warehouse.types import fetch_by_row, number_sql


def learn_levels(
    db: Database, features: str, inputs: Sequence[Input], *, fewest_rows: int
) -> list[Input]:
    """Give each category the levels that it commonly has in these rows."""
    places = [place for place, read in enumerate(inputs) if read.is_category]
    found: dict[int, list[str]] = {}
    if places:
        values = ", ".join(f"{identifier(inputs[place].feature)}::varchar" for place in places)
        query = sqltext.load("features/common_levels", values=values, features=features)
        found = dict(db.rows(query, places=places, fewest=fewest_rows, most=MOST_LEVELS))
    return [
        replace(read, levels=tuple(found.get(place, ()))) if read.is_category else read
        for place, read in enumerate(inputs)
    ]


def read_matrix(db: Database, features: str, inputs: Sequence[Input]) -> Floats:
    """One row per row of features, in the order of `_row`."""
    types = db.column_types(features)
    items = [_input_sql(read, types[read.feature]) for read in inputs]
    matrix = np.empty((db.value(f"select count(*) from {features}"), len(inputs)))
    for place, column in enumerate(fetch_by_row(db, features, items)):
        matrix[:, place] = column
    return matrix


def _input_sql(read: Input, kind: str) -> str:
    value = f"given.{identifier(read.feature)}"
    if read.levels is None:
        return number_sql(value, kind)
    code = str(OTHER)
    if read.levels:
        known = f"try_cast({value}::varchar as enum({', '.join(map(literal, read.levels))}))"
        code = f"coalesce(enum_code({known})::integer + {FIRST_LEVEL}, {OTHER})"
    return f"case when {value} is null then {MISSING} else {code} end"
