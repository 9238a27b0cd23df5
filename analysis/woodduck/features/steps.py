"""A study's SQL files: what each reads, whether it learns or applies, and their order."""

import graphlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

from woodduck import sqltext
from woodduck.errors import WoodduckError, did_you_mean, first_few
from woodduck.related.tables import RelatedTable, Relations
from woodduck.sqltext import Node
from woodduck.warehouse import documented_tables
from woodduck.warehouse.schema import FORECAST_SCHEMA, PANEL_TABLES

SOURCE, FEATURES, TRAIN, PAST = "source", "features", "train", "past"
# These take a table's name as an argument, which would hide it from the rules below.
_HIDING_FUNCTIONS = {
    "query",
    "query_table",
    "json_execute_serialized_sql",
    "histogram",
    "histogram_values",
}
_Tables = Mapping[str, RelatedTable]


@dataclass(frozen=True)
class Step:
    """Names of steps are held in lower case, as DuckDB ignores case."""

    name: str
    file: str
    sql: str
    tree: Node
    reads: frozenset[str]
    # The steps that it reads as train.<step>.
    trains_on: frozenset[str]
    learns: bool
    # Whether it reads the target, or a table that does.
    sees_target: bool
    reads_files: bool
    # The related tables that it reads: as past.orders or, for one with no time, by name.
    related: frozenset[str] = frozenset()

    @property
    def files(self) -> Iterator[str]:
        """The texts that could name a file that it reads."""
        for table in tables_read(self.tree):
            for node in sqltext.walk(table):
                is_string = node.get("kind") == "STRING"
                if text := node.get("table_name") or (is_string and node.get("text")):
                    yield text

    @property
    def meaning(self) -> str:
        """The comment that the file opens with."""
        opening = re.match(r"(?:\s*--.*\n)+", self.sql)
        words = re.sub(r"(?m)^\s*--", "", opening[0]).split() if opening else []
        return " ".join(words) or f"Made by {self.file}."


@dataclass
class _References:
    plain: set[str] = field(default_factory=set)
    trained: set[str] = field(default_factory=set)
    related: set[str] = field(default_factory=set)
    reads_files: bool = False


def parse_steps(
    texts: Mapping[str, str],
    *,
    target: str | Sequence[str],
    forecasts: bool = False,
    relations: Relations | None = None,
) -> list[Step]:
    """Check one SELECT per name, and put them in an order that can run."""
    targets = [target] if isinstance(target, str) else target
    tables = relations.tables if relations else {}
    files = _file_names(texts, forecasts, tables)
    sql = {name.lower(): text for name, text in texts.items()}
    trees = {name: sqltext.parse_select(sql[name], file=file) for name, file in files.items()}
    reads = {
        name: _references(tree, files[name], files, forecasts, tables)
        for name, tree in trees.items()
    }
    graph = {name: sorted((read.plain | read.trained) - {SOURCE}) for name, read in reads.items()}
    try:
        order = list(graphlib.TopologicalSorter(dict(sorted(graph.items()))).static_order())
    except graphlib.CycleError as error:
        cycle = " reads ".join(files[name] for name in reversed(error.args[1]))
        message = f"The steps form a cycle: {cycle}. Remove one of these references."
        raise WoodduckError(message) from None

    steps: dict[str, Step] = {}
    for name in order:
        plain, trained, related = reads[name].plain, reads[name].trained, reads[name].related
        applied = sorted(read for read in plain if read == SOURCE or not steps[read].learns)
        # A lookup is read again for new rows, unless the step joins it to training rows.
        applied += sorted(read for read in related if not trained or read not in tables)
        step = Step(
            name=name,
            file=files[name],
            sql=sql[name],
            tree=trees[name],
            reads=frozenset(plain),
            trains_on=frozenset(trained),
            learns=not applied,
            sees_target=bool(trained and any(_names_target(trees[name], one) for one in targets))
            or any(steps[read].sees_target for read in graph[name]),
            reads_files=reads[name].reads_files,
            related=frozenset(related),
        )
        _check_rules(step, applied, steps)
        steps[name] = step
    return list(steps.values())


def needed_for(names: Sequence[str], steps: Sequence[Step], *, learned: bool) -> list[Step]:
    """Return the named steps and those they read, in order. `learned` tables end the search."""
    wanted = set(names)
    for step in reversed(steps):
        if step.name in wanted and not (learned and step.learns):
            wanted |= step.reads | step.trains_on
    return [step for step in steps if step.name in wanted]


def frozen_steps(steps: Sequence[Step]) -> list[Step]:
    """The steps that no training row shapes."""
    frozen: dict[str, Step] = {}
    for step in steps:
        if step.learns and not step.trains_on and step.reads <= frozen.keys():
            frozen[step.name] = step
    return list(frozen.values())


def _file_names(texts: Mapping[str, str], forecasts: bool, tables: _Tables) -> dict[str, str]:
    taken = {SOURCE, TRAIN} | {table.name for table in documented_tables()}
    taken |= {name for name, table in tables.items() if table.kind != "events"}
    if forecasts:
        taken |= {*PANEL_TABLES, *(table.name for table in documented_tables(FORECAST_SCHEMA))}
    files: dict[str, str] = {}
    for name in texts:
        if name.lower() in taken:
            raise WoodduckError(f"{name}.sql: woodduck has a table of that name. Rename the file.")
        if name.lower() in files:
            raise WoodduckError(f"{name}.sql and {files[name.lower()]} make one table. Rename one.")
        files[name.lower()] = f"{name}.sql"
    if FEATURES not in files:
        raise WoodduckError(
            "The study has SQL steps but no features.sql. Add it as the last step: "
            "one SELECT with _row and the columns that models should read."
        )
    return files


