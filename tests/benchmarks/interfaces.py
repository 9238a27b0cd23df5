"""Every verb, kind of run and input format, from the command line and from Python."""

import sqlite3
from contextlib import closing
from functools import partial
from itertools import chain

import duckdb
import pandas as pd
import pyreadstat

import woodduck
from big_tables import write_table
from many_series import SALES
from measure import measure, table, timed
from tickets import tickets

EVENTS = """
select
    's' || hash(i, 1) % 20 as shop,
    date '2020-01-01' + (hash(i, 2) % 1500)::int as placed,
    hash(i, 3) % 20000 / 100 as amount
from range(5 * {rows}) as _ (i)
"""
SIZES = {"small": 2_000, "large": 100_000}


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


def features(scratch, rows):
    """Like `verbs`, for what is done with their run."""
    data, out = scratch / f"{rows}.csv", scratch / f"out{rows}"
    for name, file in (("reasons", "why.csv"), ("reasons, as a workbook", "why.xlsx")):
        yield (
            f"`predict`, all rows, with {name}",
            ["predict", out, data, "--reasons", 3, "-o", scratch / file],
            partial(woodduck.predict, out, data, reasons=3, output=scratch / file),
        )
    first = min(out.glob("runs/*"))
    yield "`compare`", ["compare", first, out], partial(woodduck.compare, first, out)
    yield "`transform`", None, partial(woodduck.open(out).transform, data)
    frame, estimator = pd.read_csv(data), woodduck.WoodduckRegressor()
    yield "Estimator, `fit`", None, partial(estimator.fit, frame.drop(columns="y"), frame.y)
    yield "Estimator, `predict`", None, partial(estimator.predict, frame.drop(columns="y"))


def kinds(scratch, rows):
    """Like `verbs`, for each other kind of run."""
    data = scratch / f"{rows}.csv"
    sales, notes, events = (scratch / f"{name}.csv" for name in ("sales", "notes", "events"))
    duckdb.sql(f"copy ({SALES.format(series=rows // 400, days=400)}) to '{sales}'")
    duckdb.sql(f"copy ({EVENTS.format(rows=rows)}) to '{events}'")
    tickets(rows).to_csv(notes, index=False)
    asked = {
        "a forecast": (sales, {"target": ["units"], "horizon": 14, "series": ["store", "item"]}),
        "five events a row": (data, {"target": ["y"], "as_of": "day", "with": [events]}),
        "text": (notes, {"target": ["left"]}),
        "two targets": (data, {"target": ["y", "x0"]}),
        "C4.5": (data, {"target": ["shop"], "tree": "c45"}),
        "CHAID": (data, {"target": ["y"], "tree": "chaid"}),
    }
    for number, (name, (file, options)) in enumerate(asked.items()):
        options["out"] = scratch / f"kind{rows}-{number}"
        flags = [
            part
            for key, values in options.items()
            for value in (values if isinstance(values, list) else [values])
            for part in (f"--{key.replace('_', '-')}", value)
        ]
        tables = {"tables": {"events": events}} if options.pop("with", None) else {}
        call = partial(woodduck.run, file, **options, **tables, pdf=False, force=True)
        yield f"`run`, {name}", ["run", file, *flags, "--no-pdf", "--force"], call


def formats(scratch, rows):
    """Yield each format's name, and one table saved in it."""
    for kind in ("csv", "csv.gz", "parquet", "jsonl"):
        yield kind, write_table(scratch / f"table.{kind}", rows=rows, columns=10)
    parquet = scratch / "table.parquet"
    frame = pd.read_parquet(parquet)
    frame.to_excel(scratch / "table.xlsx", index=False)
    yield "xlsx", scratch / "table.xlsx"
    frame.to_feather(scratch / "table.feather")
    yield "feather", scratch / "table.feather"
    for kind, write in (("dta", pyreadstat.write_dta), ("sav", pyreadstat.write_sav)):
        write(frame, str(scratch / f"table.{kind}"))
        yield kind, scratch / f"table.{kind}"
    with closing(sqlite3.connect(scratch / "table.sqlite")) as db:
        frame.astype({"day": str}).to_sql("t", db, index=False, if_exists="replace")
    yield "sqlite", scratch / "table.sqlite"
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
        python = f"{min(timed(call)[1] for _ in range(repeats)):.2f}" if call else ""
        cells.setdefault(name, []).extend([shell, python])

    for size, rows in SIZES.items():
        repeats = 2 if size == "small" else 1
        for name, command, call in chain(*(one(scratch, rows) for one in (verbs, features, kinds))):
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
