"""Type each column of the rows to learn from, over all its values."""

from dataclasses import dataclass, field, replace

from woodduck.errors import WoodduckError
from woodduck.findings import Finding
from woodduck.sources import dates, kinds, names, numbers, remarks
from woodduck.sources.conversion import convert, fold
from woodduck.sources.loading import Column, Input
from woodduck.sources.notation import Wanted, decimal_marks, settle
from woodduck.sources.remarks import NearMiss
from woodduck.sources.rules import Rule, kind_of
from woodduck.sources.survey import Survey, examples_of, free_text, plain_types, rows_of, survey

_DURATIONS = {"DURATION": None, "H:MM": "h:mm", "M:SS": "m:ss"}


@dataclass
class Typing:
    """Each column's rule, and the least SQL that applies it to these rows."""

    rules: dict[str, Rule] = field(default_factory=dict)
    sql: dict[str, str] = field(default_factory=dict)
    merged: list[str] = field(default_factory=list)  # Levels were joined in these columns.
    two_part: list[str] = field(default_factory=list)  # These have durations such as 3:45.
    doubtful: set[str] = field(default_factory=set)  # Some values of these may not convert.
    near_misses: list[NearMiss] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def add(self, column: Column, rule: Rule, sql: str | None = None) -> None:
        self.rules[column.name] = rule
        self.sql[column.name] = sql or convert(rule, column.text)


def type_columns(source: Input, target: str) -> Typing:
    known = [column.name for column in source.columns]
    forced = {
        names.find_column(name, known, role="--type column", source=source.name): type
        for name, type in source.job.settings.types.items()
    }
    typing = Typing()
    for column in source.columns:
        if column.name not in forced and kind_of(column.type) != "text":
            typing.add(column, *_kept_type(column))
    free = [c for c in source.columns if c.name not in forced and c.name not in typing.rules]
    plain = plain_types(source, free)
    for column in free:
        # Numbers under a name like "date" may be a spreadsheet's days.
        if dates.is_named_date(column.name) and plain.get(column.name) in ("BIGINT", "DOUBLE"):
            del plain[column.name]
        elif column.name in plain:
            typing.add(column, Rule(plain[column.name]))
    for column in free_text(source, [column for column in free if column.name not in plain]):
        typing.add(column, Rule("VARCHAR", narrow=True))
    surveys = survey(source, [c for c in source.columns if c.name not in typing.rules])
    wanted = _add_texts(source, surveys, forced, plain, typing, target)
    rules = settle(source, wanted, plain)
    for each in wanted:
        name = each.found.column.name
        rule = _as_forced(source, name, rules[name], forced.get(name))
        _add_wanted(each, rule, typing, is_target=name == target)
    return typing


def _kept_type(column: Column) -> tuple[Rule, str]:
    """Times with a zone become UTC, which is the connection's zone."""
    kind = kind_of(column.type)
    if column.type == "INTERVAL":
        return Rule("DOUBLE", formatted=True, duration="h:mm"), f"epoch({column.slot})"
    if kind not in ("date", "time") or column.type == "DATE":
        return Rule(column.type), column.slot
    type = "TIMESTAMP" if kind == "date" else "TIME"
    has_zone = kind == "date" and "ZONE" in column.type
    return Rule(type, formatted=has_zone), f"cast({column.slot} as {type})"


def _add_texts(
    source: Input,
    surveys: list[Survey],
    forced: dict[str, str],
    plain: dict[str, str],
    typing: Typing,
    target: str,
) -> list[Wanted]:
    """Add the columns that hold text, and return the others."""
    stored = source.raw.stored_fractions or any(c.type == "DOUBLE" for c in source.columns)
    has_points = bool(stored) or "point" in decimal_marks(source, surveys, plain)
    has_points &= not source.raw.semicolons and source.job.settings.decimal != "comma"
    wanted = []
    for found in surveys:
        name = found.column.name
        if name in forced:
            kind: Wanted | NearMiss | None = _forced_kind(found, forced[name])
        else:
            kind = kinds.find_kind(found, kinds.Context(name == target, has_points))
        if isinstance(kind, Wanted):
            wanted.append(kind)
            continue
        _add_text(found, typing, merges_case=name not in forced)
        if kind:
            typing.near_misses.append(kind)
    return wanted


def _forced_kind(found: Survey, type: str) -> Wanted | None:
    if "%" in type:
        return Wanted(found, "date", spelling=type)
    if type in _DURATIONS:
        return Wanted(found, "duration", spelling=_DURATIONS[type])
    if kind_of(type) == "date" and found.rows("date_like") > found.rows("moment"):
        return Wanted(found, "date", spelling=dates.fitting_format(found, found.filled / 2))
    return None if type == "VARCHAR" else Wanted(found, kind_of(type))


def _as_forced(source: Input, name: str, rule: Rule, type: str | None) -> Rule:
    if type == "BIGINT" and rule.type != "BIGINT":
        raise WoodduckError(
            f"Column {name!r} of {source.name} holds more than whole numbers, and woodduck rounds "
            f"nothing. Give {remarks.type_option(name, 'number')}."
        )
    return rule if not type or "%" in type or type in _DURATIONS else replace(rule, type=type)


def _add_wanted(wanted: Wanted, rule: Rule, typing: Typing, *, is_target: bool) -> None:
    found, name = wanted.found, wanted.found.column.name
    typing.add(found.column, rule)
    if rule.duration and found.ask(r"bool_or(regexp_full_match(value, '[^:]*:[^:]*'))")[0]:
        typing.two_part.append(name)
    amounts = numbers.find_amounts(found)
    if wanted.kind != "number" or rows_of(amounts.tallies) < found.filled:
        typing.doubtful.add(name)
    if rule.bounds:
        bounds = amounts.marked("bound")
        rows, example = rows_of(bounds), examples_of(bounds)[0]
        typing.findings.append(remarks.bounds(name, rows, example, warning=is_target))


def _add_text(found: Survey, typing: Typing, *, merges_case: bool) -> None:
    rule = kinds.text_rule(found, merges_case=merges_case)
    column = found.column
    levels = {fold(level): level for level in rule.levels}
    if any(levels.get(fold(value), value) != value for value in found.values):
        typing.merged.append(column.name)
        typing.add(column, rule)
    elif found.rows("blank", "non_finite") or found.is_untidy:
        typing.add(
            column,
            rule,
            convert(replace(rule, levels=(), digits=0, narrow=found.is_untidy), column.text),
        )
    else:
        typing.add(column, rule, column.text)
