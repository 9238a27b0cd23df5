import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import tomli_w

import woodduck

TREE = {"name": "tree", "estimator": "DecisionTreeRegressor", "params": {"max_depth": 3}}


class Shop:
    """A small study of sales, with one tree, that runs in this process unless told otherwise."""

    def __init__(self, folder):
        self.folder = folder / "shop"
        self.out = folder / "out"
        self.data = self.folder / "sales.csv"
        self.folder.mkdir()
        self.save(self.rows())
        self.configure()

    @staticmethod
    def rows(count=300, seed=0):
        random = np.random.default_rng(seed)
        size = random.normal(50, 10, count).round(2)
        region = random.choice(["north", "south", "west"], count)
        return pd.DataFrame(
            {
                "size": size,
                "region": region,
                "noise": random.normal(size=count).round(3),
                "sales": (2 * size + 15 * (region == "west") + random.normal(0, 4, count)).round(2),
            }
        )

    def save(self, *tables):
        pd.concat(tables).to_csv(self.data, index=False)

    def configure(self, **settings):
        usual = {
            "data": "sales.csv",
            "target": "sales",
            "out": str(self.out),
            "effort": "quick",
            "pdf": False,
            "threads": 1,
            "models": [TREE],
        }
        given = {key: value for key, value in (usual | settings).items() if value is not None}
        (self.folder / "study.toml").write_text(tomli_w.dumps(given), encoding="utf-8")

    def run(self, **options):
        return woodduck.run(self.folder, **options)

    def failing(self, match):
        with pytest.raises(woodduck.GateError, match=match) as failure:
            self.run()
        return failure.value.run

    def command(self, *options):
        return [sys.executable, "-m", "woodduck", "run", str(self.folder), *options]

    def shell(self, *options, **process):
        command = self.command(*options)
        return subprocess.run(command, capture_output=True, text=True, check=False, **process)

    @property
    def runs(self):
        return sorted(run.name for run in self.out.glob("runs/*"))

    @property
    def latest(self):
        return woodduck.open(self.out)

    @staticmethod
    def found(run, kind):
        return [finding for finding in run.summary["findings"] if finding["kind"] == kind]

    @staticmethod
    def record(run):
        return run.query("from history").iloc[-1]
