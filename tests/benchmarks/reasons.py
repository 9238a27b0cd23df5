"""What reasons add to the cost of predicting, and what a short list as a workbook takes."""

import time

import pandas as pd

import woodduck
from measure import SHARED, table

ROWS = 100_000
# A narrow table and a wide one.
TABLES = ["telco_churn", "ames"]


def cpu_seconds(run, rows, file, **options):
    started = time.process_time()
    run.predict(rows, output=file, **options)
    return time.process_time() - started


def costs(run, scratch):
    many, out = scratch / "many.parquet", scratch / "out.parquet"
    with run.warehouse() as db:
        copies = 1 + ROWS // db.value("select count(*) from source")
        target = db.value("select target from run_info")
        rows = f'select source.* exclude (_row, "{target}") from range({copies}), source'
        db.run(f"copy ({rows} limit {ROWS}) to '{many}'")
    run.predict(many, output=out, top=1, reasons=1)
    alone, reasoned = cpu_seconds(run, many, out), cpu_seconds(run, many, out, reasons=3)
    top = cpu_seconds(run, many, scratch / "out.xlsx", top=500, reasons=3)
    return [f"{figure:.1f}" for figure in (alone, reasoned, reasoned / alone, top)]


def figures(scratch, options):
    folder, lines = SHARED / "data" / "open", []
    entries = pd.read_csv(folder / "manifest.csv").set_index("name").loc[TABLES]
    for name, entry in entries.iterrows():
        run = woodduck.run(folder / entry.file, target=entry.target, out=scratch / name, pdf=False)
        lines.append([name, *costs(run, scratch)])
    return table(["Table", "Predicting", "With reasons", "Ratio", "Top 500, as a workbook"], lines)
