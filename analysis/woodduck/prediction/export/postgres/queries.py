"""Translate a step's SELECT. Names are resolved here, by DuckDB's rules, and written in full."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from woodduck.prediction.export.postgres.expressions import compare, translate
from woodduck.prediction.export.postgres.values import NULL, STRING, Value, cast, name_of, refuse
from woodduck.prediction.export.text import indented
from woodduck.sqltext import Node

# A table's columns, by lower-case name, with their PostgreSQL types.
Columns = dict[str, str]
MOST_COLUMNS = 1600
_CLAUSES = {
    "group_expressions": "GROUP BY",
    "having": "HAVING",
    "qualify": "QUALIFY",
    "sample": "SAMPLE",
    "column_name_alias": "a list of column aliases",
    "aliases": "a list of column aliases",
    "rename_list": "RENAME",
    "qualified_exclude_list": "EXCLUDE with a table's name",
    "expr": "COLUMNS",
}


@dataclass
class Scope:
    """The columns of a FROM clause: as `*` lists them, and by table."""

    star: list[tuple[str, Value]]
    tables: dict[str, dict[str, Value]]
    # Later items of a SELECT may use the aliases of earlier ones, if no column has that name.
    aliases: dict[str, Value] = field(default_factory=dict)

    @classmethod
    def of(cls, alias: str, columns: Columns, *, qualified: bool) -> "Scope":
        table = f"{name_of(alias)}." if qualified else ""
        values = {name: Value(table + name_of(name), kind) for name, kind in columns.items()}
        return cls(list(values.items()), {alias.lower(): values})

    def resolve(self, parts: Sequence[str]) -> Value:
        *table, name = (part.lower() for part in parts)
        if table:
            found = self.tables.get(".".join(table), {}).get(name)
        else:
            found = next((v for n, v in self.star if n == name), self.aliases.get(name))
        return found or refuse(f"the reference {'.'.join(parts)}")


def translate_query(
    node: Node, tables: Mapping[str, Columns], names: Sequence[str] = ()
) -> tuple[str, Columns]:
    """`names` are those that DuckDB gave the result's columns, where they are known."""
    if node["type"] != "SELECT_NODE":
        refuse("UNION, EXCEPT, INTERSECT or a recursive query")
    _allow_only_plain(node)
    tables, ctes = dict(tables), []
    for cte in node.get("cte_map", {}).get("map", []):
        _allow_only_plain(cte["value"])
        sql, tables[cte["key"].lower()] = translate_query(cte["value"]["query_node"], tables)
        ctes.append(f"{name_of(cte['key'])} as materialized (\n{indented(sql)}\n)")
    joined = node["from_table"]["type"] == "JOIN"
    relation, scope = _from(node["from_table"], tables, qualified=joined)
    selected, columns = _select_list(node, scope, names)
    sql = f"select\n{indented(selected)}\nfrom {relation}"
    if "where_clause" in node:
        sql += f"\nwhere {cast(translate(node['where_clause'], scope.resolve), 'boolean').sql}"
    return "with " + ",\n".join(ctes) + f"\n{sql}" if ctes else sql, columns


def _select_list(node: Node, scope: Scope, names: Sequence[str]) -> tuple[str, Columns]:
    items = [item for each in node["select_list"] for item in _items(each, scope)]
    if len(items) > MOST_COLUMNS:
        refuse(f"a SELECT of more than {MOST_COLUMNS:,} columns")
    columns: Columns = {}
    lines = []
    for place, (name, value) in enumerate(items):
        name = names[place].lower() if len(names) == len(items) else name
        name = name if name and name not in columns else f"{name}:{place}"
        if value.type in (STRING, NULL):
            value = Value(f"{value.sql}::text", "text")
        columns[name] = value.type
        lines.append(value.sql if value.sql == name_of(name) else f"{value.sql} as {name_of(name)}")
    return ",\n".join(lines), columns


def _allow_only_plain(node: Node) -> None:
    for key, clause in _CLAUSES.items():
        if node.get(key):
            refuse(clause)
    if node.get("aggregate_handling", "STANDARD_HANDLING") != "STANDARD_HANDLING":
        refuse("GROUP BY")
    # An ORDER BY alone changes no value.
    for modifier in {each["type"] for each in node.get("modifiers", [])} - {"ORDER_MODIFIER"}:
        refuse(modifier.removesuffix("_MODIFIER"))


def _items(node: Node, scope: Scope) -> list[tuple[str, Value]]:
    if node["class"] != "STAR":
        value = translate(node, scope.resolve)
        name = node.get("alias", node.get("column_names", [""])[-1]).lower()
        scope.aliases[name] = value
        return [(name, value)]
    _allow_only_plain(node)
    table = node.get("relation_name", "").lower()
    if node.get("columns") or (table and table not in scope.tables):
        refuse("COLUMNS, or a star on a struct")
    left_out = {name.lower() for name in node.get("exclude_list", [])}
    replaced = {
        entry["key"].lower(): translate(entry["value"], scope.resolve)
        for entry in node.get("replace_list", [])
    }
    listed = scope.tables[table].items() if table else scope.star
    return [(name, replaced.get(name, value)) for name, value in listed if name not in left_out]


def _from(node: Node, tables: Mapping[str, Columns], *, qualified: bool) -> tuple[str, Scope]:
    _allow_only_plain(node)
    if node["type"] == "BASE_TABLE":
        name = node["table_name"]
        alias: str = node.get("alias") or name
        sql = name_of(name) if alias == name else f"{name_of(name)} as {name_of(alias)}"
        return sql, Scope.of(alias, tables[name.lower()], qualified=qualified)
    if node["type"] == "SUBQUERY":
        sql, columns = translate_query(node["subquery"]["node"], tables)
        alias = node.get("alias", f"subquery_{node['query_location']}")
        scope = Scope.of(alias, columns, qualified=qualified)
        return f"(\n{indented(sql)}\n) as {name_of(alias)}", scope
    if node["type"] != "JOIN":
        refuse(f"{node['type'].lower().replace('_', ' ')} in FROM")
    return _join(node, tables)


def _join(node: Node, tables: Mapping[str, Columns]) -> tuple[str, Scope]:
    kind = node["join_type"] if node["ref_type"] == "REGULAR" else node["ref_type"]
    if kind not in ("LEFT", "INNER", "CROSS") or node["right"]["type"] == "JOIN":
        refuse(f"this {kind} JOIN")
    left_sql, left = _from(node["left"], tables, qualified=True)
    right_sql, right = _from(node["right"], tables, qualified=True)
    keys = [name.lower() for name in node.get("using_columns", [])]
    added = [(name, value) for name, value in right.star if name not in keys]
    scope = replace(left, star=left.star + added, tables=left.tables | right.tables)
    tests = [compare("=", left.resolve([key]), right.resolve([key])) for key in keys]
    if "condition" in node:
        tests.append(cast(translate(node["condition"], scope.resolve), "boolean"))
    on = f" on {' and '.join(test.sql for test in tests)}" if tests else ""
    return f"{left_sql}\n{kind.lower() if tests else 'cross'} join {right_sql}{on}", scope
