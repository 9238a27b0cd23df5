"""Settle which input columns are masked, and store that with their aliases."""

from collections.abc import Collection, Sequence

from woodduck.reporting.privacy.aliases import aliases_sql
from woodduck.reporting.privacy.guess import Holds, Sampled, guess_table
from woodduck.sqltext import identifier
from woodduck.warehouse import Database, stored_task
from woodduck.warehouse.types import family_of

_SAMPLED_ROWS = 300
# Values past this are text, and their start says as much as the whole.
_JUDGED_LENGTH = 300
# With fewer values than this in a sample, a mostly blank column is looked at again by itself.
_FEWEST_FILLED = 20


def decide_masks(db: Database, *, private: Collection[str], public: Collection[str]) -> None:
    """Fill `masked_columns` and `masked_values`. The lists spell columns as the input does."""
    [(target, time, started)] = db.rows("select target, time_column, started from run_info")
    classifies = stored_task(db).classifies
    columns = db.rows("select name, type, role from columns order by position")
    # An amount to predict is nobody's number, and the time of a split is nobody's birthday.
    exempt = [time, None if classifies else target]
    families = {
        name: family
        for name, type_, _ in columns
        if (family := family_of(type_)) in ("text", "number", "date") and name not in exempt
    }
    samples = sample_values(db, list(families), rows=_SAMPLED_ROWS)
    sampled = [Sampled(name, families[name], _tidied(values)) for name, values in samples.items()]
    masked = dict.fromkeys(private, Holds.PRIVATE) | guess_table(sampled, today=started.date())
    for name, type_, role in columns:
        if name in masked and name not in public:
            db.insert("masked_columns", [{"name": name, "holds": str(masked[name])}])
            if classifies if role == "target" else _has_levels(type_, role):
                db.run(f"insert into masked_values {aliases_sql(name)}")


def sample_values(db: Database, names: Sequence[str], *, rows: int) -> dict[str, list[str]]:
    """Return each column's different values, as text, from about that many scattered rows."""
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


def _has_levels(type_: str, role: str) -> bool:
    """Whether a column's values could be named one by one. Ids and texts are never quoted."""
    named = role in ("category", "group") or family_of(type_) in ("text", "boolean")
    return named and role not in ("identifier", "text")


def _tidied(values: list[str]) -> list[str]:
    """Drop the ".0" that whole numbers get from a frame with blanks."""
    return [text for value in values if (text := value[:_JUDGED_LENGTH].strip().removesuffix(".0"))]
