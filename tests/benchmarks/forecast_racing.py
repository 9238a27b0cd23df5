"""Race forecasts with the shared forecast_race.py, against its peers' recorded losses."""

import io
import os
import subprocess
import sys

import pandas as pd

from measure import SHARED, WOODDUCK, table
from racing import mean

EFFORTS = {"woodduck:quick": "`quick`", "woodduck": "`standard`"}
RECORDED = {"chronos": "Chronos-2", "autogluon": "AutoGluon", "mlforecast": "mlforecast"}
TIMED = [*EFFORTS.values(), "statsforecast"]


def race(manifest, options):
    command = [
        sys.executable,
        SHARED / "peers" / "forecast_race.py",
        manifest,
        "--peers",
        options.peers,
    ]
    path = {"PATH": f"{WOODDUCK.parent}{os.pathsep}{os.environ['PATH']}"}
    who = ",".join([*EFFORTS, "statsforecast"])
    printed = subprocess.check_output([*command, "--who", who], text=True, env=os.environ | path)
    return pd.read_csv(io.StringIO(printed)).replace({"who": EFFORTS})


def standings(results):
    loss, seconds, covered = (
        results.pivot(index="table", columns="who", values=name)
        for name in ("loss", "seconds", "coverage")
    )
    loss = loss[[*TIMED, *(name for name in RECORDED.values() if name in loss)]]
    loss.loc["geometric mean"], seconds = loss.apply(mean), seconds[TIMED].copy()
    seconds.loc["geometric mean"], covered.loc["mean"] = seconds.apply(mean), covered.mean()
    losses = table(
        ["Loss", *loss], [[name, *(f"{v:.3f}" for v in row)] for name, row in loss.iterrows()]
    )
    rows = [
        [name, *(f"{v:.1f}" for v in row), *(f"{v:.0%}" for v in shares)]
        for (name, row), shares in zip(
            seconds.iterrows(), covered[TIMED[:2]].to_numpy(), strict=True
        )
    ]
    return f"{losses}\n" + table(
        ["Seconds", *TIMED, *(f"{name} covers" for name in TIMED[:2])], rows
    )


def figures(scratch, options):
    recorded = pd.read_csv(SHARED / "peers" / "forecast_results.csv")
    results = race(SHARED / "data" / "series" / "manifest.csv", options)
    return standings(
        pd.concat([results, recorded[recorded.who.isin(RECORDED)].replace({"who": RECORDED})])
    )
