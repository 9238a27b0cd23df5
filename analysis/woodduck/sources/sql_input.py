"""Run an input .sql file in a database of its own, so that only its rows reach the warehouse."""

from pathlib import Path

import duckdb

from woodduck import sqltext
from woodduck.errors import WoodduckError
from woodduck.sources.databases import attach
from woodduck.sources.raw import Job, RawTable, by_position
from woodduck.sources.script import Script, paths_from, read_script, reads_server
from woodduck.warehouse import Database, Resources


def load_sql(job: Job, path: Path) -> RawTable:
    script = read_script(path)
    result = job.scratch_file(".duckdb")
    memory = job.db.value("select current_setting('memory_limit')")
    # One thread makes row order, ties and sums repeat.
    with Database(limits=Resources(threads=1)) as own, paths_from(path.parent, script.sql):
        own.run(f"set memory_limit = {sqltext.literal(memory)}")
        own.run(f"attach {sqltext.literal(str(result))} as woodduck_result")
        headers = _run(own, script, path.name)
    return RawTable(f"{attach(job, result)}.main.input_rows", headers)


def _run(own: Database, script: Script, name: str) -> list[str]:
    lines_before = 0
    try:
        *setup, last = [part.query for part in own.connection.extract_statements(script.sql)] or [
            ""
        ]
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
