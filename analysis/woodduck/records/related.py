"""Store what each related table is, and which of its columns new rows will need."""

from collections.abc import Sequence

from woodduck.features.feature_set import Features
from woodduck.features.steps import FEATURES, PAST, Step, needed_for
from woodduck.monitoring.signature import Signature
from woodduck.problem.problem import Problem
from woodduck.sqltext import literal, receiver, walk
from woodduck.warehouse import Database, numbered


def store_related(db: Database, problem: Problem, features: Features, signature: Signature) -> None:
    relations, records = problem.relations, []
    read = {name for feature in features.screened.features for name in feature.sources}
    for table in (*relations.tables.values(), *filter(None, [relations.entities])):
        is_data = table.kind == "entities"
        own = {n for n in table.types if (n if is_data else table.qualified(n)) in read}
        named = _named_in(features.maker.runner.steps, table.name)
        own |= {name for name in table.types if name.lower() in named}
        needed = {*own, *table.on, *relations.join_keys(table.name), table.time}
        needed |= {table.known_from.get(name) for name in own}
        records.append(
            problem.related.records[table.name]
            | {"fingerprint": signature.fingerprints["data" if is_data else f"tables.{table.name}"]}
            | {"required": [name for name in table.reading.types if name in needed]}
        )
        meaning = f"One row per row of {problem.related.records[table.name]['data']}, typed."
        db.run(f"comment on table {table.relation} is {literal(meaning)}")
    db.insert("related_tables", numbered(records))


def _named_in(steps: Sequence[Step], table: str) -> set[str]:
    """The names in the steps that a table reaches. One in ON or ORDER BY is no feature's source."""
    return {
        name.lower()
        for step in needed_for([FEATURES], steps, learned=True)
        for behind in [needed_for([step.name], steps, learned=True)]
        if any(one.related & {table, f"{PAST}.{table}"} for one in behind if not one.learns)
        for node in walk(step.tree)
        for name in (*node.get("column_names", []), *node.get("using_columns", []), *receiver(node))
    }
