"""What a run's related tables are to the report: which are read, and what each brings."""

from woodduck.features.specs import FROM_TABLES
from woodduck.related.tables import RelatedTable
from woodduck.reporting.run import RunFacts
from woodduck.wording.formats import percent
from woodduck.wording.prose import counted, listed, named

# A table with less of the importance only lengthens the sentence.
_NOTABLE_SHARE = 0.02


def columns_read(run: RunFacts, table: RelatedTable) -> list[str]:
    """Those of a table's columns that the models' features are made from."""
    read = {name for feature in run.features.values() for name in feature.sources}
    if table.kind == "entities":
        return [name for name in table.types if name in read and name not in table.on]
    return [name for name in table.types if table.qualified(name) in read]


def tables_read(run: RunFacts) -> list[RelatedTable]:
    """Those that features are made from, and those that lead to them."""
    relations = run.relations
    read = (name for name, table in relations.tables.items() if columns_read(run, table))
    reached = {table.name for name in read for table in relations.chain(name)}
    return [table for table in relations.tables.values() if table.name in reached]


def inputs_words(run: RunFacts) -> str:
    """What the models have to go on, as in "4 columns and 2 related tables"."""
    columns, tables = sum(bool(c.used) for c in run.columns.values()), len(tables_read(run))
    parts = [counted(columns, "column")] if columns or not tables else []
    return listed([*parts, counted(tables, "related table")] if tables else parts)


def title_of(run: RunFacts, table: RelatedTable) -> str:
    """The entities have no name but their file's."""
    return (run.info.data or "the data") if table.kind == "entities" else table.name


def is_related(run: RunFacts, lookup: str | None) -> bool:
    """Whether a driver's `lookup` holds a related table, and not only frozen steps."""
    return not run.relations.tables.keys().isdisjoint((lookup or "").split("+"))


def related_features(run: RunFacts) -> list[str]:
    looked_up = (feature for feature in run.features.values() if feature.recipe in FROM_TABLES)
    return [feature.feature for feature in looked_up if is_related(run, feature.argument)]


def shares_by_table(run: RunFacts) -> str:
    shares: dict[str, float] = {}
    for row in run.importance.rows:
        table = named(str(row.lookup)) if is_related(run, row.lookup) else "the other columns"
        shares[table] = shares.get(table, 0) + row.share
    if len(shares) < 2:
        return ""
    ranked = sorted(shares, key=lambda table: -shares[table])
    parts = [
        f"{percent(shares[table])} {'' if place else 'of the importance comes '}from {table}"
        for place, table in enumerate(ranked)
        if shares[table] >= _NOTABLE_SHARE
    ]
    return f"In all, {listed(parts)}." if parts else ""
