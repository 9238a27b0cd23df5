"""Time an unchanged run, and the 2nd and the last of a year of daily runs, as whole processes.

python tests/benchmarks/operations.py [RUNS]
"""

import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import woodduck

ROWS, ROWS_A_DAY, REPEATS = 2000, 50, 5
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


def export(study, table, day):
    """A rolling window, so that every day's run has as much data."""
    table[day * ROWS_A_DAY :][:ROWS].to_csv(study / "sales.csv", index=False)


def timed(study, out):
    def cpu():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    command = [sys.executable, "-m", "woodduck", "run", study, "--out", out, "--quiet"]
    began, used = time.perf_counter(), cpu()
    subprocess.run(command, check=True)
    return time.perf_counter() - began, cpu() - used


def main(runs):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(ROWS + runs * ROWS_A_DAY, 8))).add_prefix("x").round(3)
    table["sales"] = (100 + 9 * table.x0 + 4 * table.x1 + random.normal(size=len(table))).round(2)
    with tempfile.TemporaryDirectory() as folder:
        study, young, old, copy = (Path(folder, name) for name in ("shop", "young", "old", "copy"))
        study.mkdir()
        (study / "study.toml").write_text(STUDY)
        for day in range(runs - 1):
            export(study, table, day)
            woodduck.run(study, out=old, threads=1)
            if day == 0:
                shutil.copytree(old, young, symlinks=True)

        times = {}
        for _ in range(REPEATS):
            for number, out in ((2, young), (runs, old)):
                shutil.rmtree(copy, ignore_errors=True)
                shutil.copytree(
                    out, copy, symlinks=True, copy_function=lambda a, b: Path(b).hardlink_to(a)
                )
                export(study, table, number - 1)
                times.setdefault(f"run {number}", []).append(timed(study, copy))
                times.setdefault(f"unchanged, after run {number}", []).append(timed(study, copy))
    print(f"| Median of {REPEATS} | Seconds | CPU seconds |\n|---|---|---|")
    for name, pairs in times.items():
        wall, cpu = map(statistics.median, zip(*pairs, strict=True))
        print(f"| {name} | {wall:.2f} | {cpu:.2f} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 365)
