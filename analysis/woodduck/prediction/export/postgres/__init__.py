"""PostgreSQL as an engine. SQL is translated by an allow-list, and the rest refused by name."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from woodduck import sqltext
from woodduck.arrays import Floats
from woodduck.errors import WoodduckError
from woodduck.features.steps import Step
from woodduck.models.inputs import Input
from woodduck.models.trees import Trees
from woodduck.prediction.export.dialect import DuckDB
from woodduck.prediction.export.headers import Header
from woodduck.prediction.export.postgres import queries, values
from woodduck.prediction.export.postgres.expressions import Resolver, translate
from woodduck.prediction.export.postgres.functions import LOWER
from woodduck.prediction.export.postgres.reading import moment, number_text, select_columns
from woodduck.prediction.export.postgres.values import FOREIGN, NUMBERS, Value, type_of
from woodduck.prediction.export.text import indented
from woodduck.prediction.export.trees import ArrayWalk, node_arrays
from woodduck.sources import Reading, conversion_sql


class Postgres(DuckDB):
    title = "PostgreSQL"
    most_columns = queries.MOST_COLUMNS
    # It compiles a large CASE to machine code, which can take minutes.
    most_cases = 200
    materializes = True
    lower, places = LOWER, "generate_series(1, length(term))"
    # Numbers are read through their text, which lower values of this setting round.
    set_up = """
where (
    select case
        when current_setting('extra_float_digits')::integer > 0 then true
        else set_config('extra_float_digits', '1', true) is not null
    end
)"""

    def __init__(self) -> None:
        self._tables: dict[str, queries.Columns] = {}

    def name(self, name: str) -> str:
        return values.name_of(name)

    def table_name(self, name: str) -> str:
        """A plain word goes in lower case, as PostgreSQL would put it. It may be a keyword."""
        return sqltext.identifier(name.lower() if re.fullmatch(r"\w+", name, re.ASCII) else name)

    def outer_names(self, names: Sequence[str]) -> dict[str, str]:
        return values.distinct_within_limit(names)

    def finished(self, sql: str) -> str:
        return values.for_any_session(sql)

    def select_columns(self, headers: Sequence[Header], reading: Reading, prefix: str) -> str:
        return select_columns(headers, reading.rules, prefix)

    def type(self, kind: str) -> str:
        # A column of another type can be carried along as text, but no step may read it.
        return "text" if type_of(kind) == FOREIGN else type_of(kind)

    def own_columns(self, whole: str, answers: Sequence[str]) -> str:
        return f"({whole}).*"

    def vector(self, values: Floats) -> str:
        return f"array{super().vector(values)}::float8[]"

    def walk(
        self, trees: Trees, inputs: Sequence[Input], vector: str, name: str, outputs: Sequence[int]
    ) -> ArrayWalk:
        sums = {output: f"{name}_sum_{output}" for output in outputs}
        totals = [
            f"sum(leaves[-node][{output + 1}]) as {total}"
            if trees.value.shape[1] > 1
            else f"sum(leaves[-node][1]) filter (where output = {output}) as {total}"
            for output, total in sums.items()
        ]
        arrays = indented(indented(node_arrays(trees, inputs, "{}"))).lstrip()
        listed = ",\n    ".join(totals)
        walk = sqltext.load("export/postgres_walk", arrays=arrays, vector=vector, totals=listed)
        items = {total: total for total in sums.values()}
        return ArrayWalk(f"cross join lateral (\n{indented(walk)}\n) as {name}", items, sums)

    def declare(self, table: str, types: Mapping[str, str]) -> None:
        self._tables[table] = {name.lower(): type_of(kind) for name, kind in types.items()}

    def step(self, step: Step, types: Mapping[str, str]) -> str:
        with _refusing(f"{step.name}.sql"):
            sql, columns = queries.translate_query(step.tree, self._tables, list(types))
        self._tables[step.name] = columns
        return indented(sql)

    def expression(self, sql: str, table: str) -> str:
        scope = queries.Scope.of(table, self._tables[table], qualified=False)
        with _refusing(f"{table}.sql"):
            return _translated(sql, scope.resolve)

    def column(self, reading: Reading, name: str, value: str, *, as_double: bool) -> str:
        rule = reading.rules[name]
        kind = "float8" if as_double else type_of(rule.type)
        if kind == "boolean":
            return sqltext.load("export/try_boolean", value=value)
        if kind == "bigint":
            return sqltext.load("export/whole_number", text=number_text(rule, value))
        if kind in NUMBERS:
            return f"({number_text(rule, value)})::{rule.type if kind == 'numeric' else kind}"
        if kind == FOREIGN:
            return f"{value}::text"
        with _refusing(f"Reading {name}"):
            if kind != "text":
                return moment(rule, value, kind)
            text = Value(f"{value}::text", "text")
            return _translated(conversion_sql(reading, name, "written"), lambda _: text)


def _translated(expression: str, resolve: Resolver) -> str:
    [node] = sqltext.parse_select(f"select {expression}", file="export")["select_list"]
    return translate(node, resolve).sql


@contextmanager
def _refusing(subject: str) -> Iterator[None]:
    try:
        yield
    except values.Untranslatable as construct:
        raise WoodduckError(
            f"{subject} uses {construct}, which can't be translated faithfully to PostgreSQL. "
            "Rewrite that part, move it to a step that learns, or export with --dialect duckdb."
        ) from None
