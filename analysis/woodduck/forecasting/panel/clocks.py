"""Find the columns that tell the time, and how they write it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from woodduck.columns.column import name_words
from woodduck.errors import WoodduckError, first_few
from woodduck.forecasting.panel.glance import Glance
from woodduck.sqltext import identifier, literal

# 2024-Q1, 2024 W7 and 2024M01; Q1 2024; and 202401 or 20241.
_WRITTEN = (
    r"(?i)(?:FY ?)?(?P<year>[12]\d\d\d)(?:[-_ /]?[QWM]|[-_/])(?P<part>\d\d?)",
    r"(?i)[QWM](?P<part>\d\d?)[-_ /]?(?:FY ?)?(?P<year>[12]\d\d\d)",
    r"(?P<year>(?:19|20)\d\d)(?P<part>\d\d?)",
)
_LETTERS = {"q": "quarter", "w": "week", "m": "month"}
_PART_NAMES = {
    "year": {"year", "yr", "yyyy"},
    "quarter": {"quarter", "qtr"},
    "month": {"month", "mnth", "mon", "mo"},
    "week": {"week", "wk"},
    "day": {"day"},
    "hour": {"hour", "hr"},
}
_FILLERS = {"iso", "calendar", "fiscal", "no", "nr", "num", "number", "of"}
_STEP_WORDS = {"t", "time", "step", "timestep", "tick", "period", "date", "ds", "yearmonth"}
_STEP_WORDS |= {"yyyymm", "yyyyww"}.union(*_PART_NAMES.values())
_YEARS = range(1000, 2300)


@dataclass(frozen=True)
class Clock:
    columns: tuple[str, ...] = ()
    # SQL over those columns for a TIMESTAMP. A plain step is held as that many microseconds.
    reads: str = ""
    # For each column, SQL that writes `_time` as the data does; none if it is written as it is.
    writes: tuple[str, ...] = ()
    is_step: bool = False
    # Times with a zone have become UTC, and look like any others that needed converting.
    may_be_zoned: bool = False


def find_clock(columns: Mapping[str, Glance], given: str | None) -> Clock:
    parts = {part: column for column in columns.values() if (part := _part_of(column))}
    if given:
        return _named(columns[given], parts)
    dates = [c for c in columns.values() if c.family == "date" and c.distinct > 1]
    if dates:
        return _dated(_only(dates), parts)
    if "year" in parts and len((clock := _in_parts(parts)).columns) > 1:
        return clock
    timely = [c for c in columns.values() if _STEP_WORDS & set(name_words(c.name))]
    texts = [c for c in columns.values() if (c.family == "text" or c in timely) and _written(c)]
    if found := texts or [column for column in timely if column.is_whole and column.distinct > 1]:
        return _named(_only(found), parts)
    raise WoodduckError(
        "A forecast needs a time column, and none was found. Give --time a column of dates, of "
        "periods such as 2024-Q1, or of step numbers.",
        about=["time"],
    )


def _only(columns: Sequence[Glance]) -> Glance:
    """A launch date, or the week that a day is in, has far fewer values than the time has."""
    most = max(column.distinct for column in columns)
    rivals = [column for column in columns if column.distinct > most / 2]
    if len(rivals) > 1:
        raise WoodduckError(
            f"Several columns could be the time: {first_few([c.name for c in rivals])}. "
            "Name one with --time.",
            about=["time"],
        )
    return rivals[0]


def _named(column: Glance, parts: Mapping[str, Glance]) -> Clock:
    if column.family == "date":
        return _dated(column, parts)
    if "year" in parts and column.name in (clock := _in_parts(parts)).columns:
        return clock
    if found := _written(column):
        return found
    if not column.is_whole:
        raise WoodduckError(
            f"The time column {column.name!r} holds values such as {first_few(column.values, 3)}. "
            "Give --time a column of dates, of periods such as 2024-Q1, or of whole step numbers.",
            about=["time"],
        )
    if _holds_years(column) and not {"step", "t", "day", "week"} & set(name_words(column.name)):
        return _in_parts({"year": column})
    reads = f"make_timestamp(try_cast({identifier(column.name)} as bigint))"
    return Clock((column.name,), reads, is_step=True)


def _dated(column: Glance, parts: Mapping[str, Glance]) -> Clock:
    name = identifier(column.name)
    reads = f"case when isfinite({name}) then {name}::timestamp end"
    if column.type == "DATE" and "hour" in parts:
        hours, writes = _hours(parts["hour"])
        return Clock((column.name, parts["hour"].name), reads + hours, ("_time::date", writes))
    spelling = column.rule.date_format or ""
    if spelling and not re.search("%-?[dj]", spelling):
        # A period such as 2024-Q1 was read as its first day. strftime has no %q.
        written = f"strftime(_time, {literal(spelling.replace('%q', '%%q'))})"
        return Clock((column.name,), reads, (f"replace({written}, '%q', quarter(_time)::varchar)",))
    return Clock(
        (column.name,), reads, may_be_zoned=column.type != "DATE" and column.rule.formatted
    )


def _hours(column: Glance) -> tuple[str, str]:
    """SQL that adds an hour of the day, and SQL that writes it. Some count from 1 to 24."""
    name = identifier(column.name)
    if column.type == "TIME":
        return f" + ({name}::varchar)::interval", "_time::time"
    first = int(max(map(float, column.values)) == 24)
    return f" + to_hours({name}::bigint - {first})", f"hour(_time) + {first}"


def _part_of(column: Glance) -> str | None:
    words = set(name_words(column.name)) - _FILLERS
    if column.type == "TIME":
        return "hour" if words <= {"time", "hour", "day"} else None
    part = next((part for part, names in _PART_NAMES.items() if words and words <= names), None)
    if part == "year":
        return part if _holds_years(column) else None
    if column.is_whole:
        most = {"quarter": 4, "month": 12, "week": 53, "day": 31, "hour": 24}.get(part or "", -1)
        return part if all(0 <= float(value) <= most for value in column.values) else None
    return part if part in ("quarter", "month") and column.family == "text" else None


def _holds_years(column: Glance) -> bool:
    return column.is_whole and all(int(float(value)) in _YEARS for value in column.values)


def _in_parts(parts: Mapping[str, Glance]) -> Clock:
    """A year, with the finest parts of it that there are."""
    choices = (["month", "day", "hour"], ["month", "day"], ["week"], ["month"], ["quarter"])
    within = next((choice for choice in choices if parts.keys() >= set(choice)), [])
    year = f"{identifier(parts['year'].name)}::bigint"
    reads, writes = f"make_timestamp({year}, 1, 1, 0, 0, 0)", ["year(_time)"]
    if within:
        number, written = _number(parts[within[0]], within[0])
        reads = _start(within[0], year, number)
        writes = ["isoyear(_time)" if within == ["week"] else "year(_time)", written]
    if "day" in within:
        reads += f" + to_days({identifier(parts['day'].name)}::integer - 1)"
        writes.append("day(_time)")
    if "hour" in within:
        hours, written = _hours(parts["hour"])
        reads, writes = reads + hours, [*writes, written]
    names = tuple(parts[part].name for part in ("year", *within))
    return Clock(names, f"try({reads})", tuple(writes))


def _number(column: Glance, part: str) -> tuple[str, str]:
    """SQL that reads a part of a year, such as 3, 03, Q3 or March, and SQL that writes it."""
    name, example = identifier(column.name), min(column.values, default="")
    if column.family != "text":
        return f"{name}::bigint", f"{part}(_time)"
    if digits := re.search(r"\d+", example):
        template = literal(f"{example[: digits.start()]}%0{len(digits[0])}d")
        return rf"regexp_extract({name}, '\d+')::bigint", f"printf({template}, {part}(_time))"
    spelling = "%b" if all(len(value) == 3 for value in column.values) else "%B"
    return f"month(strptime(left({name}, 3), '%b'))", f"strftime(_time, '{spelling}')"


def _start(part: str, year: str, number: str) -> str:
    if part == "week":
        # The first ISO week is the one with 4 January in it.
        return f"date_trunc('week', make_date({year}, 1, 4)) + to_weeks(({number} - 1)::integer)"
    month = number if part == "month" else f"3 * {number} - 2"
    return f"make_timestamp({year}, {month}, 1, 0, 0, 0)"


def _written(column: Glance) -> Clock | None:
    """A year and a part of it, in one column."""
    for pattern in _WRITTEN if column.values else ():
        matches = [match for value in column.values if (match := re.fullmatch(pattern, value))]
        if len(matches) == len(column.values) and (part := _written_part(matches)):
            text, groups = f"{identifier(column.name)}::varchar", matches[0].re.groupindex
            year, number = (
                f"regexp_extract({text}, {literal(f'^{pattern}$')}, {groups[group]})::bigint"
                for group in ("year", "part")
            )
            writes = f"cast({_template(matches, part)} as {column.type})"
            return Clock((column.name,), f"try({_start(part, year, number)})", (writes,))
    return None


def _written_part(matches: Sequence[re.Match[str]]) -> str | None:
    numbers = [int(match["part"]) for match in matches]
    if letter := re.search("[qwm]", matches[0][0].lower()):
        return _LETTERS[letter[0]]
    if min(numbers) < 1 or max(numbers) > 53:
        return None
    if max(numbers) <= 4 and len(matches[0]["part"]) == 1:
        return "quarter"
    return "month" if max(numbers) <= 12 else "week"


def _template(matches: Sequence[re.Match[str]], part: str) -> str:
    """SQL that writes a period as the shortest of these is written."""
    match = min(matches, key=lambda match: len(match["part"]))
    slots = {"year": "{0}", "part": f"{{1:0{len(match['part'])}d}}"}
    template = match[0]
    for group in sorted(slots, key=match.start, reverse=True):
        template = template[: match.start(group)] + slots[group] + template[match.end(group) :]
    year = "isoyear" if part == "week" else "year"
    return f"format({literal(template)}, {year}(_time), {part}(_time))"
