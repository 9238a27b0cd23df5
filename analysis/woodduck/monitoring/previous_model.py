"""Judge the last good run's model: on the labelled rows that have come since, and row by row
against this run's, where their holdouts meet.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from woodduck import sqltext
from woodduck.arrays import Floats, Integers
from woodduck.errors import WoodduckError
from woodduck.findings import Finding
from woodduck.models.inputs import EXPOSURE, place_of
from woodduck.models.storage import load_inputs
from woodduck.monitoring.comparison import paired_difference
from woodduck.monitoring.earlier import EarlierRun
from woodduck.monitoring.pairing import Matching, unit_of
from woodduck.prediction.predictor import Predictor
from woodduck.problem.own_metrics.metric import stored_metric
from woodduck.related.refreshing import read_again
from woodduck.related.tables import load_relations
from woodduck.splits.structure import Structure
from woodduck.sqltext import identifier, identifiers, literal
from woodduck.tasks.metric import Metric
from woodduck.tasks.scoring import Score, Scorer
from woodduck.tasks.task import Task
from woodduck.warehouse import Database, Record, stored_task
from woodduck.warehouse.targets import schemas
from woodduck.warehouse.types import family_of, is_one_of, number_sql

_MOST_ROWS, _MOST_CELLS = 50_000, 5_000_000
_FEWEST_TO_JUDGE = 30
# How much worse than its holdout score a model must do, besides beyond chance, to be called out.
MUCH_WORSE = 0.1
_SCORED = "memory.main.scored_since_previous"
_SENTINELS = "select sentinels from columns where role = 'target'"
# Fewer moments or groups can't show how much the score varies between them.
_FEWEST_UNITS = 5


def score_previous_model(
    db: Database, earlier: EarlierRun, rows: str, new_rows: str
) -> tuple[Record, list[Finding]]:
    """`rows` selects this run's source as the earlier run typed it; `new_rows` lists `_row`."""
    with earlier.open() as old:
        [info], task = old.records("from run_info"), stored_task(old)
        sentinels = old.value(_SENTINELS) or []
        hidden = list(schemas(old)) or [info["target"]]
    labelled = _labelled(db, info, task, [*sentinels, *db.value(_SENTINELS)], rows, new_rows)
    if not (count := len(labelled["_row"])):
        return {}, []
    # Steps run only against their own warehouse, so the rows go over in a file.
    file = literal(str(earlier.scratch / "new_rows.parquet"))
    wanted = "" if info["whole_batch"] else f"semi join {_SCORED} using (_row)"
    without_target = f"select * exclude ({identifiers(hidden)}) from ({rows})"
    db.run(f"copy ({without_target} {wanted} order by _row) to {file} (format parquet)")
    tables = _handed_over(db, earlier.scratch)
    with earlier.open() as old:
        model = Predictor.load(old)
        if not model.relations.tables.keys() <= tables.keys():
            return {}, []
        own = {name: tables[name] for name in model.relations.tables}
        try:
            model = model.reading(read_again(old, model.relations, own, entities=False)[0])
        except WoodduckError:
            # A related table has lost a column that the model read.
            return {}, []
        naive = "select model from models semi join metrics using (model) where kind = 'baseline'"
        guesses = [Predictor.load(old, name) for name in old.values(naive)]
        with old.registered("listed", {"_row": labelled["_row"]}) as listed:
            old.run(f"create table {_SCORED} as from {listed}")
        matrix = model.matrix(f"from read_parquet({file}, hive_partitioning=false)", only=_SCORED)
        constants = _best_constants(old, matrix)

    structure = _structure(info, labelled["unit"])
    scorer = structure.scorer(
        labelled["target"], labelled["weight"], info["threshold"], labelled["_row"]
    )
    metric = stored_metric(db, task)
    score = metric.score(scorer, model.predict(matrix))
    if not np.isfinite(score.value):
        return {}, []
    judged = count >= _FEWEST_TO_JUDGE and structure.unit_count >= _FEWEST_UNITS
    baseline = _best_naive(
        scorer, metric, [*(guess.predict(matrix) for guess in guesses), *constants]
    )
    facts = new_rows_facts(metric, score, baseline, count, judged=judged)
    is_comparable = judged and not metric.growth
    return facts, _worse_than_claimed(earlier.record | facts) if is_comparable else []


def _best_constants(old: Database, matrix: Floats) -> list[Floats]:
    """The amount that the study's own metric liked best, which no stored model predicts."""
    query = "select best_constant from own_metrics, run_info where name = metric"
    if (best := old.value(query)) is None:
        return []
    column = place_of(EXPOSURE, load_inputs(old))
    return [best * (np.ones((len(matrix), 1)) if column is None else matrix[:, [column]])]


