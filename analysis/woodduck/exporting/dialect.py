"""What an exported query needs from its engine, and how DuckDB gives it."""

from collections.abc import Mapping

from woodduck import sqltext
from woodduck.estimators.inputs import Floats
from woodduck.exporting.text import number
from woodduck.features.steps import Step
from woodduck.predictor.given import without_rounding
from woodduck.sources import Reading, conversion_sql
from woodduck.sources.rules import is_exact, kind_of


class DuckDB:
    title = "DuckDB"
    most_columns: int | None = None
    # Trees with more questions than this, all told, are written as arrays rather than as CASE.
    most_cases: int | None = None
    # Whether a CTE must be told to work out its columns once, however often they are read.
    materializes = False

    def name(self, name: str) -> str:
        """Quote the name of a table or column that the query itself makes."""
        return sqltext.readable_identifier(name)

    def type(self, kind: str) -> str:
        return kind

    def vector(self, values: Floats) -> str:
        return f"[{', '.join(map(number, values))}]"

    def declare(self, table: str, types: Mapping[str, str]) -> None:
        """Make a table's columns, with their DuckDB types, known to the steps that follow."""

    def step(self, step: Step, types: Mapping[str, str]) -> str:
        return sqltext.without_semicolon(step.sql)

    def expression(self, sql: str, table: str) -> str:
        """Translate woodduck's own DuckDB SQL over a declared table."""
        return sql

    def column(self, reading: Reading, name: str, value: str, *, as_double: bool) -> str:
        """Read a column of the user's table, be it typed or text, the way that training did."""
        rule = reading.rules[name]
        kind = kind_of(rule.type)
        if kind == "date":
            value = sqltext.load("export/utc_text", value=value)
        wide = conversion_sql(reading, name, value)
        narrow = conversion_sql(reading, name, value, widen=False)
        if kind == "number" and rule.formatted:
            # A stored 1.234 must not be read as text with a thousands mark.
            wide = f"coalesce({_typed(value, 'DOUBLE')}, {wide})"
            narrow = f"coalesce({_typed(value, rule.type)}, {narrow})"
        if as_double:
            return wide
        return without_rounding(narrow, wide) if is_exact(rule.type) else narrow


def _typed(value: str, kind: str) -> str:
    return f"case when typeof({value}) != 'VARCHAR' then try_cast({value} as {kind}) end"
