"""How a surveyed column's dates are written: their order, their century, or a format."""

import re
from dataclasses import replace
from datetime import date
from itertools import pairwise

import duckdb

from woodduck.errors import WoodduckError, first_line
from woodduck.sources import patterns
from woodduck.sources.column_types import conversion
from woodduck.sources.column_types.messages import type_option
from woodduck.sources.column_types.spellings import DateSurvey, Survey
from woodduck.sources.names import words
from woodduck.sources.raw_table import OpenTable
from woodduck.sources.type_rules import Rule
from woodduck.sqltext import literal

# Spellings that read one way only, and are too rare for patterns.MOMENT.
_FORMATS = (
    *("%Y/%m", "%m/%Y", "%m-%Y", "%Y年%m月", "%Y년 %m월", "%YM%m", "%Y-%b", "%Y %b", "%G-W%V"),
    *("%YQ%q", "%Y-Q%q", "%Y Q%q", "Q%q %Y", "Q%q-%Y", "Q%q/%Y", "%Y-%b-%d", "%b %d, %y"),
    *("%a %b %d %H:%M:%S %Y", "%a %b %d %H:%M:%S %z %Y", "%a %b %d %H:%M:%S %Z %Y"),
    *("%Y-%m-%d %H:%M:%S %Z", "%d/%b/%Y:%H:%M:%S %z", "%d%b%Y:%H:%M:%S", "%Y%m%dT%H%M%S"),
    *("%Y%m%d %H:%M", "%Y%m%d %H:%M:%S", "%Y%m%d %H%M%S", "%Y-%m-%d %H", "%b-%y", "%y-%b"),
)
_DATE_WORDS = {"date", "datetime", "datum", "fecha", "timestamp"}
_PAST = re.compile(
    r"(?i)birth|born|\bdob\b|bday|geb(urt|oren)|naiss|nacim|nasc|生年|生日|생년|생일"
)
_FUTURE = re.compile(r"(?i)\b(due|expir|matur|deadline|until|renew|retire|ends?\b|valid|fällig)")
_PARTS = {
    "month": re.compile("month|mon|mnth|mo|mes|mês|mois|monat|mese|maand|月|월"),
    "day": re.compile("day|dia|día|jour|tag|giorno|dag|日|일"),
}
# Dates that begin within this many years from now are taken to lie ahead.
_SOON = 10
# Mixed spellings fall just as a spreadsheet would leave them less often than this.
_CHANCE = 0.001
_EARLY_DAYS = 0.4  # The share of a month's days that could be a month's number.


def is_named_date(name: str) -> bool:
    own = words(name)
    return bool(_DATE_WORDS.intersection(own)) or own == ["day"] or own[-1:] == ["at"]


def fitting_format(found: Survey, least_rows: float) -> str | None:
    """Return the first of the rarer spellings that reads enough of a column's values."""
    moments = [conversion.by_format("value", spelling) for spelling in _FORMATS]
    counts = found.ask(", ".join(f"sum(n) filter (year({sql}) > 1000)" for sql in moments))
    pairs = zip(_FORMATS, counts, strict=True)
    return next((spelling for spelling, rows in pairs if rows and rows >= least_rows), None)


def may_lack_years(found: Survey, spelling: str) -> bool:
    """Jan-24 may be a day, unless the numbers could not be those of a month's days."""
    if spelling not in ("%b-%y", "%y-%b"):
        return False
    number = r"try_cast(regexp_extract(value, '\d+') as integer)"
    least, most = found.ask(f"min({number}), max({number})")
    return bool(1 <= least <= 7 and most <= 31)


def unread(found: Survey) -> list[str]:
    """A few of the values that the best order can't read."""
    fitting = found.dates.fitting
    day = conversion.day("value", max(fitting, key=lambda order: fitting[order]))
    is_blank = f"regexp_full_match(value, {literal(patterns.NO_VALUE)})"
    [examples] = found.ask(f"min(left(value, 40), 3) filter ({day} is null and not {is_blank})")
    return list(examples or [])


def proven_order(dates: DateSurvey) -> str | None:
    day, month, year = (dates.fitting[f"{part}-first"] for part in ("day", "month", "year"))
    if year > max(day, month):
        return "year-first"
    if day == month or (year == max(day, month) and dates.year_may_lead):
        return None
    return "day-first" if day > month else "month-first"


def date_rule(
    source: OpenTable, found: Survey, trained: Rule | None, file_order: str | None
) -> Rule:
    if found.day_numbers > found.rows("moment"):
        type = "TIMESTAMP" if found.rows("point") else "DATE"
        return Rule(type, formatted=True, day_numbers=True)
    dates = found.dates
    rule = Rule("TIMESTAMP" if dates.with_time else "DATE", formatted=True, narrow=found.is_untidy)
    if max(dates.fitting.values()) > dates.fitting[None]:
        _refuse_half_swapped(source, found)
        rule = replace(rule, date_order=_order(source, found, trained, file_order))
    if trained:
        rule = replace(rule, type=trained.type) if trained.date_format else rule
        return replace(rule, date_format=trained.date_format, years_ahead=trained.years_ahead)
    return _with_century(found, rule)


