"""Settle which input columns are masked, and store that with their aliases."""

from collections.abc import Collection

from woodduck.reporting.privacy.aliases import aliases_sql
from woodduck.reporting.privacy.guess import Holds, Sampled, guess_table
from woodduck.reporting.privacy.sampling import sample_values
from woodduck.warehouse import Database
from woodduck.warehouse.types import family_of

_SAMPLED_ROWS = 300
# Values past this are text, and their start says as much as the whole.
_JUDGED_LENGTH = 300


def decide_masks(db: Database, *, private: Collection[str], public: Collection[str]) -> None:
    """Fill `masked_columns` and `masked_values`. The lists spell columns as the input does."""
    [info] = db.records("select target, task, time_column, started from run_info")
    columns = db.rows("select name, type, role from columns order by position")
    # An amount to predict is nobody's number, and the time of a split is nobody's birthday.
    exempt = [info["time_column"], info["target"] if info["task"] == "regression" else None]
    families = {
        name: family
        for name, type_, _ in columns
        if (family := family_of(type_)) in ("text", "number", "date") and name not in exempt
    }
    samples = sample_values(db, list(families), rows=_SAMPLED_ROWS)
    guessed = guess_table(
        [Sampled(name, families[name], _tidied(values)) for name, values in samples.items()],
        today=info["started"].date(),
    )
    masked = dict.fromkeys(private, Holds.PRIVATE) | guessed
    masked = {name: masked[name] for name, *_ in columns if name in masked and name not in public}
    db.insert("masked_columns", ({"name": n, "holds": str(holds)} for n, holds in masked.items()))
    for name, type_, role in columns:
        if name in masked and has_levels(type_, role, task=info["task"]):
            db.run(f"insert into masked_values {aliases_sql(name)}")


def has_levels(type_: str, role: str, *, task: str) -> bool:
    """Whether a column's values could be named one by one. Ids and texts are never quoted."""
    if role == "target":
        return task != "regression"
    if role in ("identifier", "text"):
        return False
    return role in ("category", "group") or family_of(type_) in ("text", "boolean")


def _tidied(values: list[str]) -> list[str]:
    """Drop the ".0" that whole numbers get from a frame with blanks."""
    return [text for value in values if (text := value[:_JUDGED_LENGTH].strip().removesuffix(".0"))]
