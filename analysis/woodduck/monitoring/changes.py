"""Find what has changed since an earlier run, which is attached as `earlier`."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from woodduck import sqltext
from woodduck.drift.measuring import FEWEST_COMPARED_ROWS, called_out, measure_drift
from woodduck.errors import first_few
from woodduck.findings import Finding, store_findings
from woodduck.monitoring.earlier import EarlierRun
from woodduck.monitoring.past_forecasts import (
    no_longer_known,
    score_past_forecasts,
    store_past_forecasts,
)
from woodduck.monitoring.previous_model import compare_on_shared_rows, score_previous_model
from woodduck.prediction.predictor import is_forecast
from woodduck.related.labels import interval
from woodduck.related.tables import Relations, load_relations
from woodduck.sqltext import identifier
from woodduck.tasks.forecast import Forecast
from woodduck.warehouse import Database, Record
from woodduck.warehouse.types import family_of

_NEW_ROWS = "memory.main.rows_since_previous"
_TALLY = "memory.main.row_tally"
_BEFORE = "from earlier.source"
# Below this share of distinct rows, one that came can't be told from one that stayed.
_TELLING = 0.8


def note_in_history(db: Database, **facts: Any) -> None:
    """Fill in this run's row of history."""
    if changes := ", ".join(f"{name} = ${name}" for name in facts):
        db.run(f"update history set {changes} where run = (select run from run_info)", **facts)


def store_changes(db: Database, earlier: EarlierRun) -> None:
    """Each step stores its own results, so that a later step's failure loses none."""
    note_in_history(db, previous=earlier.record["run"])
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
        note_in_history(db, rows_new=new, rows_gone=gone)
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
    note_in_history(db, **compare_on_shared_rows(db, earlier))
    if relations.label and usable:
        _list_later_snapshots(db, relations, rows, target)
    if usable and (relations.label or (known and new)):
        facts, findings = score_previous_model(db, earlier, rows, _NEW_ROWS)
        note_in_history(db, **facts)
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
        note_in_history(db, **facts)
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
    note_in_history(db, drift_rows=which if drifts else None, drifted=drifted)
    store_findings(db, called_out(db, drifts, rows=where, earlier="the last good run"))
