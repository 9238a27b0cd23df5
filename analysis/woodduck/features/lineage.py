"""Trace each feature to the input columns that it is made from, erring towards more."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from woodduck import sqltext
from woodduck.features.steps import FEATURES, PAST, SOURCE, Step
from woodduck.related.tables import Relations
from woodduck.sqltext import Node

# A table's columns in order, by lower-case name, each with the input columns behind it.
Columns = dict[str, frozenset[str]]
Tables = Mapping[str, Columns]
# The tables of a FROM clause, each under its alias.
Scope = list[tuple[str, Columns]]
# The columns that each step really has.
Made = Mapping[str, Sequence[str]]
_NONE: frozenset[str] = frozenset()
# Marks a lookup table's name among those of input columns, which never hold a NUL.
_TABLE = "\0"
# Stands last among a table's columns for what decides which rows it has, and so a count(*) of them.
_COUNT = "\0rows"
_ROW = frozenset(["_row"])


def trace(
    steps: Sequence[Step], source: Sequence[str], made: Made, relations: Relations | None = None
) -> dict[str, list[str]]:
    """A related table's columns read as in orders.amount."""
    related = _related_columns(relations or Relations())
    names = [*source, *sorted(_everything(related.values()))]
    places = {name: place for place, name in reversed(list(enumerate(names)))}
    traced = _behind_features(steps, source, made, (), related)
    return {name: sorted(traced[name] - {"_row"}, key=places.__getitem__) for name in traced}


def trace_lookups(
    steps: Sequence[Step], source: Sequence[str], made: Made, lookups: Collection[str]
) -> dict[str, list[str]]:
    """For each feature that reads a value from the steps named in `lookups`: which of them."""
    return {
        name: sorted(table.removeprefix(_TABLE) for table in tables)
        for name, behind in _behind_features(steps, source, made, lookups).items()
        if (tables := behind - _inputs(behind))
    }


def _related_columns(relations: Relations) -> dict[str, Columns]:
    tables = {}
    for name, table in relations.tables.items():
        columns = {column.lower(): frozenset([table.qualified(column)]) for column in table.types}
        presence = frozenset([table.presence])
        if table.kind == "events":
            tables[f"{PAST}.{name}"] = {"_row": _ROW, "_age": presence, **columns, _COUNT: presence}
        else:
            tables[name] = columns | {_COUNT: presence}
    return tables


def _behind_features(
    steps: Sequence[Step],
    source: Sequence[str],
    made: Made,
    lookups: Collection[str],
    related: Tables | None = None,
) -> Columns:
    tables = {SOURCE: {name.lower(): frozenset([name]) for name in ["_row", *source]}}
    tables |= related or {}
    for step in steps:
        names = [name.lower() for name in made.get(step.name, [])]
        if step.learns:
            own = frozenset([_TABLE + step.name]) if step.name in lookups else _NONE
            tables[step.name] = dict.fromkeys(names, own)
            continue
        found = _query(step.tree, tables, [])
        counted = found.pop(_COUNT, None)
        if len(found) == len(names) and found.keys() != set(names):
            found = dict(zip(names, found.values(), strict=True))
        unknown = _everything(tables.get(read, {}) for read in step.reads | step.related)
        tables[step.name] = {name: found.get(name, unknown) for name in names}
        tables[step.name] |= {_COUNT: counted} if counted else {}
    return {n: tables[FEATURES][n.lower()] for n in made[FEATURES] if n.lower() != "_row"}


def _inputs(behind: frozenset[str]) -> frozenset[str]:
    return frozenset(name for name in behind if not name.startswith(_TABLE))


def _union(sets: Iterable[frozenset[str]]) -> frozenset[str]:
    return _NONE.union(*sets)


def _everything(tables: Iterable[Columns]) -> frozenset[str]:
    return _union(behind for table in tables for behind in table.values())


def _query(node: Node, tables: Tables, outer: Scope) -> Columns:
    tables = dict(tables)
    # A count is of this query's own rows.
    outer = [(alias, {n: b for n, b in table.items() if n != _COUNT}) for alias, table in outer]
    for cte in node.get("cte_map", {}).get("map", []):
        columns = _query(cte["value"]["query_node"], tables, outer)
        tables[cte["key"].lower()] = _renamed(columns, cte["value"].get("aliases", []))
    if node["type"] != "SELECT_NODE":
        parts = node.get("children") or [node["left"], node["right"]]
        branches = [_query(part, tables, outer) for part in parts]
        return dict.fromkeys(branches[0], _everything(branches))

    scope = _from(node["from_table"], tables, outer)
    outputs: Columns = {}
    visible = [*scope, ("", outputs), *outer]
    # A filter or grouping shapes every column.
    clauses = [node.get(key) for key in ("where_clause", "group_expressions", "having", "qualify")]
    shared = _behind(clauses, visible, tables)
    for place, item in enumerate(node["select_list"]):
        if item["class"] == "STAR" or any(n.get("columns") is True for n in sqltext.walk(item)):
            outputs |= _starred(item, scope, visible, tables)
        else:
            name = item.get("alias") or item.get("column_names", [f"#{place}"])[-1]
            outputs[name.lower()] = _behind(item, visible, tables)
    if counted := _union(table.get(_COUNT, _NONE) for _, table in scope):
        outputs[_COUNT] = outputs.pop(_COUNT, _NONE) | counted
    return {name: behind | shared for name, behind in outputs.items()}


