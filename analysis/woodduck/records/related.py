"""Store what each related table is, and which of its columns new rows will need."""

from woodduck.features.feature_set import Screened
from woodduck.monitoring.signature import Signature
from woodduck.problem.problem import Problem
from woodduck.sqltext import literal
from woodduck.warehouse import Database, numbered


def store_related(db: Database, problem: Problem, screened: Screened, signature: Signature) -> None:
    relations, records = problem.relations, []
    read = {name for feature in screened.features for name in feature.sources}
    for table in (*relations.tables.values(), *filter(None, [relations.entities])):
        is_data = table.kind == "entities"
        own = {n for n in table.types if (n if is_data else table.qualified(n)) in read}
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
