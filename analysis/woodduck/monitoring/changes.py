"""What has changed since the last good run, whose warehouse is attached as `earlier`."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from woodduck import sqltext
from woodduck.drift.measuring import FEWEST_COMPARED_ROWS, called_out, measure_drift
from woodduck.errors import first_few
from woodduck.findings import Finding
from woodduck.monitoring.earlier import EarlierRun
from woodduck.monitoring.previous_model import compare_on_shared_rows, score_previous_model
from woodduck.sqltext import identifier
from woodduck.warehouse import Database, Record
from woodduck.warehouse.types import family_of

# Values for this run's row of history, and what they give cause to say.
Noted = tuple[Record, list[Finding]]

_NEW_ROWS = "memory.main.rows_since_previous"
_TALLY = "memory.main.row_tally"
_BEFORE = "from earlier.main.source"
# Below this share of distinct rows, one that came can't be told from one that stayed.
_TELLING = 0.8


def store_changes(db: Database, earlier: EarlierRun) -> Iterator[Noted]:
    """Yield each step's results as they come, so that a later step's failure loses none."""
    db.run(sqltext.load("history/column_changes"))
    rows, shared = _in_earlier_terms(db)
    [(target, time)] = db.rows("select target, time_column from earlier.run_info")

    key = _row_key(db, rows, shared, time)
    new, gone, telling = _find_new_rows(db, rows, key)
    known = telling or not gone
    yield {"rows_new": new, "rows_gone": gone} if known else {}, _lost(db)

    types = {name: c["type"] for name, c in shared.items() if c["used"] or name == target}
    yield _store_drift(db, rows, types, time, only_new=known and new >= FEWEST_COMPARED_ROWS)

    usable = set(db.values("select name from earlier.columns where required")) <= shared.keys()
    series = db.value("select series from history semi join run_info using (run)")
    if series != earlier.record["series"]:
        return
    yield compare_on_shared_rows(db, _BEFORE, rows, key), []
    if known and new and usable:
        yield score_previous_model(db, earlier, rows, _NEW_ROWS)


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


def _row_key(
    db: Database, rows: str, columns: Mapping[str, Mapping[str, Any]], time: str | None
) -> str:
    """Know rows by their values, as a file may be sorted anew or lose its oldest rows."""
    values = [
        f"{identifier(name)}::{'double' if family_of(c['type']) == 'number' else 'varchar'}"
        for name, c in columns.items()
        if c["used"]
        or name == time
        or c["role"] in ("target", "group")
        or (c["role"] == "identifier" and not _is_renumbered(db, rows, name, c["type"]))
    ]
    return f"hash({', '.join(values or ['0'])})"


def _find_new_rows(db: Database, rows: str, key: str) -> tuple[int, int, bool]:
    query = sqltext.load(
        "history/new_rows",
        table=_NEW_ROWS,
        tally=_TALLY,
        key=key,
        before=_BEFORE,
        after=rows,
    )
    [(new, gone, distinct_share)] = db.rows(query)
    db.run(f"drop table {_TALLY}")
    return new, gone, distinct_share >= _TELLING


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
    db: Database, rows: str, types: Mapping[str, str], time: str | None, *, only_new: bool
) -> Noted:
    which, where = "all", "this run's rows"
    if only_new:
        which, where, rows = (
            "new",
            "the new rows",
            f"from ({rows}) semi join {_NEW_ROWS} using (_row)",
        )
    drifts = measure_drift(db, _BEFORE, rows, types, time=time)
    shares = dict(db.rows(sqltext.load("history/reliance")))
    shares[db.value("select target from run_info")] = None
    db.insert(
        "column_drift",
        (
            asdict(one) | {"called_out": one.called_out, "reliance": shares.get(one.name, 0.0)}
            for one in drifts
        ),
    )
    facts = {
        "drift_rows": which if drifts else None,
        "drifted": [one.name for one in drifts if one.called_out],
    }
    return facts, called_out(db, drifts, rows=where, earlier="the last good run")
