"""Decide from its survey what a column holds. One that is nearly numbers or dates says so."""

import re
from dataclasses import dataclass

from woodduck.sources import patterns
from woodduck.sources.column_types import dates, numbers, spellings
from woodduck.sources.column_types.conversion import clock, fold, is_sign, missing_pattern
from woodduck.sources.column_types.messages import NearMiss
from woodduck.sources.column_types.numbers import Amounts
from woodduck.sources.column_types.spellings import (
    Survey,
    Tally,
    examples_of,
    rows_of,
    spellings_of,
)
from woodduck.sources.names import words
from woodduck.sources.type_rules import Kind, Rule

_MOST_LEVELS = 100
# Among this few numbers, "5+" is a level and "36 months" a label.
_FEW_NUMBERS = 10
# So few words among many numbers, however often they come, say why a number is missing.
_FEW_WORDS = 3
# A word that comes this often among few numbers is a level, and no slip.
_LEAST_LEVEL_ROWS = 5
# Shorter numbers are all of one length by chance.
_LEAST_CODE_DIGITS = 4
# A double holds no more digits than this.
_EXACT_DIGITS = 15
_MOST_UNITS = 5
# A list of country codes may have a few longer entries.
_LEAST_CODE_SHARE = 0.8
_CODE_NAME = re.compile(r"\b(zip|zipcode|postcode|fips|sku|plz)\b|\b(id|code|no|nr)$")
_DURATION_WORDS = {"duration", "elapsed", "length", "runtime", "lap", "pace", "dauer", "durée"}
_REGIONS = {"EU", "EMEA", "APAC", "LATAM"}


@dataclass(frozen=True)
class Requested:
    """A column to be read as something other than text; in new rows, with its training rule."""

    found: Survey
    kind: Kind
    trained: Rule | None = None
    # A date's format, or how a duration such as 3:45 reads, where that is known.
    spelling: str | None = None


def find_kind(found: Survey, *, is_target: bool, has_points: bool) -> Requested | NearMiss | None:
    """None means text, beyond doubt. `has_points`: other columns have a decimal point."""
    if not found.filled:
        return None
    if dates.is_named_date(found.column.name) and found.day_numbers == found.filled:
        return Requested(found, "date")
    if 2 * found.rows("moment", "date_like") > found.filled:
        return _as_dates(found)
    if numbers.lists_choices(found, has_points=has_points):
        return _near_miss(found, "choices", found.written, found.of("comma", "word"))
    amounts = numbers.find_amounts(found)
    durations = [tally for tally in found.written if tally.durations or tally.shape == "time"]
    if rows_of(durations) > max(rows_of(amounts.tallies), found.filled / 2):
        return _as_durations(found, durations)
    return _as_numbers(found, amounts, is_target=is_target)


def _has_few_words(found: Survey, fitting: list[Tally]) -> bool:
    strays = found.but(fitting)
    has_digits = any(re.search(r"\d", value) for value in examples_of(strays))
    is_measured = spellings_of(fitting) > 2 * _FEW_NUMBERS and rows_of(fitting) > rows_of(strays)
    return is_measured and spellings_of(strays) <= _FEW_WORDS and not has_digits


def _near_miss(
    found: Survey, cause: str, fitting: list[Tally], obstacles: list[Tally], option: str = "number"
) -> NearMiss:
    is_measured = spellings_of(fitting) > 2 * _FEW_NUMBERS
    share = rows_of(fitting) / found.filled
    return NearMiss(found.column.name, cause, share, examples_of(obstacles), option, is_measured)


def _as_dates(found: Survey) -> Requested | NearMiss:
    moments, least = found.of("moment"), (1 - spellings.MOST_STRAY_SHARE) * found.filled
    # Part numbers can look like dates until they are read.
    real = max(found.dates.fitting.values())
    are_real = real >= (1 - spellings.MOST_STRAY_SHARE) * rows_of(moments)
    has_words = are_real and _has_few_words(found, moments)
    if has_words or (found.is_nearly_all(moments) and real >= least):
        return Requested(found, "date")
    if found.ask(f"coalesce(sum(n) filter ({clock('value')} is not null), 0)")[0] >= least:
        # 18.00.00 is a time in much of Europe, but could be a code.
        if "time" in words(found.column.name):
            return Requested(found, "time")
        return _near_miss(found, "dotted times", found.written, found.written, "time")
    spelling = dates.fitting_format(found, least)
    if spelling and not dates.may_lack_years(found, spelling):
        return Requested(found, "date", spelling=spelling)
    alike = found.of("moment", "date_like")
    if spelling or 2 * real < found.filled:
        cause = "years" if spelling else "date spelling"
        return _near_miss(found, cause, alike, alike, spelling or "")
    unread = dates.unread(found)
    return NearMiss(found.column.name, "dates", real / found.filled, unread, "date", True)


