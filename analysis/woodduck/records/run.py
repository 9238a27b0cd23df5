"""Store what describes a run: its set-up, its columns and its findings."""

import json
import platform
from importlib.metadata import version
from typing import Any

from woodduck import sources
from woodduck.columns.profiles import store_profiles
from woodduck.evaluation.by_group import store_scores_by
from woodduck.evaluation.segments import store_segments
from woodduck.evaluation.totals import total_findings
from woodduck.features.feature_set import Screened
from woodduck.features.storage import store_features
from woodduck.findings import store_findings
from woodduck.models.backends.light import LightBoosting
from woodduck.models.selection import Selection
from woodduck.monitoring.history import NewRun
from woodduck.problem.own_metrics.metric import store_own_metrics
from woodduck.problem.problem import Problem
from woodduck.records.gains import store_gains
from woodduck.records.models import FittedRun, store_models, store_scores
from woodduck.records.related import store_related
from woodduck.reporting.privacy.deciding import decide_masks
from woodduck.settings.loading import read_study_file
from woodduck.settings.study import CONDUCT_KEYS, DATA_KEYS, Study
from woodduck.sources.identity import path_digest
from woodduck.sqltext import identifiers
from woodduck.version import FORMAT, VERSION
from woodduck.warehouse import Database, Record, comment, numbered
from woodduck.warehouse.database import MAIN

# These are stored elsewhere, or are no part of what a run is and may name places on the machine.
_NOT_RECORDED = {*CONDUCT_KEYS, "stylesheet", "sections", "labels", "introduction", "gates"}


def record(db: Database, fitted: FittedRun, run: NewRun) -> None:
    """Fill the tables of one target."""
    problem, features, review = fitted.problem, fitted.features, fitted.review
    study, selection = problem.study, fitted.tested.selection
    _store_run_info(db, run, problem, selection)
    store_labels(db, study)
    store_own_metrics(db, problem.own_metrics)
    _store_classes(db, problem)
    _store_columns(db, problem, features.screened)
    store_related(db, problem, features, run.signature)
    amounts = [name for name, (one, _) in problem.several.items() if not one.task.classifies]
    decide_masks(db, private=study.private, public=study.public, amounts=amounts)
    findings = [*features.screened.findings, *store_features(db, features, fitted.final_features)]
    store_profiles(db)
    store_scores(db, fitted)
    store_gains(db, fitted)
    for table, records in review.tables.items():
        db.insert(table, records)
    store_segments(db)
    store_scores_by(db, problem, fitted.tested)
    store_models(db, fitted)
    findings += review.findings
    findings += [fitted.without_suspects.finding] if fitted.without_suspects else []
    findings += [*total_findings(db, selection.chosen), *review.caveats]
    store_findings(db, [*findings, *problem.findings])


def _store_run_info(db: Database, run: NewRun, problem: Problem, selection: Selection) -> None:
    study, target, split = problem.study, problem.target, problem.split
    info: Record = {
        "target": target.name,
        "task": target.task.name,
        "task_reason": target.task_reason,
        "metric": target.metric.name,
        "metric_reason": target.metric_reason,
        "split": split.name,
        "split_reason": split.reason,
        "validation": split.structure.kind,
        "folds": len(split.scored),
        "time_column": split.time_column,
        "group_column": split.group_column,
        "weight_column": study.weight,
        "exposure_column": study.exposure,
        "as_of_column": study.as_of,
        "label": study.label and study.label.model_dump_json(by_alias=True),
        "takes_snapshots": problem.relations.makes_rows,
        "model": selection.chosen,
        "threshold": selection.threshold,
        "threshold_reason": None if selection.threshold is None else _threshold_reason(problem),
        "interval_level": None if target.task.classifies else study.interval,
        "rows_labelled": target.rows,
        "rows_holdout": db.value("select count(*) from splits where part = 'holdout'"),
        "rows_sampled": len(problem.sample.row_ids),
    }
    if split.name == "time":
        query = (
            f"select concat_ws('-', {identifiers(split.time_parts)}) from source where _row = $row"
        )
        for key, edge in zip(("train_until", "holdout_from"), split.edges, strict=True):
            info[key] = db.value(query, row=int(problem.sample.row_ids[edge]))
    is_light = any(isinstance(one.backend, LightBoosting) for one in selection.entered)
    store_run_info(db, run, study, problem.reading, info, *["lightgbm"] * is_light)


