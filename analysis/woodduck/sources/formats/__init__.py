"""Which reader a file needs. Its content decides where it can, as exports are often misnamed."""

import importlib
import re
from pathlib import Path

from woodduck.sources.formats.databases import load_sql
from woodduck.sources.formats.unpacking import ZIP, first_bytes, unpacked
from woodduck.sources.paths import is_sql
from woodduck.sources.raw_table import RawTable, ReadJob

# Each reader, a pattern for its files' first bytes, and their suffixes. It is imported when needed.
_FORMATS: dict[str, tuple[bytes, list[str]]] = {
    "parquet_json.load_parquet": (rb"PAR1\x15", [".parquet", ".pq"]),
    "databases.load_duckdb": (rb".{8}DUCK.*\0", []),
    "databases.load_sqlite": (rb"SQLite format 3\0", []),
    "workbook.load_workbook": (ZIP + rb"|\xd0\xcf\x11\xe0", []),
    "frames.load_feather": (rb"ARROW1\0|FEA1\0", []),
    "statistical.load_stata": (rb"<stata_dta>", [".dta"]),
    "statistical.load_spss": (rb"\$FL[23]@", []),
    "statistical.load_spss_portable": (b"", [".por"]),
    "statistical.load_sas": (rb"\0{12}\xc2\xea\x81\x60", []),
    "statistical.load_sas_transport": (rb"HEADER RECORD\*{7}LIB", []),
    "parquet_json.load_json": (b"", [".json", ".jsonl", ".ndjson"]),
}


def load_file(job: ReadJob, file: Path) -> RawTable:
    if is_sql(file):
        return load_sql(job, file)
    path = unpacked(job, file)
    start = first_bytes(path)
    # A compressed copy keeps its name, with the format's suffix last but one.
    suffixes = {suffix.lower() for suffix in path.suffixes[-1 if path is file else -2 :]}
    by_content = [r for r, (own, _) in _FORMATS.items() if own and re.match(b"(?s)" + own, start)]
    by_name = [r for r, (_, own) in _FORMATS.items() if start and suffixes.intersection(own)]
    module, function = [*by_content, *by_name, "delimited.load_delimited"][0].split(".")
    raw: RawTable = getattr(importlib.import_module(f"{__name__}.{module}"), function)(job, path)
    return raw
