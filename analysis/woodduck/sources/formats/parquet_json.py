"""Read Parquet and JSON, which carry their own types."""

import base64
import glob
import json
from collections import Counter
from pathlib import Path

from woodduck import sqltext
from woodduck.errors import WoodduckError
from woodduck.sources.formats.decoding import as_utf8
from woodduck.sources.names import check_width, key
from woodduck.sources.raw_table import STREAMED_ROW, RawTable, ReadJob, by_position, slots
from woodduck.sqltext import literal

_MICROSECONDS = {"SECOND": 1e6, "MILLI": 1e3, "MICRO": 1.0, "NANO": 1e-3}


def load_parquet(job: ReadJob, path: Path) -> RawTable:
    file = literal(glob.escape(str(path)))
    headers, nested = [], 0
    for name, children in job.db.rows(f"select name, num_children from parquet_schema({file})")[1:]:
        if nested:
            nested -= 1
        else:
            headers.append(name)
        nested += children or 0
    values = [f"#{place}" for place in range(1, len(headers) + 1)]
    # A run of format 1, which stored no headers, learned from the bare whole numbers.
    if not job.trained or job.trained.headers:
        for place, scale in _durations(job, file).items():
            values[place] = f"to_microseconds(cast({values[place]} * {literal(scale)} as bigint))"
    columns = [f"{value} as {slot}" for value, slot in zip(values, slots(len(values)), strict=True)]
    # Numbering rows by the file's own count lets the copy run on all cores.
    is_numbered = "file_row_number" not in map(key, headers)
    if is_numbered:
        columns.append("file_row_number")
    scan = f"read_parquet({file}, hive_partitioning = false)"
    view = job.keep(f"select {', '.join(columns)} from {scan}", kind="view")
    return RawTable(view, headers, row_sql="file_row_number" if is_numbered else STREAMED_ROW)


def _durations(job: ReadJob, file: str) -> dict[int, float]:
    """Parquet has no durations: writers store whole numbers, and their unit in an Arrow schema."""
    stored = job.db.value(
        f"select value from parquet_kv_metadata({file}) where key = 'ARROW:schema'"
    )
    if not stored:
        return {}
    import nanoarrow

    try:
        fields = nanoarrow.ArrayStream.from_readable(base64.b64decode(stored)).schema.fields
    except (RuntimeError, ValueError):
        return {}  # It holds a type that is no part of Arrow, and DuckDB does without it.
    return {
        place: _MICROSECONDS[field.unit.name]
        for place, field in enumerate(fields)
        if field.type == nanoarrow.Type.DURATION
    }


def load_json(job: ReadJob, path: Path) -> RawTable:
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
