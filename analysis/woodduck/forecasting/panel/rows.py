"""A table's rows, each placed in time."""

from dataclasses import dataclass

from woodduck.forecasting.panel.layout import Layout
from woodduck.problem.target import usable_sql
from woodduck.sources import NewRows
from woodduck.sqltext import identifier, literal
from woodduck.warehouse.types import is_one_of

# The columns that a forecast adds to the user's own.
RESERVED = {"_series", "_period", "_name", "_first", "_last", "_live", "_expected", "_request"}
RESERVED |= {"_holiday", "_moment", "_tick", "_amount", "_time", "_step", "_lag", "_age"}


@dataclass(frozen=True)
class Rows:
    """Bracketed SELECTs, with _moment and _tick beside the input's columns."""

    # It has _amount too: the target, or NULL where that can't be used.
    history: str
    # The rows to predict, if any are given, and the training columns that they have.
    asked: str | None = None
    asked_columns: tuple[str, ...] = ()
    # The same rows, with their values as they were given.
    given: NewRows | None = None


def placed(relation: str, layout: Layout, new: NewRows | None = None) -> Rows:
    target, reads = identifier(layout.target), f"({layout.clock.reads})"
    times = f"epoch_us({reads}) as _moment, {layout.grid.tick_sql(reads)} as _tick"
    usable = f"{usable_sql(layout.target, 'DOUBLE')} and not {is_one_of(target, layout.sentinels)}"
    amount = f"case when {usable} then {target}::double end as _amount"
    history = f"(select *, {times}, {amount} from {relation})"
    if new is None:
        return Rows(history)
    return Rows(history, f"(select *, {times} from {typed(new)})", tuple(new.typed), new)


def typed(new: NewRows) -> str:
    columns = "".join(f", {sql} as {identifier(name)}" for name, sql in new.typed.items())
    return f"(select _row{columns} from {new.relation})"


def same_series(layout: Layout, one: str, other: str) -> str:
    """SQL that joins two relations. A blank names a series as any value does."""
    names = map(identifier, layout.series)
    return " and ".join(f"{one}.{n} is not distinct from {other}.{n}" for n in names) or "true"


def series_name(layout: Layout) -> str:
    values = [f"coalesce({identifier(name)}::varchar, '(blank)')" for name in layout.series]
    return f"concat_ws(' / ', {', '.join(values)})" if values else literal(layout.target)
