"""Race woodduck and skore on the untuned part of the tables that real_tables.py rebuilds.

AutoGluon takes an hour, so its losses on the same splits are recorded in autogluon_losses.csv.
"""

from pathlib import Path

import pandas as pd

from measure import table
from racing import by_contestant, entered, mean, race

RECORDED = Path(__file__).with_name("autogluon_losses.csv")


def figures(scratch, options):
    ours = entered(options)
    results = race(options.table_data / "untuned.csv", [*ours, "skore"], options)
    seconds, loss = by_contestant(results)
    efforts = list(ours.values())
    recorded = pd.read_csv(RECORDED, index_col="table").loss
    ratios = loss.div(recorded[loss.index], axis=0)
    standings = [
        [
            who if who == "skore" else f"`{who}`",
            f"{mean(seconds[who]):.1f}",
            f"{mean(seconds.skore / seconds[who]):.2f}",
            f"{mean(ratios[who]):.3f}",
            f"{ratios[who].median():.3f}",
            f"{ratios[who].max():.3f}",
            f"{(ratios[who] < 1).sum()} of {len(ratios)}",
        ]
        for who in (*efforts, "skore")
    ]
    header = ["", "Seconds", "Times sooner than skore", "Loss against AutoGluon's"]
    each = [
        [name, *(f"{ratios[who][name]:.3f}" for who in (*efforts, "skore"))]
        + [f"{seconds[who][name]:.1f}" for who in (*efforts, "skore")]
        for name in ratios.index
    ]
    timed = [f"{who}, s" for who in (*efforts, "skore")]
    return (
        table([*header, "Median", "Worst table", "Lower on"], standings)
        + "\n"
        + table(["Loss against AutoGluon's", *efforts, "skore", *timed], each)
    )
