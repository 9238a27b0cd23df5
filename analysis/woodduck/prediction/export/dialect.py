"""What an exported query needs from its engine, and how DuckDB gives it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from woodduck import sqltext
from woodduck.arrays import Floats
from woodduck.features.steps import Step
from woodduck.features.text.scoring import LOWER, PLACES
from woodduck.models.inputs import Input
from woodduck.models.trees import Trees
from woodduck.prediction.export.headers import Header, pattern
from woodduck.prediction.export.text import indented, number, select
from woodduck.prediction.export.trees import ArrayWalk, node_arrays
from woodduck.prediction.scoring import giving_way
from woodduck.prediction.typing_rows import without_rounding
from woodduck.sources import Reading, conversion_sql
from woodduck.sources.type_rules import is_exact, kind_of
from woodduck.sqltext import identifier, literal


class DuckDB:
    title = "DuckDB"
    most_columns: int | None = None
    # Trees with more questions than this, all told, are written as arrays rather than as CASE.
    most_cases = 3000
    # Whether a CTE must be told to work out its columns once, however often they are read.
    materializes = False
    # What ends the SELECT that first reads the user's table.
    set_up = ""
    # For texts: lower case, and a row for each place in a term.
    lower, places = LOWER, PLACES

    def name(self, name: str) -> str:
        """Quote the name of a table or column that the query itself makes."""
        return sqltext.readable_identifier(name)

    def table_name(self, name: str) -> str:
        """Quote a part of the name of the user's table."""
        return sqltext.readable_identifier(name)

    def outer_names(self, names: Sequence[str]) -> dict[str, str]:
        """Return what the user's columns, or the answers, are called on this engine."""
        return {name: name for name in names}

    def finished(self, sql: str) -> str:
        return sql

    def select_columns(self, headers: Sequence[Header], reading: Reading, prefix: str) -> str:
        """Select `_row` and these columns from the given rows, under their names in training."""
        whole, items = f"{prefix}whole", {}
        for header in headers:
            value = f"coalesce(*columns({literal(pattern(header.name, header.loaded))}))"
            if header.sign:
                # The type of a row lists its columns, and is known when the query is planned.
                sign = literal(f"""(?i)[(,] ?"?{re.escape(identifier(header.sign)[1:-1])}"? """)
                either = f"{literal(header.loaded)}, {literal(header.name)}"
                value = f"{whole}[if(regexp_matches(typeof({whole}), {sign}), {either})]"
            items[self.name(header.name)] = value
        rows = f"(select _row as {prefix}row, {whole}, {whole}.* from {prefix}given)"
        return select(f"{prefix}row as _row", items, rows)

    def type(self, kind: str) -> str:
        return kind

    def own_columns(self, whole: str, answers: Sequence[str]) -> str:
        """The user's own columns. RENAME passes over those that the table doesn't have."""
        renamed = giving_way(answers, answers).items()
        moves = (f"{identifier(old)} as {identifier(new)}" for old, new in renamed)
        return f"{whole}.* rename ({', '.join(moves)})"

    def vector(self, values: Floats) -> str:
        return f"[{', '.join(map(number, values))}]"

    def walk(
        self, trees: Trees, inputs: Sequence[Input], vector: str, name: str, outputs: Sequence[int]
    ) -> ArrayWalk:
        """`vector` is the column that `row_vector` makes. New names start with `name`."""
        nodes = indented(f"select\n{indented(node_arrays(trees, inputs, '[]'))}")
        # The walk takes a step at each link too.
        leaves, depth = f"{name}_leaves", replace(trees, links=None).parents_and_depths()[1].max()
        walk = sqltext.load("export/duckdb_walk", nodes=name, vector=vector, depth=depth)
        sums = {}
        for output in outputs:
            own, place = leaves, output + 1 if trees.value.shape[1] > 1 else 1
            if trees.value.shape[1] == 1 and len(outputs) > 1:
                places = np.flatnonzero(trees.outputs == output) + 1
                own = f"list_select({leaves}, {places.tolist()})"
            sums[output] = f"list_sum(list_transform({own}, lambda leaf: leaf[{place}]))"
        return ArrayWalk(f"cross join (\n{nodes}\n) as {name}", {leaves: walk}, sums)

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
        if (kind := kind_of(rule.type)) == "date":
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
