"""Write daily series of five years, as a chain of shops would have."""

import sys

import duckdb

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


def write(path, series, days=1826):
    duckdb.sql(f"copy ({SALES.format(series=series, days=days)}) to '{path}'")


if __name__ == "__main__":
    write(sys.argv[1], *map(int, sys.argv[2:]))
