"""Hand over a run's features as a frame, for a model of the user's own."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from woodduck.api.predicting import read_rows
from woodduck.arrays import Floats
from woodduck.errors import WoodduckError, first_few
from woodduck.features.encoding import read_matrix
from woodduck.features.steps import FEATURES
from woodduck.models.inputs import Input
from woodduck.prediction.predictor import Predictor, is_forecast, load_predictors
from woodduck.prediction.scoring import matrix_batches, typed_rows
from woodduck.sqltext import identifier
from woodduck.warehouse import Database


def transform_frame(
    db: Database, data: Any, target: str | None, options: Mapping[str, Any]
) -> pd.DataFrame:
    if data is None:
        raise WoodduckError("Name the rows to make features for: a frame, or a file.")
    [predictor], rows = read_rows([_predictor_of(db, target)], data, options)
    with db.using(predictor.home):
        predictor, typed, findings = typed_rows(predictor, rows)
        batches = [np.empty((0, len(predictor.inputs))), *matrix_batches(predictor, typed)]
    frame = _as_frame(zip(predictor.inputs, np.vstack(batches).T, strict=True))
    if isinstance(data, pd.DataFrame):
        frame.index = data.index
    frame.attrs["messages"] = [finding.message for finding in (*rows.findings, *findings)]
    return frame


def training_frame(db: Database, target: str | None) -> pd.DataFrame:
    predictor = _predictor_of(db, target)
    name, inputs = predictor.runner.target, [read for read in predictor.inputs if not read.offset]
    labelled = "semi join splits using (_row)"
    with db.using(predictor.home):
        matrix = read_matrix(db, f"(from {FEATURES} {labelled})", inputs)
        query = f"select _row, {identifier(name)} from source {labelled} order by _row"
        actual = db.connection.execute(query).df().set_index("_row")
    frame = _as_frame(zip(inputs, matrix.T, strict=True)).set_axis(actual.index)
    return pd.concat([frame, actual], axis="columns")


def _predictor_of(db: Database, target: str | None) -> Predictor:
    if is_forecast(db):
        raise WoodduckError(
            "A forecast's features belong to an origin and a step, not to a row. Query its "
            "table features instead."
        )
    each = {one.runner.target.lower(): one for one in load_predictors(db)}
    if target is None or target.lower() in each:
        return each[target.lower()] if target else next(iter(each.values()))
    names = [one.runner.target for one in each.values()]
    raise WoodduckError(f"This run has no target {target!r}. It has {first_few(names)}.")


def _as_frame(columns: Iterable[tuple[Input, Floats]]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            read.feature: values if read.levels is None else _as_category(values, read.levels)
            for read, values in columns
            if not (read.offset or read.on_request)
        }
    )


def _as_category(codes: Floats, levels: Sequence[str]) -> Any:
    """The codes stand for missing, for any other value, and then for the levels."""
    other = "(other)"
    while other in levels:
        other = f"({other})"
    return pd.Categorical.from_codes(codes.astype(int) - 1, pd.Index([other, *levels]))
