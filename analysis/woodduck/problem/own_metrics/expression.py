"""A metric's SQL: what it reads, and how it comes apart into sums."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from woodduck import sqltext
from woodduck.errors import WoodduckError
from woodduck.sqltext import Node

WORDS = ("actual", "predicted", "probability", "weight")
# The tables of those words, and of the row's own columns.
SCORED, SOURCE = "scored", "source"
_BARE_SELECT = {"type", "cte_map", "select_list", "from_table", "aggregate_handling"}
_ONE_EXPRESSION = (
    "Give one aggregate, such as avg(abs(predicted - actual)), with no SELECT or FROM."
)
_REFUSED = {
    "SUBQUERY": "A metric reads no file or other table. Join what it needs to the data instead.",
    "WINDOW": "A metric can't use OVER. For the top rows, use max_by(value, probability, N).",
    "STAR": "Name each column that the metric reads.",
    "PARAMETER": "Write the value in place of the parameter.",
    "POSITIONAL_REFERENCE": "Name the column instead of numbering it.",
}
# By aggregate: what a row adds to the upper and the lower sum, and its value from those two.
_PRESENT, _RATIO = "({0}) is not null", "{0} / nullif({1}, 0)"
_OF_SUMS = {
    "sum": ("{0}", _PRESENT, "if({1} > 0, {0}, null)"),
    "count": (_PRESENT, "0", "{0}"),
    "count_star": ("1", "0", "{0}"),
    **dict.fromkeys(("count_if", "countif"), ("({0})::boolean", "0", "{0}")),
    **dict.fromkeys(("avg", "mean"), ("{0}", _PRESENT, _RATIO)),
    **dict.fromkeys(
        ("weighted_avg", "wavg"), ("({0})::double * ({1})", f"if({_PRESENT}, {{1}}, 0)", _RATIO)
    ),
}


@dataclass(frozen=True)
class Expression:
    name: str
    sql: str

    @property
    def where(self) -> str:
        return f"The sql of [metrics.{self.name}]"

    @cached_property
    def text(self) -> str:
        """As DuckDB writes it: on one line, and without comments."""
        return sqltext.expression_sql(self._tree())

    @cached_property
    def references(self) -> set[tuple[str, ...]]:
        found = (n.get("column_names") or sqltext.receiver(n) for n in sqltext.walk(self._tree()))
        return {tuple(part.lower() for part in parts if part) for parts in found} - {()}

    def reads(self, name: str, table: str = SCORED) -> bool:
        name = name.lower()
        return any(parts[0] == name or parts[:2] == (table, name) for parts in self.references)

    def refuse_unsound(self) -> None:
        """All that can be told without the data."""
        text = f"select {self.sql}"
        try:
            select = sqltext.parse_select(text, file=self.where)
        except WoodduckError as error:
            said = str(error) if ", line " in str(error) else f"{self.where} is not one expression."
            raise WoodduckError(f"{said} {_ONE_EXPRESSION}") from None
        is_bare = select.keys() <= _BARE_SELECT and not select["cte_map"]
        if not is_bare or select["from_table"]["type"] != "EMPTY" or select["select_list"][1:]:
            raise WoodduckError(f"{self.where} is not one expression. {_ONE_EXPRESSION}")
        for node in sqltext.walk(select):
            if advice := _REFUSED.get(node.get("class", "")):
                line = text.encode()[: node.get("query_location", 0)].count(b"\n") + 1
                raise WoodduckError(f"{self.where}, line {line}: {advice}")
        if not (self.reads("predicted") or self.reads("probability")):
            raise WoodduckError(
                f"{self.where} reads neither predicted nor probability, so every model would "
                "score the same. Use one of them."
            )

    def labels_named(self) -> Iterator[str]:
        """The texts that actual or predicted is said to equal, or not to."""
        for node in sqltext.walk(self._tree()):
            if node.get("type") in ("COMPARE_EQUAL", "COMPARE_NOTEQUAL"):
                sides = [node["left"], node["right"]]
            elif node.get("type") in ("COMPARE_IN", "COMPARE_NOT_IN"):
                sides = node["children"]
            else:
                continue
            texts = [sqltext.expression_sql(side) for side in sides]
            if {"actual", "predicted"} & {text.lower() for text in texts}:
                constants = (t for t, s in zip(texts, sides, strict=True) if "literal" in s)
                yield from (t[1:-1].replace("''", "'") for t in constants if t.startswith("'"))

    @cached_property
    def in_sums(self) -> tuple[list[str], str]:
        """What each row adds to some sums, and the metric in terms of sum_0, sum_1 and so on.

        The second can't run if the metric has another kind of aggregate, such as a median.
        """
        tree, terms = self._tree(), list[str]()
        for node in sqltext.walk(tree):
            forms = _OF_SUMS.get(node.get("function_name", "").lower())
            if not forms or node["distinct"] or any(sqltext.receiver(node)):
                continue
            given = [sqltext.expression_sql(one["expression"]) for one in node["arguments"]]
            kept = sqltext.expression_sql(node["filter"]) if node["filter"] else "true"
            value = forms[2].format(f"sum_{len(terms)}", f"sum_{len(terms) + 1}")
            added = (form.format(*given, "1") for form in forms[:2])
            terms += [f"if({kept}, ({term})::double, null)" for term in added]
            node.clear()
            node.update(_parsed(value))
        return terms, sqltext.expression_sql(tree)

    def _tree(self) -> Node:
        return _parsed(self.sql) | {"alias": ""}


def _parsed(sql: str) -> Node:
    node: Node = sqltext.whole_tree(f"select {sql}")["statements"][0]["node"]["select_list"][0]
    return node
