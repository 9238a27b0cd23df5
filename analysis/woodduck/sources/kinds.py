"""Decide from its survey whether a column holds numbers, dates, times or text."""

import re
from collections import Counter

from woodduck.sources import patterns
from woodduck.sources.conversion import fold, missing_pattern
from woodduck.sources.rules import Kind, Rule
from woodduck.sources.survey import MOST_SPELLINGS, Survey, Tally

_MOST_STRAY_SHARE = 0.05
_MOST_LEVELS = 100
# Among this few numbers, "5+" is a level and "36 months" a label.
_FEW_NUMBERS = 10
_NUMBER_SHAPES = (
    *("whole", "code", "long", "point", "comma"),
    *("point_whole", "comma_whole", "two_way_point", "two_way_comma"),
)
_DATE_NAME = re.compile(
    r"(?<![A-Za-z])(?i:date(time)?|datum|fecha|timestamp|^day$|at$)(?![a-z])|[a-z]Date(?![a-z])"
)
_REGIONS = {"EU", "EMEA", "APAC", "LATAM"}


def is_named_date(name: str) -> bool:
    return bool(_DATE_NAME.search(name))


def find_kind(found: Survey) -> Kind:
    if not found.filled:
        return "text"
    if is_named_date(found.column.name) and day_numbers(found) == found.filled:
        return "date"
    if found.rows("time") == found.filled:
        return "time"
    if _nearly_all(found, found.of("moment")):
        # Part numbers can look like dates until they are read.
        real = max(found.dates.fitting.values())
        return "date" if real >= (1 - _MOST_STRAY_SHARE) * found.filled else "text"
    return "number" if _holds_numbers(found) else "text"


def day_numbers(found: Survey) -> int:
    return sum(tally.day_numbers for tally in found.tallies)


def _nearly_all(found: Survey, fitting: list[Tally]) -> bool:
    strays = [t for t in found.tallies if t not in fitting + found.of("blank", "non_finite")]
    return (
        sum(tally.rows for tally in strays) <= _MOST_STRAY_SHARE * found.filled
        and sum(tally.spellings for tally in strays) <= MOST_SPELLINGS
    )


def find_unit(found: Survey) -> str:
    """A sign counts wherever it stands; a word only if most of the numbers have it."""
    units: Counter[str] = Counter()
    for tally in found.of(*_NUMBER_SHAPES):
        units[tally.unit] += tally.rows
    common = (
        unit
        for unit, rows in sorted(units.items(), key=lambda item: (-item[1], item[0]))
        if unit and (is_sign(unit) or rows * 2 > found.filled)
    )
    return next(common, "")


def is_sign(unit: str) -> bool:
    return bool(re.fullmatch(f"{patterns.CURRENCY}|%", unit))


def numbers(found: Survey, unit: str) -> list[Tally]:
    return [tally for tally in found.of(*_NUMBER_SHAPES) if tally.unit in ("", unit)]


def text_rule(found: Survey, *, merges_case: bool) -> Rule:
    others = [value for value in found.values if value not in ("", patterns.NA)]
    capitals = sum(bool(re.fullmatch("[A-Z]{2}", value)) for value in others)
    # Among country and region codes, NA is Namibia or North America.
    keeps_na = capitals >= max(2, 0.8 * len(others)) or bool(_REGIONS.intersection(others))
    codes = found.of("code", "whole", "long")
    widths = {width for tally in codes for width in (tally.shortest, tally.longest)}
    if found.rows("code") and len(widths) == 1 and sum(t.rows for t in codes) == found.filled:
        return Rule("VARCHAR", digits=widths.pop())
    missing = re.compile(f"{missing_pattern(Rule('VARCHAR', keeps_na=keeps_na))}|")
    levels: dict[str, str] = {}
    for value in sorted(found.values, key=lambda value: (-found.values[value], value)):
        if not missing.fullmatch(value):
            levels.setdefault(fold(value), value)
    is_category = len(levels) <= min(_MOST_LEVELS, max(_FEW_NUMBERS, found.filled / 2))
    # A level such as Na must not claim the NA that means missing.
    kept = [v for k, v in levels.items() if keeps_na or k not in ("na", "nan", "null", "n/a")]
    shown = tuple(sorted(kept)) if is_category and merges_case else ()
    return Rule("VARCHAR", levels=shown, keeps_na=keeps_na)


def _holds_numbers(found: Survey) -> bool:
    unit = find_unit(found)
    fitting = numbers(found, unit)
    shapes = {tally.shape for tally in fitting}
    if not fitting or not _nearly_all(found, fitting) or "code" in shapes:
        return False
    has_strays = sum(tally.rows for tally in fitting) < found.filled
    # 1001, 1002 and R1003 are all codes.
    lettered = found.rows("label") or any(t.unit not in ("", unit) for t in found.of("whole"))
    if shapes <= {"whole", "long"} and not unit and ("long" in shapes or lettered):
        return False
    are_few = sum(tally.spellings for tally in fitting) <= _FEW_NUMBERS
    return not (are_few and (has_strays or (unit and not is_sign(unit))))