def format_rule(found: Survey, spelling: str) -> Rule:
    try:
        found.ask(f"count({conversion.by_format('value', spelling)})")
    except duckdb.Error as error:
        raise WoodduckError(
            f"--type {found.column.name}={spelling} is no date format: {first_line(error)}. "
            "Write it as for strptime, such as %d/%m/%Y."
        ) from None
    type = "TIMESTAMP" if re.search("%-?[HI]", spelling) else "DATE"
    rule = Rule(type, formatted=True, date_format=spelling, narrow=found.is_untidy)
    return _with_century(found, rule)


def _order(source: OpenTable, found: Survey, trained: Rule | None, file_order: str | None) -> str:
    settings, where = source.job.settings, f"Column {found.column.name!r} of {source.name}"
    dates = found.dates
    proven, best = proven_order(dates), max(dates.fitting.values())
    told = settings.date_order or (trained and trained.date_order)
    if told and proven and dates.fitting[told] < best:
        # The option settles only what is in doubt, as columns can differ in their order.
        if settings.date_order:
            return proven
        raise WoodduckError(
            f"{where} has {proven} dates, but those of the training rows were {told}. "
            f"If that is meant, give --date-order {proven}."
        )
    if order := told or proven or _by_neighbours(source, found) or file_order or _by_custom(dates):
        return order
    raise WoodduckError(
        f"{where} is ambiguous: its dates, such as {dates.example!r}, fit more than one "
        "order. Give --date-order day-first, month-first or year-first."
    )


def _by_custom(dates: DateSurvey) -> str | None:
    """Dotted dates are day-first wherever they are written, and 01/01 reads the same both ways."""
    if dates.year_may_lead:
        return None
    all_dotted = dates.dotted == max(dates.fitting.values())
    return "day-first" if all_dotted or not dates.two_way else dates.monthly_order


def _by_neighbours(source: OpenTable, found: Survey) -> str | None:
    """Return the one order under which a column for the month or the day agrees with the dates."""
    orders, tests = ("day-first", "month-first", "year-first"), []
    named = [
        (column, part)
        for column in source.columns
        for part, names in _PARTS.items()
        if column != found.column and any(map(names.fullmatch, words(column.name)))
    ]
    for order in orders:
        day = conversion.day(conversion.trimmed(found.column.text), order)
        for column, part in named:
            number, name = f"try_cast({column.text} as double)", f"left(lower({column.text}), 3)"
            spelt = f"lower(strftime({day}, '{'%b' if part == 'month' else '%a'}'))"
            tests.append(f"bool_and(coalesce({number} = {part}({day}), {name} = {spelt}))")
    if not named:
        return None
    fitting = {orders[n // len(named)] for n, holds in enumerate(source.ask(tests)) if holds}
    # 01/02/03 has its month in the middle both day-first and year-first.
    if not found.dates.year_may_lead:
        fitting.discard("year-first")
    return fitting.pop() if len(fitting) == 1 else None


def _refuse_half_swapped(source: OpenTable, found: Survey) -> None:
    """A spreadsheet set to the other order reads the dates that it can, and leaves the rest."""
    dates = found.dates
    by_chance = _EARLY_DAYS**dates.swappable * (1 - _EARLY_DAYS) ** dates.one_way
    if dates.two_way or dates.unswappable or not dates.swappable or by_chance > _CHANCE:
        return
    name = found.column.name
    raise WoodduckError(
        f"Column {name!r} of {source.name} was damaged by a spreadsheet, which swapped day and "
        "month wherever it could: days past the 12th are still text, and the others have become "
        "dates. Give woodduck the file that was opened in it, or import that again with its own "
        f"date order. {type_option(name, 'text')} goes on without these dates."
    )


def _with_century(found: Survey, rule: Rule) -> Rule:
    """Two-digit years form one stretch, which ends at their widest gap."""
    name = " ".join(words(found.column.name))
    is_short = r"not regexp_matches(value, '^\d{4}|[^:+\d]\d{4}\b|\d[A-Za-z]+\d{4}')"
    year = f"year({conversion.convert(rule, 'value')})"
    [has_short] = found.ask(f"bool_or({is_short} and regexp_matches(value, '\\d'))")
    if not has_short or _FUTURE.search(name):
        return rule
    if _PAST.search(name):
        return replace(rule, years_ahead=0)
    [years] = found.ask(f"list(distinct {year}) filter ({is_short} and {year} is not null)")
    years, now = sorted(years or [0]), date.today().year
    if years[-1] <= now:
        return rule
    gaps = pairwise([*years, years[0] + 100])
    last, first = max(gaps, key=lambda gap: gap[1] - gap[0])
    if first - last < _SOON or first - 100 > now + _SOON:
        return replace(rule, years_ahead=0)
    if last == years[-1]:
        return rule
    return replace(rule, years_ahead=max((last + first) // 2 - now, 0))
