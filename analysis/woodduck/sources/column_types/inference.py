"""Make each column's rule. Decimal marks and date orders may come from its neighbours."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from woodduck.errors import WoodduckError
from woodduck.findings import Finding
from woodduck.sources import names
from woodduck.sources.column_types import dates, messages, numbers
from woodduck.sources.column_types.conversion import convert, fold
from woodduck.sources.column_types.detection import Requested, find_kind, text_rule
from woodduck.sources.column_types.messages import NearMiss, type_option
from woodduck.sources.column_types.spellings import Survey, free_text, plain_types, rows_of, survey
from woodduck.sources.names import words
from woodduck.sources.raw_table import OpenTable, RawColumn
from woodduck.sources.type_rules import Rule, kind_of

_DURATIONS = {"DURATION": None, "H:MM": "h:mm", "M:SS": "m:ss"}
_HOUR_WORDS = {"h", "hh", "hour", "hours", "hr", "hrs"}
_MINUTE_WORDS = {"min", "mins", "minutes", "sec", "secs", "seconds", "ss", "lap", "pace", "song"}


@dataclass
class Typing:
    """Each column's rule, and the least SQL that applies it to these rows."""

    rules: dict[str, Rule] = field(default_factory=dict)
    sql: dict[str, str] = field(default_factory=dict)
    merged: list[str] = field(default_factory=list)  # Levels were joined in these columns.
    two_part: list[str] = field(default_factory=list)  # These have durations such as 3:45.
    lossy: set[str] = field(default_factory=set)  # Some values of these may not convert.
    near_misses: list[NearMiss] = field(default_factory=list)
    bounds: list[Finding] = field(default_factory=list)

    def add(self, column: RawColumn, rule: Rule, sql: str | None = None) -> None:
        self.rules[column.name] = rule
        self.sql[column.name] = sql or convert(rule, column.text)

    def findings(self, rules: Mapping[str, Rule]) -> list[Finding]:
        notations = messages.notations(rules, self.merged, self.two_part)
        return [*self.bounds, *messages.near_misses(self.near_misses), *notations]

    def doubtful(self, columns: Sequence[RawColumn]) -> dict[RawColumn, tuple[str, str]]:
        """The type and SQL of each column that may lose values."""
        lossy = [column for column in columns if column.name in self.lossy]
        return {c: (self.rules[c.name].type, self.sql[c.name]) for c in lossy}


def type_columns(source: OpenTable, target: str) -> Typing:
    known = [column.name for column in source.columns]
    forced = {
        names.find_column(name, known, role="--type column", source=source.name): type
        for name, type in source.job.settings.types.items()
    }
    typing = Typing()
    plain = _add_evident(source, [c for c in source.columns if c.name not in forced], typing)
    surveys = survey(source, [c for c in source.columns if c.name not in typing.rules])
    has_points = _has_points(source, surveys, plain)
    wanted = []
    for found in surveys:
        name = found.column.name
        if name in forced:
            kind: Requested | NearMiss | None = _forced_kind(found, forced[name])
        else:
            kind = find_kind(found, is_target=name == target, has_points=has_points)
        if isinstance(kind, Requested):
            wanted.append(kind)
            continue
        _add_text(found, typing, merges_case=name not in forced)
        if kind:
            typing.near_misses.append(kind)
    for each, (column, rule) in zip(wanted, settle(source, wanted, plain).items(), strict=True):
        rule = _as_forced(source, column.name, rule, forced.get(column.name))
        _add_wanted(each, rule, typing, is_target=column.name == target)
    return typing


def _add_evident(source: OpenTable, columns: list[RawColumn], typing: Typing) -> dict[str, str]:
    """Add the columns that need no survey, and return the types of those that a cast reads."""
    for column in columns:
        if kind_of(column.type) != "text":
            typing.add(column, *_kept_type(column))
    texts = [column for column in columns if column.name not in typing.rules]
    plain = plain_types(source, texts)
    for column in texts:
        # Numbers under a name like "date" may be a spreadsheet's days.
        if dates.is_named_date(column.name) and plain.get(column.name) in ("BIGINT", "DOUBLE"):
            del plain[column.name]
        elif column.name in plain:
            typing.add(column, Rule(plain[column.name]))
    for column in free_text(source, [column for column in texts if column.name not in plain]):
        typing.add(column, Rule("VARCHAR", narrow=True))
    return plain


def _kept_type(column: RawColumn) -> tuple[Rule, str]:
    """Times with a zone become UTC, which is the connection's zone."""
    kind = kind_of(column.type)
    if column.type == "INTERVAL":
        return Rule("DOUBLE", formatted=True, duration="h:mm"), f"epoch({column.slot})"
    if kind not in ("date", "time") or column.type == "DATE":
        return Rule(column.type), column.slot
    type = "TIMESTAMP" if kind == "date" else "TIME"
    has_zone = kind == "date" and "ZONE" in column.type
    return Rule(type, formatted=has_zone), f"cast({column.slot} as {type})"


