"""The CTEs that read one of the user's tables, be it typed or text, as training read it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from woodduck.prediction.export.dialect import DuckDB
from woodduck.prediction.export.headers import headers_of
from woodduck.prediction.export.text import cte, indented, select
from woodduck.sources import Reading
from woodduck.warehouse import Database


@dataclass(frozen=True)
class TableReader:
    db: Database
    engine: DuckDB
    # What the names of its own CTEs start with.
    prefix: str

    def given(self, table: str, meaning: str, *, materialized: bool = False) -> str:
        """Number the rows, and hold each in one column, so that no name of the user's clashes."""
        whole = f"{self.prefix}whole"
        relation = f"{table} as {whole}{self.engine.set_up}"
        numbered = select("row_number() over () - 1 as _row", {whole: whole}, relation)
        return cte(f"{self.prefix}given", indented(numbered), meaning, materialized)

    def columns(self, reading: Reading, required: Sequence[str]) -> str:
        headers = headers_of(self.db, reading)
        sql = self.engine.select_columns([headers[name] for name in required], reading, self.prefix)
        meaning = "The columns that the model needs, however they are padded or capitalised."
        return cte(f"{self.prefix}columns", indented(sql), meaning, self.engine.materializes)

    def values(
        self, reading: Reading, required: Sequence[str], doubles: Sequence[str]
    ) -> dict[str, str]:
        """SQL over `columns` for each of them. `doubles` were whole numbers in training."""
        engine, named = self.engine, f"{self.prefix}columns"
        return {
            name: engine.column(
                reading, name, f"{named}.{engine.name(name)}", as_double=name in doubles
            )
            for name in required
        }

    def typed(self, name: str, types: Mapping[str, str], values: Mapping[str, str]) -> str:
        engine = self.engine
        items = {
            engine.name(column): values.get(column, f"null::{engine.type(kind)}")
            for column, kind in types.items()
        }
        sql = indented(select("_row", items, f"{self.prefix}columns"))
        meaning = "Their columns, read as in training. The model does not need those that are null."
        return cte(name, sql, meaning, engine.materializes)
