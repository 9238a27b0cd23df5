"""Find which of the past's pairs a step can read, so that no others are made."""

import copy
from collections.abc import Iterator

from woodduck import sqltext
from woodduck.features.steps import PAST
from woodduck.sqltext import Node

_PLACES = {"_lag", "_age", "_step"}
# A test with one of these may read more than its own row.
_REACHING = {"SUBQUERY", "WINDOW", "LAMBDA", "STAR", "POSITIONAL_REFERENCE"}
# For each comparison: the side that it holds down, and the side that does so.
_UPPER_BOUNDS = {
    "COMPARE_LESSTHAN": ("left", "right"),
    "COMPARE_LESSTHANOREQUALTO": ("left", "right"),
    "COMPARE_GREATERTHAN": ("right", "left"),
    "COMPARE_GREATERTHANOREQUALTO": ("right", "left"),
    "COMPARE_BETWEEN": ("input", "upper"),
}


def window_of(sql: str) -> str | None:
    """Return a condition on `_lag`, `_age` and `_step` that every pair which the step uses meets.

    None if it does not read the past.
    """
    windows = (" and ".join(map(sqltext.expression_sql, tests)) for _, tests in _reads(sql))
    return " or ".join(f"({window or 'true'})" for window in windows) or None


def oldest_age(sql: str, table: str) -> str | None:
    """Return SQL for the seconds that no `_age` which a step uses of a table exceeds, if any."""
    bounds = []
    for tests in (tests for name, tests in _reads(sql) if name == table):
        if not (limits := [f"epoch(({limit})::interval)" for limit in map(_limit, tests) if limit]):
            return None
        bounds.append(f"least({', '.join(limits)})")
    return f"greatest({', '.join(bounds)})" if bounds else None


def _limit(test: Node) -> str | None:
    """The constant that a test holds `_age` under."""
    age, limit = (test.get(side) for side in _UPPER_BOUNDS.get(test["type"], ("", "")))
    if not age or age.get("column_names") != ["_age"]:
        return None
    is_constant = all(node.get("class") != "COLUMN_REF" for node in sqltext.walk(limit))
    return sqltext.expression_sql(limit) if limit and is_constant else None


def _reads(sql: str) -> list[tuple[str, list[Node]]]:
    """Each read of the past: its table, and the tests of places that all its pairs meet."""
    tree = sqltext.whole_tree(sql)
    windows = {
        id(table): list(filter(None, (_of_places(test, table, alone) for test in tests)))
        for select in sqltext.walk(tree)
        if select.get("type") == "SELECT_NODE"
        for alone in [select["from_table"]["type"] == "BASE_TABLE"]
        for table, tests in _filtered(select["from_table"], _conjuncts(select["where_clause"]))
    }
    reads = filter(_is_past, sqltext.walk(tree))
    return [(node["table_name"].lower(), windows.get(id(node), [])) for node in reads]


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


def _of_places(test: Node, table: Node, alone: bool) -> Node | None:
    """Return a test, if it reads only this table's places. Any table may have a `_step`."""
    test, alias = copy.deepcopy(test), (table["alias"] or table["table_name"]).lower()
    nodes = [node for node in sqltext.walk(test) if "class" in node]
    for node in (node for node in nodes if node["class"] == "COLUMN_REF"):
        *owner, name = (part.lower() for part in node["column_names"])
        is_own = owner[-1:] == [alias] or (not owner and (alone or name != "_step"))
        if name not in _PLACES or not is_own:
            return None
        node["column_names"] = [name]
    return None if {node["class"] for node in nodes} & _REACHING else test
