"""Write a step for each related table, with the aggregates that help on training rows."""

from collections.abc import Sequence
from dataclasses import replace

from woodduck.columns.column import Column, read_columns
from woodduck.features.generation import Joined, new_name
from woodduck.features.related.aggregates import (
    PARENT,
    Aggregate,
    Aggregates,
    looked_up,
)
from woodduck.features.related.choosing import helpful
from woodduck.features.related.fields import Field, fields_of, profiled
from woodduck.features.related.offering import RelatedOffer
from woodduck.features.related.periods import DAYS_AGO, Period, suitable_windows
from woodduck.features.related.sampling import Tried, tried_rows
from woodduck.features.related.summary import Summary
from woodduck.features.runner import WORK, StepRunner
from woodduck.features.specs import FeatureSpec
from woodduck.features.steps import FEATURES, parse_steps
from woodduck.problem.problem import Problem
from woodduck.related.tables import RelatedTable, Relations
from woodduck.sqltext import readable_identifier as quoted
from woodduck.warehouse import Database, documented_tables

_TRIED = "memory.main.tried_features"
# With fewer times for each event than this, gaps are counted between the times.
_MOSTLY_APART = 0.8


def write_related(db: Database, problem: Problem, own: Sequence[Column]) -> Joined:
    """`own` are the data's columns that models read: features must add to what those tell."""
    relations, joined = problem.relations, Joined(tuple(problem.relations.tables))
    if not relations.tables:
        return joined
    tried = tried_rows(db, problem)
    reserved = (
        "_row",
        *problem.reading.types,
        *relations.tables,
        *(t.name for t in documented_tables()),
    )
    taken = set(map(str.lower, reserved))
    summaries, columns = [], []
    for table in relations.tables.values():
        if _has_a_step(relations, table):
            summary, made = _candidates(db, problem, tried, table, taken)
            summaries.append(summary)
            columns += made
    basic = {
        name for summary in summaries for name, one in summary.aggregates.items() if one.is_basic
    }
    given = [column.take(tried.positions) for column in own]
    kept = helpful(columns, given, problem.joint_outcome(tried.positions), tried.is_later, basic)
    for summary in summaries:
        chosen = {name: one for name, one in summary.aggregates.items() if name in kept}
        if chosen:
            step = new_name(taken, summary.table.name, FEATURES)
            _add(joined, replace(summary, aggregates=chosen), step)
    return joined


def _has_a_step(relations: Relations, table: RelatedTable) -> bool:
    """A lookup for another table's rows is read in that table's step."""
    above = relations.chain(table.name)[:-1]
    if table.kind == "lookup":
        return not above
    return table.kind == "events" or all(one.kind != "events" for one in above)


def _candidates(
    db: Database, problem: Problem, tried: Tried, table: RelatedTable, taken: set[str]
) -> tuple[Summary, list[Column]]:
    relations = problem.relations
    whole = Period(tried.reach.get(table.name), is_whole=True, is_timed=table.kind == "events")
    summary = Summary(relations, table, whole)
    barred = {*problem.study.drop, *problem.related.barred}
    fields = fields_of(db, relations, table, barred, {"_row", PARENT, DAYS_AGO})
    has_start = table.time or (table.kind != "events" and relations.as_of)
    fields = [one for one in fields if one.kind != "date" or has_start]
    steps = parse_steps({FEATURES: summary.pairs_sql(fields)}, target="", relations=relations)
    runner = StepRunner(db, steps, "", prepare=RelatedOffer(db, relations))
    runner.run_steps(steps, f"from {tried.rows}")
    pairs = f"{WORK}.{FEATURES}"
    found = _aggregates(db, summary, profiled(db, fields, pairs), pairs)
    found = [one for one in found if one.fields or table.presence not in barred]
    summary = replace(
        summary, aggregates={new_name(taken, table.name, *one.name): one for one in found}
    )
    items = "".join(f", {_filled(name, one)}" for name, one in summary.aggregates.items())
    rows = f"(select _row from {tried.rows}) left join ({summary.select_sql(pairs)}) using (_row)"
    db.run(f"create or replace table {_TRIED} as select _row{items} from {rows}")
    return summary, read_columns(db, _TRIED)


def _aggregates(db: Database, summary: Summary, fields: list[Field], pairs: str) -> list[Aggregate]:
    table, windows, together = summary.table, [], False
    if table.kind == "lookup":
        return list(looked_up(table, fields))
    if table.kind == "events":
        ages = f"min({DAYS_AGO}), max({DAYS_AGO}), count(distinct {DAYS_AGO}) / count(*)"
        latest, earliest, apart = db.arrays(f"select {ages} from {pairs} group by _row").values()
        if not len(latest):
            return []
        windows = suitable_windows(latest, earliest.max(), summary.whole.days)
        together = bool(apart.mean() < _MOSTLY_APART)
    return Aggregates(table, windows, summary.whole, come_together=together).candidates(fields)


def _filled(name: str, aggregate: Aggregate) -> str:
    return f"coalesce({quoted(name)}, 0) as {quoted(name)}" if aggregate.counts else quoted(name)


def _add(joined: Joined, summary: Summary, step: str) -> None:
    joined.steps[step] = summary.sql
    for name, one in summary.aggregates.items():
        behind = tuple(source for own in one.fields for source in own.sources)
        table = summary.table
        joined.specs[name] = FeatureSpec(
            "related", behind or (table.presence,), table.name, one.words
        )
        joined.items.append(_filled(name, one))
