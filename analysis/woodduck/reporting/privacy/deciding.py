"""Settle which input columns are masked, and store that with their aliases."""

from collections.abc import Collection, Sequence
from datetime import date
from itertools import groupby

from woodduck.related.tables import SOURCE, Relations, load_relations
from woodduck.reporting.privacy.aliases import aliases_sql
from woodduck.reporting.privacy.guess import Holds, Sampled, guess_table
from woodduck.reporting.privacy.inputs import InputColumn, input_columns
from woodduck.sqltext import identifier
from woodduck.warehouse import Database, stored_task
from woodduck.wording.prose import singular

_JUDGED = ("text", "number", "date")
_TARGETS = ("target", "other_target")
_SAMPLED_ROWS = 300
# Values past this are text, and their start says as much as the whole.
_JUDGED_LENGTH = 300
# With fewer values than this in a sample, a mostly blank column is looked at again by itself.
_FEWEST_FILLED = 20


def decide_masks(
    db: Database,
    *,
    private: Collection[str],
    public: Collection[str],
    amounts: Collection[str] = (),
) -> None:
    """Fill `masked_columns` and `masked_values`. The lists spell columns as the input does.

    `amounts` are those of several targets that have no classes.
    """
    [(target, time, started)] = db.rows("select target, time_column, started from run_info")
    amounts = [*amounts, *([] if stored_task(db).classifies else [target])]
    relations = load_relations(db)
    columns = input_columns(db, relations)
    # An amount to predict is nobody's number, and the time of a split or an event is no birthday.
    exempt = [time, relations.as_of, *amounts]
    exempt += [table.qualified(table.time) for table in relations.tables.values() if table.time]
    judged = (c for c in columns.values() if c.family in _JUDGED and c.name not in exempt)
    masked = dict.fromkeys(private, Holds.PRIVATE)
    for _, own in groupby(judged, lambda column: column.table):
        masked |= _guessed(db, list(own), started.date())
    masked = _across_joins(relations, {n: holds for n, holds in masked.items() if n not in public})
    for name, column in columns.items():
        if name in masked and name not in public:
            db.insert("masked_columns", [{"name": name, "holds": str(masked[name])}])
            if name not in amounts if column.role in _TARGETS else _has_levels(column):
                db.run(f"insert into masked_values {aliases_sql(column)}")


def _guessed(db: Database, columns: Sequence[InputColumn], today: date) -> dict[str, Holds]:
    """Judge the columns of one table."""
    samples = sample_values(db, columns, rows=_SAMPLED_ROWS)
    sampled = {c.name: Sampled(_header(c), c.family, _tidied(samples[c.name])) for c in columns}
    found = guess_table(list(sampled.values()), today=today)
    return {name: found[one.name] for name, one in sampled.items() if one.name in found}


def _header(column: InputColumn) -> str:
    """A related table says whose a bare `name` is: a customer's, or a product's."""
    is_bare = column.table != SOURCE and column.header.lower() == "name"
    return f"{singular(column.table)} {column.header}" if is_bare else column.header


def _across_joins(relations: Relations, masked: dict[str, Holds]) -> dict[str, Holds]:
    """Both sides of a join hold the same values, so a mask spreads up the tables and then down."""
    pairs = [
        (table.qualified(own), theirs if table.parent == SOURCE else f"{table.parent}.{theirs}")
        for table in relations.tables.values()
        for own, theirs in table.on.items()
    ]
    for known, other in [*reversed(pairs), *((theirs, own) for own, theirs in pairs)]:
        if known in masked:
            masked.setdefault(other, masked[known])
    return masked


def sample_values(
    db: Database, columns: Sequence[InputColumn], *, rows: int
) -> dict[str, list[str]]:
    """Return the different values of one table's columns, from about that many scattered rows."""
    table = columns[0].relation
    stride = 1 + db.value(f"select count(*) from {table}") // rows
    # Filtering first keeps DuckDB from casting the rows that it then drops.
    picked = f"(from {table} where hash(_row) % {stride} = 0)"
    found = db.rows(f"select {', '.join(c.text for c in columns)} from {picked} order by _row")
    samples = {}
    for place, column in enumerate(columns):
        values = [row[place] for row in found if row[place] is not None]
        if stride > 1 and len(values) < _FEWEST_FILLED:
            filled = f"{identifier(column.header)} is not null"
            values = db.values(f"select {column.text} from {table} where {filled} limit {rows}")
        samples[column.name] = list(dict.fromkeys(values))
    return samples


def _has_levels(column: InputColumn) -> bool:
    """Whether a column's values could be named one by one. Ids and texts are never quoted."""
    named = column.role in ("category", "group") or column.family in ("text", "boolean")
    return named and column.role not in ("identifier", "text")


def _tidied(values: list[str]) -> list[str]:
    """Drop the ".0" that whole numbers get from a frame with blanks."""
    return [text for value in values if (text := value[:_JUDGED_LENGTH].strip().removesuffix(".0"))]
