"""Time reading and typing a clean CSV against DuckDB's plain read_csv.

Run: python tests/benchmarks/reading.py [ROWS]
"""

import sys
import tempfile
import time
from pathlib import Path

from woodduck.config.reading import ReadingSettings
from woodduck.sources import read_source
from woodduck.sqltext import literal
from woodduck.warehouse import Database, create_schema

MOST_RATIO = 3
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
from range({rows}) as numbers(i)
"""


def timed(read):
    """Return the wall and CPU seconds of one reading into a new warehouse."""
    with tempfile.TemporaryDirectory() as folder:
        db = Database(Path(folder, "warehouse.duckdb"), writable=True)
        create_schema(db)
        wall, cpu = time.perf_counter(), time.process_time()
        read(db)
        db.finish()
        return time.perf_counter() - wall, time.process_time() - cpu


def main(rows):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "clean.csv")
        file = literal(str(path))
        with Database() as db:
            db.run(f"copy ({ROWS.format(rows=rows)}) to {file}")
        readers = {
            "read_csv": lambda db: db.run(f"create table source as from read_csv({file})"),
            "woodduck": lambda db: read_source(db, path, ReadingSettings(), target="y"),
        }
        best = {name: min(timed(read) for _ in range(3)) for name, read in readers.items()}
    for name, (wall, cpu) in best.items():
        print(f"{name}: {wall:.2f} s, {cpu:.2f} s of CPU")
    wall, cpu = (ours / plain for plain, ours in zip(*best.values(), strict=True))
    print(f"ratio: {wall:.1f}, {cpu:.1f} by CPU (at most {MOST_RATIO})")
    return int(wall > MOST_RATIO)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000))
