"""Whole default runs, PDF included, on the demos and on large generated tables."""

import shutil

import woodduck
from big_tables import write_table
from measure import measure, table

TABLES = [
    ("1 million rows × 20 columns, Parquet", "parquet", {"rows": 10**6, "columns": 20}),
    ("10 million × 20, Parquet", "parquet", {"rows": 10**7, "columns": 20}),
    ("10 million × 20, CSV", "csv", {"rows": 10**7, "columns": 20}),
    ("100 million × 8, Parquet", "parquet", {"rows": 10**8, "columns": 8}),
    ("10,000 × 100", "parquet", {"rows": 10_000, "columns": 100}),
    ("10,000 × 1,000", "parquet", {"rows": 10_000, "columns": 1000}),
    ("20,000 × 12, 100 classes", "parquet", {"rows": 20_000, "columns": 12, "classes": 100}),
    (
        "3 million × 8, a million levels",
        "parquet",
        {"rows": 3 * 10**6, "columns": 8, "levels": 10**6},
    ),
]


def figures(scratch, options):
    out, rows = scratch / "out", []

    def add(name, *command, run=out):
        used = measure(*command, "--out", out)
        sampled = woodduck.open(run).summary["rows"]["sampled"]
        rows.append([name, f"{sampled:,}", f"{used.seconds:.1f}", f"{used.gigabytes:.1f}"])
        print(rows[-1], flush=True)
        shutil.rmtree(out)

    for name in ("quadratic", "titanic", "bike"):
        add(f"demo {name}", "demo", name, run=out / name)
    for name, kind, shape in TABLES:
        file = write_table(scratch / f"table.{kind}", **shape)
        add(name, "run", file, "--target", "y")
        file.unlink()
    return table(["Table", "Rows in the sample", "Seconds", "Peak GB"], rows)
