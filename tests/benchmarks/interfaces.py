"""Every verb, from the command line and from Python, and every input format."""

import duckdb
import pandas as pd

import woodduck
from big_tables import write_table
from measure import measure, table, timed

SIZES = {"small": 2_000, "large": 200_000}


def verbs(scratch, rows):
    """Yield each verb's name, its command line, and the same call in Python."""
    data, out = write_table(scratch / f"{rows}.csv", rows=rows, columns=10), scratch / f"out{rows}"
    one = write_table(scratch / "one.csv", rows=1, columns=10)
    to, file, sql = scratch / "again", scratch / "scored.csv", "from importance"
    fresh = {"target": "y", "out": out, "pdf": False}
    run = ["run", data, "--target", "y", "--out", out, "--no-pdf"]
    yield "`--help`", ["--help"], None
    yield "`run`", [*run, "--force"], lambda: woodduck.run(data, force=True, **fresh)
    yield "`run`, unchanged", run, lambda: woodduck.run(data, **fresh)
    yield (
        "`render`, HTML",
        ["render", out, "--to", to, "--no-pdf"],
        lambda: woodduck.render(out, to, pdf=False),
    )
    yield "`render`, HTML and PDF", ["render", out, "--to", to], lambda: woodduck.render(out, to)
    yield "`query`", ["query", out, sql], lambda: woodduck.query(out, sql)
    yield "`predict`, one row", ["predict", out, one], lambda: woodduck.predict(out, one)
    yield (
        "`predict`, all rows",
        ["predict", out, data, "-o", file],
        lambda: woodduck.predict(out, data, output=file),
    )
    yield (
        "`explain`, one row",
        ["explain", out, data, "--where", "_row = 0"],
        lambda: woodduck.explain(out, data, "_row = 0"),
    )
    yield "`export`", ["export", out, "--table", "t"], lambda: woodduck.export(out, "t")


def formats(scratch, rows):
    """Yield each format's name, and one table saved in it."""
    for kind in ("csv", "csv.gz", "parquet", "jsonl"):
        yield kind, write_table(scratch / f"table.{kind}", rows=rows, columns=10)
    parquet = scratch / "table.parquet"
    frame = pd.read_parquet(parquet)
    frame.to_excel(scratch / "table.xlsx", index=False)
    yield "xlsx", scratch / "table.xlsx"
    with duckdb.connect(scratch / "table.duckdb") as db:
        db.execute(f"create or replace table t as from '{parquet}'").fetchall()
    yield "duckdb", scratch / "table.duckdb"
    (scratch / "table.sql").write_text("from 'table.parquet'")
    yield "sql", scratch / "table.sql"
    yield "pandas", frame


def figures(scratch, options):
    cells = {}

    def add(name, command, call, repeats):
        shell = f"{measure(*command, repeats=repeats).seconds:.2f}" if command else ""
        python = f"{min(timed(call)[1] for _ in range(max(2, repeats))):.2f}" if call else ""
        cells.setdefault(name, []).extend([shell, python])

    for size, rows in SIZES.items():
        repeats = 3 if size == "small" else 1
        for name, command, call in verbs(scratch, rows):
            add(name, command, call, repeats)
        for kind, data in formats(scratch, rows):
            command = None if kind == "pandas" else ["check", data, "--target", "y"]
            add(
                f"`check`, {kind}",
                command,
                lambda data=data: woodduck.check(data, target="y"),
                repeats,
            )
    header = [f"{rows:,} rows, {how}" for rows in SIZES.values() for how in ("command", "Python")]
    return table(["Seconds", *header], [[name, *row] for name, row in cells.items()])
