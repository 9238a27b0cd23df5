"""The SQL that reads a duration as seconds."""

from collections.abc import Callable, Mapping

from woodduck.sources.patterns import AMOUNT, DURATION, DURATION_UNITS
from woodduck.sqltext import literal

_FRACTION = r"\d\d(?:\.\d+)?"
# The parts of 28:03:00, and of 3:45 by how it is read.
_THREE_PARTS = {r"(\d+):\d\d:": 3600, r":(\d\d):": 60, rf":\d\d:({_FRACTION})$": 1}
_TWO_PARTS = (r"(?:^|[ +-])(\d+):[^:]*$", rf"^[^:]*:({_FRACTION})$")
_TWO_PART_SECONDS = {"h:mm": (3600, 60), "m:ss": (60, 1)}


def seconds(text: str, reading: str) -> str:
    lowered = f"lower({text})"

    def number(pattern: str) -> str:
        return f"try_cast(regexp_extract({lowered}, {literal(pattern)}, 1) as double)"

    is_duration = f"regexp_full_match({lowered}, {literal(DURATION)})"
    return f"case when {is_duration} then {sum_of_parts(reading, number)} end"


def sum_of_parts(reading: str, number: Callable[[str], str]) -> str:
    """`number` gives SQL for what a pattern's group finds. The rest suits PostgreSQL too."""

    def total(parts: Mapping[str, float], minus: str) -> str:
        terms = (f"coalesce({number(part)}, 0) * {size}" for part, size in parts.items())
        sign = f"case when {number(minus)} is null then 1 else -1 end"
        return f"{sign} * ({' + '.join(terms)})"

    units = {rf"({AMOUNT}) ?(?:{unit})(?:[^a-z]|t\d|$)": n for unit, n in DURATION_UNITS.items()}
    clock = _THREE_PARTS | dict(zip(_TWO_PARTS, _TWO_PART_SECONDS[reading], strict=True))
    # In "-1 days +23:00:00", each half has a sign of its own.
    return total(units, r"^-p?t?(\d+)") + " + " + total(clock, r"-(\d+):")
