"""Say what reading did, as findings."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from woodduck.errors import first_few
from woodduck.findings import Finding
from woodduck.sources import patterns
from woodduck.sources.layout import Layout
from woodduck.sources.raw import RawTable, Skipped
from woodduck.sources.rules import Rule, kind_of

_SKIPPED_AS = {
    "blank": "blank",
    "above the header": "above the header",
    "units": "of units",
    "repeated header": "repeating the header",
    "header": "of further headers",
    "total": "of totals",
    "subtotal": "of subtotals",
    "note": "of notes",
}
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
_CENTURY = (
    "Two-digit years that would lie ahead were put in the 1900s",
    "Two-digit years that would lie far ahead were put in the 1900s",
)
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


def bounds(name: str, rows: int, example: str, *, warning: bool) -> Finding:
    limit = re.sub(patterns.BOUND, "", example)
    message = (
        f"{name!r} gives only a bound in {counted(rows, 'row')}. Each was read as the bound "
        f"itself, {example!r} as {limit}."
    )
    return Finding("bounds", message, (name,), warning)


def skipped_lines(skipped: Sequence[Skipped], source: str) -> list[Finding]:
    lines: Counter[str] = Counter()
    for entry in skipped:
        lines[entry.reason] += entry.last_line - entry.first_line + 1
    if not lines:
        return []
    reasons = ", ".join(f"{count:,} {_SKIPPED_AS[reason]}" for reason, count in lines.items())
    message = f"{counted(lines.total(), 'line')} of {source} held no data: {reasons}."
    return [Finding("skipped_lines", message)]


def summaries(raw: RawTable) -> list[Finding]:
    gone = {(entry.file, entry.first_line) for entry in raw.skipped}
    kept = {place: label for place, label in raw.doubtful.items() if place not in gone}
    if not kept:
        return []
    file, line = next(iter(kept))
    message = (
        f"From line {line} of {file}, rows that may only sum up the others were kept: "
        f"{first_few(list(kept.values()), 20)}. If they are no cases, delete them from the file."
    )
    return [Finding("summary_rows", message, warning=True)]


def padded(lines: int, source: str) -> list[Finding]:
    message = f"{lines:,} lines of {source} end early. Their last fields were taken as missing."
    return [Finding("short_lines", message, warning=True)] if lines else []


def renamed(headers: Mapping[str, str]) -> list[Finding]:
    """`headers` maps each new name to the one that the input has."""
    if not headers:
        return []
    message = (
        "Columns whose names were blank, repeated or reserved are called "
        f"{first_few(list(headers))}."
    )
    return [Finding("renamed", message, tuple(headers))]


def row_names(layout: Layout | None, source: str) -> list[Finding]:
    if not layout or not layout.header or len(layout.names) == len(layout.header.cells):
        return []
    name = layout.names[0]
    message = f"The header of {source} is one name short, so its first column is called {name!r}."
    return [Finding("renamed", message, (name,))]


def unconverted(found: Unconverted, source: str, *, warning: bool) -> Finding:
    kind = kind_of(found.type)
    wanted = found.type if kind == "other" else f"a {kind}"
    message = (
        f"{counted(found.rows, 'value')} of {found.name!r} in {source} could not be read as "
        f"{wanted}, and count{'s' * (found.rows == 1)} as missing: {first_few(found.examples)}."
    )
    return Finding("unconverted", message, (found.name,), warning)


def notations(
    rules: Mapping[str, Rule], merged: Sequence[str], two_part: Sequence[str]
) -> list[Finding]:
    """One finding for each choice that changed what values mean, with its columns."""
    choices: dict[str, list[str]] = {}
    for name, rule in rules.items():
        made = [
            rule.date_order and f"Dates were read {rule.date_order}",
            rule.date_format and f"Dates were read by the format {rule.date_format}",
            rule.years_ahead is not None and _CENTURY[rule.years_ahead > 0],
            rule.duration and _DURATIONS[rule.duration if name in two_part else ""],
            rule.dash_is_zero and "The dash of an accounting format was read as 0",
            rule.magnitudes and "K, M and B were read as thousands, millions and billions",
            rule.day_numbers and "Numbers such as 45322 or 20240131 were read as dates",
            rule.decimal == "comma" and "Numbers were read with a decimal comma",
            rule.unit == "%" and "Percentages were read as shares, 12% as 0.12,",
            rule.unit not in ("", "%") and f"The unit {rule.unit!r} was dropped from numbers",
            name in merged and "Values that differ only in letter case or typography were joined",
        ]
        for choice in made:
            if choice:
                choices.setdefault(choice, []).append(name)
    return [
        Finding("notation", f"{choice} in {first_few(names)}.", tuple(names))
        for choice, names in choices.items()
    ]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
