"""Use an installed woodduck as an analyst would: main_job.py OUT CHECK... `verbs` makes the run."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

import woodduck

INPUTS, OUT = Path("inputs").absolute(), Path(sys.argv[1])
HOMES = INPUTS / "homes.csv"


def command(*arguments):
    program = Path(sys.executable).with_name("woodduck")
    return subprocess.check_output([program, *arguments], encoding="utf-8")


def assert_as_for_the_csv(predicted):
    wanted = pd.read_csv(OUT / "predicted.csv")
    np.testing.assert_allclose(predicted["prediction"], wanted["prediction"], rtol=1e-6)


def verbs():
    command("init", OUT / "study", "--data", HOMES, "--target", "price")
    command("run", OUT / "study", "--effort", "quick", "--out", OUT / "run")
    assert "<svg" in (OUT / "run/latest/report.html").read_text(encoding="utf-8")
    assert (OUT / "run/latest/report.pdf").read_bytes().startswith(b"%PDF")
    command("predict", OUT / "run", HOMES, "-o", OUT / "predicted.csv")
    predicted = pd.read_csv(OUT / "predicted.csv")
    assert predicted["prediction"].corr(predicted["price"]) > 0.9
    assert "district" in command("explain", OUT / "run", HOMES, "--where", "_row = 3")
    duckdb.read_csv(str(HOMES)).create("homes")
    assert_as_for_the_csv(duckdb.sql(command("export", OUT / "run", "--table", "homes")).df())
    assert "0 6 * * *" in command("schedule", OUT / "study", "--at", "0 6 * * *", "--out", OUT)


def files():
    run = woodduck.open(OUT / "run")
    for name in ("homes.xlsx", "homes.csv.zst", "homes.dta"):
        assert_as_for_the_csv(run.predict(INPUTS / name))
    for encoding in ("cp949", "cp932"):
        file = INPUTS / f"{encoding}.csv"
        predicted = run.predict(file)
        assert_as_for_the_csv(predicted)
        assert list(predicted["note"]) == list(pd.read_csv(file, encoding=encoding)["note"])


def check_frame(frame, name, **options):
    assert_as_for_the_csv(woodduck.predict(OUT / "run", frame))
    options |= {"models": [{"name": "line", "estimator": "Ridge"}], "pdf": False, "threads": 1}
    run = woodduck.run(frame, target="price", out=OUT / name, **options)
    assert run.summary["model"] == "line"


def pandas():
    check_frame(pd.read_csv(HOMES), "pandas")


def no_pyarrow():
    assert not find_spec("pyarrow")


def polars():
    import polars

    check_frame(polars.read_csv(HOMES), "polars")


def arrow():
    from pyarrow import csv

    check_frame(csv.read_csv(HOMES), "arrow")


def cluster():
    from distributed import LocalCluster

    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **local) as started:
        check_frame(HOMES, "cluster", cluster=started.scheduler_address)


if __name__ == "__main__":
    for check in sys.argv[2:]:
        globals()[check]()
        print(f"{OUT.parent}: {check} passed", flush=True)
