"""Write a table that was learned in training as literals."""

from woodduck.prediction.export.dialect import DuckDB
from woodduck.sqltext import identifier, literal
from woodduck.warehouse import Database


def as_literals(db: Database, table: str, engine: DuckDB) -> str:
    """Each value goes as its text, which gives back every bit of a number."""
    types = db.column_types(identifier(table))
    texts = ", ".join(f"{identifier(name)}::varchar" for name in types)
    rows = db.rows(f"select {texts} from {identifier(table)}")
    slots = [f"c{place}" for place in range(len(types))]
    items = ", ".join(
        f"{slot}::{engine.type(kind)} as {engine.name(name)}"
        for slot, (name, kind) in zip(slots, types.items(), strict=True)
    )
    # VALUES needs a row, even for an empty table.
    lines = [f"    ({', '.join(map(literal, row))})" for row in rows or [(None,) * len(types)]]
    values = ",\n".join(lines)
    return f"select {items}\nfrom (values\n{values}\n) as learned ({', '.join(slots)})" + (
        "" if rows else "\nwhere false"
    )
