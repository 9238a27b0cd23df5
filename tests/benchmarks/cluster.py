"""The same work with and without a Dask cluster of two workers on this machine."""

from big_tables import write_table
from dask_cluster import loopback_cluster
from measure import measure, table


def figures(scratch, options):
    rows, out = [], scratch / "out"
    for part in range(8):
        write_table(scratch / f"part-{part}.parquet", rows=125_000, columns=20)
    with loopback_cluster(scratch) as (client, _):

        def add(name, *command):
            spread = ("--cluster", client.scheduler.address)
            rows.append(
                [name, *(f"{measure(*command, *more).seconds:.1f}" for more in ((), spread))]
            )

        for count in (2_000, 2_000, 200_000):
            data = write_table(scratch / "data.parquet", rows=count, columns=20)
            add(
                f"`run`, {count:,} rows",
                "run",
                data,
                "--target",
                "y",
                "--out",
                out,
                "--force",
                "--no-pdf",
            )
        add(
            "`predict`, 8 files of 125,000 rows",
            "predict",
            out,
            scratch / "part-*.parquet",
            "-o",
            scratch / "all.parquet",
        )
    # The first run only warmed the workers up.
    return table(["Seconds", "Local", "Cluster"], rows[1:])
