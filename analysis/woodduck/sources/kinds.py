"""Decide from its survey what a column holds. One that is nearly numbers or dates says so."""

import re
from dataclasses import dataclass

from woodduck.sources import dates, numbers, patterns
from woodduck.sources.conversion import clock, fold, is_sign, missing_pattern
from woodduck.sources.names import words
from woodduck.sources.notation import Wanted
from woodduck.sources.numbers import Amounts
from woodduck.sources.remarks import NearMiss
from woodduck.sources.rules import Kind, Rule
from woodduck.sources.survey import (
    MOST_SPELLINGS,
    Survey,
    Tally,
    examples_of,
    rows_of,
    spellings_of,
)

_MOST_STRAY_SHARE = 0.05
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
_CODE_NAME = re.compile(r"\b(zip|zipcode|postcode|fips|sku|plz)\b|\b(id|code|no|nr)$")
_DURATION_WORDS = {"duration", "elapsed", "length", "runtime", "lap", "pace", "dauer", "durée"}
_REGIONS = {"EU", "EMEA", "APAC", "LATAM"}


@dataclass(frozen=True)
class Context:
    is_target: bool
    has_points: bool  # Other columns show that the decimal mark is a point.


def find_kind(found: Survey, context: Context) -> Wanted | NearMiss | None:
    """None means text, beyond doubt."""
    if not found.filled:
        return None
    if dates.is_named_date(found.column.name) and dates.day_numbers(found) == found.filled:
        return Wanted(found, "date")
    if 2 * found.rows("moment", "date_like") > found.filled:
        return _as_dates(found)
    if numbers.lists_choices(found, has_points=context.has_points):
        return _near_miss(found, "choices", found.written, found.of("comma", "word"))
    amounts = numbers.find_amounts(found)
    durations = [tally for tally in found.written if tally.durations or tally.shape == "time"]
    if rows_of(durations) > max(rows_of(amounts.tallies), found.filled / 2):
        return _as_durations(found, durations)
    return _as_numbers(found, amounts, context)


def _nearly_all(found: Survey, fitting: list[Tally]) -> bool:
    strays = found.but(fitting)
    return (
        rows_of(strays) <= _MOST_STRAY_SHARE * found.filled
        and spellings_of(strays) <= MOST_SPELLINGS
    )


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


def _as_dates(found: Survey) -> Wanted | NearMiss:
    moments, least = found.of("moment"), (1 - _MOST_STRAY_SHARE) * found.filled
    # Part numbers can look like dates until they are read.
    real = max(found.dates.fitting.values())
    has_words = _has_few_words(found, moments) and real >= (1 - _MOST_STRAY_SHARE) * rows_of(
        moments
    )
    if has_words or (_nearly_all(found, moments) and real >= least):
        return Wanted(found, "date")
    if found.ask(f"coalesce(sum(n) filter ({clock('value')} is not null), 0)")[0] >= least:
        # 18.00.00 is a time in much of Europe, but could be a code.
        if "time" in words(found.column.name):
            return Wanted(found, "time")
        return _near_miss(found, "dotted times", found.written, found.written, "time")
    spelling = dates.fitting_format(found, least)
    if spelling and not dates.may_lack_years(found, spelling):
        return Wanted(found, "date", spelling=spelling)
    alike = found.of("moment", "date_like")
    if spelling or 2 * real < found.filled:
        return _near_miss(
            found, "years" if spelling else "date spelling", alike, alike, spelling or ""
        )
    unread = dates.unread(found)
    return NearMiss(found.column.name, "dates", real / found.filled, unread, "date", True)


def _as_durations(found: Survey, durations: list[Tally]) -> Wanted | NearMiss:
    is_clock = _nearly_all(found, found.of("time")) and not found.of("duration")
    is_named = _DURATION_WORDS.intersection(words(found.column.name))
    kind: Kind = "time" if is_clock and not is_named else "duration"
    zeros = [tally for tally in found.of("whole") if tally.examples == ["0"]]
    if _nearly_all(found, durations + zeros) or _has_few_words(found, durations + zeros):
        return Wanted(found, kind)
    kind = "duration" if any(tally.shape != "time" for tally in durations) else "time"
    return _near_miss(found, f"{kind}s", durations, found.but(durations), kind)


def _as_numbers(found: Survey, amounts: Amounts, context: Context) -> Wanted | NearMiss | None:
    fitting, alike = amounts.tallies, numbers.of_any_unit(found)
    if 2 * rows_of(alike) <= found.filled:
        return None
    has_many = spellings_of(fitting) > _FEW_NUMBERS
    if (codes := _codes(found, amounts)) and not (context.is_target and has_many):
        return _near_miss(found, "codes", alike, codes)
    # A target's words are rows lost, and the user decides on more than a few of those.
    if _nearly_all(found, fitting) or (_has_few_words(found, fitting) and not context.is_target):
        labels = [] if has_many else _labels(found, amounts)
        if not labels:
            return Wanted(found, "number")
        return _near_miss(found, "labels", alike, labels) if spellings_of(alike) > 2 else None
    if spellings_of(alike) <= 2:
        return None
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
    odd = padded + long + lettered
    if rows_of(padded + long) > _MOST_STRAY_SHARE * found.filled:
        return odd
    if _CODE_NAME.search(" ".join(words(found.column.name))):
        return odd
    width, *others = {n for t in amounts.tallies for n in (t.shortest, t.longest)} or {0}
    if others or width < _LEAST_CODE_DIGITS:
        return []
    # 1001, 1002 and R1003 are all codes.
    prefixed = [tally for tally in lettered if tally.examples[0][0].isupper()]
    return prefixed + (padded if spellings_of(padded) > 2 else [])


def _labels(found: Survey, amounts: Amounts) -> list[Tally]:
    """Return the values that make labels of a few numbers."""
    worded = [t for t in amounts.tallies if t.unit == amounts.unit != "" and not is_sign(t.unit)]
    levels = [t for t in found.but(amounts.tallies) if t.rows >= _LEAST_LEVEL_ROWS * t.spellings]
    return amounts.marked("bound") + worded + levels


def text_rule(found: Survey, *, merges_case: bool) -> Rule:
    others = [value for value in found.values if value not in ("", patterns.NA)]
    capitals = sum(bool(re.fullmatch("[A-Z]{2}", value)) for value in others)
    # Among country and region codes, NA is Namibia or North America.
    keeps_na = capitals >= max(2, 0.8 * len(others)) or bool(_REGIONS.intersection(others))
    codes = [tally for tally in found.of("whole", "long") if not tally.unit]
    widths = {width for tally in codes for width in (tally.shortest, tally.longest)}
    is_padded = any(tally.mark == "padded" for tally in codes)
    if is_padded and len(widths) == 1 and rows_of(codes) == found.filled:
        return Rule("VARCHAR", digits=widths.pop(), narrow=True)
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
