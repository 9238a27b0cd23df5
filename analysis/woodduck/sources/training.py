"""Read the table to learn from: type each column over all its rows, and create `source`."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from woodduck.errors import WoodduckError
from woodduck.sources import accounts, kinds, names, remarks
from woodduck.sources.conversion import convert, fold
from woodduck.sources.identity import Data
from woodduck.sources.loading import Column, Input, opened
from woodduck.sources.notation import Wanted, settle
from woodduck.sources.rules import Reading, Rule, kind_of
from woodduck.sources.survey import Survey, free_text, plain_types, survey
from woodduck.warehouse import Database, comment

if TYPE_CHECKING:
    from woodduck.config.reading import ReadingSettings


@dataclass
class Typing:
    """Each column's rule, and the least SQL that applies it to these rows."""

    rules: dict[str, Rule] = field(default_factory=dict)
    sql: dict[str, str] = field(default_factory=dict)
    merged: list[str] = field(default_factory=list)  # Levels were joined in these columns.
    doubtful: set[str] = field(default_factory=set)  # Some values of these may not convert.

    def add(self, column: Column, rule: Rule, sql: str | None = None) -> None:
        self.rules[column.name] = rule
        self.sql[column.name] = sql or convert(rule, column.text)


def read_source(
    db: Database, data: Data, settings: ReadingSettings, *, target: str | None = None
) -> Reading:
    """Create the table `source`: `_row`, then the input's columns, typed."""
    with opened(db, data, settings, expected_names=[target] if target else []) as source:
        target = names.find_target(target, source.raw.headers, source=source.name) if target else ""
        if not source.count:
            raise WoodduckError(f"{source.name} has column names but no rows to learn from.")
        typing = _type_columns(source)
        rules = {column.name: typing.rules[column.name] for column in source.columns}
        unconverted = accounts.count_unconverted(
            source,
            {
                column: (rules[column.name].type, typing.sql[column.name])
                for column in source.columns
                if column.name in typing.doubtful
            },
        )
        source.copy_to("source", {name: typing.sql[name] for name in rules})
        comment(db, "source", "One row per input row.", {"_row": "Place in the input, from 0."})
        accounts.record(source, unconverted)
    findings = [
        *source.findings,
        *(remarks.unconverted(u, source.name, warning=u.name == target) for u in unconverted),
        *remarks.notations(rules, typing.merged),
    ]
    encoding = source.raw.encoding
    is_legacy = encoding and not encoding.lower().startswith("utf")
    headers = tuple(source.raw.headers)
    return Reading(target, rules, encoding if is_legacy else None, findings, headers)


def _type_columns(source: Input) -> Typing:
    known = [column.name for column in source.columns]
    forced = {
        names.find_column(name, known, role="--type column", source=source.name): type
        for name, type in source.job.settings.types.items()
    }
    typing = Typing()
    texts = []
    for column in source.columns:
        if column.name in forced or kind_of(column.type) == "text":
            texts.append(column)
        else:
            typing.add(column, *_kept_type(column))
    free = [column for column in texts if column.name not in forced]
    plain = plain_types(source, free)
    for column in free:
        # Numbers under a name like "date" may be a spreadsheet's days.
        if kinds.is_named_date(column.name) and plain.get(column.name) in ("BIGINT", "DOUBLE"):
            del plain[column.name]
        elif column.name in plain:
            typing.add(column, Rule(plain[column.name]))
    for column in free_text(source, [column for column in free if column.name not in plain]):
        typing.add(column, Rule("VARCHAR"))
    surveys = survey(source, [column for column in texts if column.name not in typing.rules])
    _type_surveyed(source, surveys, forced, plain, typing)
    return typing


def _kept_type(column: Column) -> tuple[Rule, str]:
    """Times with a zone become UTC, which is the connection's zone."""
    kind = kind_of(column.type)
    if kind not in ("date", "time") or column.type == "DATE":
        return Rule(column.type), column.slot
    type = "TIMESTAMP" if kind == "date" else "TIME"
    has_zone = kind == "date" and "ZONE" in column.type
    return Rule(type, formatted=has_zone), f"cast({column.slot} as {type})"


def _type_surveyed(
    source: Input,
    surveys: list[Survey],
    forced: dict[str, str],
    plain: dict[str, str],
    typing: Typing,
) -> None:
    wanted = []
    for found in surveys:
        name = found.column.name
        kind = kind_of(forced[name]) if name in forced else kinds.find_kind(found)
        if kind == "text":
            _add_text(found, typing, merges_case=name not in forced)
        else:
            wanted.append(Wanted(found, kind))
    rules = settle(source, wanted, plain)
    for each in wanted:
        column = each.found.column
        rule = rules[column.name]
        if forced.get(column.name) == "BIGINT" and rule.type != "BIGINT":
            raise WoodduckError(
                f"Column {column.name!r} of {source.name} holds more than whole numbers, and "
                f"woodduck rounds nothing. Give --type {column.name}=number."
            )
        typing.add(column, replace(rule, type=forced.get(column.name, rule.type)))
        fitting = kinds.numbers(each.found, rule.unit) if each.kind == "number" else []
        if sum(tally.rows for tally in fitting) < each.found.filled:
            typing.doubtful.add(column.name)


def _add_text(found: Survey, typing: Typing, *, merges_case: bool) -> None:
    rule = kinds.text_rule(found, merges_case=merges_case)
    column = found.column
    levels = {fold(level): level for level in rule.levels}
    if any(levels.get(fold(value), value) != value for value in found.values):
        typing.merged.append(column.name)
        typing.add(column, rule)
    elif found.rows("blank", "non_finite") or any(tally.untidy for tally in found.tallies):
        typing.add(column, rule, convert(replace(rule, levels=(), digits=0), column.text))
    else:
        typing.add(column, rule, column.text)
