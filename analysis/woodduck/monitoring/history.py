"""Compare a run with those before it, add it to their history, and check its gates."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from woodduck import sources, sqltext
from woodduck.errors import WoodduckError, first_few
from woodduck.findings import Finding, store_findings
from woodduck.monitoring import gates
from woodduck.monitoring.changes import store_changes
from woodduck.monitoring.choices import Choices
from woodduck.monitoring.earlier import EarlierRun, Past
from woodduck.monitoring.signature import Signature
from woodduck.problem.problem import Problem
from woodduck.settings.study import Study
from woodduck.sqltext import literal
from woodduck.tasks.metrics import METRICS
from woodduck.warehouse import Database, numbered, stored_task


@dataclass(frozen=True)
class NewRun:
    """What the pipeline is told about the run that it builds."""

    id: str
    started: datetime
    building: Path
    signature: Signature
    past: Past
    choices: Choices


def refuse_lost_columns(problem: Problem, past: Past) -> None:
    if not (problem.lacking and past.last_good):
        return
    with past.last_good.open() as last:
        used = last.values("select name from columns where required")
    if lost := [column for column in problem.lacking if column in used]:
        raise WoodduckError(
            f"{sources.describe(problem.study.predict)} lacks {first_few(lost)}, which the last "
            "good run used, so its export looks broken. Restore those columns or, to go on "
            "without them, name them with --drop."
        )


def store_history(db: Database, study: Study, run: NewRun) -> list[Finding]:
    """Store what has changed, with its findings. Return a finding for each gate that fails."""
    past, findings = run.past, []
    if past.newest:
        with past.despite_damage(past.newest.folder), _attached(db, past.newest):
            db.run("insert into history by name from earlier.history order by run")
    _add_own_row(db, study, run)
    if past.last_good:
        with past.despite_damage(past.last_good.folder), _attached(db, past.last_good):
            _note(db, run, previous=past.last_good.record["run"])
            for facts, found in store_changes(db, past.last_good):
                _note(db, run, **facts)
                findings += found
    store_findings(db, [*findings, *past.findings])

    results = gates.check_gates(db, study)
    db.insert("gate_results", numbered(map(asdict, results)))
    failed = [result.gate for result in results if not result.passed]
    _note(db, run, passed=not failed, failed_gates=failed)
    return [Finding("gate", message, warning=True) for message in gates.failures(results)]


def _add_own_row(db: Database, study: Study, run: NewRun) -> None:
    [info] = db.records("from run_info")
    positive = stored_task(db).positive
    signed = run.signature.still_holds
    db.run(
        sqltext.load("history/add_run"),
        positive=positive,
        higher_is_better=not METRICS[info["metric"]].lower_is_better,
        signature=run.signature.whole if signed else None,
        choices=run.choices.after(study, info, positive).to_json(),
    )


def _note(db: Database, run: NewRun, **facts: Any) -> None:
    if not facts:
        return
    changes = ", ".join(f"{name} = ${name}" for name in facts)
    db.run(f"update history set {changes} where run = $run", run=run.id, **facts)


@contextmanager
def _attached(db: Database, run: EarlierRun) -> Iterator[None]:
    db.run(f"attach {literal(str(run.readable_file()))} as earlier (read_only)")
    try:
        yield
    finally:
        db.run("detach earlier")
