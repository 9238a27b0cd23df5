"""Measure predict, query and export on the public tables.

    python tests/benchmarks/prediction.py DATA_FOLDER RUNS_FOLDER [agreement|speed] [TABLE ...]

DATA_FOLDER holds manifest.csv. Runs are made in RUNS_FOLDER, or reused if they are there.
"""

import csv
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import woodduck

sys.path.insert(0, str(Path(__file__).parents[1]))
from export import engines

ROWS = 500
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], capture_output=True, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


def tables(data, runs, names):
    with (data / "manifest.csv").open(encoding="utf-8") as manifest:
        entries = [
            entry for entry in csv.DictReader(manifest) if entry["name"] in names or not names
        ]
    for entry in entries:
        file, out = data / entry["file"], runs / entry["name"]
        if not (out / "latest").exists():
            options = {"target": entry["target"], "task": entry["task"], "split": "random"}
            woodduck.run(file, out=out, pdf=False, **options)
        yield entry["name"], file, woodduck.open(out)


def spoilt_rows(file, run):
    """Some of the table's rows, with blanks in every column and unseen values in the text."""
    rows = pd.read_csv(file, dtype=str, keep_default_na=False)
    rows = rows.sample(min(ROWS, len(rows)), random_state=0)
    random = np.random.default_rng(0)
    for name in run.query("select name from columns where type = 'VARCHAR'")["name"]:
        rows.loc[random.random(len(rows)) < 0.05, name] = "never seen"
    return rows.mask(random.random(rows.shape) < 0.05)


def timed(work, *arguments):
    start = time.perf_counter()
    return work(*arguments), time.perf_counter() - start


def agreement(found, scratch):
    print("table, coverage, MB of SQL, DuckDB gap, seconds, PostgreSQL gap, seconds")
    with engines.postgres_server(engines.POSTGRES_FOLDERS[0] / "initdb") as server:
        for name, file, run in found:
            new = scratch / "new.csv"
            spoilt_rows(file, run).to_csv(new, index=False)
            predicted = run.predict(new)
            coverage = run.query(
                "from metrics semi join run_info using (model) where metric = 'coverage'"
            )["value"]
            figures = [name, f"{coverage[0]:.1%}" if len(coverage) else "-"]
            figures.append(f"{len(run.export('new_rows')) / 1e6:.1f}")
            for dialect, engine in (("duckdb", engines.on_duckdb), ("postgres", server.on_file)):
                exported, seconds = timed(engine, run.export("new_rows", dialect), new)
                figures += [f"{engines.largest_gap(exported, predicted):.0e}", f"{seconds:.1f}"]
            print(", ".join(figures), flush=True)


def process(*arguments):
    """Return a command's seconds, processor seconds and peak megabytes."""
    # A child's peak memory starts at its parent's, so a small process does the measuring.
    command = [sys.executable, "-c", MEASURE, sys.executable, "-m", "woodduck", *arguments]
    return tuple(map(float, subprocess.check_output(command).split()))


def scikit_learn_seconds(run, rows):
    """Fit scikit-learn models of the blend's own sizes, and time only their `predict`."""
    from sklearn import ensemble
    from threadpoolctl import threadpool_limits

    from woodduck.predictor.encoding import read_matrix
    from woodduck.predictor.stored import Predictor

    with run.warehouse() as db:
        predictor = Predictor.load(db)
        matrix = read_matrix(db, "features", predictor.inputs)
    target = predictor.predict(matrix)[:, -1]
    # A fiftieth of the rows is enough, as the time is linear in them.
    many = matrix[np.arange(rows // 50) % len(matrix)]
    seconds = 0.0
    for model in predictor.models.values():
        if not (trees := getattr(model, "trees", None)):
            continue
        count = len(trees.roots)
        leaves = max(2, (len(trees.left) // count + 1) // 2)
        if np.isnan(trees.impurity).all():
            twin = ensemble.HistGradientBoostingRegressor(
                max_iter=count, max_leaf_nodes=leaves, min_samples_leaf=5, early_stopping=False
            )
        else:
            twin = ensemble.RandomForestRegressor(count, max_leaf_nodes=leaves, max_features=0.3)
        with threadpool_limits(1):
            twin.fit(matrix[:20_000], target[:20_000])
            start = time.process_time()
            twin.predict(many)
        seconds += 50 * (time.process_time() - start)
    return seconds


def speed(found, scratch):
    for name, file, run in found:
        one, many = scratch / "one.csv", scratch / "many.parquet"
        pd.read_csv(file, dtype=str, keep_default_na=False, nrows=1).to_csv(one, index=False)
        with run.warehouse() as db:
            copies = 1 + 10**6 // db.value("select count(*) from source")
            rows = f"select source.* exclude (_row) from range({copies}), source limit 1000000"
            db.run(f"copy ({rows}) to '{many}'")
        commands = {
            "query": (5, "query", run.folder, "select count(*) from source"),
            "one row": (5, "predict", run.folder, one),
            "a million rows": (1, "predict", run.folder, many, "-o", scratch / "out.parquet"),
        }
        for task, (repeats, *command) in commands.items():
            seconds, processor, memory = min(process(*command) for _ in range(repeats))
            print(
                f"{name}, {task}: {seconds:.2f} s, {processor:.2f} CPU s, {memory:.0f} MB",
                flush=True,
            )
        print(f"{name}, scikit-learn's predict: {scikit_learn_seconds(run, 10**6):.1f} CPU s")


if __name__ == "__main__":
    data, runs, part, *names = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        measure = {"agreement": agreement, "speed": speed}[part]
        measure(tables(Path(data), Path(runs), names), Path(folder))
