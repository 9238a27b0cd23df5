"""Finish a run whose targets are all stored: predict, check the gates, and write the summary."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import duckdb

from woodduck import reporting, sqltext
from woodduck.findings import store_findings
from woodduck.models.candidates import WITHOUT_SUSPECTS
from woodduck.monitoring.history import NewRun, store_gates, store_history
from woodduck.problem.problem import Problem
from woodduck.records.new_rows import use_final_models
from woodduck.runs.folder import SUMMARY_FILE
from woodduck.settings.study import Study
from woodduck.sources.script import may_read_files, paths_from
from woodduck.warehouse import Database, comment, numbered, stored_task
from woodduck.warehouse.database import MAIN
from woodduck.warehouse.targets import each_target
from woodduck.wording.prose import by_target, plain

# By target, of which a lone one has no name: each column that was kept from its models, and why.
Excluded = Mapping[str, Mapping[str, str]]
_DECISIONS = "select * exclude (model) from decisions semi join run_info using (model)"


def close_run(
    db: Database, problems: Sequence[Problem], runs: Sequence[NewRun], excluded: Excluded
) -> None:
    first = problems[0]
    findings = use_final_models(db, first.study, first.new_rows, runs[0].building)
    for _ in each_target(db):
        store_findings(db, findings)
    close_record(db, [problem.study for problem in problems], runs, excluded)


def close_record(
    db: Database, studies: Sequence[Study], runs: Sequence[NewRun], excluded: Excluded
) -> None:
    """Given each target's study and run. A run passes only if all its targets do."""
    for _, study, run in zip(each_target(db), studies, runs, strict=True):
        store_history(db, study, run)
        db.run(sqltext.load("runs/target_result", targets=f"{MAIN}.targets"))
    passed = True
    for name, study in zip(each_target(db), studies, strict=True):
        store_gates(db, study, name)
        passed &= db.value("select passed from history semi join run_info using (run)")
    summaries = {}
    for name in each_target(db):
        db.run(
            "update history set passed = $passed where run = (select run from run_info)",
            passed=passed,
        )
        if db.home != MAIN:
            db.run(f"delete from targets; insert into targets from {MAIN}.targets")
        summaries[name] = _summary(db, excluded[name])
    text = json.dumps(_together(summaries), indent=2, ensure_ascii=False)
    (runs[0].building / SUMMARY_FILE).write_text(text + "\n", encoding="utf-8")
    _store_sections(db, studies[0])


def _together(summaries: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
    """With several targets, the usual keys are the first's, but for those that tell of all."""
    first, *others = summaries.values()
    if not others:
        return first
    findings = {one["message"]: one for own in summaries.values() for one in own["findings"]}
    advice = by_target({name: own["advice"] for name, own in summaries.items()})
    return first | {
        "headline": "\n".join(own["headline"] for own in summaries.values()),
        "advice": list(map(plain, advice)),
        "gates": [
            gate | {"target": name} for name, own in summaries.items() for gate in own["gates"]
        ],
        "findings": list(findings.values()),
        "targets": dict(summaries),
    }


def _summary(db: Database, excluded: Mapping[str, str]) -> dict[str, Any]:
    [run] = db.records("from run_info")
    query = "select model, value, low, high from metrics semi join run_info using (metric)"
    scores = {model: rest for model, *rest in db.rows(f"{query} where part = 'holdout'")}
    score, *interval = scores[run["model"]]
    task = stored_task(db)
    facts = "format", "run", "task", "target", "split", "metric", "model"
    findings = db.records("select kind, columns, message, warning from findings order by position")
    return {key: run[key] for key in facts} | {
        "headline": reporting.headline(db),
        "advice": reporting.advice(db),
        "decisions": {row.pop("rule"): row for row in db.records(_DECISIONS)},
        "score": score,
        "interval": interval,
        "baseline": db.value("select value from naive_scores semi join run_info using (metric)"),
        "score_without_suspects": scores.get(WITHOUT_SUSPECTS, [None])[0],
        "own_metrics": {
            row.pop("name"): row for row in db.records(sqltext.load("runs/own_scores"))
        },
        "rows": {key: run[f"rows_{key}"] for key in ("read", "labelled", "holdout", "sampled")},
        "reasons": {key: run[f"{key}_reason"] for key in ("task", "metric", "split")},
        "classes": task.labels,
        "positive": task.positive,
        "threshold": run["threshold"],
        "excluded": excluded,
        **db.records("select previous, passed from history semi join run_info using (run)")[0],
        "gates": db.records("select gate, passed, message from gate_results order by position"),
        "findings": findings,
    }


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
