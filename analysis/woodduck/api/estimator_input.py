"""Turn what scikit-learn calls X, y and sample_weight into one table."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from woodduck.arrays import Array, Floats
from woodduck.errors import EstimatorError


def as_frame(given: Any) -> Any:
    """A frame keeps its types and loses its index, which a run might read as a column."""
    if hasattr(given, "collect_schema"):
        frame = given.lazy().collect()
    elif isinstance(given, pd.DataFrame):
        frame = given.reset_index(drop=True)
    elif hasattr(given, "append_column"):
        frame = given
    else:
        cells = check_array(given, dtype=None, ensure_all_finite=False, input_name="X")
        # DuckDB has no half precision.
        frame = pd.DataFrame(cells.astype(np.float32) if cells.dtype == np.float16 else cells)
        frame = frame.infer_objects()
    if 0 in frame.shape:
        raise EstimatorError(f"X has the shape {frame.shape}. It needs a row and a column.")
    return frame


def names_of(frame: Any) -> list[str] | None:
    """None unless every column has a name. Numbers only count the columns."""
    names = list(getattr(frame, "column_names", frame.columns))
    return names if all(isinstance(name, str) for name in names) else None


def named(frame: Any, names: Sequence[str]) -> Any:
    if isinstance(frame, pd.DataFrame):
        return frame.set_axis(list(names), axis="columns")
    if hasattr(frame, "rename_columns"):
        return frame.rename_columns(list(names))
    return frame.rename(dict(zip(frame.columns, names, strict=True)))


def with_columns(frame: Any, columns: Mapping[str, Array]) -> Any:
    """Joined by place, whatever index they had."""
    if isinstance(frame, pd.DataFrame):
        return frame.assign(**columns)
    if not hasattr(frame, "append_column"):
        return frame.with_columns(**columns)
    for name, values in columns.items():
        frame = frame.append_column(name, [values])
    return frame


def as_weights(given: Any, rows: int) -> Floats:
    if given is None or np.isscalar(given):
        given = np.full(rows, 1.0 if given is None else given)
    weights: Floats = check_array(given, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (rows,):
        raise EstimatorError(
            f"sample_weight has the shape {weights.shape}. Give one for each of the {rows:,} rows."
        )
    if weights.min() < 0 or not weights.any():
        raise EstimatorError("sample_weight can't be negative, or all zero. Correct it.")
    return weights
