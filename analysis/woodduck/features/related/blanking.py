"""Rewrite a step so that a lookup's dates after a row's moment, and what they bring, are blank.

A lookup is joined by its name, and one key may have rows at many moments. So no view of it can do
this: each use of such a column is wrapped in a test against the moment of the row at hand.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from woodduck import sqltext
from woodduck.errors import WoodduckError
from woodduck.features.steps import PAST, SOURCE, Step, tables_read
from woodduck.related.later import lies_ahead
from woodduck.related.pairs import as_known
from woodduck.related.tables import RelatedTable, Relations
from woodduck.sqltext import Node, identifier
from woodduck.warehouse import Database

# The lookups that a SELECT can name, by alias.
_Lookups = dict[str, RelatedTable]


@dataclass
class Blanked:
    sql: str
    # The lookups with a date that is read where no row's moment is at hand.
    unplaced: set[str] = field(default_factory=set)


def blank_later_dates(step: Step, relations: Relations) -> Blanked:
    dated = {n for n in step.related & relations.tables.keys() if relations.tables[n].dates}
    if not (dated and relations.as_of):
        return Blanked(step.sql)
    tree = sqltext.parse_select(step.sql, file=step.file)
    lookups = {
        id(node): relations.tables[name]
        for node in tables_read(tree)
        if (name := node.get("table_name", "").lower()) in step.related
        and "schema_name" not in node
    }
    rewriter = _Rewriter(step.sql, relations.as_of, lookups, _hides_source(tree))
    rewriter.visit(tree, {}, None)
    return Blanked(sqltext.rewritten(step.sql, rewriter.edits), rewriter.unplaced)


def refuse_unplaced_dates(db: Database, steps: Sequence[Step], relations: Relations) -> None:
    for step in steps:
        for name in sorted(blank_later_dates(step, relations).unplaced):
            table = relations.tables[name]
            ahead = (d for d in table.dates if lies_ahead(db, table, d, str(relations.as_of)))
            if date := next(ahead, None):
                raise WoodduckError(
                    f"{step.file}: {name}.{date} lies after some rows' moments, so it is blanked "
                    f"row by row. Name the columns of {name} in the SELECT that joins it to "
                    f"{SOURCE} or to a table of {PAST}, and plainly: not in a subquery of its own, "
                    "in USING, or before a dot."
                )


@dataclass
class _Rewriter:
    sql: str
    as_of: str
    # By the id of the node that reads each.
    tables: dict[int, RelatedTable]
    hides_source: bool
    # The moment at hand in each table of a FROM clause, by the id of its node.
    moments: dict[int, str | None] = field(default_factory=dict)
    edits: list[tuple[Node, str]] = field(default_factory=list)
    unplaced: set[str] = field(default_factory=set)

    def visit(self, node: Any, lookups: _Lookups, moment: str | None, name: str = "") -> None:
        """`name` is set for an item of a SELECT list, which must keep its own."""
        if isinstance(node, list):
            for item in node:
                self.visit(item, lookups, moment)
        elif not isinstance(node, dict):
            return
        elif node.get("type") == "SELECT_NODE":
            self._select(node, lookups, moment)
        elif node.get("class") == "COLUMN_REF":
            self._column(node, lookups, moment, name)
        elif node.get("class") in ("STAR", "POSITIONAL_REFERENCE"):
            self._star(node, lookups, moment if name else None)
        elif node.get("type") == "PIVOT":
            self.unplaced |= {
                self.tables[id(n)].name for n in sqltext.walk(node) if id(n) in self.tables
            }
        else:
            self._refuse_named(_unwrappable(node, lookups), lookups)
            self.visit(list(node.values()), lookups, self.moments.get(id(node), moment))

    def _refuse_named(self, names: Collection[str], lookups: _Lookups) -> None:
        for table in lookups.values():
            if any(column.lower() in names for column in table.known_from):
                self.unplaced.add(table.name)

    def _select(self, node: Node, outer: _Lookups, moment: str | None) -> None:
        self.visit(node.get("cte_map"), {}, None)
        joined = list(_joined(node["from_table"]))
        own = {_alias(one): self.tables[id(one)] for one in joined if id(one) in self.tables}
        for table in (one for one in joined if id(one) in self.tables):
            if "column_name_alias" in table:
                self.unplaced.add(self.tables[id(table)].name)
        others = [one for one in joined if id(one) not in self.tables]
        lookups = own | {alias: table for alias, table in outer.items() if alias not in own}
        for place, one in enumerate(others):
            # A subquery can name only the tables to its left.
            self.moments[id(one)] = self._moment(others[:place]) or moment
        moment = self._moment(others) or moment
        for item in node["select_list"]:
            own_name = "" if item.get("alias") else item.get("column_names", ["*"])[-1]
            self.visit(item, own if item["class"] == "STAR" else lookups, moment, own_name)
        clauses = [value for key, value in node.items() if key not in ("cte_map", "select_list")]
        self.visit(clauses, lookups, moment)

    def _moment(self, tables: Sequence[Node]) -> str | None:
        column, tables = identifier(self.as_of), list(filter(_may_have_rows, tables))
        if self.hides_source or not tables:
            return None
        for table in tables:
            if table.get("table_name", "").lower() == SOURCE and "column_name_alias" not in table:
                return f"{identifier(_alias(table))}.{column}::timestamp"
        row = f"{identifier(_alias(tables[0]))}._row"
        return f"(select _own.{column}::timestamp from {SOURCE} as _own where _own._row = {row})"

    def _column(self, node: Node, lookups: _Lookups, moment: str | None, name: str) -> None:
        *owner, last = (part.lower() for part in node["column_names"])
        for alias, table in lookups.items():
            column = next((c for c in table.known_from if c.lower() == last), None)
            if not owner and last == alias and last not in map(str.lower, table.types):
                self.unplaced.add(table.name)
            if not column or owner[-1:] not in ([], [alias]):
                continue
            if not moment:
                self.unplaced.add(table.name)
                return
            value = as_known(
                table, column, sqltext.text_of(self.sql, node), identifier(alias), moment
            )
            self.edits.append((node, f"{value} as {identifier(name)}" if name else value))
            return

    def _star(self, node: Node, lookups: _Lookups, moment: str | None) -> None:
        only = node.get("relation_name", "").lower()
        left_out = {name.lower() for name in node.get("exclude_list", [])}
        covered = [
            (alias, table, column)
            for alias, table in lookups.items()
            for column in table.known_from
            if only in ("", alias) and column.lower() not in left_out
        ]
        is_plain = node["class"] == "STAR" and self._is_written(node)
        is_plain &= not any(map(node.get, ("columns", "replace_list", "rename_list")))
        if not (covered and moment and is_plain):
            self.unplaced |= {table.name for _, table, _ in covered}
            return
        values = []
        for alias, table, column in covered:
            owner, name = identifier(alias), identifier(column)
            values.append(f"{as_known(table, column, f'{owner}.{name}', owner, moment)} as {name}")
        star = sqltext.text_of(self.sql, node)
        self.edits.append((node, f"{star} replace ({', '.join(values)})"))

    def _is_written(self, star: Node) -> bool:
        """A query that opens with FROM has a star that is not in its text."""
        text = sqltext.text_of(self.sql, star) if "query_location" in star else ""
        before, found, _ = text.partition("*")
        return bool(found) and before[-1:] in ("", ".")


def _hides_source(tree: Node) -> bool:
    ctes = (cte for node in sqltext.walk(tree) for cte in node.get("cte_map", {}).get("map", []))
    return any(cte["key"].lower() == SOURCE for cte in ctes)


def _may_have_rows(table: Node) -> bool:
    """Whether a table can be named, and may have a `_row` that tells the moment."""
    items = table.get("subquery", {}).get("node", {}).get("select_list", [])
    names = (item.get("alias") or item.get("column_names", [item["class"]])[-1] for item in items)
    return bool(_alias(table)) and (not items or not {"_row", "STAR"}.isdisjoint(names))


def _unwrappable(node: Node, lookups: _Lookups) -> set[str]:
    """The columns that a node reads with no expression of their own, as closed.year() does."""
    if node.get("ref_type") == "NATURAL":
        return {column.lower() for table in lookups.values() for column in table.known_from}
    return {name.lower() for name in (*node.get("using_columns", []), *sqltext.receiver(node))}


def _joined(node: Node) -> Iterator[Node]:
    if node["type"] == "JOIN":
        yield from _joined(node["left"])
        yield from _joined(node["right"])
    elif node["type"] in ("BASE_TABLE", "SUBQUERY"):
        yield node


def _alias(table: Node) -> str:
    return str(table.get("alias") or table.get("table_name", "")).lower()
