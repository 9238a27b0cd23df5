"""Write a step for each related table, with the aggregates that help on training rows."""

import textwrap
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from woodduck.columns.column import SECONDS_A_DAY, Column, read_columns
from woodduck.features.generation import Joined, comment_text, new_name
from woodduck.features.related.aggregates import (
    DAYS_AGO,
    Aggregate,
    Aggregates,
    looked_up,
    span_words,
)
from woodduck.features.related.choosing import helpful
from woodduck.features.related.fields import Field, fields_of, profiled
from woodduck.features.related.offering import RelatedOffer
from woodduck.features.related.sampling import Tried, suitable_windows, tried_rows
from woodduck.features.runner import WORK, StepRunner
from woodduck.features.specs import FeatureSpec
from woodduck.features.steps import FEATURES, SOURCE, parse_steps
from woodduck.problem.problem import Problem
from woodduck.related.tables import RelatedTable, Relations
from woodduck.sqltext import readable_identifier as quoted
from woodduck.warehouse import Database, documented_tables
from woodduck.wording.prose import listed

_PAIRS, _TRIED = "memory.main.tried_pairs", "memory.main.tried_features"
# This many of a lookup's columns are kept without a test, as the data's own are.
_PLAIN_LOOKUPS = 10
_LINE_WIDTH = 96


@dataclass(frozen=True)
class _Summary:
    """One table's step."""

    relations: Relations
    table: RelatedTable
    reach: float | None
    # By the name of the feature.
    aggregates: dict[str, Aggregate] = field(default_factory=dict)

    def rows_sql(self, fields: Collection[Field]) -> str:
        """One row for each row of source and row of the table, with these fields."""
        table, name = self.table, quoted(self.table.name)
        items, origin = (
            ["source._row"],
            [f"from {SOURCE}", *map(_join, self.relations.chain(table.name))],
        )
        if table.kind == "events":
            items = [f"{name}._row", f"epoch({name}._age) / {SECONDS_A_DAY} as {DAYS_AGO}"]
            origin = [f"from past.{name}"]
            if not table.time:
                keys = ", ".join(f"{name}.{quoted(key)}" for key in table.on)
                items.append(
                    f"({keys}) as _parent"
                    if table.on.keys() - {*[*table.on][:1]}
                    else f"{keys} as _parent"
                )
        items += [self._item(one) for one in fields]
        lookups = {one.name: one for field in fields for one in field.lookups}
        origin += [_join(one, "left") for one in lookups.values()]
        if self.reach:
            origin.append(f"where {name}._age <= interval '{_interval(self.reach)}'")
        return "select\n    " + ",\n    ".join(items) + "\n" + "\n".join(origin)

    def _item(self, one: Field) -> str:
        sql = one.sql
        if one.kind == "date":
            start = f"source.{quoted(str(self.relations.as_of))}"
            if self.table.time:
                start = f"{quoted(self.table.name)}.{quoted(self.table.time)}"
            sql = f"epoch({sql}::timestamp - {start}::timestamp) / {SECONDS_A_DAY}"
        return sql if sql.endswith(f".{quoted(one.name)}") else f"{sql} as {quoted(one.name)}"

    def select_sql(self, rows: str) -> str:
        items = "".join(
            f",\n    -- {comment_text(one.words)}\n    {one.sql} as {quoted(name)}"
            for name, one in self.aggregates.items()
        )
        grouping = "" if self.table.kind == "lookup" else "\ngroup by _row"
        return f"select\n    _row{items}\nfrom {rows}{grouping}\n"

    @property
    def sql(self) -> str:
        fields = dict.fromkeys(f for one in self.aggregates.values() for f in one.fields)
        rows = "    " + self.rows_sql(fields).replace("\n", "\n    ")
        return f"{self._opening}\nwith paired as (\n{rows}\n)\n\n{self.select_sql('paired')}"

    @property
    def _opening(self) -> str:
        name, chain = self.table.name, self.relations.chain(self.table.name)
        keys = listed(list(chain[0].on.values()))
        text = f"One row per input row whose {keys} has rows in {name}."
        if self.table.kind == "events" and (clock := self.relations.clock(name)):
            test = f"{clock.qualified(str(clock.time))} < {self.relations.as_of}"
            text = (
                f"One row per input row with earlier rows in {name}. past.{name} pairs it with "
                f"those of its {keys} where {test}, and _age is the difference."
            )
        return "\n".join(f"-- {line}" for line in textwrap.wrap(comment_text(text), _LINE_WIDTH))


def _interval(days: float) -> str:
    words = span_words(days).replace(",", "")
    return words if words[0].isdigit() else f"1 {words}"


def _join(table: RelatedTable, kind: str = "inner") -> str:
    own, parent = quoted(table.name), quoted(table.parent)
    keys = (f"{parent}.{quoted(theirs)} = {own}.{quoted(key)}" for key, theirs in table.on.items())
    return f"{kind} join {own} on {' and '.join(keys)}"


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
    kept = helpful(columns, given, problem.outcome(tried.positions), tried.is_later, basic)
    for summary in summaries:
        chosen = {name: one for name, one in summary.aggregates.items() if name in kept}
        if chosen:
            _add(
                joined,
                replace(summary, aggregates=chosen),
                new_name(taken, summary.table.name, FEATURES),
            )
    return joined


def _has_a_step(relations: Relations, table: RelatedTable) -> bool:
    """A lookup for another table's rows is read in that table's step."""
    above = relations.chain(table.name)[:-1]
    if table.kind == "lookup":
        return not above
    return table.kind == "events" or all(one.kind != "events" for one in above)


def _candidates(
    db: Database, problem: Problem, tried: Tried, table: RelatedTable, taken: set[str]
) -> tuple[_Summary, list[Column]]:
    relations = problem.relations
    summary = _Summary(relations, table, tried.reach.get(table.name))
    barred = {*problem.study.drop, *problem.related.barred}
    fields = fields_of(db, relations, table, barred, {"_row", "_parent", DAYS_AGO})
    has_start = table.time or (table.kind != "events" and relations.as_of)
    fields = [one for one in fields if one.kind != "date" or has_start]
    steps = parse_steps({FEATURES: summary.rows_sql(fields)}, target="", relations=relations)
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


def _aggregates(
    db: Database, summary: _Summary, fields: list[Field], pairs: str
) -> list[Aggregate]:
    table, windows = summary.table, []
    if table.kind == "lookup":
        found = looked_up(table, fields)
        return [replace(one, is_basic=place < _PLAIN_LOOKUPS) for place, one in enumerate(found)]
    if table.kind == "events":
        query = f"select min({DAYS_AGO}), max({DAYS_AGO}) from {pairs} group by _row"
        latest, earliest = db.arrays(query).values()
        if not len(latest):
            return []
        windows = suitable_windows(latest, earliest.max(), summary.reach)
    return Aggregates(table, windows, summary.reach).candidates(fields)


def _filled(name: str, aggregate: Aggregate) -> str:
    return f"coalesce({quoted(name)}, 0) as {quoted(name)}" if aggregate.counts else quoted(name)


def _add(joined: Joined, summary: _Summary, step: str) -> None:
    joined.steps[step] = summary.sql
    for name, one in summary.aggregates.items():
        behind = tuple(source for own in one.fields for source in own.sources)
        table = summary.table
        joined.specs[name] = FeatureSpec(
            "related", behind or (table.presence,), table.name, one.words
        )
        joined.items.append(_filled(name, one))
