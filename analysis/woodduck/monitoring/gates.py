"""Check a study's gates against a warehouse, which may be new or an unchanged earlier one."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import duckdb

from woodduck import sqltext
from woodduck.errors import WoodduckError, find_columns, first_few, first_line
from woodduck.problem.own_metrics.metric import stored_metric
from woodduck.related.tables import load_relations
from woodduck.runs.attempt import utc_now
from woodduck.runs.faults import ends_any_run
from woodduck.settings.study import Gates, Study
from woodduck.sources.identity import files_of
from woodduck.sources.paths import is_sql
from woodduck.sources.script import paths_from
from woodduck.sqltext import identifier, literal
from woodduck.warehouse import Database, Record
from woodduck.warehouse.database import MAIN
from woodduck.wording.prose import counted

_SCORED_ROWS = "select count(*) from predictions semi join run_info using (model)"


@dataclass(frozen=True)
class GateResult:
    gate: str
    passed: bool
    message: str


def failures(results: list[GateResult], target: str = "") -> list[str]:
    """`target` is given if it is one of several."""
    whose = f" for {target}" if target else ""
    return [
        f"The gate {one.gate} failed{whose}. {one.message}" for one in results if not one.passed
    ]


def check_gates(db: Database, study: Study, target: str = "") -> list[GateResult]:
    """Of several targets, the first also answers for the gates that are about the whole run."""
    gates = study.own_settings(target)["gates"] if target else study.gates
    if db.home != MAIN:
        gates = gates.model_copy(update={"max_age": None, "no_rows": {}})
    [run] = db.records("from history semi join run_info using (run)")
    previous = next(iter(db.records("from history where run = $run", run=run["previous"])), None)
    rows = db.value(_SCORED_ROWS) if stored_metric(db).growth else None
    results = [*_score_gates(gates, run, previous, rows), *_row_gates(gates, run, previous)]
    if gates.max_drift is not None:
        results.append(_drift_gate(db, run, gates.max_drift))
    if gates.max_age is not None:
        results.append(_age_gate(db, study, run, gates.max_age))
    with paths_from(study.folder, *gates.no_rows.values()):
        return results + [_select_gate(db, name, sql) for name, sql in gates.no_rows.items()]


def _score_gates(
    gates: Gates, run: Record, previous: Record | None, rows: int | None
) -> Iterator[GateResult]:
    """`rows` are the rows scored, if the score depends on their number."""
    metric, score = run["metric"], run["score"]
    sign = -1 if run["higher_is_better"] else 1
    found = f"The score ({metric}) is {'not defined' if score is None else _figure(score)}"
    if (worst := gates.worst_score) is not None:
        passed = score is not None and sign * score <= sign * worst
        bound = "at least" if sign < 0 else "at most"
        size = f" It depends on the number of rows scored, which is {rows:,}." if rows else ""
        yield GateResult("worst_score", passed, f"{found}, and must be {bound} {worst:.12g}.{size}")
    if (margin := gates.max_worsening) is None:
        return
    if not previous or previous["series"] != run["series"] or previous["score"] is None:
        yield GateResult("max_worsening", True, "No earlier good run has a score of the same kind.")
        return
    was = previous["score"]
    if rows and score is not None:
        yield _on_shared_rows(run, margin, sign)
        return
    passed = score is not None and sign * (score - was) <= _amount(margin, was)
    yield GateResult("max_worsening", passed, f"{found}, {_against(was, margin)}")


def _on_shared_rows(run: Record, margin: float | str, sign: int) -> GateResult:
    why = f"The score ({run['metric']}) depends on the number of rows, so only the same rows count."
    if not run["shared_rows"]:
        return GateResult("max_worsening", True, f"{why} The two holdouts share too few.")
    was, change = run["shared_previous"], run["shared_change"]
    found = f"On the {run['shared_rows']:,} in both holdouts it is {_figure(was + change)}"
    passed = sign * change <= _amount(margin, was)
    return GateResult("max_worsening", passed, f"{why} {found}, {_against(was, margin)}")


def _against(was: float, margin: float | str) -> str:
    return f"against {_figure(was)} in the last good run, and may worsen by {_shown(margin)}."


def _figure(score: float) -> str:
    return f"{score:.4g}" if abs(score) < 9999 else f"{score:,.0f}"


def _row_gates(gates: Gates, run: Record, previous: Record | None) -> Iterator[GateResult]:
    rows = run["rows_labelled"]
    found = f"There are {rows:,} labelled rows"
    if (fewest := gates.min_rows) is not None:
        yield GateResult("min_rows", rows >= fewest, f"{found}, and {fewest:,} are needed.")
    if (margin := gates.max_row_loss) is None:
        return
    if not previous:
        yield GateResult("max_row_loss", True, "There is no earlier good run.")
        return
    was = previous["rows_labelled"]
    message = f"{found}, against {was:,} in the last good run, and {_shown(margin)} may go."
    yield GateResult("max_row_loss", was - rows <= _amount(margin, was), message)


def _amount(margin: float | str, whole: float) -> float:
    return abs(whole) * float(margin[:-1]) / 100 if isinstance(margin, str) else margin


def _shown(margin: float | str) -> str:
    return margin if isinstance(margin, str) else f"{margin:,g}"


def _drift_gate(db: Database, run: Record, most: float) -> GateResult:
    if not run["drift_rows"]:
        return GateResult("max_drift", True, "There are no earlier rows, or too few, to compare.")
    over = db.rows(
        "select name, distance, change from column_drift "
        f"where beyond_chance and distance > {literal(most)} order by distance desc, name"
    )
    if not over:
        return GateResult("max_drift", True, f"No drift is both over {most:g} and beyond chance.")
    (name, distance, change), *others = over
    message = f"{name} has drifted by {distance:.2f}, and may by {most:g}: {change}."
    if others:
        message += f" Also over the limit: {first_few([other[0] for other in others])}."
    return GateResult("max_drift", False, message)


def _age_gate(db: Database, study: Study, run: Record, most: timedelta) -> GateResult:
    column = study.gates.age_column
    if not column and run["fingerprint"]:
        what, moment = "The data last changed", _last_change(db, study, run["fingerprint"])
    else:
        column, rows, own = _age_column(db, column)
        value = f"try_cast({identifier(own)} as timestamp)"
        what = f"The newest {column} is"
        if study.horizon:
            # The rows that wait for a forecast are dated ahead, however stale the history is.
            target = db.value("select target from run_info")
            what = f"The newest {column} with a value of {target} is"
            rows += f" where {identifier(target)} is not null"
        moment = db.value(f"select max({value}) filter (where isfinite({value})) from {rows}")
    if moment is None:
        return GateResult("max_age", False, f"{column} holds no dates, so the age is unknown.")
    age = max(utc_now() - moment, timedelta())
    message = f"{what} {moment:%Y-%m-%d %H:%M} UTC, {_span(age)} ago; {_span(most)} is allowed."
    return GateResult("max_age", age <= most, message)


def _last_change(db: Database, study: Study, fingerprint: str) -> datetime:
    """An export that writes the same bytes again has not made the data any newer."""
    inputs = [study.data, *(table.data for table in study.tables.values())]
    files = [file for data in inputs for file in files_of(data)]
    written = [file.stat().st_mtime for file in files if not is_sql(file)]
    times = [datetime.fromtimestamp(time, UTC).replace(tzinfo=None) for time in written]
    first_seen: datetime = db.value(
        f"select min(started) from history where fingerprint = {literal(fingerprint)}"
    )
    return min(first_seen, max(times, default=first_seen))


def _age_column(db: Database, name: str | None) -> tuple[str, str, str]:
    """Return what the column is called, its table, and its name there."""
    relations = load_relations(db)
    # Snapshots end a whole window before the events do.
    if not name and relations.label and (clock := relations.clock(relations.label.events)):
        name = clock.presence
    name = name or db.value("select time_column from run_info")
    if name is None:
        raise WoodduckError(
            "max_age needs a column of dates, as this data is in no file whose age could be "
            "read. Name one as age_column under [gates]."
        )
    places = {
        table.qualified(own): (table.relation, own)
        for table in relations.tables.values()
        for own in table.types
    } | {own: ("source", own) for own in db.values("select name from columns")}
    [found] = find_columns([name], list(places), key="age_column")
    rows, column = places[found]
    return found, rows, column


def _span(span: timedelta) -> str:
    minutes = span / timedelta(minutes=1)
    unit, size = (
        ("day", 1440) if minutes >= 2880 else ("hour", 60) if minutes >= 60 else ("minute", 1)
    )
    amount = f"{minutes / size:,.1f}".removesuffix(".0")
    return f"{amount} {unit if amount == '1' else unit + 's'}"


def _select_gate(db: Database, name: str, sql: str) -> GateResult:
    """One that can't run has failed: the column that it guards may be the one that is gone."""
    try:
        rows = db.value(f"select count(*) from (\n{sqltext.without_semicolon(sql)}\n)")
    except duckdb.Error as error:
        if ends_any_run(error):
            raise
        return GateResult(name, False, f"Its SELECT can't run. {first_line(error)}")
    found = f"{counted(rows, 'row')}, and must return none" if rows else "no rows"
    return GateResult(name, not rows, f"Its SELECT returns {found}.")
