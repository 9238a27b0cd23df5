"""Compare a run with those before it, add it to their history, and check its gates."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from woodduck import sqltext
from woodduck.config.study import Study
from woodduck.findings import Finding
from woodduck.operations import gates
from woodduck.operations.earlier import EarlierRun
from woodduck.operations.folder import NewRun
from woodduck.pipeline.changes import store_changes
from woodduck.pipeline.records import store_findings
from woodduck.sqltext import literal
from woodduck.tasks.metrics import METRICS
from woodduck.warehouse import Database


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
    db.insert("gate_results", (asdict(one) | {"position": n} for n, one in enumerate(results)))
    failed = [result.gate for result in results if not result.passed]
    _note(db, run, passed=not failed, failed_gates=failed)
    return [Finding("gate", message, warning=True) for message in gates.failures(results)]


def _add_own_row(db: Database, study: Study, run: NewRun) -> None:
    [info] = db.records("from run_info")
    positive = db.value("select label from target_classes where class = 1")
    positive = positive if info["task"] == "binary" else None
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
