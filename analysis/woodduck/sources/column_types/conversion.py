"""The SQL that turns a written value into its column's type and clean form."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from woodduck import sqltext
from woodduck.sources import patterns
from woodduck.sources.column_types import durations
from woodduck.sources.type_rules import Reading, Rule, is_exact, kind_of
from woodduck.sqltext import literal

_DAY_FORMATS = {
    None: [],
    "day-first": ["%d %m %y", "%d %m %Y"],
    "month-first": ["%m %d %y", "%m %d %Y"],
    "year-first": ["%y %m %d"],
}
_NAMED_MONTH_FORMATS = ["%d %b %y", "%d %b %Y", "%b %d %Y", "%b %Y"]
# A word processor replaces apostrophes and hyphens.
_TYPESET, _TYPED = "’–", "'-"
_BOOLEAN_WORDS = {"true": ("yes", "y", "t"), "false": ("no", "n", "f")}


def conversion_sql(reading: Reading, column: str, value_sql: str, *, widen: bool = True) -> str:
    """Return SQL that reads a value, typed already or as written, the way training did.

    A query can't pick its type by the values that it meets, so whole numbers come as DOUBLE,
    lest 2.6 be rounded. With `widen=False` they have their training type.
    """
    rule = reading.rules[column]
    if widen and is_exact(rule.type):
        rule = replace(rule, type="DOUBLE")
    needs_text = rule.formatted or rule.type == "VARCHAR"
    return convert(rule, f"cast({value_sql} as varchar)" if needs_text else value_sql)


def convert(rule: Rule, value: str) -> str:
    """`value` must be text, unless the rule is a plain cast. What doesn't convert is NULL."""
    kind = kind_of(rule.type)
    if kind == "text":
        cleaned = _text(rule, trimmed(value, narrow=rule.narrow))
        if not rule.levels:
            return cleaned
        # Nearly all values are a level as they stand, and cleaning costs ten times the test.
        levels = ", ".join(map(literal, rule.levels))
        return f"case when {value} in ({levels}) then {value} else {cleaned} end"
    if not rule.formatted:
        return f"try_cast({value} as {rule.type})"
    text = trimmed(value, narrow=rule.narrow)
    if rule.duration:
        return durations.seconds(text, rule.duration)
    if rule.dash_is_zero:
        is_zero = f"regexp_full_match({value}, {literal(patterns.ACCOUNTING_ZERO)})"
        return f"if({is_zero}, 0, {_number(rule, text)})"
    if kind == "number":
        return _number(rule, text)
    return clock(text) if kind == "time" else f"cast({_moment(rule, text)} as {rule.type})"


def trimmed(text: str, *, narrow: bool = False) -> str:
    plain = narrowed(text) if narrow else text
    tidied = f"trim(replace(nfc_normalize({plain}), chr(160), ' '), e' \\t\\r\\n' || chr(0))"
    # Tidying is slow, and most values are ASCII with no padding.
    return f"if(regexp_full_match({text}, '[!-~](?:[ -~]*[!-~])?'), {text}, {tidied})"


def narrowed(text: str) -> str:
    return f"translate({text}, {literal(patterns.WIDE_FORMS)}, {literal(patterns.PLAIN_FORMS)})"


def fold(level: str) -> str:
    """Values with the same fold are one level. As in DuckDB, each letter is lowered alone."""
    typed = unicodedata.normalize("NFC", level).translate(str.maketrans(_TYPESET, _TYPED))
    return "".join(letter.lower()[0] for letter in typed)


def missing_pattern(rule: Rule) -> str:
    return patterns.MISSING_BUT_NA if rule.keeps_na else f"{patterns.NA}|{patterns.MISSING_BUT_NA}"


def bare_number(text: str) -> str:
    """Spell the digits and signs of a number, which has no unit, in ASCII."""
    return sqltext.load("sources/bare_number", text=text)


def around_digits(rule: Rule) -> str:
    """A pattern for what may stand around the numbers of a column."""
    parts = [patterns.BOUND] if rule.bounds else []
    for unit in filter(None, rule.unit.split(patterns.AROUND)):
        spelt = re.sub(r"^th\b", "(?:st|nd|rd|th)", re.escape(unit))
        parts.append(spelt + ("s?" if re.fullmatch("[a-z]{2,}", unit) else ""))
        if is_unknown_sign(unit):
            parts.append(patterns.MISREAD_SIGNS)
    parts += [f"{suffix}$" for suffix in patterns.MAGNITUDES if rule.magnitudes]
    return "|".join(parts)


def is_unknown_sign(unit: str) -> bool:
    return bool(re.fullmatch(patterns.UNKNOWN_SIGN, unit)) and not is_sign(unit)


def is_sign(unit: str) -> bool:
    return bool(re.fullmatch(f"{patterns.CURRENCY}|%", unit))


