"""Which reader a file needs. Its content decides where it can, as exports are often misnamed."""

import importlib
import re
from dataclasses import dataclass
from pathlib import Path

from woodduck.sources.paths import is_sql
from woodduck.sources.raw import Job, RawTable
from woodduck.sources.sql_input import load_sql
from woodduck.sources.unpacking import ZIP, first_bytes, unpacked


@dataclass(frozen=True)
class Format:
    reader: str  # As module.function in this package; a module is imported only when needed.
    start: bytes = b""  # A pattern for the file's first bytes.
    suffixes: tuple[str, ...] = ()


_FORMATS = (
    Format("typed_formats.load_parquet", rb"PAR1\x15", (".parquet", ".pq")),
    Format("databases.load_duckdb", rb".{8}DUCK.*\0"),
    Format("databases.load_sqlite", rb"SQLite format 3\0"),
    Format("workbook.load_workbook", ZIP + rb"|\xd0\xcf\x11\xe0"),
    Format("frames.load_feather", rb"ARROW1\0|FEA1\0"),
    Format("statistical.load_stata", rb"<stata_dta>", (".dta",)),
    Format("statistical.load_spss", rb"\$FL[23]@"),
    Format("statistical.load_spss_portable", suffixes=(".por",)),
    Format("statistical.load_sas", rb"\0{12}\xc2\xea\x81\x60"),
    Format("statistical.load_sas_transport", rb"HEADER RECORD\*{7}LIB"),
    Format("typed_formats.load_json", suffixes=(".json", ".jsonl", ".ndjson")),
)
_TEXT = Format("delimited.load_delimited")


def load_file(job: Job, given: Path) -> RawTable:
    if is_sql(given):
        return load_sql(job, given)
    path = unpacked(job, given)
    start = first_bytes(path)
    # A compressed copy keeps its name, with the format's suffix last but one.
    suffixes = {suffix.lower() for suffix in path.suffixes[-1 if path is given else -2 :]}
    by_content = [f for f in _FORMATS if f.start and re.match(f.start, start, re.DOTALL)]
    by_name = [f for f in _FORMATS if start and suffixes.intersection(f.suffixes)]
    module, function = [*by_content, *by_name, _TEXT][0].reader.split(".")
    raw: RawTable = getattr(importlib.import_module(f"{__package__}.{module}"), function)(job, path)
    return raw
