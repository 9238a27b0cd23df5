"""Race woodduck against its peers with the shared race.py."""

import io
import os
import subprocess
import sys

import numpy as np
import pandas as pd

from measure import SHARED, WOODDUCK, table

EFFORTS = {"woodduck:quick": "quick", "woodduck": "standard", "woodduck:best": "best"}
PEERS = ["skore", "mljar", "autogluon", "flaml"]


def race(manifest, who, options):
    command = [sys.executable, SHARED / "peers" / "race.py", manifest, "--peers", options.peers]
    path = {"PATH": f"{WOODDUCK.parent}{os.pathsep}{os.environ['PATH']}"}
    printed = subprocess.check_output(
        [*command, "--who", ",".join(who)], text=True, env=os.environ | path
    )
    lines = "\n".join(line for line in printed.splitlines() if line.count(",") == 3)
    results = pd.read_csv(io.StringIO(lines), names=["table", "who", "seconds", "loss"])
    return results.replace({"who": EFFORTS})


def by_contestant(results):
    """Return the seconds and the losses, with a row for each table."""
    return [results.pivot(index="table", columns="who", values=v) for v in ("seconds", "loss")]


def mean(ratios):
    return float(np.exp(np.log(ratios).mean()))


def entered(options):
    return {who: effort for who, effort in EFFORTS.items() if effort in options.efforts}


def figures(scratch, options):
    installed = [peer for peer in PEERS if (options.peers / f"venv-{peer}").exists()]
    results = race(
        SHARED / "data" / "open" / "manifest.csv", [*entered(options), *installed], options
    )
    # A peer that was not raced brings its recorded losses, but no times.
    recorded = pd.read_csv(SHARED / "peers" / "results.csv").assign(seconds=np.nan)
    results = pd.concat([results, recorded[~recorded.who.isin(installed)]])
    seconds, loss = by_contestant(results)
    ours = list(entered(options).values())
    standings = table(
        ["Effort", "Peer", "Times sooner", "Loss against the peer's", "Tables won", "Worst table"],
        [
            [
                f"`{effort}`",
                peer,
                f"{mean(seconds[peer] / seconds[effort]):.1f}"
                if peer in installed
                else "not timed",
                f"{mean(loss[effort] / loss[peer]):.3f}",
                f"{(loss[effort] < loss[peer]).sum()} of {len(loss)}",
                f"{(loss[effort] / loss[peer]).max():.3f}",
            ]
            for effort in ours
            for peer in PEERS
        ],
    )
    relative = loss[[*ours, *PEERS]].div(loss.autogluon, axis=0)
    losses = table(
        ["Loss against AutoGluon's", *relative.columns],
        [
            [name, *(f"**{v:.3f}**" if v == row.min() else f"{v:.3f}" for v in row)]
            for name, row in relative.iterrows()
        ],
    )
    if not installed:
        return f"{standings}\n{losses}"
    seconds = seconds[[*ours, *installed]]
    seconds.loc["geometric mean"] = seconds.apply(mean)
    times = table(
        ["Seconds", *seconds.columns],
        [[name, *(f"{v:.1f}" for v in row)] for name, row in seconds.iterrows()],
    )
    return f"{standings}\n{losses}\n{times}"
