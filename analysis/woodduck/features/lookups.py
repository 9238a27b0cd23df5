"""Find the features that come from a lookup table: a step that no training row shapes."""

from collections.abc import Sequence

from woodduck.features.lineage import trace_lookups
from woodduck.features.steps import FEATURES, SOURCE, Step, needed_for
from woodduck.sqltext import identifier
from woodduck.warehouse import Database


def looked_up(db: Database, steps: Sequence[Step]) -> dict[str, str]:
    """Each such feature's table, or tables joined by "+". The steps must be stored already."""
    fixed: set[str] = set()
    for step in steps:
        if step.learns and not step.trains_on and step.reads <= fixed:
            fixed.add(step.name)
    # A table of one row holds constants, which tell no rows apart.
    lookups = {name for name in fixed if db.value(f"select count(*) > 1 from {identifier(name)}")}
    if not lookups:
        return {}
    needed = needed_for([FEATURES], steps, learned=True)
    made = {step.name: list(db.column_types(identifier(step.name))) for step in needed}
    tables = trace_lookups(needed, list(db.column_types(SOURCE)), made, lookups)
    return {feature: "+".join(names) for feature, names in tables.items()}


def lookup_tables(db: Database) -> dict[str, str]:
    """The same as a run has stored it, for the features that models read."""
    query = (
        "select feature, argument from feature_columns "
        "where recipe = 'lookup' and reason is null order by position"
    )
    return dict(db.rows(query))


def credited_name(feature: str, table: str) -> str:
    """What importance and explanations call a feature that comes from a lookup table."""
    return f"{table}.{feature}"