def store_run_info(
    db: Database, run: NewRun, study: Study, reading: sources.Reading, own: Record, *also: str
) -> None:
    """`own` holds the cells that depend on the kind of run, and `also` its own libraries."""
    info = own | {
        "format": FORMAT,
        "run": run.id,
        "started": run.started,
        "study": study.name,
        "title": study.title,
        "introduction": study.introduction,
        "data": sources.describe(study.main_data),
        "fingerprint": run.signature.fingerprint,
        "effort": study.effort,
        "seed": study.seed,
        "whole_batch": study.whole_batch,
        "rows_read": db.value("select count(*) from source"),
        "show_rows": study.show_rows,
        "stylesheet": read_study_file(study.stylesheet) if study.stylesheet else None,
        "input_files": sorted(map(path_digest, run.signature.stamps)),
        "reading": reading.to_json(),
        "settings": json.dumps(_settings(study, run), ensure_ascii=False),
        "versions": json.dumps(_versions(*also)),
    }
    db.insert("run_info", [info | run.choices.true_reasons(info)])


def _threshold_reason(problem: Problem) -> str:
    study = problem.study
    if problem.metric_sets_threshold:
        return (
            f"Of the thresholds tried, it gives the best {problem.metric.title} on validation rows."
        )
    if costs := study.mistake_costs:
        return (
            f"It costs least on validation rows, where a false positive costs "
            f"{costs.false_positive:g} and a false negative {costs.false_negative:g}."
        )
    return "The study sets it." if study.threshold else "The likelier class is predicted."


def _settings(study: Study, run: NewRun) -> dict[str, Any]:
    data = {key: sources.describe(v) for key in DATA_KEYS if (v := getattr(study, key)) is not None}
    omitted = {*_NOT_RECORDED, *DATA_KEYS, *run.choices.settings}
    return data | study.model_dump(
        mode="json", by_alias=True, exclude_defaults=True, exclude=omitted
    )


def _versions(*also: str) -> dict[str, str]:
    libraries = {name: version(name) for name in ("duckdb", "scikit-learn", "numpy", *also)}
    return {"woodduck": VERSION, "python": platform.python_version(), **libraries}


def store_labels(db: Database, study: Study) -> None:
    spellings = {name.lower(): name for name in db.column_types("source")}
    values = (
        {"name": spellings.get(name.lower(), name), "value": value, "label": label}
        for name, named in study.labels.items()
        for value, label in named.items()
    )
    db.insert("value_labels", values)


def _store_classes(db: Database, problem: Problem) -> None:
    labels, target = problem.study.labels, problem.target
    names = next((labels[name] for name in labels if name.lower() == target.name.lower()), {})
    classes = []
    for k, (label, rows) in enumerate(zip(problem.task.labels, target.class_rows, strict=True)):
        name = names.get(label, names.get(label.removesuffix(".0"), label))
        classes.append({"class": k, "label": label, "name": name, "rows": rows})
    db.insert("target_classes", classes)


def _store_columns(db: Database, problem: Problem, screened: Screened) -> None:
    used, types = screened.used_columns | {problem.study.exposure}, db.column_types("source")
    task_reason = db.value("select task_reason from run_info")
    required = problem.required(filter(None, used))
    records, meanings = [], {"_row": "Its place in the input, from 0."}
    for name in problem.reading.types:
        role = screened.roles.get(name)
        kind, reason = (role.role, role.reason) if role else ("target", task_reason)
        if not role and name != problem.target.name:
            kind, reason = "other_target", "It is another target, so no feature is made from it."
        sentinels = list((role or problem.several.get(name, (problem.target,))[0]).sentinels)
        records.append(
            {"name": name, "type": types[name], "role": kind, "reason": reason}
            | {"used": name in used, "required": name in required, "sentinels": sentinels}
        )
        meanings[name] = f"Input column. Role: {kind}."
    db.insert("columns", numbered(records))
    rows = "entity and snapshot" if problem.study.label else "input row, typed"
    if db.home == MAIN:
        comment(db, "source", f"One row per {rows}.", meanings)
