"""Find the features that come from a lookup table: a step that no training row shapes."""

from collections.abc import Mapping, Sequence

from woodduck.features.lineage import trace_lookups
from woodduck.features.runner import Learned, StepRunner
from woodduck.features.specs import FeatureSpec
from woodduck.sqltext import identifier
from woodduck.warehouse import Database


def own_specs(
    runner: StepRunner,
    learned: Learned,
    columns: Sequence[str],
    made: Mapping[str, Sequence[str]],
    sources: Mapping[str, tuple[str, ...]],
) -> dict[str, FeatureSpec]:
    """All that is known of a feature of a study's own SQL is whether it is looked up."""
    fixed: set[str] = set()
    for step in runner.steps:
        if step.learns and not step.trains_on and step.reads <= fixed:
            fixed.add(step.name)
    # A table of one row holds constants, which tell no rows apart.
    several = f"select count(*) > 1 from {learned[0]}."
    lookups = {name for name in fixed if runner.db.value(several + identifier(name))}
    steps = [step for step in runner.steps if step.name in made]
    specs = {name: FeatureSpec("sql", behind) for name, behind in sources.items()}
    for name, tables in trace_lookups(steps, columns, made, lookups).items():
        specs[name] = FeatureSpec("lookup", sources[name], "+".join(tables))
    return specs


def lookup_tables(db: Database) -> dict[str, str]:
    """The lookup table behind each feature of a stored run's models that has one."""
    query = (
        "select feature, argument from feature_columns "
        "where recipe = 'lookup' and reason is null order by position"
    )
    return dict(db.rows(query))


def credited_name(feature: str, table: str) -> str:
    """What importance and explanations call a feature that comes from a lookup table."""
    return f"{table}.{feature}"
