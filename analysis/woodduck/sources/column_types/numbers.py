"""Whether a surveyed column holds numbers, and how they are written."""

import re
from collections import Counter
from dataclasses import dataclass

from woodduck.errors import WoodduckError
from woodduck.sources import patterns
from woodduck.sources.column_types.conversion import is_sign, is_unknown_sign
from woodduck.sources.column_types.spellings import Survey, Tally
from woodduck.sources.raw_table import OpenTable
from woodduck.sources.type_rules import Rule

_SHAPES = (
    *("whole", "long", "point", "comma", "zero"),
    *("point_whole", "comma_whole", "two_way_point", "two_way_comma"),
)
# Cents or thousands, which codes such as E11.9 and S01E02 lack.
_AMOUNT = re.compile(r"\d[.,' ]\d{2,3}\b")
# This many pairs, all in rising order, are no decimals by chance.
_TELLING_PAIRS = 10


@dataclass(frozen=True)
class Amounts:
    """The values of a column that are numbers of one unit."""

    unit: str
    magnitudes: bool
    tallies: list[Tally]

    def marked(self, mark: str) -> list[Tally]:
        return [tally for tally in self.tallies if tally.mark == mark]

    @property
    def are_bare_wholes(self) -> bool:
        shapes = {tally.shape for tally in self.tallies}
        return shapes <= {"whole", "long"} and not self.unit and not self.magnitudes


def of_any_unit(found: Survey) -> list[Tally]:
    """Letters before whole numbers make codes, such as R1003; before R1,003.50 they are a unit."""
    tallies = found.of(*_SHAPES)
    formatted = {tally.before for tally in tallies if any(map(_AMOUNT.search, tally.examples))}
    return [
        tally
        for tally in tallies
        if tally.before in formatted
        or is_sign(tally.before)
        or not re.fullmatch(patterns.LETTERED_UNIT, tally.before)
    ]


def find_amounts(found: Survey, trained: Rule | None = None) -> Amounts:
    tallies = of_any_unit(found)
    magnitudes = _has_magnitudes(tallies) or bool(trained and trained.magnitudes)
    units = [t.before if magnitudes and t.after in patterns.MAGNITUDES else t.unit for t in tallies]
    unit = _commonest_unit(tallies, units)
    if trained and not _is_same_unit(unit, trained.unit):
        unit = trained.unit
    accepted = {"", unit, *unit.split(patterns.AROUND)}
    pairs = zip(tallies, units, strict=True)
    fitting = [tally for tally, own in pairs if own in accepted or f"{own}s" in accepted]
    return Amounts(unit, magnitudes, fitting)


def _commonest_unit(tallies: list[Tally], units: list[str]) -> str:
    counts: Counter[str] = Counter()
    for tally, unit in zip(tallies, units, strict=True):
        counts[unit] += tally.rows
    # A sign counts wherever it stands; a word only if most of the numbers have it.
    ranked = sorted(filter(None, counts), key=lambda unit: (-counts[unit], unit))
    return next((u for u in ranked if is_sign(u) or counts[u] * 2 > counts.total()), "")


def _has_magnitudes(tallies: list[Tally]) -> bool:
    """M or B alone may be a unit or a code, so it needs a smaller one, or a currency, beside it."""
    endings = {tally.after for tally in tallies}
    powers = {patterns.MAGNITUDES.get(ending, ending) for ending in endings}
    if len(powers) < 2 or not endings <= {"", *patterns.MAGNITUDES}:
        return False
    return "e3" in powers or powers >= {"e6", "e9"} or any(is_sign(t.before) for t in tallies)


def _is_same_unit(own: str, trained: str) -> bool:
    """Either file may have had its £ decoded as another letter."""
    if not trained:
        return is_sign(own)
    pairs = ((own, trained), (trained, own))
    return any(is_unknown_sign(a) and re.fullmatch(patterns.MISREAD_SIGNS, b) for a, b in pairs)


def lists_choices(found: Survey, *, has_points: bool) -> bool:
    """Whether "1,3" names two answers. `has_points`: the table's decimal mark is a point."""
    values = [value for value in found.values if not re.fullmatch(patterns.NO_VALUE, value)]
    if not values or not all(map(re.compile(patterns.CHOICES).fullmatch, values)):
        return False
    lists = [list(map(int, value.split(","))) for value in values]
    several = [items for items in lists if len(items) > 1]
    if max(map(len, lists)) > 2:
        return True
    if _may_be_decimals(several, {items[0] for items in lists}):
        return False
    return has_points or (len(several) >= _TELLING_PAIRS and all(a < b for a, b in several))


def _may_be_decimals(pairs: list[list[int]], answers: set[int]) -> bool:
    """Decimals repeat a digit now and then, as in 2,2, or have digits that are no answer."""
    seconds = {second for _, second in pairs}
    repeats = any(first == second for first, second in pairs)
    return repeats or len(seconds) < 2 or len(seconds & answers) * 2 < len(seconds)


def proven_mark(found: Survey) -> str | None:
    points, commas = found.rows("point", "point_whole"), found.rows("comma", "comma_whole")
    return "comma" if commas > points else "point" if points else None


def number_rule(
    source: OpenTable, found: Survey, trained: Rule | None, file_mark: str | None
) -> Rule:
    amounts = find_amounts(found, trained)
    mark = _decimal_mark(source, found, trained, file_mark)
    two_way = [tally for tally in amounts.tallies if tally.shape.startswith("two_way")]
    if not mark and two_way:
        mark = _usual_mark(source, found, trained, two_way[0])
    shapes = {tally.shape for tally in amounts.tallies}
    has_fractions = amounts.unit == "%" or shapes & {"point", "comma", "long", f"two_way_{mark}"}
    type = "DOUBLE" if has_fractions or found.rows("non_finite") else "BIGINT"
    if mark != "comma" and sum(tally.plain for tally in amounts.tallies) == found.filled:
        return Rule(type)
    return Rule(
        type,
        formatted=True,
        decimal=mark,
        unit=amounts.unit,
        magnitudes=amounts.magnitudes,
        bounds=bool(amounts.marked("bound")),
        dash_is_zero=bool(found.of("zero")),
        narrow=found.is_untidy,
    )


def _decimal_mark(
    source: OpenTable, found: Survey, trained: Rule | None, file_mark: str | None
) -> str | None:
    asked = source.job.settings.decimal
    stored = found.column.slot in source.raw.stored_fractions or found.column.type != "VARCHAR"
    proven = "point" if stored else proven_mark(found)
    mark = (proven or asked) if trained or stored else (asked or proven)
    return mark or file_mark or (trained.decimal if trained else None)


def _usual_mark(source: OpenTable, found: Survey, trained: Rule | None, two_way: Tally) -> str:
    as_in_training = trained and trained.type != "BIGINT"
    if not source.raw.semicolons or (as_in_training and two_way.shape == "two_way_point"):
        return "point"
    raise WoodduckError(
        f"Column {found.column.name!r} of {source.name} is ambiguous: the mark in "
        f"{two_way.examples[0]!r} may set off thousands or decimals, and no other value tells. "
        "Give --decimal point or --decimal comma."
    )
