"""Read a table of a DuckDB or SQLite file, or the rows that a .sql file selects."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import duckdb

from woodduck import sqltext
from woodduck.errors import WoodduckError, first_few
from woodduck.sources.formats.frames import load_frame
from woodduck.sources.names import key
from woodduck.sources.raw_table import STREAMED_ROW, RawTable, ReadJob, by_position, scratch_name
from woodduck.sources.script import Script, paths_from, read_script, reads_server
from woodduck.sqltext import identifier, literal
from woodduck.warehouse import Database


def load_duckdb(job: ReadJob, path: Path) -> RawTable:
    catalog = attach(job, path)
    tables = job.db.rows(sqltext.load("sources/list_tables"), catalog=catalog)
    relation = ".".join(map(identifier, (catalog, *_chosen(job, tables, path))))
    headers = list(job.db.column_types(relation))
    view = job.keep(by_position(relation, len(headers)), kind="view")
    return RawTable(view, headers, row_sql=STREAMED_ROW)


def attach(job: ReadJob, path: Path) -> str:
    catalog = scratch_name()
    job.db.run(f"attach {literal(str(path))} as {catalog} (type duckdb, read_only)")
    job.cleanup.append(f"detach {catalog}")
    return catalog


def load_sqlite(job: ReadJob, path: Path) -> RawTable:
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


def _chosen(job: ReadJob, tables: Sequence[tuple[str, ...]], path: Path) -> tuple[str, ...]:
    """Pick one of some schemas' tables."""
    names = [name if schema == "main" else f"{schema}.{name}" for schema, name in tables]
    wanted = job.settings.table or (job.preferred if job.preferred in map(key, names) else None)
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


def load_sql(job: ReadJob, path: Path) -> RawTable:
    """Run a .sql file in a database of its own, so that only its rows reach the warehouse."""
    script = read_script(path)
    result = job.scratch_file(".duckdb")
    memory = job.db.value("select current_setting('memory_limit')")
    # One thread makes row order, ties and sums repeat.
    with Database(threads=1) as own, paths_from(path.parent, script.sql):
        own.run(f"set memory_limit = {sqltext.literal(memory)}")
        own.run(f"attach {sqltext.literal(str(result))} as woodduck_result")
        headers = _run(own, script, path.name)
    return RawTable(f"{attach(job, result)}.main.input_rows", headers)


def _run(own: Database, script: Script, name: str) -> list[str]:
    lines_before = 0
    try:
        statements = own.connection.extract_statements(script.sql)
        *setup, last = [part.query for part in statements] or [""]
        for statement in setup:
            own.run(statement)
            lines_before += statement.count("\n")
        select = sqltext.without_semicolon(last)
        is_ordered = _is_ordered(select, name)
        headers = own.values(f"describe {select}")
        rows = by_position(f"({select}\n)", len(headers))
        # Files give their rows in one order every time; a server need not.
        if not is_ordered and reads_server(script.sql):
            rows += " order by all"
        own.run(f"create table woodduck_result.main.input_rows as {rows}")
        own.run("checkpoint woodduck_result")
    except duckdb.Error as error:
        message = str(sqltext.located_error(error, file=name, lines_before=lines_before))
        if "\nLINE " in str(error):
            # Drop the quoted line and its caret: DuckDB may cut it in the middle of a secret.
            message = message.rsplit("\n", 2)[0]
        failure = WoodduckError(script.without_secrets(message))
    else:
        return headers
    # Raised out here so that DuckDB's own message is not kept as the error's context.
    raise failure


def _is_ordered(select: str, name: str) -> bool:
    try:
        tree = sqltext.parse_select(select, file=name)
    except WoodduckError:
        raise WoodduckError(
            f"{name} must end with one SELECT that gives the rows. LOAD, ATTACH and CREATE SECRET "
            "may come before it. A PIVOT must list its values with IN (...)."
        ) from None
    return any(modifier["type"] == "ORDER_MODIFIER" for modifier in tree.get("modifiers", []))
