"""Read what carries its own types: Parquet, JSON, DuckDB files and data frames."""

import glob
import json
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from woodduck import sqltext
from woodduck.errors import WoodduckError, first_few
from woodduck.sources.decoding import as_utf8
from woodduck.sources.names import check_width, key
from woodduck.sources.raw import STREAMED_ROW, Job, RawTable, by_position, scratch_name, slots
from woodduck.sqltext import identifier, literal


def load_parquet(job: Job, path: Path) -> RawTable:
    file = literal(glob.escape(str(path)))
    headers, nested = [], 0
    for name, children in job.db.rows(f"select name, num_children from parquet_schema({file})")[1:]:
        if nested:
            nested -= 1
        else:
            headers.append(name)
        nested += children or 0
    scan = f"read_parquet({file}, hive_partitioning = false)"
    if "file_row_number" in map(key, headers):
        return _view(job, scan, headers)
    # Numbering rows by the file's own count lets the copy run on all cores.
    columns = ", ".join(f"#{n} as {slot}" for n, slot in enumerate(slots(len(headers)), 1))
    view = job.keep(f"select {columns}, file_row_number from {scan}", kind="view")
    return RawTable(view, headers, row_sql="file_row_number")


def load_json(job: Job, path: Path) -> RawTable:
    text = as_utf8(job, path)
    file = literal(glob.escape(str(text.path)))
    if not text.path.stat().st_size:
        raise WoodduckError(f"{path.name} is empty. It needs one JSON object a line.")
    types = job.db.column_types(f"({sqltext.load('sources/json_types', path=file)})")
    objects = sqltext.load("sources/json_objects", path=file)
    # Those types' names won't do: keys that differ only in case are renamed there.
    keys = job.db.value(f"select json_keys(json_group_structure(json)) from {objects}")
    check_width(len(keys), path.name)
    spellings = Counter(name.lower() for name in keys)
    pointers = [literal("/" + name.replace("~", "~0").replace("/", "~1")) for name in keys]
    cells = f"select json_extract_string(json, [{', '.join(pointers)}]) as cells from {objects}"
    columns = [
        _json_value(f"cells[{place}]", types.get(name) if spellings[name.lower()] == 1 else None)
        for place, name in enumerate(keys, 1)
    ]
    table = job.keep(by_position(f"(select {', '.join(columns)} from ({cells}))", len(keys)))
    return RawTable(table, keys, findings=text.findings, encoding=text.encoding)


def _json_value(text: str, type: str | None) -> str:
    """DuckDB guesses dates as carelessly here as in CSV, so strings stay text for now."""
    if type in ("BIGINT", "DOUBLE", "BOOLEAN"):
        return f"cast({text} as {type})"
    if type and type.endswith((")", "]")):
        return f"json_transform({text}, {literal(json.dumps(type))})"
    return text


def load_database(job: Job, path: Path) -> RawTable:
    catalog = attach(job, path)
    tables = job.db.rows(sqltext.load("sources/list_tables"), catalog=catalog)
    names = [name if schema == "main" else f"{schema}.{name}" for schema, name in tables]
    wanted = job.settings.table
    chosen = [
        table
        for table, name in zip(tables, names, strict=True)
        if wanted is None or key(wanted) in (key(name), key(".".join(table)))
    ]
    if len(chosen) != 1:
        problem = f"has no table {wanted!r}" if wanted else f"holds {len(names)} tables"
        advice = f" Give --table one of {first_few(names, 20)}." if names else ""
        raise WoodduckError(f"{path.name} {problem}.{advice}")
    relation = ".".join(map(identifier, (catalog, *chosen[0])))
    return _view(job, relation, list(job.db.column_types(relation)))


def attach(job: Job, path: Path) -> str:
    catalog = scratch_name()
    job.db.run(f"attach {literal(str(path))} as {catalog} (type duckdb, read_only)")
    job.cleanup.append(f"detach {catalog}")
    return catalog


def load_frame(job: Job, frame: Any) -> RawTable:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(frame, pandas.DataFrame):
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
        # Otherwise the type of a column of Python objects comes from a sample of them.
        job.db.run(f"set pandas_analyze_sample = {max(len(frame), 1)}")
    elif hasattr(frame, "collect_schema"):
        headers = frame.collect_schema().names()
    elif hasattr(frame, "schema") and hasattr(frame, "__arrow_c_stream__"):
        headers = frame.schema.names
        if hasattr(frame, "rename_columns"):
            frame = frame.rename_columns(slots(len(headers)))
    else:
        raise WoodduckError(
            f"Data can't be a {type(frame).__name__}. Give a path, or a pandas, Polars or Arrow "
            "table."
        )
    if not headers:
        raise WoodduckError("The data frame has no columns.")
    check_width(len(headers), "The data frame")
    with job.db.registered(scratch_name(), frame) as view:
        return RawTable(job.keep(by_position(view, len(headers))), headers)


def _label(name: object) -> str:
    return " ".join(map(str, name)) if isinstance(name, tuple) else str(name)


def _view(job: Job, relation: str, headers: Sequence[str]) -> RawTable:
    view = job.keep(by_position(relation, len(headers)), kind="view")
    return RawTable(view, list(headers), row_sql=STREAMED_ROW)
