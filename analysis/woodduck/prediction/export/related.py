"""Give an exported query its related tables: read by name from the user's database."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from woodduck import sqltext
from woodduck.features.related.blanking import blank_later_dates
from woodduck.features.related.offering import RelatedOffer
from woodduck.features.steps import PAST, SOURCE, Step, tables_read
from woodduck.prediction.export.dialect import DuckDB
from woodduck.prediction.export.reading import TableReader
from woodduck.prediction.export.text import cte, indented
from woodduck.prediction.predictor import Predictor
from woodduck.prediction.typing_rows import related_taking_fractions
from woodduck.sqltext import Node, identifier, identifiers


class RelatedWriter:
    """`steps` are those that the query runs. Tables that they don't reach are not read."""

    def __init__(
        self, predictor: Predictor, steps: Sequence[Step], engine: DuckDB, prefix: str
    ) -> None:
        self._predictor, self._engine, self._prefix = predictor, engine, prefix
        relations = predictor.relations
        self._reads = {read for step in steps for read in step.related}
        reached = {t.name for read in self._reads for t in relations.chain(_table_of(read))}
        self.tables = [table for name, table in relations.tables.items() if name in reached]
        for table in self.tables:
            typed = engine.name(f"{prefix}{table.name}_typed")
            relations = relations.with_table(replace(table, relation=typed))
        self._offer = RelatedOffer(predictor.db, relations)

    def user_tables(self) -> Iterator[str]:
        """These must come before the steps, as a step may be named like a table."""
        db, engine = self._predictor.db, self._engine
        needs = dict(db.rows("select name, required from related_tables"))
        for place, table in enumerate(self.tables, 1):
            reader = TableReader(db, engine, f"{self._prefix}{place}_")
            reading, required = table.reading, needs[table.name]
            doubles = related_taking_fractions(self._predictor, table, required)
            yield reader.given(engine.table_name(table.name), f"The related table {table.name}.")
            yield reader.columns(reading, required)
            name = self._offer.relations.tables[table.name].relation
            yield reader.typed(name, reading.types, reader.values(reading, required, doubles))

    def offered_to(self, step: Step) -> Iterator[str]:
        """The CTEs that a step reads. Each step has its own past, cut to the ages that it uses."""
        for read in sorted(step.related):
            sql = indented(self._offer.table_sql(step, read, SOURCE))
            if read.startswith(f"{PAST}."):
                meaning = f"Each row, with the {_table_of(read)} from before its moment."
                yield cte(_past_name(step, _table_of(read)), sql, meaning)
            elif read in self._reads:
                self._reads.remove(read)
                yield cte(self._engine.name(read), sql, "A table with no time.")

    def rewritten(self, step: Step) -> Step:
        """A CTE can't be in a schema, so the step's `past.` gives way to the names above."""
        if not step.related:
            return step
        sql = blank_later_dates(step, self._offer.relations).sql
        tree = sqltext.parse_select(sql, file=step.file)
        edits = [
            (node, _aliased(_past_name(step, node["table_name"].lower()), node))
            for node in tables_read(tree)
            if node.get("schema_name", "").lower() == PAST
        ]
        edits += [
            (node, ".".join(map(identifier, path[1:])))
            for node in sqltext.walk(tree)
            if len(path := node.get("column_names", [])) > 2
            and ".".join(path[:2]).lower() in step.related
        ]
        return replace(step, sql=sqltext.rewritten(sql, edits))


def _table_of(read: str) -> str:
    return read.removeprefix(f"{PAST}.")


def _past_name(step: Step, table: str) -> str:
    return identifier(f"{PAST}.{table} for {step.name}")


def _aliased(name: str, node: Node) -> str:
    alias = sqltext.readable_identifier(node.get("alias") or node["table_name"])
    columns = node.get("column_name_alias")
    return f"{name} as {alias}" + (f" ({identifiers(columns)})" if columns else "")
