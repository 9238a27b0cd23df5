"""Race on related tables with the shared related_race.py, against featuretools."""

import io
import os
import subprocess
import sys

import pandas as pd

from measure import SHARED, WOODDUCK, table
from racing import mean


def standings(tasks, options):
    command = [sys.executable, SHARED / "peers" / "related_race.py", tasks]
    path = {"PATH": f"{WOODDUCK.parent}{os.pathsep}{os.environ['PATH']}"}
    printed = subprocess.check_output(
        [*command, "--peers", options.peers], text=True, env=os.environ | path
    )
    results = pd.read_csv(io.StringIO(printed))
    loss, seconds = (
        results.pivot(index="table", columns="who", values=name) for name in ("loss", "seconds")
    )
    lower, sooner = loss.woodduck / loss.featuretools, seconds.featuretools / seconds.woodduck
    rows = [
        [
            name,
            *(f"{loss.loc[name, who]:.4g}" for who in ("woodduck", "featuretools")),
            f"{lower[name]:.3f}",
            *(f"{seconds.loc[name, who]:.1f}" for who in ("woodduck", "featuretools")),
            f"{sooner[name]:.1f}",
        ]
        for name in loss.index
    ]
    rows.append(["geometric mean", "", "", f"{mean(lower):.3f}", "", "", f"{mean(sooner):.1f}"])
    header = ["Task", "Loss", "featuretools", "Ratio", "Seconds", "featuretools", "Times sooner"]
    return table(header, rows)


def figures(scratch, options):
    return standings(SHARED / "data" / "related" / "tasks.toml", options)
