"""Forecast many daily series 28 days ahead, as a chain of shops would."""

import duckdb

from measure import measure, table

SALES = """
select
    'store ' || series // 300 as store,
    'item ' || series % 300 as item,
    date '2020-01-01' + day::int as day,
    greatest(0, round(
        exp(hash(series) % 400 / 100) * (1 + 0.3 * (day % 7 > 4)::int + 0.2 * sin(day / 58.1))
        * (0.5 + hash(series, day) % 1000 / 1000)
    ))::int as units
from range({series}) as a(series), range({days}) as b(day)
order by series, b.day
"""
SIZES = [(3000, 183), (3000, 1826), (30_000, 1826)]


def figures(scratch, options):
    rows = []
    for series, days in SIZES:
        file = scratch / "sales.csv"
        duckdb.sql(f"copy ({SALES.format(series=series, days=days)}) to '{file}'")
        asked = ["--target", "units", "--horizon", 28, "--series", "store", "--series", "item"]
        took = measure("run", file, *asked, "--no-pdf", "--out", scratch / f"{series}-{days}")
        rows.append([f"{series:,}", f"{days:,}", f"{took.seconds:.0f}", f"{took.gigabytes:.1f}"])
    return table(["Series", "Days", "Seconds", "Peak GB"], rows)