def _starred(item: Node, scope: Scope, visible: Scope, tables: Tables) -> Columns:
    only = item.get("relation_name", "").lower()
    extra = _NONE if item["class"] == "STAR" else _behind(item, visible, tables)
    columns: Columns = {}
    for table in (table for alias, table in scope if only in ("", alias)):
        columns |= {name: behind | extra for name, behind in table.items() if name not in columns}
    for name in item.get("exclude_list", []):
        columns.pop(name.lower(), None)
    for replaced in item.get("replace_list", []):
        columns[replaced["key"].lower()] = _behind(replaced["value"], visible, tables)
    return columns


def _from(node: Node, tables: Tables, outer: Scope) -> Scope:
    if node["type"] == "JOIN":
        left = _from(node["left"], tables, outer)
        scope = left + _from(node["right"], tables, left + outer)
        names = [name.lower() for name in node.get("using_columns", [])]
        if node["ref_type"] == "NATURAL":
            names = [name for _, table in scope[len(left) :] for name in table]
        keys = _behind(node.get("condition"), scope, tables) | _union(
            table.get(name, _NONE) for _, table in scope for name in names
        )
        return _keyed(scope, keys, shared=names)
    if node["type"] == "BASE_TABLE":
        name = node["table_name"].lower()
        in_schema = f"{node.get('schema_name', '').lower()}.{name}"
        columns = tables.get(in_schema) or tables.get(name, {})
    elif node["type"] == "SUBQUERY":
        columns = _query(node["subquery"]["node"], tables, outer)
    else:
        behind = _behind(node, outer, tables)
        columns = dict.fromkeys(node.get("column_name_alias", []), behind)
    alias = node.get("alias") or node.get("table_name", "")
    return [(alias.lower(), _renamed(columns, node.get("column_name_alias", [])))]


def _keyed(scope: Scope, keys: frozenset[str], *, shared: Collection[str]) -> Scope:
    """A learned value is chosen by the join's keys. The `shared` columns are those keys."""
    keys -= _union(b for _, table in scope for b in table.values() if not _inputs(b))

    def chosen(name: str, behind: frozenset[str]) -> frozenset[str]:
        if _inputs(behind):
            return behind
        return behind | _inputs(keys) if behind and name not in shared else keys

    return [(alias, {n: chosen(n, b) for n, b in table.items()}) for alias, table in scope]


def _renamed(columns: Columns, names: Sequence[str]) -> Columns:
    renamed = [*(name.lower() for name in names), *list(columns)[len(names) :]]
    return dict(zip(renamed, columns.values(), strict=False))


def _behind(node: Any, visible: Scope, tables: Tables) -> frozenset[str]:
    """Return the input columns behind an expression."""
    if isinstance(node, list):
        return _union(_behind(item, visible, tables) for item in node)
    if not isinstance(node, dict):
        return _NONE
    if node.get("type") == "SELECT_NODE":
        return _union(_query(node, tables, visible).values())
    if node.get("class") == "POSITIONAL_REFERENCE":
        return _everything(table for _, table in visible)
    if node.get("class") != "COLUMN_REF":
        names = [name.lower() for name in sqltext.receiver(node)]
        own = _counted(node, visible) | (_resolved(visible, *names) if names else _NONE)
        return own | _behind(list(node.values()), visible, tables)
    return _resolved(visible, *(name.lower() for name in node["column_names"]))


def _counted(node: Node, visible: Scope) -> frozenset[str]:
    """A count of rows names no column."""
    is_count = node.get("function_name", "").lower() in ("count", "count_star", "row_number")
    return _union(table.get(_COUNT, _NONE) for _, table in visible) if is_count else _NONE


def _resolved(visible: Scope, first: str, *rest: str) -> frozenset[str]:
    if first == PAST and rest[1:]:
        return _resolved(visible, *rest)
    for alias, table in visible:
        if rest and alias == first and rest[0] in table:
            return table[rest[0]]
    # A later table's learned column may share a name with an earlier alias: take both.
    named = _union(table[first] for _, table in visible if first in table)
    return named or _everything(table for alias, table in visible if alias == first)
