"""Find which of the past's pairs a step can read, so that no others are made."""

import copy
from collections.abc import Iterator

from woodduck import sqltext
from woodduck.features.steps import PAST
from woodduck.sqltext import Node

_PLACES = {"_lag", "_age", "_step"}
# A test with one of these may read more than its own row.
_REACHING = {"SUBQUERY", "WINDOW", "LAMBDA", "STAR", "POSITIONAL_REFERENCE"}


def window_of(sql: str) -> str | None:
    """Return a condition on `_lag`, `_age` and `_step` that every pair which the step uses meets.

    None if it does not read the past.
    """
    tree = sqltext.whole_tree(sql)
    windows = {
        id(table): " and ".join(filter(None, (_as_sql(test, table, alone) for test in tests)))
        or "true"
        for select in sqltext.walk(tree)
        if select.get("type") == "SELECT_NODE"
        for alone in [select["from_table"]["type"] == "BASE_TABLE"]
        for table, tests in _filtered(select["from_table"], _conjuncts(select["where_clause"]))
    }
    reads = [windows.get(id(node), "true") for node in sqltext.walk(tree) if _is_past(node)]
    return " or ".join(f"({window})" for window in reads) or None


def _is_past(node: Node) -> bool:
    return node.get("type") == "BASE_TABLE" and node.get("schema_name", "").lower() == PAST


def _filtered(node: Node, tests: list[Node]) -> Iterator[tuple[Node, list[Node]]]:
    """Yield each read of the past in a FROM clause, with the tests that may be applied first."""
    if _is_past(node) and not node.get("column_name_alias") and not node.get("sample"):
        yield node, tests
    if node["type"] != "JOIN" or node["ref_type"] not in ("REGULAR", "CROSS"):
        return
    own = _conjuncts(node["condition"])
    # A WHERE test of an outer join's other side also sees the rows that found no partner.
    sides = {"INNER": (tests + own, tests + own), "LEFT": (tests, own)}.get(
        node["join_type"], ([], [])
    )
    yield from _filtered(node["left"], sides[0])
    yield from _filtered(node["right"], sides[1])


def _conjuncts(test: Node | None) -> list[Node]:
    if test and test["type"] == "CONJUNCTION_AND":
        return [part for child in test["children"] for part in _conjuncts(child)]
    return [test] if test else []


def _as_sql(test: Node, table: Node, alone: bool) -> str | None:
    """Return a test as SQL, if it reads only this table's places. Any table may have a `_step`."""
    test, alias = copy.deepcopy(test), (table["alias"] or table["table_name"]).lower()
    nodes = [node for node in sqltext.walk(test) if "class" in node]
    for node in (node for node in nodes if node["class"] == "COLUMN_REF"):
        *owner, name = (part.lower() for part in node["column_names"])
        is_own = owner[-1:] == [alias] or (not owner and (alone or name != "_step"))
        if name not in _PLACES or not is_own:
            return None
        node["column_names"] = [name]
    return None if {node["class"] for node in nodes} & _REACHING else sqltext.expression_sql(test)
