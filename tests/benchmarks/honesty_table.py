"""Hold woodduck's claims against fresh rows, in many worlds of each kind."""

import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import pandas as pd

from honesty.claims import check_claims
from honesty.worlds import WORLDS
from measure import table

SEEDS = range(5000, 5040)
RATES = ["inside", "allowed", "coverage", "adds_up", "predictable"]


def figures(scratch, options):
    rows = []
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        for world in WORLDS:
            checked = pd.DataFrame(pool.map(partial(check_claims, world, threads=1), SEEDS))
            rates = checked.reindex(columns=RATES).astype(float).mean()
            rows.append(
                [
                    world.__name__.replace("_", " "),
                    len(checked),
                    f"{checked.ratio.median():.2f}",
                    *("" if pd.isna(rate) else f"{rate:.0%}" for rate in rates),
                ]
            )
            print(*rows[-1], flush=True)
    header = [
        "World",
        "Runs",
        "Real error over the claim, median",
        "Real error inside the 95% interval",
        "Real error not above it",
        "90% intervals cover",
        "Total holds",
        "Said to beat the baseline",
    ]
    return table(header, rows)
