"""Read a table of a DuckDB or SQLite file."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from woodduck import sqltext
from woodduck.errors import WoodduckError, first_few
from woodduck.sources.frames import load_frame
from woodduck.sources.names import key
from woodduck.sources.raw import STREAMED_ROW, Job, RawTable, by_position, scratch_name
from woodduck.sqltext import identifier, literal


def load_duckdb(job: Job, path: Path) -> RawTable:
    catalog = attach(job, path)
    tables = job.db.rows(sqltext.load("sources/list_tables"), catalog=catalog)
    relation = ".".join(map(identifier, (catalog, *_chosen(job, tables, path))))
    headers = list(job.db.column_types(relation))
    view = job.keep(by_position(relation, len(headers)), kind="view")
    return RawTable(view, headers, row_sql=STREAMED_ROW)


def attach(job: Job, path: Path) -> str:
    catalog = scratch_name()
    job.db.run(f"attach {literal(str(path))} as {catalog} (type duckdb, read_only)")
    job.cleanup.append(f"detach {catalog}")
    return catalog


def load_sqlite(job: Job, path: Path) -> RawTable:
    """DuckDB's own reader is an extension that must be downloaded."""
    import pandas

    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
            tables = connection.execute(sqltext.load("sources/list_sqlite_tables")).fetchall()
            _, name = _chosen(job, tables, path)
            rows = connection.execute(f"select * from {identifier(name)}")
            names = [column[0] for column in rows.description]
            # Any cell may have any type, and a blank must not make floats of whole numbers.
            frame = pandas.DataFrame(rows.fetchall(), columns=names, dtype=object)
    except sqlite3.Error as error:
        raise WoodduckError(
            f"{path.name} can't be read: {error}. Close it in other programs, or copy it again."
        ) from None
    return load_frame(job, frame)


def _chosen(job: Job, tables: Sequence[tuple[str, ...]], path: Path) -> tuple[str, ...]:
    """Pick one of some schemas' tables."""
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
    return chosen[0]