def _has_points(source: OpenTable, surveys: list[Survey], plain: Mapping[str, str]) -> bool:
    if source.raw.semicolons or source.job.settings.decimal == "comma":
        return False
    stored = source.raw.stored_fractions or any(c.type == "DOUBLE" for c in source.columns)
    return bool(stored) or "point" in decimal_marks(source, surveys, plain)


def _forced_kind(found: Survey, type: str) -> Requested | None:
    if "%" in type:
        return Requested(found, "date", spelling=type)
    if type in _DURATIONS:
        return Requested(found, "duration", spelling=_DURATIONS[type])
    if kind_of(type) == "date" and found.rows("date_like") > found.rows("moment"):
        return Requested(found, "date", spelling=dates.fitting_format(found, found.filled / 2))
    return None if type == "VARCHAR" else Requested(found, kind_of(type))


def _as_forced(source: OpenTable, name: str, rule: Rule, type: str | None) -> Rule:
    if type == "BIGINT" and rule.type != "BIGINT":
        raise WoodduckError(
            f"Column {name!r} of {source.name} holds more than whole numbers, and woodduck rounds "
            f"nothing. Give {type_option(name, 'number')}."
        )
    return rule if not type or "%" in type or type in _DURATIONS else replace(rule, type=type)


def _add_wanted(wanted: Requested, rule: Rule, typing: Typing, *, is_target: bool) -> None:
    found, name = wanted.found, wanted.found.column.name
    typing.add(found.column, rule)
    if rule.duration and found.ask(r"bool_or(regexp_full_match(value, '[^:]*:[^:]*'))")[0]:
        typing.two_part.append(name)
    amounts = numbers.find_amounts(found)
    if wanted.kind != "number" or rows_of(amounts.tallies) < found.filled:
        typing.lossy.add(name)
    if rule.bounds:
        typing.bounds.append(messages.bounds(name, amounts.marked("bound"), warning=is_target))


def _add_text(found: Survey, typing: Typing, *, merges_case: bool) -> None:
    rule = text_rule(found, merges_case=merges_case)
    column = found.column
    levels = {fold(level): level for level in rule.levels}
    if any(levels.get(fold(value), value) != value for value in found.values):
        typing.merged.append(column.name)
        typing.add(column, rule)
    elif found.rows("blank", "non_finite") or found.is_untidy:
        tidying = replace(rule, levels=(), digits=0, narrow=found.is_untidy)
        typing.add(column, rule, convert(tidying, column.text))
    else:
        typing.add(column, rule, column.text)


def settle(
    source: OpenTable, wanted: list[Requested], plain: Mapping[str, str]
) -> dict[RawColumn, Rule]:
    """Return a rule for each wanted column. `plain` has the types of those that need none."""
    mark = _only(decimal_marks(source, [w.found for w in wanted if w.kind == "number"], plain))
    ordered = [each for each in wanted if each.kind == "date" and not each.spelling]
    order = _only(dates.proven_order(each.found.dates) for each in ordered)

    def rule(each: Requested) -> Rule:
        found = each.found
        if each.kind == "number":
            return numbers.number_rule(source, found, each.trained, mark)
        if each.kind == "date" and each.spelling:
            return dates.format_rule(found, each.spelling)
        if each.kind == "date":
            return dates.date_rule(source, found, each.trained, order)
        if each.kind == "time":
            return Rule("TIME", formatted=True, narrow=found.is_untidy)
        duration = each.spelling or _two_part_reading(found)
        return Rule("DOUBLE", formatted=True, duration=duration, narrow=found.is_untidy)

    return {each.found.column: rule(each) for each in wanted}


def decimal_marks(
    source: OpenTable, surveys: Sequence[Survey], plain: Mapping[str, str]
) -> set[str | None]:
    marks = {numbers.proven_mark(found) for found in surveys}
    stored = source.raw.stored_fractions
    if any(plain.get(c.name) == "DOUBLE" and c.slot not in stored for c in source.columns):
        marks.add("point")
    return marks


def _only(choices: Iterable[str | None]) -> str | None:
    known = set(choices) - {None}
    return known.pop() if len(known) == 1 else None


def _two_part_reading(found: Survey) -> str:
    """3:45 has hours as a clock does, unless its column's name or other values say otherwise."""
    own = set(words(found.column.name))
    if own & _HOUR_WORDS:
        return "h:mm"
    signs = r"^\d+:\d\d(:\d\d|\.\d)|^(2[5-9]|[3-9]\d|\d{3}):"
    [has_seconds] = found.ask(f"bool_or(regexp_matches(value, '{signs}'))")
    return "m:ss" if has_seconds or own & _MINUTE_WORDS else "h:mm"
