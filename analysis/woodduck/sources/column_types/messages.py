"""Say what typing changed or lost, as findings."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from woodduck import sqltext
from woodduck.errors import first_few
from woodduck.findings import Finding
from woodduck.sources import patterns
from woodduck.sources.column_types import conversion
from woodduck.sources.column_types.spellings import Tally, examples_of, rows_of
from woodduck.sources.raw_table import OpenTable, RawColumn, counted
from woodduck.sources.type_rules import Rule, kind_of

_MOSTLY = "{share} of its values read as {kind}, but not {values}."
_NEAR_MISSES = {
    "codes": "Values such as {values} make its numbers look like codes.",
    "labels": "It has few numbers, and values such as {values} make them look like labels.",
    "choices": "Values such as {values} look like lists of choices, not decimals.",
    "units": "Its numbers come in several units, as in {values}.",
    "years": "In values such as {values}, the number may be a day or a year.",
    "dotted times": "Values such as {values} may be times of day.",
    "date spelling": "Values such as {values} look like dates, but of no certain spelling.",
}
_DURATIONS = {
    "": "Durations were read as seconds",
    "h:mm": "Durations were read as seconds, taking 3:45 for hours and minutes (if not, give "
    "--type COL=m:ss),",
    "m:ss": "Durations were read as seconds, taking 3:45 for minutes and seconds (if not, give "
    "--type COL=h:mm),",
}
# Below this share, a column is as likely a mixture as a spoilt column of numbers.
_NEARLY_ALL = 0.8
_MOST_TOLD = 10


@dataclass(frozen=True)
class Unconverted:
    """Values that are neither missing nor of their column's type."""

    name: str
    type: str
    rows: int
    examples: list[str]

    def finding(self, source: str, *, warning: bool) -> Finding:
        kind = kind_of(self.type)
        wanted = self.type if kind == "other" else f"a {kind}"
        verb = "counts" if self.rows == 1 else "count"
        message = (
            f"{counted(self.rows, 'value')} of {self.name!r} in {source} could not be read as "
            f"{wanted}, and {verb} as missing: {first_few(self.examples)}."
        )
        return Finding("unconverted", message, (self.name,), warning)


@dataclass(frozen=True)
class NearMiss:
    """A column that was read as text, though most of it looks like something else."""

    name: str
    cause: str
    share: float
    obstacles: list[str]
    type: str  # What --type would read it as, if anything.
    has_many_values: bool

    @property
    def message(self) -> str:
        share = f"{math.floor(100 * self.share)}%"
        said = _NEAR_MISSES.get(self.cause, _MOSTLY)
        text = said.format(share=share, kind=self.cause, values=first_few(self.obstacles))
        mend = "Write them as 2024-01-31" if self.cause == "date spelling" else "Give them one unit"
        if self.type:
            rest = ", and the rest as missing" if said is _MOSTLY else ""
            kind = "months of those years" if self.cause == "years" else f"{self.type}s"
            mend = f"{type_option(self.name, self.type)} reads them as {kind}{rest}"
        return f"{self.name!r} is taken as text. {text} {mend}."

    @property
    def loses_much(self) -> bool:
        """Whether, as text, it has far more levels than a model can learn from."""
        return self.has_many_values and self.cause not in ("codes", "choices", "labels", "years")

    def finding(self) -> Finding:
        warning = self.loses_much and self.share >= _NEARLY_ALL
        return Finding("near_miss", self.message, (self.name,), warning)


def type_option(name: str, type: str) -> str:
    """The option as any shell takes it."""
    pair = f"{name}={type}"
    return f"--type {pair}" if re.fullmatch(r"[\w=:.-]+", pair) else f'--type "{pair}"'


def near_misses(misses: Sequence[NearMiss]) -> list[Finding]:
    """A wide table may have hundreds, so those past the first few share one sentence."""
    findings = sorted((miss.finding() for miss in misses), key=lambda found: not found.warning)
    others = [name for finding in findings[_MOST_TOLD:] for name in finding.columns]
    if not others:
        return findings
    message = f"So are {first_few(others)}. --type settles each."
    return [*findings[:_MOST_TOLD], Finding("near_miss", message, tuple(others))]


def bounds(name: str, tallies: list[Tally], *, warning: bool) -> Finding:
    rows, example = rows_of(tallies), examples_of(tallies)[0]
    limit = re.sub(patterns.BOUND, "", example)
    message = (
        f"{name!r} gives only a bound in {counted(rows, 'row')}. Each was read as the bound "
        f"itself, {example!r} as {limit}."
    )
    return Finding("bounds", message, (name,), warning)


def notations(
    rules: Mapping[str, Rule], merged: Sequence[str], two_part: Sequence[str]
) -> list[Finding]:
    """One finding for each choice that changed what values mean, with its columns."""
    choices: dict[str, list[str]] = {}
    for name, rule in rules.items():
        made = _choices(rule, rule.duration if rule.duration and name in two_part else "")
        if name in merged:
            made.append("Values that differ only in letter case or typography were joined")
        for choice in made:
            choices.setdefault(choice, []).append(name)
    return [
        Finding("notation", f"{choice} in {first_few(names)}.", tuple(names))
        for choice, names in choices.items()
    ]


def _choices(rule: Rule, two_part_reading: str) -> list[str]:
    ahead = "far ahead" if rule.years_ahead else "ahead"
    century = f"Two-digit years that would lie {ahead} were put in the 1900s"
    made = [
        rule.date_order and f"Dates were read {rule.date_order}",
        rule.date_format and f"Dates were read by the format {rule.date_format}",
        rule.years_ahead is not None and century,
        rule.duration and _DURATIONS[two_part_reading],
        rule.dash_is_zero and "The dash of an accounting format was read as 0",
        rule.magnitudes and "K, M and B were read as thousands, millions and billions",
        rule.day_numbers and "Numbers such as 45322 or 20240131 were read as dates",
        rule.decimal == "comma" and "Numbers were read with a decimal comma",
        rule.unit == "%" and "Percentages were read as shares, 12% as 0.12,",
        rule.unit not in ("", "%") and f"The unit {rule.unit!r} was dropped from numbers",
    ]
    return [choice for choice in made if choice]


def count_unconverted(
    source: OpenTable, typed: Mapping[RawColumn, tuple[str, str]]
) -> list[Unconverted]:
    """`typed` gives the type of each column to check, and the SQL that converts it."""
    if not typed:
        return []
    found = source.ask(_count_sql(column, sql) for column, (_, sql) in typed.items())
    return [
        Unconverted(column.name, type, rows, list(dict.fromkeys(examples))[:3])
        for (column, (type, _)), rows, examples in zip(
            typed.items(), found[::2], found[1::2], strict=True
        )
        if rows
    ]


def record_losses(source: OpenTable, unconverted: Sequence[Unconverted]) -> None:
    records = ({"file": source.name} | asdict(values) for values in unconverted)
    source.job.db.insert("unconverted_values", records)
    source.record_skipped()


def _count_sql(column: RawColumn, typed: str) -> str:
    text = conversion.trimmed(column.text)
    is_blank = f"regexp_full_match({text}, {sqltext.literal(patterns.NO_VALUE)})"
    lost = f"case when {typed} is null and not {is_blank} then left({text}, 60) end"
    return f"count({lost}), min({lost}, 20)"
