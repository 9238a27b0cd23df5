"""Compare a run with those before it, add it to their history, and check its gates."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from woodduck import sources, sqltext
from woodduck.drift.measuring import FEWEST_COMPARED_ROWS, called_out, measure_drift
from woodduck.errors import WoodduckError, first_few
from woodduck.findings import Finding, store_findings
from woodduck.monitoring import gates
from woodduck.monitoring.earlier import Choices, EarlierRun, Past
from woodduck.monitoring.past_forecasts import (
    forecast_in_words,
    no_longer_known,
    score_past_forecasts,
    store_past_forecasts,
)
from woodduck.monitoring.previous_model import compare_on_shared_rows, score_previous_model
from woodduck.monitoring.signature import Signature
from woodduck.prediction.predictor import is_forecast
from woodduck.problem.own_metrics.metric import OwnMetric, stored_metric
from woodduck.problem.problem import Problem
from woodduck.related.labels import interval
from woodduck.related.tables import Relations, load_relations
from woodduck.settings.study import Study
from woodduck.sqltext import identifier, literal
from woodduck.tasks.forecast import Forecast
from woodduck.warehouse import Database, Record, numbered, stored_task
from woodduck.warehouse.types import family_of

_NEW_ROWS = "memory.main.rows_since_previous"
_TALLY = "memory.main.row_tally"
_BEFORE = "from earlier.source"
# Below this share of distinct rows, one that came can't be told from one that stayed.
_TELLING = 0.8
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
            _store_changes(db, past.last_good)
    store_findings(db, past.findings)


def store_gates(db: Database, study: Study, target: str = "") -> None:
    """Check the gates, which may query all that is stored. `target` is given if one of several."""
    results = gates.check_gates(db, study, target)
    db.insert("gate_results", numbered(map(asdict, results)))
    failed = [result.gate for result in results if not result.passed]
    _note(db, passed=not failed, failed_gates=failed)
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


def _note(db: Database, **facts: Any) -> None:
    """Fill in this run's row of history."""
    if changes := ", ".join(f"{name} = ${name}" for name in facts):
        db.run(f"update history set {changes} where run = (select run from run_info)", **facts)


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


def _store_changes(db: Database, earlier: EarlierRun) -> None:
    """Each step stores its own results, so that a later step's failure loses none."""
    _note(db, previous=earlier.record["run"])
    db.run(sqltext.load("history/column_changes"))
    with earlier.open() as old:
        relations = load_relations(old)
    db.insert("column_changes", _related_changes(relations, load_relations(db)))
    rows, shared = _in_earlier_terms(db)
    [(target, time)] = db.rows("select target, time_column from earlier.run_info")
    before, forecasts = _BEFORE, is_forecast(db)
    if forecasts and target in shared:
        # The rows that wait for a forecast are replaced in every run, which is no change.
        labelled = f" where {identifier(target)} is not null"
        before, rows = before + labelled, f"from ({rows}){labelled}"

    key = _row_key(db, rows, shared, [time, *relations.required])
    tally = sqltext.load(
        "history/new_rows", table=_NEW_ROWS, tally=_TALLY, key=key, before=before, after=rows
    )
    [(new, gone, distinct_share)] = db.rows(tally)
    db.run(f"drop table {_TALLY}")
    known = not gone or distinct_share >= _TELLING
    if known := known and not _snapshots_moved(db, relations, rows):
        _note(db, rows_new=new, rows_gone=gone)
    store_findings(db, _lost(db))

    types = {name: c["type"] for name, c in shared.items() if c["used"] or name == target}
    _store_drift(db, before, rows, types, time, only_new=known and new >= FEWEST_COMPARED_ROWS)

    usable = set(db.values("select name from earlier.columns where required")) <= shared.keys()
    series = db.value("select series from history semi join run_info using (run)")
    comparable = series == earlier.record["series"]
    if forecasts and earlier.record["task"] == Forecast.name:
        _follow_up_forecasts(db, earlier, comparable=comparable)
    if forecasts or not comparable:
        return
    _note(db, **compare_on_shared_rows(db, earlier))
    if relations.label and usable:
        _list_later_snapshots(db, relations, rows, target)
    if usable and (relations.label or (known and new)):
        facts, findings = score_previous_model(db, earlier, rows, _NEW_ROWS)
        _note(db, **facts)
        store_findings(db, findings)


def _related_changes(before: Relations, now: Relations) -> Iterator[Record]:
    was, has = (
        {t.qualified(n).lower(): (t.qualified(n), kind) for t in ts for n, kind in t.types.items()}
        for ts in (before.tables.values(), now.tables.values())
    )
    for known_as, (name, _) in (was | has).items():
        old, new = (side[known_as][1] if known_as in side else None for side in (was, has))
        if old != new:
            change = "retyped" if old and new else "added" if new else "removed"
            yield {"name": name, "change": change, "type_before": old, "type_now": new}