def _as_durations(found: Survey, durations: list[Tally]) -> Requested | NearMiss:
    is_clock = found.is_nearly_all(found.of("time")) and not found.of("duration")
    is_named = _DURATION_WORDS.intersection(words(found.column.name))
    kind: Kind = "time" if is_clock and not is_named else "duration"
    zeros = [tally for tally in found.of("whole") if tally.examples == ["0"]]
    if found.is_nearly_all(durations + zeros) or _has_few_words(found, durations + zeros):
        return Requested(found, kind)
    kind = "duration" if any(tally.shape != "time" for tally in durations) else "time"
    return _near_miss(found, f"{kind}s", durations, found.but(durations), kind)


def _as_numbers(found: Survey, amounts: Amounts, *, is_target: bool) -> Requested | NearMiss | None:
    fitting, alike = amounts.tallies, numbers.of_any_unit(found)
    if 2 * rows_of(alike) <= found.filled:
        return None
    has_many = spellings_of(fitting) > _FEW_NUMBERS
    if (codes := _codes(found, amounts)) and not (is_target and has_many):
        return _near_miss(found, "codes", alike, codes)
    # A target's words are rows lost, and the user decides on more than a few of those.
    fits = found.is_nearly_all(fitting) or (_has_few_words(found, fitting) and not is_target)
    labels = _labels(found, amounts)
    if fits and not labels:
        return Requested(found, "number")
    if spellings_of(alike) <= 2:
        return None
    if fits:
        return _near_miss(found, "labels", alike, labels)
    if 2 * rows_of(fitting) > found.filled:
        return _near_miss(found, "numbers", fitting, found.but(fitting))
    # With many more, they are the streets of addresses or the letters of seats.
    has_units = len({tally.unit for tally in alike}) <= _MOST_UNITS
    return _near_miss(found, "units", alike, alike, "") if has_units else None


def _codes(found: Survey, amounts: Amounts) -> list[Tally]:
    """Return the values that show a column's numbers to be codes. A few odd cells don't."""
    padded = amounts.marked("padded")
    lettered = [t for t in found.but(amounts.tallies) if t.shape in ("label", "whole", "point")]
    if not amounts.are_bare_wholes:
        # Diagnoses such as 038.9 and V45.81.
        return padded if len(padded) and spellings_of(lettered) > _FEW_NUMBERS else []
    long = [tally for tally in amounts.tallies if tally.shape == "long"]
    if long and min(tally.shortest for tally in amounts.tallies) > _EXACT_DIGITS:
        return long
    is_named = _CODE_NAME.search(" ".join(words(found.column.name)))
    if is_named or rows_of(padded + long) > spellings.MOST_STRAY_SHARE * found.filled:
        return padded + long + lettered
    return _codes_of_one_width(amounts, lettered)


def _codes_of_one_width(amounts: Amounts, lettered: list[Tally]) -> list[Tally]:
    width, *others = {n for t in amounts.tallies for n in (t.shortest, t.longest)} or {0}
    if others or width < _LEAST_CODE_DIGITS:
        return []
    # 1001, 1002 and R1003 are all codes.
    prefixed = [tally for tally in lettered if tally.examples[0][0].isupper()]
    padded = amounts.marked("padded")
    return prefixed + (padded if spellings_of(padded) > 2 else [])


def _labels(found: Survey, amounts: Amounts) -> list[Tally]:
    """Return the values that make labels of a few numbers."""
    if spellings_of(amounts.tallies) > _FEW_NUMBERS:
        return []
    worded = [t for t in amounts.tallies if t.unit == amounts.unit != "" and not is_sign(t.unit)]
    levels = [t for t in found.but(amounts.tallies) if t.rows >= _LEAST_LEVEL_ROWS * t.spellings]
    return amounts.marked("bound") + worded + levels


def text_rule(found: Survey, *, merges_case: bool) -> Rule:
    if digits := _padded_width(found):
        return Rule("VARCHAR", digits=digits, narrow=True)
    others = [value for value in found.values if value not in ("", patterns.NA)]
    capitals = sum(bool(re.fullmatch("[A-Z]{2}", value)) for value in others)
    # Among country and region codes, NA is Namibia or North America.
    keeps_na = capitals >= max(2, _LEAST_CODE_SHARE * len(others)) or bool(
        _REGIONS.intersection(others)
    )
    missing = re.compile(f"{missing_pattern(Rule('VARCHAR', keeps_na=keeps_na))}|")
    levels: dict[str, str] = {}
    for value in sorted(found.values, key=lambda value: (-found.values[value], value)):
        if not missing.fullmatch(value):
            levels.setdefault(fold(value), value)
    is_category = len(levels) <= min(_MOST_LEVELS, max(_FEW_NUMBERS, found.filled / 2))
    # A level such as Na must not claim the NA that means missing.
    kept = [v for k, v in levels.items() if keeps_na or k not in ("na", "nan", "null", "n/a")]
    shown = tuple(sorted(kept)) if is_category and merges_case else ()
    return Rule("VARCHAR", levels=shown, keeps_na=keeps_na, narrow=True)


def _padded_width(found: Survey) -> int:
    codes = [tally for tally in found.of("whole", "long") if not tally.unit]
    widths = {width for tally in codes for width in (tally.shortest, tally.longest)}
    is_padded = any(tally.mark == "padded" for tally in codes)
    return widths.pop() if is_padded and len(widths) == 1 and rows_of(codes) == found.filled else 0
