"""A million rows with 50 million orders, of which one customer has a million."""

import duckdb

from measure import measure, table

ORDERS = """
select
    i as order_id,
    if(i < 1e6, 7, floor(pow(hash(i, 1) % 1000003 / 1000003, 1.5) * {customers}))::bigint
        as customer_id,
    timestamp '2022-01-01' + to_seconds((hash(i, 2) % (730 * 86400))::bigint) as placed,
    hash(i, 3) % 20000 / 100 as amount,
    ['web', 'shop', 'app', 'phone'][(1 + hash(i, 4) % 4)::int] as channel
from range(50000000) as _ (i)
"""
ROWS = """
with snapshots as (
    select
        i,
        i % {customers} as customer_id,
        date '2023-11-01' - (30 * (i // {customers}))::int as day
    from range(1000000) as _ (i)
),
recent as (
    select i, count(*) * {customers} / 2e6 as pace, avg(amount) as basket
    from snapshots join '{orders}' using (customer_id)
    where placed < day and placed >= day - 30
    group by i
)
select
    customer_id,
    day as snapshot,
    hash(i, 9) % 1000 / 1000 < 1 / (1 + coalesce(pace * exp(basket / 40 - 2.5), 0.3)) as churned
from snapshots left join recent using (i)
order by i
"""
SHAPES = [(100_000, "parquet"), (1_000_000, "csv")]


def figures(scratch, options):
    results = []
    for customers, suffix in SHAPES:
        orders, rows = scratch / f"orders.{suffix}", scratch / "rows.csv"
        with duckdb.connect() as db:
            db.execute("set enable_progress_bar = false")
            db.execute(f"copy ({ORDERS.format(customers=customers)}) to '{orders}'")
            db.execute(f"copy ({ROWS.format(customers=customers, orders=orders)}) to '{rows}'")
        asked = ["--target", "churned", "--as-of", "snapshot", "--with", orders]
        took = measure("run", rows, *asked, "--out", scratch / str(customers))
        shape = [f"{customers:,}", 1_000_000 // customers, suffix]
        results.append([*shape, f"{took.seconds:.0f}", f"{took.gigabytes:.1f}"])
    return table(["Customers", "Snapshots", "Orders as", "Seconds", "Peak GB"], results)
