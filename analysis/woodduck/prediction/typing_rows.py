"""New rows in two forms: as the steps read them, and as they go back to the user."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from woodduck import sqltext
from woodduck.errors import WoodduckError, did_you_mean
from woodduck.findings import Finding
from woodduck.prediction.predictor import Predictor
from woodduck.related.tables import RelatedTable
from woodduck.sources import NewRows
from woodduck.sources.type_rules import is_exact
from woodduck.sqltext import identifier
from woodduck.warehouse import Database

# Enough training rows to show whether a step's answers depend on a column's type.
_TRIAL_ROWS = 2000


def as_source(predictor: Predictor, rows: NewRows) -> tuple[str, list[Finding]]:
    """Return a SELECT of `_row` and the source's columns, whose types don't depend on the batch."""
    _require_columns(predictor.required, rows)
    db, types = predictor.db, predictor.types
    values = {name: rows.typed.get(name, f"null::{kind}") for name, kind in types.items()}
    arrived = db.column_types(f"({select_rows(values, rows.relation)})")
    widened = [name for name in types if arrived[name] != types[name]]
    exact = [name for name in widened if is_exact(types[name])]
    free = taking_fractions(predictor, exact)
    findings = []
    for name in (name for name in widened if name not in free):
        wide, values[name] = values[name], f"try_cast({values[name]} as {types[name]})"
        if name in exact:
            values[name] = without_rounding(values[name], wide)
            lost = db.value(f"select count({wide}) - count({values[name]}) from {rows.relation}")
            if lost and name in predictor.required:
                message = (
                    f"{name}: {lost:,} of {rows.count:,} values count as missing, as they don't "
                    f"fit {types[name]}, the type that the features need."
                )
                findings.append(Finding("unconverted", message, (name,), warning=True))
    return select_rows(values, rows.relation), findings


def taking_fractions(predictor: Predictor, names: Sequence[str]) -> list[str]:
    """Return the whole-number columns that may be read as DOUBLE, so that 2.6 is not rounded.

    Others are codes, or meet SQL such as `//`: as DOUBLE, they would change every row's answer.
    """

    def matrix(doubles: Sequence[str]) -> np.ndarray:
        return predictor.matrix(_trial_rows(predictor, doubles))

    # A long key would lose its last digits.
    return _harmless(
        [name for name in names if name not in predictor.relations.join_keys()], matrix
    )


def related_taking_fractions(
    predictor: Predictor, table: RelatedTable, names: Sequence[str]
) -> list[str]:
    """Like `taking_fractions`, for some columns of a related table."""
    relations, types = predictor.relations, table.reading.types

    def matrix(doubles: Sequence[str]) -> np.ndarray:
        wide = replace(table, relation=f"({_with_doubles(types, doubles, table.relation)})")
        return predictor.reading(relations.with_table(wide)).matrix(_trial_rows(predictor, ()))

    keys = {*table.on, *relations.join_keys(table.name)}
    return _harmless([name for name in names if is_exact(types[name]) and name not in keys], matrix)


def _trial_rows(predictor: Predictor, doubles: Sequence[str]) -> str:
    rows = _with_doubles(predictor.types, doubles, "warehouse.source")
    return f"{rows} where _row < {_TRIAL_ROWS}"


def _with_doubles(types: Mapping[str, str], doubles: Sequence[str], relation: str) -> str:
    values = {name: identifier(name) + ("::double" if name in doubles else "") for name in types}
    return select_rows(values, relation)


def _harmless(names: Sequence[str], matrix: Callable[[Sequence[str]], np.ndarray]) -> list[str]:
    if not names:
        return []

    def harmless(doubles: Sequence[str]) -> list[str]:
        with suppress(WoodduckError):  # A step may need whole numbers.
            if np.allclose(matrix(doubles), usual, rtol=1e-12, atol=0, equal_nan=True):
                return list(doubles)
        half = len(doubles) // 2
        return harmless(doubles[:half]) + harmless(doubles[half:]) if half else []

    usual = matrix([])
    return harmless(names)


def without_rounding(narrow: str, wide: str) -> str:
    return f"case when {narrow} = {wide} then {narrow} end"


def typed_columns(db: Database, rows: NewRows) -> dict[str, str]:
    """SQL for each input column. Those of a text file get a type, where that loses no value."""
    values = {name: identifier(name) for name in rows.columns}
    if set(list(db.column_types(rows.relation).values())[1:]) != {"VARCHAR"}:
        return values
    trained = {name.lower(): sql for name, sql in rows.typed.items()}
    types = dict(db.rows("select lower(name), type from columns"))
    spoilt = {name.lower() for finding in rows.findings for name in finding.columns}
    for name in rows.columns:
        if name.lower() not in trained:
            query = sqltext.load("predict/plain_type", text=values[name], rows=rows.relation)
            values[name] += f"::{db.value(query)}"
        elif name.lower() not in spoilt and types.get(name.lower()) != "VARCHAR":
            values[name] = trained[name.lower()]
    return values


def _require_columns(required: Sequence[str], rows: NewRows) -> None:
    if missing := [name for name in required if name not in rows.typed]:
        unknown = [name for name in rows.columns if name not in rows.typed]
        raise WoodduckError(
            f"The new rows lack columns that the model needs: {', '.join(map(repr, missing))}."
            f"{did_you_mean(missing[0], unknown).replace('Did you mean', 'Is one spelt')} "
            "Add them under these names; their values may be blank."
        )


def select_rows(values: Mapping[str, str], relation: str) -> str:
    items = "".join(f", {sql} as {identifier(name)}" for name, sql in values.items())
    return f"select _row{items} from {relation}"
