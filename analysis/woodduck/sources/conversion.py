"""The SQL that turns a written value into its column's type and clean form."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from woodduck import sqltext
from woodduck.sources import patterns
from woodduck.sources.rules import Reading, Rule, is_exact, kind_of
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
        cleaned = _text(rule, trimmed(value))
        if not rule.levels:
            return cleaned
        # Nearly all values are a level as they stand, and cleaning costs ten times the test.
        levels = ", ".join(map(literal, rule.levels))
        return f"case when {value} in ({levels}) then {value} else {cleaned} end"
    if not rule.formatted:
        return f"try_cast({value} as {rule.type})"
    text = trimmed(value)
    if kind == "number":
        return _number(rule, text)
    if kind == "time":
        return clock(text)
    if rule.day_numbers:
        moment = sqltext.load("sources/day_number", text=text, shape=literal(patterns.DAY_NUMBER))
    else:
        moment = day(text, rule.date_order)
        if rule.type != "DATE":
            moment = _with_time(moment, text)
    return f"cast({moment} as {rule.type})"


def trimmed(text: str) -> str:
    return f"trim(replace(nfc_normalize({text}), chr(160), ' '), e' \\t\\r\\n' || chr(0))"


def fold(level: str) -> str:
    """Values with the same fold are one level. As in DuckDB, each letter is lowered alone."""
    typed = unicodedata.normalize("NFC", level).translate(str.maketrans(_TYPESET, _TYPED))
    return "".join(letter.lower()[0] for letter in typed)


def missing_pattern(rule: Rule) -> str:
    return patterns.MISSING_BUT_NA if rule.keeps_na else f"{patterns.NA}|{patterns.MISSING_BUT_NA}"


def bare_number(text: str, unit: str) -> str:
    """Remove the unit, which is SQL, and spell digits and signs in ASCII."""
    return sqltext.load("sources/bare_number", text=text, unit=unit)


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


def _with_time(day_sql: str, text: str) -> str:
    written = f"coalesce(nullif(regexp_extract({text}, {literal(patterns.CLOCK)}), ''), '0:00')"
    zone = literal(rf"{patterns.CLOCK} ?(?:UTC|GMT)?({patterns.OFFSET})$")
    offset = f"try_cast(rpad(replace(regexp_extract({text}, {zone}, 1), ':', ''), 5, '0') as int)"
    return sqltext.load("sources/moment", day=day_sql, clock=clock(written), offset=offset)


def _number(rule: Rule, text: str) -> str:
    """A value that only the other decimal mark explains is read by that mark."""
    bare = bare_number(text, literal(rule.unit))
    # An exponent divides by 100 without a rounding error.
    scale = f" || if(contains({text}, '%'), 'e-2', '')" if rule.unit == "%" else ""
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
