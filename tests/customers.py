"""Tiny seeded customers and their events, and a way to see the features that a study makes."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from woodduck.models.trainer import Trainer
from woodduck.pipeline import featurise, plan
from woodduck.problem.posing import pose
from woodduck.runs.resources import new_warehouse
from woodduck.runs.workers import Workers
from woodduck.settings.loading import load_study

START = pd.Timestamp("2024-01-01")
CUSTOMERS = 70


def days(numbers):
    return START + pd.to_timedelta(numbers, unit="D")


def snapshots(at=(100, 150, 200)):
    rng, rows = np.random.default_rng(0), CUSTOMERS * len(at)
    return pd.DataFrame(
        {
            "customer_id": np.tile(np.arange(CUSTOMERS) + 1, len(at)),
            "snapshot": days(np.repeat(at, CUSTOMERS)).date,
            "size": rng.normal(size=rows).round(2),
            "spend": rng.normal(50, 10, rows).round(2),
        }
    )


def orders(seed=0, rows=900):
    """Half are placed at midnight, so that many fall on a moment or on a window's end."""
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "order_id": np.arange(rows) + 5000,
            "customer_id": rng.integers(1, CUSTOMERS + 1, rows),
            "placed": days(5 * rng.integers(0, 60, rows) + rng.choice([0, 0.5], rows)),
            "amount": rng.gamma(2, 20, rows).round(2),
        }
    )


def lines(of, seed=0):
    rng = np.random.default_rng(seed)
    ids = rng.choice(of.order_id, 2 * len(of))
    return pd.DataFrame({"order_id": ids, "units": rng.integers(1, 9, len(ids))})


def earlier(rows, events, time="placed"):
    """What past.<table> should hold."""
    pairs = rows.rename_axis("_row").reset_index().merge(events, on="customer_id")
    pairs["days_ago"] = (pd.to_datetime(pairs.snapshot) - pairs[time]) / pd.Timedelta(days=1)
    return pairs[pairs.days_ago > 0]


@contextmanager
def posed(data, steps=None, **options):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "study.toml").touch()
        for step, sql in (steps or {}).items():
            (folder / f"{step}.sql").write_text(sql, encoding="utf-8")
        settings = {"data": data, "target": "spend", "effort": "quick", "threads": 1}
        study = load_study(folder, settings | options)
        with new_warehouse(folder, study) as db:
            yield db, pose(db, study)[0]


def problem_of(data, **options):
    with posed(data, **options) as (_, problem):
        return problem


def featurised(data, steps=None, **options):
    """Return every row's features, in order, and what was decided of them."""
    with posed(data, steps, **{"as_of": "snapshot"} | options) as (db, problem):
        trainer = Trainer(Workers(threads=1), problem.task, 0)
        [roles], generated = plan(db, [problem], None)
        _, features = featurise(db, problem, roles, generated, trainer)
        maker = features.maker
        with maker.features(features.training.learned, maker.every_row) as table:
            return pd.DataFrame(db.records(f"from {table} order by _row")), features


def assert_same(found, expected):
    np.testing.assert_allclose(np.asarray(found, float), np.asarray(expected, float), atol=1e-3)