def _snapshots_moved(db: Database, before: Relations, rows: str) -> bool:
    """They count back from the last event, so a day more of events gives every row a new date."""
    if not before.makes_rows:
        return False
    moment = identifier(str(before.as_of))
    last = f"select max({moment}) from ({_BEFORE})"
    return not db.value(f"select count(*) from ({rows}) where {moment} = ({last})")


def _list_later_snapshots(db: Database, before: Relations, rows: str, target: str) -> None:
    """Under [label], a model has seen part of each window that starts before its own last ends."""
    assert before.label is not None
    moment = identifier(str(before.as_of))
    last = f"select max({moment}) from ({_BEFORE}) where {identifier(target)} is not null"
    later = (
        f"select _row from ({rows}) where {moment} >= ({last}) + {interval(before.label.within)}"
    )
    db.run(f"create or replace table {_NEW_ROWS} as {later}")


def _follow_up_forecasts(db: Database, earlier: EarlierRun, *, comparable: bool) -> None:
    store_findings(db, no_longer_known(db))
    if store_past_forecasts(db) and comparable:
        facts, findings = score_past_forecasts(db, earlier.record)
        _note(db, **facts)
        store_findings(db, findings)


def _in_earlier_terms(db: Database) -> tuple[str, dict[str, Record]]:
    """Return a SELECT of this run's rows under the earlier columns, and those that both have."""
    before = {c["name"]: c for c in db.records("from earlier.columns order by position")}
    now = {name.lower(): (name, kind) for name, kind in db.rows("select name, type from columns")}
    items = ", ".join(
        f"{_as_before(now.get(name.lower()), column['type'])} as {identifier(name)}"
        for name, column in before.items()
    )
    shared = {name: column for name, column in before.items() if name.lower() in now}
    return f"select _row, {items} from warehouse.main.source as given", shared


def _as_before(now: tuple[str, str] | None, kind: str) -> str:
    """A column as the earlier run typed it; but 2.5 is not rounded to fit a column of integers."""
    if now is None:
        return f"null::{kind}"
    value = f"given.{identifier(now[0])}"
    both_numbers = family_of(now[1]) == family_of(kind) == "number"
    return value if both_numbers or now[1] == kind else f"try_cast({value} as {kind})"


def _row_key(db: Database, rows: str, columns: dict[str, Record], places: list[str | None]) -> str:
    """Know rows by their values, as a file may be sorted anew or lose its oldest rows."""
    values = [
        f"{identifier(name)}::{'double' if family_of(c['type']) == 'number' else 'varchar'}"
        for name, c in columns.items()
        if c["used"]
        or name in places
        or c["role"] in ("target", "other_target", "group")
        or (c["role"] == "identifier" and not _is_renumbered(db, rows, name, c["type"]))
    ]
    return f"hash({', '.join(values or ['0'])})"


def _is_renumbered(db: Database, rows: str, name: str, kind: str) -> bool:
    """Whether an identifier only counts the lines of each file, and so tells nothing of a row."""
    offset = f"select {identifier(name)}::double - _row as k from"
    both = f"{offset} ({_BEFORE}) union all {offset} ({rows})"
    return family_of(kind) == "number" and bool(db.value(f"select min(k) = max(k) from ({both})"))


def _lost(db: Database) -> list[Finding]:
    """Name the columns that the previous model read, and that this one can't read as it did."""
    broken = db.records(
        "from column_changes semi join (from earlier.columns where used) using (name) order by name"
    )
    retyped = [
        column["name"]
        for column in broken
        if column["change"] == "retyped"
        and family_of(column["type_before"]) != family_of(column["type_now"])
    ]
    removed = [column["name"] for column in broken if column["change"] == "removed"]
    return [
        Finding(
            "changed_columns",
            f"{what} since the last good run, whose model read them: {first_few(names)}.",
            tuple(names),
            warning=True,
        )
        for what, names in (("Columns have gone", removed), ("Columns have changed type", retyped))
        if names
    ]


def _store_drift(
    db: Database,
    before: str,
    rows: str,
    types: Mapping[str, str],
    time: str | None,
    *,
    only_new: bool,
) -> None:
    which, where = ("new", "the new rows") if only_new else ("all", "this run's rows")
    rows = f"from ({rows}) semi join {_NEW_ROWS} using (_row)" if only_new else rows
    drifts = measure_drift(db, before, rows, types, time=time, seasonal=is_forecast(db))
    shares = dict(db.rows(sqltext.load("history/reliance")))
    shares[db.value("select target from run_info")] = None
    records = (
        asdict(one) | {"called_out": one.called_out, "reliance": shares.get(one.name, 0.0)}
        for one in drifts
    )
    db.insert("column_drift", records)
    drifted = [one.name for one in drifts if one.called_out]
    _note(db, drift_rows=which if drifts else None, drifted=drifted)
    store_findings(db, called_out(db, drifts, rows=where, earlier="the last good run"))
