"""Find the features that come from another table: a related one, or a frozen step."""

from collections.abc import Mapping, Sequence

from woodduck.features.lineage import trace_lookups
from woodduck.features.runner import Learned, StepRunner
from woodduck.features.specs import FROM_TABLES, FeatureSpec
from woodduck.features.steps import frozen_steps
from woodduck.sqltext import identifier
from woodduck.warehouse import Database


def own_specs(
    runner: StepRunner,
    learned: Learned,
    columns: Sequence[str],
    made: Mapping[str, Sequence[str]],
    sources: Mapping[str, tuple[str, ...]],
) -> dict[str, FeatureSpec]:
    """All that is known of a feature of a study's own SQL is which tables it is looked up in."""
    fixed = [step.name for step in frozen_steps(runner.steps)]
    # A table of one row holds constants, which tell no rows apart.
    several = f"select count(*) > 1 from {learned[0]}."
    lookups = {name for name in fixed if runner.db.value(several + identifier(name))}
    steps = [step for step in runner.steps if step.name in made]
    specs = {name: FeatureSpec("sql", behind) for name, behind in sources.items()}
    frozen = trace_lookups(steps, columns, made, lookups)
    for name, behind in sources.items():
        related = (one.partition(".")[0] for one in behind if one not in columns)
        if tables := sorted({*frozen.get(name, ()), *related}):
            specs[name] = FeatureSpec("lookup", behind, "+".join(tables))
    return specs


def credited_names(db: Database) -> dict[str, str]:
    """For each feature of a stored run's models that comes from another table, its own name."""
    query = (
        "select feature, recipe, argument, description from feature_columns "
        "where recipe in $kinds and reason is null order by position"
    )
    return {
        feature: credited_name(feature, FeatureSpec(recipe, (), table, words))
        for feature, recipe, table, words in db.rows(query, kinds=list(FROM_TABLES))
    }


def credited_name(feature: str, spec: FeatureSpec) -> str:
    """What importance and explanations call a feature that comes from another table."""
    return spec.description if spec.kind == "related" else f"{spec.table}.{feature}"
