"""Store what describes a run: its set-up, its columns and its findings."""

import json
import platform
from importlib.metadata import version
from typing import Any

import duckdb

from woodduck import reporting, sources, sqltext
from woodduck.columns.profiles import store_profiles
from woodduck.evaluation.segments import store_segments
from woodduck.evaluation.totals import total_findings
from woodduck.features.feature_set import Screened
from woodduck.features.storage import store_features
from woodduck.findings import store_findings
from woodduck.models.selection import Selection
from woodduck.monitoring.history import NewRun, store_history
from woodduck.problem.problem import Problem
from woodduck.records.fitted_run import FittedRun
from woodduck.records.models import store_models
from woodduck.records.new_rows import use_final_models
from woodduck.records.summary import write_summary
from woodduck.reporting.privacy.deciding import decide_masks
from woodduck.runs.folder import SUMMARY_FILE
from woodduck.settings.loading import read_study_file
from woodduck.settings.study import CONDUCT_KEYS, DATA_KEYS, Study
from woodduck.sources.identity import path_digest
from woodduck.sources.script import may_read_files, paths_from
from woodduck.sqltext import identifiers
from woodduck.version import FORMAT, VERSION
from woodduck.warehouse import Database, comment, numbered

# These are stored elsewhere, or are no part of what a run is and may name places on the machine.
_NOT_RECORDED = {*CONDUCT_KEYS, "stylesheet", "sections", "labels", "introduction", "gates"}


def record(db: Database, fitted: FittedRun, run: NewRun) -> None:
    """Fill the warehouse, and write the files that programs read."""
    problem, features, review = fitted.problem, fitted.features, fitted.review
    study, selection = problem.study, fitted.tested.selection
    _store_run_info(db, run, problem, selection)
    _store_labels(db, problem)
    _store_columns(db, problem, features.screened)
    decide_masks(db, private=study.private, public=study.public)
    findings = [*features.screened.findings, *store_features(db, features, fitted.final_features)]
    store_profiles(db)
    store_models(db, fitted)
    for table, records in review.tables.items():
        db.insert(table, records)
    store_segments(db)
    findings += review.findings
    findings += [fitted.without_suspects.finding] if fitted.without_suspects else []
    findings += [*total_findings(db, selection.chosen), *review.caveats]
    findings += use_final_models(db, study, problem.new_rows, run.building)
    store_findings(db, [*findings, *problem.findings])
    # A gate may query the findings so far.
    store_findings(db, store_history(db, study, run))
    write_summary(
        db, run.building / SUMMARY_FILE, features.screened.excluded, reporting.headline(db)
    )
    _store_sections(db, study)


def _store_run_info(db: Database, run: NewRun, problem: Problem, selection: Selection) -> None:
    study, target, split = problem.study, problem.target, problem.split
    info = {
        "format": FORMAT,
        "run": run.id,
        "started": run.started,
        "study": study.name,
        "title": study.title,
        "introduction": study.introduction,
        "data": sources.describe(study.data),
        "fingerprint": run.signature.fingerprint,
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
        "model": selection.chosen,
        "threshold": selection.threshold,
        "threshold_reason": None if selection.threshold is None else _threshold_reason(study),
        "interval_level": None if target.task.classifies else study.interval,
        "effort": study.effort,
        "seed": study.seed,
        "whole_batch": study.whole_batch,
        "rows_read": db.value("select count(*) from source"),
        "rows_labelled": target.rows,
        "rows_holdout": db.value("select count(*) from splits where part = 'holdout'"),
        "rows_sampled": len(problem.sample.row_ids),
        "show_rows": study.show_rows,
        "stylesheet": read_study_file(study.stylesheet) if study.stylesheet else None,
        "input_files": sorted(map(path_digest, run.signature.stamps)),
        "reading": problem.reading.to_json(),
        "settings": json.dumps(_settings(study, run), ensure_ascii=False),
        "versions": json.dumps(_versions()),
    }
    if split.name == "time":
        query = (
            f"select concat_ws('-', {identifiers(split.time_parts)}) from source where _row = $row"
        )
        for key, edge in zip(("train_until", "holdout_from"), split.edges, strict=True):
            info[key] = db.value(query, row=int(problem.sample.row_ids[edge]))
    db.insert("run_info", [info | run.choices.true_reasons(info)])


def _threshold_reason(study: Study) -> str:
    if costs := study.costs:
        return (
            f"It costs least on validation rows, where a false positive costs "
            f"{costs.false_positive:g} and a false negative {costs.false_negative:g}."
        )
    return "The study sets it." if study.threshold else "The likelier class is predicted."


def _settings(study: Study, run: NewRun) -> dict[str, Any]:
    given = study.model_dump(
        mode="json",
        exclude_defaults=True,
        exclude={*_NOT_RECORDED, *DATA_KEYS, *run.choices.settings},
    )
    data = {key: getattr(study, key) for key in DATA_KEYS}
    return {
        key: sources.describe(value) for key, value in data.items() if value is not None
    } | given


def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("duckdb", "scikit-learn", "numpy")}
    return {"woodduck": VERSION, "python": platform.python_version(), **libraries}


def _store_labels(db: Database, problem: Problem) -> None:
    labels = problem.study.labels
    spellings = {name.lower(): name for name in problem.reading.types}
    db.insert(
        "value_labels",
        (
            {"name": spellings.get(name.lower(), name), "value": value, "label": label}
            for name, named in labels.items()
            for value, label in named.items()
        ),
    )
    names = next(
        (named for name, named in labels.items() if name.lower() == problem.target.name.lower()), {}
    )
    db.insert(
        "target_classes",
        (
            {
                "class": k,
                "label": label,
                "name": names.get(label, names.get(label.removesuffix(".0"), label)),
                "rows": rows,
            }
            for k, (label, rows) in enumerate(
                zip(problem.task.labels, problem.target.class_rows, strict=True)
            )
        ),
    )


def _store_columns(db: Database, problem: Problem, screened: Screened) -> None:
    used, records = screened.used_columns | {problem.study.exposure}, []
    types = db.column_types("source")
    task_reason = db.value("select task_reason from run_info")
    for position, name in enumerate(problem.reading.types):
        role = screened.roles.get(name)
        records.append(
            {
                "position": position,
                "name": name,
                "type": types[name],
                "role": role.role if role else "target",
                "reason": role.reason if role else task_reason,
                "used": name in used,
                "required": name in used,
                "sentinels": list(role.sentinels if role else problem.target.sentinels),
            }
        )
    db.insert("columns", records)
    meanings = {str(record["name"]): f"Input column. Role: {record['role']}." for record in records}
    comment(
        db,
        "source",
        "One row per input row, typed.",
        {"_row": "Its place in the input, from 0."} | meanings,
    )


def _store_sections(db: Database, study: Study) -> None:
    """A section that reads a file keeps its rows, as the report needs only the warehouse."""
    db.insert("report_sections", numbered(section.model_dump() for section in study.sections))
    for position, section in enumerate(study.sections):
        if not may_read_files(section.sql):
            continue
        table, where = f"_section_{position}", f"The section {section.title!r}"
        sqltext.parse_select(section.sql, file=where)
        try:
            with paths_from(study.folder, section.sql):
                db.run(f"create table {table} as\n{section.sql}")
        except duckdb.Error as error:
            raise sqltext.located_error(error, file=where, lines_before=1) from None
        comment(db, table, f"The rows of the section {section.title!r}.", {})
        asked = "".join(f"-- {line}\n" for line in section.sql.strip().splitlines())
        query = "update report_sections set sql = $sql where position = $position"
        db.run(query, sql=f"{asked}select * from {table}", position=position)
