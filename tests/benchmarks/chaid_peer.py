"""Grow a tree with the CHAID package, in its own environment, and print it as JSON."""

import json
import sys
import time

import pandas as pd
from CHAID import Tree

file, target, params = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
table = pd.read_csv(file)
columns = table.drop(columns=target)
kinds = {name: "ordinal" if one.dtype.kind in "if" else "nominal" for name, one in columns.items()}
started = time.process_time()
tree = Tree.from_pandas_df(table, kinds, target, **params)
tree.build_tree()
seconds = time.process_time() - started
roots = {}
for name, kind in kinds.items():
    split = Tree.from_pandas_df(table, {name: kind}, target, **params | {"max_depth": 1})
    if (split := split.tree_store[0].split).valid():
        roots[name] = {"statistic": split.score, "p": split.p, "groups": split.split_groups}
print(json.dumps({"seconds": seconds, "nodes": len(tree.tree_store), "roots": roots}, default=int))
