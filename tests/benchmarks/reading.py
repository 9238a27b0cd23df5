"""Reading and typing a clean CSV of a million rows, against DuckDB's plain read_csv."""

import tempfile
from pathlib import Path

from measure import table, timed
from woodduck.settings.reading import ReadingSettings
from woodduck.sources import read_source
from woodduck.sqltext import literal
from woodduck.warehouse import Database, create_schema

ROWS = """
select
    i as id,
    hash(i) % 1000 as units,
    hash(i + 1) % 100000 / 100 as price,
    hash(i + 2) % 1000000 / 997 as score,
    ['red', 'green', 'blue'][1 + i % 3] as colour,
    'k' || hash(i + 3) % 5000 as code,
    date '2020-01-01' + (i % 1500)::int as day,
    timestamp '2020-01-01' + to_seconds(7 * i) as moment,
    nullif(hash(i + 4) % 50, 0) as age,
    hash(i + 5) % 1000 / 10 as y
from range(1000000) as numbers(i)
"""


def into_warehouse(read):
    with tempfile.TemporaryDirectory() as folder:
        db = Database(Path(folder, "warehouse.duckdb"), writable=True)
        create_schema(db)
        return timed(read, db)[1] + timed(db.finish)[1]


def figures(scratch, options):
    path = scratch / "clean.csv"
    file = literal(str(path))
    with Database() as db:
        db.run(f"copy ({ROWS}) to {file}")
    readers = (
        lambda db: db.run(f"create table source as from read_csv({file})"),
        lambda db: read_source(db, path, ReadingSettings(), target="y"),
    )
    plain, ours = (min(into_warehouse(read) for _ in range(5)) for read in readers)
    return table(
        ["`read_csv`", "woodduck", "Ratio"],
        [[f"{plain:.2f} s", f"{ours:.2f} s", f"{ours / plain:.1f}"]],
    )
