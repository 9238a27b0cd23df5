"""SQL that pairs each row with what a related table held before its moment."""

from collections.abc import Sequence
from dataclasses import dataclass

from woodduck import sqltext
from woodduck.related.keys import keys_equal
from woodduck.related.tables import SOURCE, RelatedTable, Relations
from woodduck.sqltext import identifier, identifiers, literal

MOMENT = "moments._moment"


@dataclass(frozen=True)
class Window:
    """A stretch of time beside each row's moment, as SQL, and a bound on its length."""

    start: str
    end: str
    seconds: float

    @staticmethod
    def before(seconds: float) -> "Window":
        return Window(f"{MOMENT} - to_seconds({literal(seconds)})", MOMENT, seconds)


def past_sql(relations: Relations, name: str, rows: str, window: Window | None = None) -> str:
    """`_row`, `_age` and the table's columns, with what was not yet known left blank."""
    table, clock = relations.tables[name], relations.clock(name)
    assert clock is not None
    items = [f"{MOMENT} - {_time(clock)} as _age"]
    for column in table.types:
        known = as_known(table, column, _value(table, column), _alias(table), MOMENT)
        items.append(f"{known} as {identifier(column)}")
    earlier = [f"{_time(one)} < {MOMENT}" for one in relations.chain(name) if one.time]
    return _pairs(relations, name, rows, window, items, earlier)


def window_sql(relations: Relations, name: str, rows: str, window: Window) -> str:
    """`_row` and the table's columns as they stand, for the events in a window."""
    table = relations.tables[name]
    items = [f"{_value(table, column)} as {identifier(column)}" for column in table.reading.types]
    return _pairs(relations, name, rows, window, items, [])


def stays_sql(relations: Relations, name: str, entities: str) -> str:
    """Each entity's `_row`, and the times of its first and last event in a table with a time."""
    joins, time = _joins(relations.chain(name), "entities"), _time(relations.tables[name])
    return sqltext.load("related/stays", entities=entities, joins=joins, time=time)


def as_known(table: RelatedTable, column: str, value: str, alias: str, moment: str) -> str:
    """SQL for a column's value at a moment."""
    if not (date := table.known_from.get(column)):
        return value
    return f"case when {alias}.{identifier(date)}::timestamp < {moment} then {value} end"


def timeless_sql(relations: Relations, table: RelatedTable, rows: str) -> str:
    """A table with no time, with its keys spelt as its parent spells them."""
    items = {name: f"own.{identifier(name)}" for name in table.types}
    joined = ""
    if table.loose:
        parent = rows if table.parent == SOURCE else relations.tables[table.parent].relation
        if table.parent != SOURCE and (above := relations.tables[table.parent]).kind != "events":
            parent = f"({timeless_sql(relations, above, rows)})"
        items |= {own: f"parent.{identifier(theirs)}" for own, theirs in table.on.items()}
        keys = f"select distinct {identifiers(table.on.values())} from {parent}"
        equal = keys_equal(table.on, "own", "parent", loose=True)
        joined = f"\ninner join ({keys}) as parent on {equal}"
    listed = ", ".join(f"{value} as {identifier(name)}" for name, value in items.items())
    return f"select {listed}\nfrom {table.relation} as own{joined}"


def _alias(table: RelatedTable) -> str:
    return identifier(f"{table.name} rows")


def _value(table: RelatedTable, column: str) -> str:
    """A NaN or an infinity is read as a blank, as one would spoil every later sum."""
    value = f"{_alias(table)}.{identifier(column)}"
    is_float = table.reading.types[column] in ("FLOAT", "DOUBLE")
    return f"case when isfinite({value}) then {value} end" if is_float else value


def _time(table: RelatedTable) -> str:
    return f"{_alias(table)}.{identifier(str(table.time))}::timestamp"


def _joins(chain: Sequence[RelatedTable], rows: str) -> str:
    return "\n".join(
        f"inner join {table.relation} as {_alias(table)}\n"
        f"    on {keys_equal(table.on, _alias(table), parent, loose=table.loose)}"
        for table, parent in zip(chain, [rows, *map(_alias, chain)], strict=False)
    )


def _pairs(
    relations: Relations,
    name: str,
    rows: str,
    window: Window | None,
    items: list[str],
    tests: list[str],
) -> str:
    chain, clock = relations.chain(name), relations.clock(name)
    moments = sqltext.load(
        "related/moments",
        keys=identifiers(dict.fromkeys(chain[0].on.values())),
        as_of=identifier(str(relations.as_of)),
        rows=rows,
    )
    if window and clock:
        # A window spans two slots of its length, so the join never meets the events of others.
        slot = f"floor(epoch({{}}) / {literal(float(max(window.seconds, 1)))})"
        both = f"{slot.format(window.start)} + unnest([0, 1]) as _slot"
        moments = f"select *, {both} from ({moments}) as moments"
        time = _time(clock)
        tests = [*tests, f"{slot.format(time)} = moments._slot"]
        tests += [f"{time} >= {window.start}", f"{time} < {window.end}"]
    return sqltext.load(
        "related/pairs",
        items=",\n    ".join(items),
        moments=moments,
        joins=_joins(chain, "moments"),
        tests="\n    and ".join(tests),
    )
