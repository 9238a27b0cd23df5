"""C4.5 against Weka's J48, and CHAID against the package of that name.

It needs Debian's weka, and PEERS/venv-chaid with CHAID installed.
"""

import json
import re
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd

from grown import encoded, grow, nodes
from measure import SHARED, table
from woodduck.models.inputs import FIRST_LEVEL, MOST_LEVELS
from woodduck.models.multiway import as_model

OPEN = SHARED / "data" / "open"
J48 = ["java", "-cp", "/usr/share/java/weka.jar", "weka.classifiers.trees.J48"]
FOLDS = 5
# The package's default for the least rows in a node.
LEAST = 30


def classification_tables():
    for one in pd.read_csv(OPEN / "manifest.csv").query("task != 'regression'").itertuples():
        frame = pd.read_csv(OPEN / one.file, na_values=["?", " "])
        levels = frame.select_dtypes(exclude="number").nunique()
        yield one.name, frame.drop(columns=levels.index[levels > MOST_LEVELS]), one.target


def write_arff(path, rows, task):
    sizes = [read.codes if read.is_category else 0 for read in rows.inputs]
    kinds = [",".join(map(str, range(FIRST_LEVEL, size))) for size in sizes]
    kinds.append(",".join(map(str, range(task.outputs))))
    lines = [f"@attribute c{k} " + (f"{{{v}}}" if v else "numeric") for k, v in enumerate(kinds)]
    cells = np.where(np.array(sizes, bool) & (rows.matrix < FIRST_LEVEL), np.nan, rows.matrix)
    data = pd.DataFrame(np.column_stack([cells, rows.target]))
    text = data.to_csv(header=False, index=False, na_rep="?", float_format="%.12g")
    path.write_text("\n".join(["@relation rows", *lines, "@data", text]))
    return path


def against_weka(scratch):
    for name, frame, target in classification_tables():
        rows, task = encoded(frame, target)
        folds, ours, theirs = np.random.default_rng(0).permutation(len(rows)) % FOLDS, 0, 0
        for fold in range(FOLDS):
            training, test = rows.take(folds != fold), rows.take(folds == fold)
            called = as_model(grow("C45", training, task)).predict(test.matrix).argmax(axis=1)
            ours += (called == test.target).sum()
            files = "-t", write_arff(scratch / "training.arff", training, task)
            files += "-T", write_arff(scratch / "test.arff", test, task)
            said = subprocess.check_output([*J48, *files, "-o", "-v"], text=True)
            theirs += int(re.search(r"Correctly Classified Instances +(\d+)", said)[1])
        ours, theirs = 100 * ours / len(rows), 100 * theirs / len(rows)
        yield name, f"{len(rows):,}", f"{ours:.2f}%", f"{theirs:.2f}%", f"{ours - theirs:+.2f}"


def in_deciles(frame, target):
    """The package takes levels only, so both get the same ones."""
    numbers = frame.drop(columns=target).select_dtypes("number")
    return frame.assign(
        **{n: pd.qcut(one, 10, labels=False, duplicates="drop") for n, one in numbers.items()}
    )


def package(frame, target, scratch, options, **params):
    frame.to_csv(scratch / "table.csv", index=False)
    python = options.peers / "venv-chaid" / "bin" / "python"
    script = Path(__file__).with_name("chaid_peer.py")
    command = [python, script, scratch / "table.csv", target, json.dumps(params)]
    return json.loads(subprocess.check_output(command))


def same_groups(scratch, options):
    """The two treat small groups differently, so neither is given a least size."""
    for name, frame, target in classification_tables():
        frame = in_deciles(frame.dropna(), target)
        sizes = {"min_parent_node_size": 2, "min_child_node_size": 1}
        theirs = package(frame, target, scratch, options, max_depth=1, **sizes)["roots"]
        same, gap = 0, 0.0
        for column, split in theirs.items():
            rows, task = encoded(frame[[column, target]], target)
            root = grow("CHAID", rows, task, max_depth=1, min_samples_leaf=1, alpha_split=1)
            groups = sorted(int(frame[column].isin(group).sum()) for group in split["groups"])
            if groups == sorted(branch.node.samples for branch in root.branches):
                same += 1
                gap = max(gap, abs(root.statistics["statistic"] / split["statistic"] - 1))
        yield name, len(theirs), same, f"{gap:.0e}"


def large_table(rows=100_000):
    """Ten numbers and ten categories of 3 to 12 levels, all of which bear on the class."""
    rng = np.random.default_rng(0)
    numbers = {f"n{k}": rng.normal(size=rows) for k in range(10)}
    codes = {f"c{k}": rng.integers(k, size=rows) for k in range(3, 13)}
    effects = [*numbers.values(), *(rng.normal(size=12)[code] for code in codes.values())]
    odds = sum(effect / (1 + k % 10) for k, effect in enumerate(effects))
    levels = {name: np.array(list("abcdefghijkl"))[code] for name, code in codes.items()}
    return pd.DataFrame(
        numbers | levels | {"y": np.where(odds > rng.logistic(size=rows), "y", "n")}
    )


def speed(scratch, options):
    frame = large_table()
    rows, task = encoded(frame, "y")
    for estimator, params in ("C45", {}), ("CHAID", {"min_samples_leaf": LEAST}):
        seconds = []
        for _ in range(3):
            started = time.process_time()
            root = grow(estimator, rows, task, max_depth=4, **params)
            seconds.append(time.process_time() - started)
        yield f"`{estimator}`", sum(1 for _ in nodes(root)), f"{min(seconds):.2f}"
    theirs = package(in_deciles(frame, "y"), "y", scratch, options, max_depth=4)
    yield "The CHAID package, given the deciles", theirs["nodes"], f"{theirs['seconds']:.2f}"


def figures(scratch, options):
    groups = ["Table", "Columns that the package splits", "Same groups", "Chi-squared differs by"]
    return "\n".join(
        [
            table(["Table", "Rows", "`C45`", "J48", "Points"], against_weka(scratch)),
            table(groups, same_groups(scratch, options)),
            table(["Depth 4, 100,000 by 20", "Nodes", "CPU seconds"], speed(scratch, options)),
        ]
    )
