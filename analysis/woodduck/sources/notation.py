"""Make each column's rule. Decimal marks and date orders may come from its neighbours."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from woodduck.sources import dates, numbers
from woodduck.sources.loading import Input
from woodduck.sources.names import words
from woodduck.sources.rules import Kind, Rule
from woodduck.sources.survey import Survey

_HOUR_WORDS = {"h", "hh", "hour", "hours", "hr", "hrs"}
_MINUTE_WORDS = {"min", "mins", "minutes", "sec", "secs", "seconds", "ss", "lap", "pace", "song"}


@dataclass(frozen=True)
class Wanted:
    """A column to be read as something other than text; in new rows, with its training rule."""

    found: Survey
    kind: Kind
    trained: Rule | None = None
    # A date's format, or how a duration such as 3:45 reads, where that is known.
    spelling: str | None = None


def settle(source: Input, wanted: list[Wanted], plain: Mapping[str, str]) -> dict[str, Rule]:
    """Return a rule for each wanted column. `plain` has the types of those that need none."""
    mark = _only(decimal_marks(source, [w.found for w in wanted if w.kind == "number"], plain))
    ordered = [each for each in wanted if each.kind == "date" and not each.spelling]
    order = _only(dates.proven_order(each.found.dates) for each in ordered)

    def rule(each: Wanted) -> Rule:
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

    return {each.found.column.name: rule(each) for each in wanted}


def decimal_marks(
    source: Input, surveys: Sequence[Survey], plain: Mapping[str, str]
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
