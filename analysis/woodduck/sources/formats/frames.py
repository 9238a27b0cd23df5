"""Read pandas, Polars and Arrow tables."""

import sys
import warnings
from pathlib import Path
from typing import Any

from woodduck.errors import WoodduckError, first_line
from woodduck.sources.names import check_width
from woodduck.sources.raw_table import RawTable, ReadJob, by_position, scratch_name, slots


def load_frame(job: ReadJob, frame: Any) -> RawTable:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(frame, pandas.DataFrame):
        headers, rows = _from_pandas(frame, pandas)
        # Otherwise the type of a column of Python objects comes from a sample of them.
        job.db.run(f"set pandas_analyze_sample = {max(len(frame), 1)}")
    else:
        headers, rows = _from_arrow(frame)
    if not headers:
        raise WoodduckError("The data frame has no columns.")
    check_width(len(headers), "The data frame")
    with job.db.registered(scratch_name(), rows) as view:
        return RawTable(job.keep(by_position(view, len(headers))), headers)


def load_feather(job: ReadJob, path: Path) -> RawTable:
    try:
        import pyarrow.feather
    except ImportError:
        raise WoodduckError(
            f"{path.name} is a Feather file, which needs the extra named arrow. Install it: "
            'pip install ".[arrow]" in the checkout, or pip install pyarrow'
        ) from None
    try:
        with warnings.catch_warnings(action="ignore"):
            return load_frame(job, pyarrow.feather.read_table(path))
    except pyarrow.ArrowException as error:
        raise WoodduckError(
            f"{path.name} can't be read: {first_line(error)}. Copy it again."
        ) from None


def _from_pandas(frame: Any, pandas: Any) -> tuple[list[str], Any]:
    # An index is data if it has a name, or holds the date of each row.
    if isinstance(frame.index, pandas.DatetimeIndex | pandas.PeriodIndex):
        frame = frame.rename_axis(frame.index.name or "index")
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    headers = [_label(name) for name in frame.columns]
    frame = frame.set_axis(slots(len(headers)), axis="columns")
    for slot, dtype in frame.dtypes.items():
        values = dtype.categories.dtype if isinstance(dtype, pandas.CategoricalDtype) else dtype
        if isinstance(values, pandas.PeriodDtype | pandas.IntervalDtype):
            frame[slot] = frame[slot].astype("string")
        elif isinstance(dtype, pandas.SparseDtype):
            frame[slot] = frame[slot].sparse.to_dense()
    return headers, frame


def _from_arrow(frame: Any) -> tuple[list[str], Any]:
    """Given the bare stream, DuckDB needs no pyarrow."""
    if hasattr(frame, "collect_schema"):
        frame = frame.lazy().collect()
        return frame.columns, frame.__arrow_c_stream__()
    if hasattr(frame, "schema") and hasattr(frame, "__arrow_c_stream__"):
        headers = frame.schema.names
        if hasattr(frame, "rename_columns"):
            frame = frame.rename_columns(slots(len(headers)))
        return headers, frame.__arrow_c_stream__()
    raise WoodduckError(
        f"Data can't be a {type(frame).__name__}. Give a path, or a pandas, Polars or Arrow table."
    )


def _label(name: object) -> str:
    return " ".join(map(str, name)) if isinstance(name, tuple) else str(name)
