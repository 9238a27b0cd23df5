"""Compare this run's model with the last good run's, row by row, where their holdouts meet."""

import numpy as np

from woodduck import sqltext
from woodduck.splits.structure import Structure
from woodduck.sqltext import identifier
from woodduck.tasks.metrics import METRICS
from woodduck.warehouse import Database, Record

# With fewer, a difference says less than the two whole holdouts do.
_FEWEST_SHARED = 30


def compare_on_shared_rows(db: Database, before: str, after: str, key: str) -> Record:
    """`key` is SQL that knows a row by its values, in the SELECTs of both runs' rows."""
    [info] = db.records("from run_info")
    labels = "select label from {}target_classes order by class"
    classes = db.values(labels.format(""))
    if classes != db.values(labels.format("earlier.")):
        return {}
    outputs = [f"probabilities[{k + 1}]" for k in range(len(classes))] or ["predicted"]
    unit = {"time": info["time_column"], "group": info["group_column"]}.get(info["validation"])
    query = sqltext.load(
        "history/shared_holdout",
        before=before,
        after=after,
        key=key,
        actual="(select class from target_classes where label = now.actual::varchar)"
        if classes
        else "now.actual",
        unit=identifier(unit or "_row"),
        outputs=", ".join(f"{run}.{output}" for run in ("was", "now") for output in outputs),
    )
    actual, weight, units, *columns = db.arrays(query).values()
    if len(actual) < _FEWEST_SHARED:
        return {}
    metric = METRICS[info["metric"]]
    structure = Structure(info["validation"], units, np.zeros(len(actual), np.int64), seed=0)
    thresholds = db.value("select threshold from earlier.run_info"), info["threshold"]
    was, now = (
        metric.score(structure.scorer(actual.astype(float), weight, threshold), predictions)
        for threshold, predictions in zip(
            thresholds, np.hsplit(np.column_stack(columns), 2), strict=True
        )
    )
    if not np.isfinite((change := now - was).value):
        return {}
    names = "shared_rows", "shared_change", "shared_change_low", "shared_change_high"
    return dict(zip(names, (len(actual), change.value, *change.interval), strict=True))
