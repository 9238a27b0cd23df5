"""Give each step the related tables that it reads, as they stood at each row's moment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from woodduck.features.past import oldest_age
from woodduck.features.related.blanking import blank_later_dates
from woodduck.features.runner import GIVEN, WORK, StepRunner
from woodduck.features.steps import PAST, SOURCE, Step
from woodduck.related.pairs import Window, past_sql, timeless_sql
from woodduck.related.tables import Relations
from woodduck.sqltext import identifier
from woodduck.warehouse import Database

# A changed copy of a row is numbered by its original plus a multiple of this.
COPY_STRIDE = 2**32
_KEPT = "memory.kept_steps"
# A batch bounds the memory of a step's aggregates, and costs a pass over the events.
_BATCH_ROWS = 250_000
# An interval of months is compared at 30 days each, but a year of them may count as longer.
_MARGIN = 1.02


@dataclass(frozen=True)
class RelatedOffer:
    """What a StepRunner calls before each step."""

    db: Database
    relations: Relations
    # The steps whose tables were made once, for all of source.
    kept: frozenset[str] = frozenset()

    def __call__(self, step: Step) -> str:
        if step.name in self.kept:
            table = f"{_KEPT}.{identifier(step.name)}"
            return (
                f"select kept.* replace (given._row as _row) from {GIVEN}.{SOURCE} as given "
                f"join {table} as kept on given._row % {COPY_STRIDE} = kept._row"
            )
        for read in step.related:
            name = read.removeprefix(f"{PAST}.")
            schema = GIVEN if name == read else f"memory.{PAST}"
            sql = self.table_sql(step, read, f"{GIVEN}.{SOURCE}")
            self.db.run(f"create schema if not exists {schema}")
            self.db.run(f"create or replace view {schema}.{identifier(name)} as {sql}")
        return blank_later_dates(step, self.relations).sql

    def table_sql(self, step: Step, read: str, rows: str) -> str:
        """A SELECT of what a step finds under one of its `related` names, given source's rows."""
        if read in self.relations.tables:
            return timeless_sql(self.relations, self.relations.tables[read], rows)
        name = read.removeprefix(f"{PAST}.")
        bound = oldest_age(step.sql, name)
        seconds = self.db.value(f"select {bound}") if bound else None
        window = None if seconds is None else Window.before(_MARGIN * max(seconds, 0) + 1)
        return past_sql(self.relations, name, rows, window)


def keeping_the_past(runner: StepRunner, every_row: str) -> StepRunner:
    """Run once the steps that read events alone, as no fold and no changed column alters them."""
    offer, db = runner.prepare, runner.db
    if not isinstance(offer, RelatedOffer) or not (steps := _of_events_alone(runner.steps)):
        return runner
    db.run(f"create schema if not exists {_KEPT}")
    # An earlier target has the same steps, and may have made them already.
    kept = db.values(f"select name from (show tables from {_KEPT})")
    end = 0 if kept else db.value(f"select max(_row) + 1 from ({every_row})")
    for start in range(0, end, _BATCH_ROWS):
        batch = f"_row >= {start} and _row < {start + _BATCH_ROWS}"
        runner.run_steps(steps, f"from ({every_row}) where {batch}")
        kept = _with_rows(db, steps)
        for table in map(identifier, kept):
            into = f"insert into {_KEPT}.{table}" if start else f"create table {_KEPT}.{table} as"
            db.run(f"{into} from {WORK}.{table}")
    return replace(runner, prepare=replace(offer, kept=frozenset(kept)))


def _of_events_alone(steps: Sequence[Step]) -> list[Step]:
    found: dict[str, Step] = {}
    for step in steps:
        reads_events = step.reads or any(read.startswith(f"{PAST}.") for read in step.related)
        if reads_events and not step.learns and step.reads <= found.keys():
            found[step.name] = step
    return list(found.values())


def _with_rows(db: Database, made: Sequence[Step]) -> list[str]:
    """Only a table with `_row` can be cut into the rows that are asked for."""
    columns = (map(str.lower, db.column_types(f"{WORK}.{identifier(s.name)}")) for s in made)
    return [step.name for step, own in zip(made, columns, strict=True) if "_row" in own]
