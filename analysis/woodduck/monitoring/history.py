"""Add a run to the history of those before it, with its gates."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from pathlib import Path

from woodduck import sources, sqltext
from woodduck.errors import WoodduckError, first_few
from woodduck.findings import Finding, store_findings
from woodduck.monitoring import gates
from woodduck.monitoring.changes import note_in_history, store_changes
from woodduck.monitoring.earlier import Choices, EarlierRun, Past
from woodduck.monitoring.past_forecasts import (
    forecast_in_words,
)
from woodduck.monitoring.signature import Signature
from woodduck.problem.own_metrics.metric import OwnMetric, stored_metric
from woodduck.problem.problem import Problem
from woodduck.settings.study import Study
from woodduck.sqltext import literal
from woodduck.tasks.forecast import Forecast
from woodduck.warehouse import Database, numbered, stored_task

_FILE = "earlier_file"
_COMPARED = ("history", "run_info", "source", "columns")


@dataclass(frozen=True)
class NewRun:
    """What the pipeline is told about the run that it builds."""

    id: str
    started: datetime
    building: Path
    signature: Signature
    past: Past
    choices: Choices

    def of_target(self, name: str, study: Study) -> "NewRun":
        """With the earlier runs and the choices of one of several targets."""
        if not study.several:
            return self
        past = self.past.of_target(name)
        return replace(
            self, past=past, choices=Choices.kept_from(past.last_good, self.signature.study)
        )


def refuse_lost_columns(problem: Problem, past: Past) -> None:
    if not (problem.lacking and past.last_good) or past.last_good.record["task"] == Forecast.name:
        return
    with past.last_good.open() as last:
        used = last.values("select name from columns where required")
    if lost := [column for column in problem.lacking if column in used]:
        raise WoodduckError(
            f"{sources.describe(problem.study.predict)} lacks {first_few(lost)}, which the last "
            "good run used, so its export looks broken. Restore those columns or, to go on "
            "without them, name them with --drop."
        )


def store_history(db: Database, study: Study, run: NewRun) -> None:
    """Store what has changed, with its findings."""
    past = run.past
    if past.newest:
        with past.despite_damage(past.newest.folder), _attached(db, past.newest):
            db.run("insert into history by name from earlier.history order by run")
    _add_own_row(db, study, run)
    if past.last_good:
        with past.despite_damage(past.last_good.folder), _attached(db, past.last_good):
            store_changes(db, past.last_good)
    store_findings(db, past.findings)


def store_gates(db: Database, study: Study, target: str = "") -> None:
    """Check the gates, which may query all that is stored. `target` is given if one of several."""
    results = gates.check_gates(db, study, target)
    db.insert("gate_results", numbered(map(asdict, results)))
    failed = [result.gate for result in results if not result.passed]
    note_in_history(db, passed=not failed, failed_gates=failed)
    messages = gates.failures(results, target)
    store_findings(db, [Finding("gate", message, warning=True) for message in messages])


def _add_own_row(db: Database, study: Study, run: NewRun) -> None:
    [info] = db.records("from run_info")
    positive, metric = stored_task(db).positive, stored_metric(db)
    signed = run.signature.still_holds
    db.run(
        sqltext.load("history/add_run"),
        positive=positive,
        forecast=forecast_in_words(db) if study.horizon else None,
        definition=metric.definition if isinstance(metric, OwnMetric) else None,
        higher_is_better=not metric.lower_is_better,
        signature=run.signature.whole if signed else None,
        choices=run.choices.after(study, info, positive).to_json(),
    )


@contextmanager
def _attached(db: Database, run: EarlierRun) -> Iterator[None]:
    with run.open() as readable:
        file = literal(str(readable.path))
    # The search path can't give a schema of another file a name, so views stand in for its tables.
    is_main = run.schema == "main"
    db.run(f"attach {file} as {'earlier' if is_main else _FILE} (read_only)")
    try:
        if not is_main:
            db.run("attach ':memory:' as earlier")
            for table in _COMPARED:
                db.run(f"create view earlier.{table} as from {_FILE}.{run.schema}.{table}")
        yield
    finally:
        db.run(f"detach database if exists earlier; detach database if exists {_FILE}")