def exponent(rule: Rule, text: str) -> str:
    """SQL to put after a number's digits. An exponent scales it without a rounding error."""
    endings = {"%": "e-2"} if rule.unit == "%" else patterns.MAGNITUDES if rule.magnitudes else {}
    cases = " ".join(
        f"when strpos({text}, {literal(ending)}) > 0 then '{power}'"
        for ending, power in endings.items()
    )
    return f" || case {cases} else '' end" if cases else ""


def by_format(text: str, date_format: str) -> str:
    text, spelling = without_quarters(text, date_format)
    return f"cast(try_strptime({text}, {literal(spelling)}) as timestamp)"


def without_quarters(text: str, date_format: str) -> tuple[str, str]:
    """strptime has no %q, so a quarter is read as its first month."""
    if "%q" in date_format:
        for quarter in range(1, 5):
            text = f"replace({text}, 'Q{quarter}', 'Q{3 * quarter - 2:02}')"
    return text, date_format.replace("%q", "%m")


def day(text: str, order: str | None) -> str:
    parts = literal(rf"\d+|{patterns.MONTHS}")
    written = f"lower(regexp_extract({text}, {literal(patterns.MOMENT)}, 1))"
    return sqltext.load(
        "sources/day",
        text=text,
        parts=f"array_to_string(regexp_extract_all({written}, {parts}), ' ')",
        formats=", ".join(map(literal, _DAY_FORMATS[order] + _NAMED_MONTH_FORMATS)),
    )


def clock(text: str) -> str:
    return sqltext.load("sources/clock", text=text, shape=literal(patterns.CLOCK))


def in_its_century(moment: str, rule: Rule) -> str:
    """Move back a date that a two-digit year put too far ahead. PostgreSQL reads this too."""
    if rule.years_ahead is None:
        return moment
    latest = f"current_date + interval '{rule.years_ahead} years 1 day'"
    is_too_late = f"({moment} between {latest} and timestamp '2069-01-01')"
    return f"({moment} - interval '100 years' * cast({is_too_late} as integer))"


def _moment(rule: Rule, text: str) -> str:
    if rule.day_numbers:
        return sqltext.load("sources/day_number", text=text, shape=literal(patterns.DAY_NUMBER))
    moment = day(text, rule.date_order)
    if rule.type != "DATE":
        moment = _with_time(moment, text)
    if rule.date_format:
        moment = f"coalesce({by_format(text, rule.date_format)}, {moment})"
    return in_its_century(moment, rule)


def _with_time(day_sql: str, text: str) -> str:
    written = f"coalesce(nullif(regexp_extract({text}, {literal(patterns.CLOCK)}), ''), '0:00')"
    zone = literal(rf"{patterns.CLOCK} ?(?:UTC|GMT)?({patterns.OFFSET})$")
    offset = f"try_cast(rpad(replace(regexp_extract({text}, {zone}, 1), ':', ''), 5, '0') as int)"
    return sqltext.load("sources/moment", day=day_sql, clock=clock(written), offset=offset)


def _number(rule: Rule, text: str) -> str:
    """A value that only the other decimal mark explains is read by that mark."""
    around, scale = around_digits(rule), exponent(rule, text)
    bare = bare_number(f"regexp_replace({text}, {literal(around)}, '', 'g')" if around else text)
    readings = []
    for mark in ("comma", "point") if rule.decimal == "comma" else ("point", "comma"):
        shape = literal(f"^(?:{patterns.NUMBER[mark]}|{patterns.NON_FINITE})$")
        # translate() deletes the letters that have no partner: the thousands marks.
        marks = literal(".,' " if mark == "point" else ",.' ")
        digits = f"translate(regexp_extract({bare}, {shape}), {marks}, '.'){scale}"
        readings.append(f"try_cast({digits} as {rule.type})")
    return f"coalesce({', '.join(readings)})"


def _text(rule: Rule, text: str) -> str:
    clean = f"nullif(regexp_replace({text}, {literal(f'^({missing_pattern(rule)})$')}, ''), '')"
    if rule.digits:
        short = literal(rf"\d{{1,{rule.digits}}}")
        return f"if(regexp_full_match({text}, {short}), lpad({text}, {rule.digits}, '0'), {clean})"
    if not rule.levels:
        return clean
    cases = " ".join(
        f"when {literal(spelling)} then {literal(level)}"
        for spelling, level in _spellings(rule.levels).items()
    )
    if any(mark in level for level in rule.levels for mark in _TYPESET + _TYPED):
        text = f"translate({text}, {literal(_TYPESET)}, {literal(_TYPED)})"
    return f"case lower({text}) {cases} else {clean} end"


def _spellings(levels: Sequence[str]) -> dict[str, str]:
    """Each level's fold, and what a program that took it for a number or a boolean writes."""
    rewritten = defaultdict(list)
    for level in levels:
        forms = {word for word, same in _BOOLEAN_WORDS.items() if fold(level) in same}
        if re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", level):
            forms = {repr(float(level)), repr(float(level)).removesuffix(".0")}
        for form in sorted(forms):
            rewritten[form].append(level)
    unambiguous = {form: found[0] for form, found in rewritten.items() if len(found) == 1}
    return unambiguous | {fold(level): level for level in levels}