def _handed_over(db: Database, folder: Path) -> dict[str, dict[str, Path]]:
    """Write this run's related tables to files, as new rows need newer events."""
    files = {}
    for place, (name, table) in enumerate(load_relations(db).tables.items()):
        files[name] = {"data": folder / f"related_{place}.parquet"}
        rows = f"select * exclude (_row) from {table.relation}"
        db.run(f"copy ({rows}) to {literal(str(files[name]['data']))} (format parquet)")
    return files


def new_rows_facts(
    metric: Metric, score: Score, baseline: float, count: int, *, judged: bool
) -> Record:
    """The history's figures. Too few rows to be `judged` get no interval."""
    low, high = metric.interval(score, (), 0.0) if judged else (None, None)
    return {
        "new_rows_scored": count,
        "new_rows_score": score.value,
        "new_rows_low": low,
        "new_rows_high": high,
        "new_rows_baseline": baseline,
    }


def _best_naive(scorer: Scorer, metric: Metric, guesses: list[Floats]) -> float:
    """Where calls are judged, a threshold must not make a fool of the guess."""
    rows, classes = guesses[0].shape
    if metric.judges == "calls":
        guesses = guesses + [np.tile(certain, (rows, 1)) for certain in np.eye(classes)]
    scores = (metric.score(scorer, guessed).value for guessed in guesses)
    return min(scores, key=lambda score: np.nan_to_num(metric.as_loss(score), nan=np.inf))


def _labelled(
    db: Database, info: Record, task: Task, sentinels: Sequence[float], rows: str, new_rows: str
) -> Record:
    """Rows of a class that the model never met are left out: it has no probability for them."""
    types = db.column_types(f"({rows})")

    def number(name: str) -> str:
        return number_sql(f"given.{identifier(name)}", types[name])

    target, value = info["target"], f"given.{identifier(info['target'])}"
    coded = is_one_of(value, sentinels)
    if labels := task.labels:
        is_number = family_of(types[target]) == "number"
        known = [literal(float(label) if is_number else label) for label in labels]
        value += "::double" if is_number else "::varchar"
        value = f"list_position([{', '.join(known)}], {value}) - 1"
    weight = number(info["weight_column"]) if info["weight_column"] else "1"
    exposure = info["exposure_column"]
    query = sqltext.load(
        "history/labelled_new_rows",
        rows=rows,
        new_rows=new_rows,
        target=f"if({coded}, null, {value if labels else number(target)})",
        weight=f"({weight}) * ({number(exposure)} > 0)::integer" if exposure else weight,
        unit=unit_of(info),
        most=max(1000, min(_MOST_ROWS, _MOST_CELLS // max(len(types), len(labels)))),
    )
    db.run(f"create or replace table {_SCORED} as {query}")
    return db.arrays(f"from {_SCORED} order by _row")


def is_worse_than_claimed(run: Record) -> bool:
    """`run` is a row of history, with what its own model has since scored as its new_rows."""
    claimed, got = run["score"], run["new_rows_score"]
    if claimed is None or abs(got - claimed) <= MUCH_WORSE * abs(claimed):
        return False
    if run["higher_is_better"]:
        return bool(run["new_rows_high"] < run["low"])
    return bool(run["new_rows_low"] > run["high"])


def _worse_than_claimed(run: Record) -> list[Finding]:
    if not is_worse_than_claimed(run):
        return []
    claimed, got = run["score"], run["new_rows_score"]
    message = (
        f"The last good run's model did worse on the {run['new_rows_scored']:,} labelled rows that "
        f"are new than on its own holdout: {run['metric']} {got:.3g}, against {claimed:.3g}."
    )
    return [Finding("previous_model", message, warning=True)]


def compare_on_shared_rows(db: Database, earlier: EarlierRun) -> Record:
    """The history's figures, which are those of `woodduck compare`."""
    with earlier.open() as old:
        if stored_task(old).labels != stored_task(db).labels:
            return {}
        pairs = Matching(old, db).pairs()
        found = paired_difference(pairs, stored_metric(db))
    if not found:
        return {}
    names = "shared_rows", "shared_change", "shared_change_low", "shared_change_high"
    figures = len(pairs), found["difference"], *found["interval"]
    return dict(zip(names, figures, strict=True)) | {"shared_previous": found["score_a"]}


def _structure(info: Record, units: Integers) -> Structure:
    return Structure(info["validation"], units, np.zeros(len(units), np.int64), seed=0)
