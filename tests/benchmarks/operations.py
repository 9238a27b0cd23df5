"""The 2nd and the 365th of a year of daily runs, and an unchanged run after each."""

import shutil
import statistics
from pathlib import Path

import numpy as np
import pandas as pd

import woodduck
from measure import measure, table

RUNS, ROWS, ROWS_A_DAY, REPEATS = 365, 2000, 50, 5
STUDY = """
data = "sales.csv"
target = "sales"
effort = "quick"
pdf = false

[[models]]
name = "tree"
estimator = "DecisionTreeRegressor"
params = { max_depth = 3 }

[gates]
max_worsening = "50%"
max_drift = 0.5
max_age = "1 day"
no_rows = { negative = "from source where sales < 0" }
"""


def figures(scratch, options):
    random = np.random.default_rng(0)
    sales = pd.DataFrame(random.normal(size=(ROWS + RUNS * ROWS_A_DAY, 8))).add_prefix("x").round(3)
    sales["sales"] = (100 + 9 * sales.x0 + 4 * sales.x1 + random.normal(size=len(sales))).round(2)
    study, young, old, copy = (scratch / name for name in ("shop", "young", "old", "copy"))
    study.mkdir()
    (study / "study.toml").write_text(STUDY)

    def export(day):
        """A rolling window, so that every day's run has as much data."""
        sales[day * ROWS_A_DAY :][:ROWS].to_csv(study / "sales.csv", index=False)

    for day in range(RUNS - 1):
        export(day)
        woodduck.run(study, out=old, threads=1)
        if day == 0:
            shutil.copytree(old, young, symlinks=True)

    times = {}
    for _ in range(REPEATS):
        for number, out in ((2, young), (RUNS, old)):
            shutil.rmtree(copy, ignore_errors=True)
            shutil.copytree(
                out, copy, symlinks=True, copy_function=lambda a, b: Path(b).hardlink_to(a)
            )
            export(number - 1)
            for name in (f"Run {number}", f"Unchanged, after run {number}"):
                times.setdefault(name, []).append(measure("run", study, "--out", copy).seconds)
    return table(
        list(times), [[f"{statistics.median(seconds):.2f} s" for seconds in times.values()]]
    )
