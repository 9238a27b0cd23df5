"""Store what describes a run: its set-up, its columns and its findings."""

import json
import platform
from collections.abc import Sequence
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb

from woodduck import sources, sqltext
from woodduck.config.operations import CONDUCT_KEYS
from woodduck.config.study import DATA_KEYS, Study, read_study_file
from woodduck.estimators.candidates import WITHOUT_SUSPECTS
from woodduck.findings import Finding
from woodduck.operations.folder import NewRun
from woodduck.pipeline.contest import Verdict
from woodduck.pipeline.problem import Problem
from woodduck.pipeline.screening import Screened
from woodduck.sources.identity import path_digest
from woodduck.sources.script import may_read_files, paths_from
from woodduck.sqltext import identifiers
from woodduck.version import FORMAT, VERSION
from woodduck.warehouse import Database, comment

_MOST_COMMENTS = 300
# These are stored elsewhere, or are no part of what a run is and may name places on the machine.
_NOT_RECORDED = {*CONDUCT_KEYS, "stylesheet", "sections", "labels", "introduction", "gates"}


def store_setup(db: Database, run: NewRun, problem: Problem) -> None:
    study, target, split = problem.study, problem.target, problem.split
    record = {
        "format": FORMAT,
        "run": run.id,
        "started": run.started,
        "study": study.name,
        "title": study.title,
        "introduction": study.introduction,
        "data": sources.describe(study.data),
        "fingerprint": run.signature.fingerprint,
        "target": target.name,
        "task": target.task,
        "task_reason": target.task_reason,
        "metric": target.metric,
        "metric_reason": target.metric_reason,
        "split": split.name,
        "split_reason": split.reason,
        "validation": split.structure.kind,
        "folds": len(split.scored),
        "time_column": split.time_column,
        "group_column": split.group_column,
        "weight_column": study.weight,
        "exposure_column": study.exposure,
        "interval_level": None if target.classes else study.interval,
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
            record[key] = db.value(query, row=int(problem.sample.row_ids[edge]))
    db.insert("run_info", [record | run.choices.true_reasons(record)])
    _store_labels(db, problem)
    sections = [section.model_dump() | {"position": n} for n, section in enumerate(study.sections)]
    db.insert("report_sections", sections)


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
            for k, (label, rows) in enumerate(problem.target.classes.items())
        ),
    )


def store_columns(db: Database, problem: Problem, screened: Screened) -> None:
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
    describe_columns(
        db,
        "source",
        "One row per input row, typed.",
        {"_row": "Its place in the input, from 0."} | meanings,
    )


def describe_columns(db: Database, table: str, meaning: str, columns: dict[str, str]) -> None:
    """For a table that is as wide as the input. DuckDB copies all its columns for each comment."""
    comment(db, table, meaning, dict(islice(columns.items(), _MOST_COMMENTS)))


def store_choice(db: Database, study: Study, verdict: Verdict) -> None:
    reason = "The study sets it." if study.threshold else "The likelier class is predicted."
    if costs := study.costs:
        reason = (
            f"It costs least on validation rows, where a false positive costs "
            f"{costs.false_positive:g} and a false negative {costs.false_negative:g}."
        )
    db.run(
        "update run_info set model = $model, threshold = $threshold, threshold_reason = $reason",
        model=verdict.chosen,
        threshold=verdict.threshold,
        reason=None if verdict.threshold is None else reason,
    )


def store_findings(db: Database, findings: Sequence[Finding]) -> None:
    """Add to those that are stored. Failed gates come first, then the other warnings."""
    stored = db.rows("select kind, message, columns, warning from findings order by position")
    ranked = [*(Finding(*row) for row in stored), *findings]
    ranked.sort(key=lambda finding: (finding.kind != "gate", not finding.warning))
    db.run("delete from findings")
    db.insert(
        "findings",
        (
            {
                "position": n,
                "kind": f.kind,
                "columns": list(f.columns),
                "message": f.message,
                "warning": f.warning,
            }
            for n, f in enumerate(ranked)
        ),
    )


def store_file_sections(db: Database, study: Study) -> None:
    """A section that reads a file keeps its rows, as the report needs only the warehouse."""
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


def write_summary(db: Database, file: Path, excluded: dict[str, str], headline: str) -> None:
    [run] = db.records("from run_info")
    query = "select model, value, low, high from metrics semi join run_info using (metric)"
    scores = {model: rest for model, *rest in db.rows(f"{query} where part = 'holdout'")}
    score, *interval = scores[run["model"]]
    classes = db.values("select label from target_classes order by class")
    summary = {
        **{
            key: run[key] for key in ("format", "run", "task", "target", "split", "metric", "model")
        },
        "headline": headline,
        "score": score,
        "interval": interval,
        "baseline": db.value("select value from naive_scores semi join run_info using (metric)"),
        "score_without_suspects": scores.get(WITHOUT_SUSPECTS, [None])[0],
        "rows": {key: run[f"rows_{key}"] for key in ("read", "labelled", "holdout", "sampled")},
        "reasons": {key: run[f"{key}_reason"] for key in ("task", "metric", "split")},
        "classes": classes,
        "positive": classes[1] if run["task"] == "binary" else None,
        "threshold": run["threshold"],
        "excluded": excluded,
        **db.records("select previous, passed from history semi join run_info using (run)")[0],
        "gates": db.records("select gate, passed, message from gate_results order by position"),
        "findings": db.records(
            "select kind, columns, message, warning from findings order by position"
        ),
    }
    file.write_text(json.dumps(summary, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
