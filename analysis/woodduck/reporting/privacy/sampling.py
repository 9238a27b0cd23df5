"""Read some of the different values of input columns, without scanning for all of them."""

from collections.abc import Sequence

from woodduck.sqltext import identifier
from woodduck.warehouse import Database

# With fewer values than this in a sample, a mostly blank column is looked at again by itself.
_FEWEST_FILLED = 20


def sample_values(db: Database, names: Sequence[str], *, rows: int) -> dict[str, list[str]]:
    """Return each column's different values, as text, in about that many scattered rows."""
    if not names:
        return {}
    stride = 1 + db.value("select count(*) from source") // rows
    texts = [f"{identifier(name)}::varchar" for name in names]
    # Filtering first keeps DuckDB from casting the rows that it then drops.
    picked = f"(from source where hash(_row) % {stride} = 0)"
    found = db.rows(f"select {', '.join(texts)} from {picked} order by _row")
    samples = {}
    for place, name in enumerate(names):
        values = [row[place] for row in found if row[place] is not None]
        if stride > 1 and len(values) < _FEWEST_FILLED:
            filled = f"{identifier(name)} is not null"
            values = db.values(f"select {texts[place]} from source where {filled} limit {rows}")
        samples[name] = list(dict.fromkeys(values))
    return samples
