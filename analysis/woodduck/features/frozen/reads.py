"""Where a step reads a file, and how to have it read a table there instead."""

from dataclasses import dataclass
from pathlib import PurePath

from woodduck import sqltext
from woodduck.features.steps import Step
from woodduck.sqltext import Node


@dataclass(frozen=True)
class FileRead:
    """One item of a FROM clause, such as 'orders.csv' or read_csv('orders.csv')."""

    step: Step
    # Its place among the step's file reads.
    place: int
    # The paths or globs, as the step spells them.
    paths: tuple[str, ...]

    @property
    def name(self) -> str:
        """Without its folder, which a report must not show."""
        return PurePath(self.paths[0]).name

    def select_sql(self) -> str:
        """A SELECT of all its rows."""
        node = _file_nodes(sqltext.whole_tree(self.step.sql))[self.place]
        tree = sqltext.whole_tree("select * from placeholder")
        tree["statements"][0]["node"]["from_table"] = node
        return sqltext.statement_sql(tree)

    def step_sql(self, instead: str) -> str:
        """The step's SQL, reading the SELECT `instead` in the file's place."""
        tree = sqltext.whole_tree(self.step.sql)
        node = _file_nodes(tree)[self.place]
        # DuckDB calls a bare file by its stem, and a function by its name.
        called = node["function"]["function_name"] if "function" in node else self.name
        alias = sqltext.identifier(node["alias"] or called.partition(".")[0] or called)
        other = sqltext.whole_tree(f"from ({instead}) as {alias}")
        node.clear()
        node.update(other["statements"][0]["node"]["from_table"])
        return sqltext.statement_sql(tree)


def file_reads(step: Step) -> list[FileRead]:
    nodes = _file_nodes(sqltext.whole_tree(step.sql)) if step.reads_files else []
    return [
        FileRead(step, place, paths) for place, node in enumerate(nodes) if (paths := _paths(node))
    ]


def _file_nodes(tree: Node) -> list[Node]:
    return [node for node in sqltext.walk(tree) if _reads_file(node)]


def _reads_file(node: Node) -> bool:
    if node.get("type") == "TABLE_FUNCTION":
        return node["function"]["function_name"].lower() not in sqltext.PURE_FUNCTIONS
    return node.get("type") == "BASE_TABLE" and "." in node["table_name"]


def _paths(node: Node) -> tuple[str, ...]:
    if node["type"] == "BASE_TABLE":
        return (node["table_name"],)
    first = sqltext.walk(node["function"]["arguments"][:1])
    return tuple(sorted(part["text"] for part in first if part.get("kind") == "STRING"))