def _references(
    tree: Node, file: str, files: Mapping[str, str], forecasts: bool, tables: _Tables
) -> _References:
    found = _References()
    for table in tables_read(tree):
        if table["type"] == "TABLE_FUNCTION":
            function = table["function"]["function_name"].lower()
            if function in _HIDING_FUNCTIONS:
                _refuse(file, f"{function}() can't be used in FROM. Name the table itself there.")
            found.reads_files |= function not in sqltext.PURE_FUNCTIONS
            continue
        *schema, name = (part.lower() for part in table["qualified_name"]["path"])
        if tables and (schema == [PAST] or (name in tables and name not in files)):
            found.related.add(_related_name(file, schema, name, tables))
            continue
        _check_schema(file, schema, name, forecasts)
        if name == SOURCE or name in files:
            (found.trained if schema == [TRAIN] else found.plain).add(name)
        elif "." in name and not schema:
            found.reads_files = True
        else:
            hint = did_you_mean(name, [SOURCE, *files, *tables])
            _refuse(
                file,
                f"there is no step named {name!r}.{hint or ' The input table is called source.'}",
            )
    return found


def _related_name(file: str, schema: list[str], name: str, tables: _Tables) -> str:
    if name not in tables:
        hint = did_you_mean(name, tables) or f" The study has {first_few(list(tables))}."
        _refuse(file, f"there is no related table named {name!r}.{hint}")
    if tables[name].kind != "events":
        if schema:
            _refuse(file, f"{name} has no time. Join it by its name, without {schema[0]}.")
        return name
    if schema != [PAST]:
        _refuse(
            file,
            f"{name} has a time, so a row may see only its earlier events. Read them from "
            f"past.{name}, which pairs each _row with those, and gives their _age:\n"
            f"    select _row, count(*) as recent from past.{name}\n"
            "    where _age <= interval 90 day group by _row",
        )
    return f"{PAST}.{name}"


def _check_schema(file: str, schema: list[str], name: str, forecasts: bool) -> None:
    if forecasts and schema and [*schema, name] != [PAST, SOURCE]:
        allowed = "source, other steps and past.source, which has the series' earlier rows"
        _refuse(file, f"a forecast's step reads only {allowed}, not {schema[0]}.{name}.")
    if not forecasts and schema not in ([], [TRAIN]):
        hint = " Only a forecast and related tables have a past." if schema == [PAST] else ""
        _refuse(
            file, f"a step reads only source, other steps and train.<step>, not {schema[0]}.{hint}"
        )


def tables_read(node: Any, ctes: frozenset[str] = frozenset()) -> Iterator[Node]:
    """Yield the tables and table functions under a node, but not references to its CTEs."""
    if isinstance(node, list):
        for item in node:
            yield from tables_read(item, ctes)
    if not isinstance(node, dict):
        return
    if "cte_name" in node:
        ctes |= {node["cte_name"].lower()}
    for cte in node.get("cte_map", {}).get("map", []):
        yield from tables_read(cte["value"], ctes)
        ctes |= {cte["key"].lower()}
    if node.get("type") == "TABLE_FUNCTION" or (
        node.get("type") == "BASE_TABLE"
        and ("schema_name" in node or node["table_name"].lower() not in ctes)
    ):
        yield node
    yield from tables_read([value for key, value in node.items() if key != "cte_map"], ctes)


def _names_target(tree: Node, target: str) -> bool:
    """Whether a query could read the target: by name, by a star, or as part of a whole row."""
    nodes = list(sqltext.walk(tree))
    tables = [node for node in nodes if node.get("schema_name", "").lower() == TRAIN]
    whole_rows = {(node.get("alias") or node["table_name"]).lower() for node in tables}
    renamed = any("column_name_alias" in table for table in tables)
    return renamed or any(_may_read(node, target.lower(), whole_rows) for node in nodes)


def _may_read(node: Node, target: str, whole_rows: set[str]) -> bool:
    named = [
        name.lower() for key in ("column_names", "using_columns") for name in node.get(key, [])
    ]
    return (
        target in named
        or not whole_rows.isdisjoint(named[-1:])
        or node.get("class") in ("STAR", "POSITIONAL_REFERENCE")
        or node.get("type") == "PIVOT"
        or node.get("ref_type") == "NATURAL"
    )


def _check_rules(step: Step, applied: Sequence[str], steps: Mapping[str, Step]) -> None:
    if applied and step.trains_on:
        _refuse(
            step.file,
            f"it reads both train.{min(step.trains_on)} and {applied[0]}. A step either learns "
            "(from train.* only) or applies. Move the part that reads train.* to a file of its "
            "own, and join that table here.",
        )
    if applied and step.reads_files:
        _refuse(
            step.file,
            f"it reads both {applied[0]} and a file. Read the file in a step of its own, which is "
            "stored with the model, and join that table here.",
        )
    for name in sorted(step.trains_on - {SOURCE}):
        if steps[name].learns:
            _refuse(step.file, f"{name} is a learned table. Read it as {name}, without train.")
    if step.name == FEATURES and step.learns:
        _refuse(step.file, "it must make a row for every input row. Read source, not train.source.")


def _refuse(file: str, reason: str) -> NoReturn:
    raise WoodduckError(f"{file}: {reason}")
