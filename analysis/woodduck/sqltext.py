"""Quote, load and parse SQL, in one place."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from typing import Any

import duckdb

from woodduck.errors import WoodduckError

Node = dict[str, Any]
# Table functions that make rows from their arguments alone, and read no file.
PURE_FUNCTIONS = {"range", "generate_series", "unnest", "json_each", "json_tree", "repeat"}


def identifier(name: str) -> str:
    """Quote a table or column name."""
    return '"' + name.replace('"', '""') + '"'


def identifiers(names: Iterable[str]) -> str:
    return ", ".join(map(identifier, names))


def readable_identifier(name: str) -> str:
    """Quote a name only where it needs it, for SQL that people read."""
    plain = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) and name.lower() not in _keywords()
    return name if plain else identifier(name)


def literal(value: str | float | bool | None) -> str:
    """Write a value as SQL. A float keeps every bit."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    if isinstance(value, int):
        return str(value)
    if not math.isfinite(value):
        return f"'{value}'::double"
    # Without an exponent, DuckDB would read a DECIMAL and round it.
    digits = repr(float(value))
    return digits if "e" in digits else digits + "e0"


def load(path: str, /, **fragments: object) -> str:
    """Return sql/<path>.sql with each {name} replaced by a fragment that is already SQL."""
    return re.sub(r"\{([a-z_]+)\}", lambda slot: str(fragments[slot[1]]), _read(path))


def parse_select(sql: str, *, file: str) -> Node:
    """Return the syntax tree of one SELECT, as DuckDB's own parser sees it."""
    _check_parser()
    parsed = _serialized(sql)
    if parsed.get("error_type") == "parser":
        line = sql.encode()[: int(parsed.get("position", 0))].count(b"\n") + 1
        raise WoodduckError(f"{file}, line {line}: {parsed['error_message']}.")
    if parsed["error"] or len(parsed.get("statements", [])) != 1:
        raise WoodduckError(
            f"{file} must hold exactly one SELECT, with no CREATE, INSERT or second statement. "
            "A PIVOT must list its values with IN (...)."
        )
    node: Node = parsed["statements"][0]["node"]
    return node


def whole_tree(sql: str) -> Node:
    """Like `parse_select`, for SQL that has passed it, and with nothing left out."""
    tree: Node = json.loads(_call("json_serialize_sql", sql))
    return tree


def expression_sql(node: Node) -> str:
    """Write a part of a `whole_tree` as SQL."""
    tree = whole_tree("select 1")
    tree["statements"][0]["node"]["select_list"] = [node]
    return statement_sql(tree).removeprefix("SELECT ")


def statement_sql(tree: Node) -> str:
    """Write a `whole_tree` as SQL."""
    return _call("json_deserialize_sql", json.dumps(tree))


def _call(function: str, text: str) -> str:
    return str(_parser().cursor().execute(f"select {function}(?)", [text]).fetchall()[0][0])


def walk(tree: Any) -> Iterator[Node]:
    """Yield every node of a syntax tree."""
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, dict):
            yield node
            pending.extend(node.values())
        elif isinstance(node, list):
            pending.extend(node)


def receiver(node: Node) -> list[str]:
    """The name of the column that a function is called on, as in orders.amount.round()."""
    return [
        node[part] for part in ("catalog", "schema") if "function_name" in node and part in node
    ]


def text_of(sql: str, node: Node) -> str:
    """Return what a node of a statement's tree was written as."""
    return sql.encode()[_place(node)].decode()


def rewritten(sql: str, edits: Iterable[tuple[Node, str]]) -> str:
    """Replace the text of some nodes, so that comments and line numbers stay."""
    text = bytearray(sql.encode())
    for node, new in sorted(edits, key=lambda edit: -_place(edit[0]).start):
        text[_place(node)] = new.encode()
    return text.decode()


def _place(node: Node) -> slice:
    return slice(start := node["query_location"], start + node["query_location_length"])


def without_semicolon(sql: str) -> str:
    """Return one statement in a form that can stand inside brackets, on lines of its own."""
    text = sql.encode()
    # Token positions count bytes.
    ends = [
        start
        for start, kind in duckdb.tokenize(sql)
        if text[start : start + 1] == b";" and kind != duckdb.token_type.string_const
    ]
    return text[: ends[0] if ends else None].decode().rstrip()


def located_error(error: duckdb.Error, *, file: str, lines_before: int = 0) -> WoodduckError:
    """Turn an error in a user's SQL into a message that names its file and line."""
    message = str(error).strip()
    where = re.search(r"\n+LINE (\d+):", message)
    if not where:
        return WoodduckError(f"{file}: {message}")
    line = int(where[1]) - lines_before
    # The caret under the quoted line keeps its place.
    quoted = " " * len(where[0].strip()) + message[where.end() :]
    return WoodduckError(f"{file}, line {line}: {message[: where.start()]}\n{quoted}")


def _serialized(sql: str) -> Any:
    query = "select json_serialize_sql(?, skip_null := true, skip_empty := true)"
    return json.loads(_parser().cursor().execute(query, [sql]).fetchall()[0][0])


@cache
def _check_parser() -> None:
    """DuckDB promises no shape for its trees, and a check that finds nothing in one would pass."""
    nodes = list(walk(_serialized(load("parser/probe"))))
    landmarks = json.loads(files("woodduck.sql").joinpath("parser/landmarks.json").read_bytes())
    if not all(any(_has(node, landmark) for node in nodes) for landmark in landmarks):
        raise WoodduckError(
            f"DuckDB {duckdb.__version__} describes SQL in a way that woodduck does not know, so "
            'no SQL can be checked. Install one that it knows: pip install "duckdb==2.0.1"'
        )


def _has(tree: Any, part: Any) -> bool:
    if isinstance(part, dict):
        return isinstance(tree, dict) and all(k in tree and _has(tree[k], part[k]) for k in part)
    if isinstance(part, list):
        return isinstance(tree, list) and len(tree) == len(part) and all(map(_has, tree, part))
    return bool(tree == part)


@cache
def _read(path: str) -> str:
    return files("woodduck.sql").joinpath(f"{path}.sql").read_text(encoding="utf-8").rstrip()


@cache
def _parser() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})


@cache
def _keywords() -> frozenset[str]:
    query = "select keyword_name from duckdb_keywords() where keyword_category != 'unreserved'"
    return frozenset(row[0] for row in _parser().cursor().execute(query).fetchall())
