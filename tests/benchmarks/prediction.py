"""On the public tables: interval coverage, exports against predict, and predict's speed."""

import numpy as np
import pandas as pd
from sklearn import ensemble

import engines
import woodduck
from measure import SHARED, measure, table, timed
from woodduck.features.encoding import read_matrix
from woodduck.prediction.predictor import Predictor

ROWS, MANY_ROWS = 300, 1_000_000


def spoilt_rows(file, run):
    """Some of the table's rows, with blanks in every column and unseen values in the text."""
    rows = pd.read_csv(file, dtype=str, keep_default_na=False)
    rows = rows.sample(min(ROWS, len(rows)), random_state=0)
    random = np.random.default_rng(0)
    for name in run.query("select name from columns where type = 'VARCHAR'")["name"]:
        rows.loc[random.random(len(rows)) < 0.05, name] = "never seen"
    return rows.mask(random.random(rows.shape) < 0.05)


def scikit_learn_seconds(run, rows):
    """Fit scikit-learn models of the blend's own sizes, and time only their `predict`."""
    with run.warehouse() as db:
        predictor = Predictor.load(db)
        matrix = read_matrix(db, "features", predictor.inputs)
    target = predictor.predict(matrix)[:, -1]
    # A tenth of the rows is enough, as the time is linear in them.
    many = matrix[np.arange(rows // 10) % len(matrix)]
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
        twin.fit(matrix[:10_000], target[:10_000])
        seconds += 10 * timed(twin.predict, many)[1]
    return seconds


def coverage(run):
    if run.summary["task"] != "regression":
        return ""
    rows = pd.read_csv(run.folder / "predictions.csv")
    actual = rows[run.summary["target"]].dropna()
    return f"{actual.between(rows.prediction_low[actual.index], rows.prediction_high[actual.index]).mean():.1%}"


def agreement(file, run, server, scratch):
    new = scratch / "new.csv"
    spoilt_rows(file, run).to_csv(new, index=False)
    predicted = run.predict(new)
    yield f"{len(run.export('new_rows')) / 1e6:.1f}"
    for dialect, engine in (("duckdb", engines.on_duckdb), ("postgres", server.on_file)):
        exported, seconds = timed(engine, run.export("new_rows", dialect), new)
        yield f"{engines.largest_gap(exported, predicted):.0e} in {seconds:.1f} s"


def speed(file, run, scratch):
    one, many = scratch / "one.csv", scratch / "many.parquet"
    pd.read_csv(file, dtype=str, keep_default_na=False, nrows=1).to_csv(one, index=False)
    with run.warehouse() as db:
        copies = 1 + MANY_ROWS // db.value("select count(*) from source")
        rows = f"select source.* exclude (_row) from range({copies}), source limit {MANY_ROWS}"
        db.run(f"copy ({rows}) to '{many}'")
    yield f"{measure('predict', run.folder, one, repeats=3).seconds:.2f}"
    used = measure("predict", run.folder, many, "-o", scratch / "out.parquet")
    yield from (f"{used.seconds:.1f}", f"{used.gigabytes:.1f}")
    seconds = scikit_learn_seconds(run, MANY_ROWS)
    yield f"{seconds:.1f}" if seconds else "no trees"


def figures(scratch, options):
    folder, agreements, speeds = SHARED / "data" / "open", [], []
    with engines.postgres_server(engines.POSTGRES_FOLDERS[0] / "initdb") as server:
        for entry in pd.read_csv(folder / "manifest.csv").itertuples():
            file, unseen = scratch / "train.csv", scratch / "unseen.csv"
            rows = pd.read_csv(folder / entry.file, dtype=str, keep_default_na=False).sample(
                frac=1, random_state=0
            )
            rows[: len(rows) * 3 // 4].to_csv(file, index=False)
            rows[len(rows) * 3 // 4 :].to_csv(unseen, index=False)
            run = woodduck.run(
                file,
                target=entry.target,
                split="random",
                predict=unseen,
                out=scratch / entry.name,
                pdf=False,
            )
            agreements.append([entry.name, coverage(run), *agreement(file, run, server, scratch)])
            speeds.append([entry.name, *speed(file, run, scratch)])
    exports = ["Table", "Coverage", "MB of SQL", "Largest gap, DuckDB", "Largest gap, PostgreSQL"]
    times = ["Table", "One row, s", "A million rows, s", "Peak GB", "scikit-learn's `predict`, s"]
    return f"{table(exports, agreements)}\n{table(times, speeds)}"
