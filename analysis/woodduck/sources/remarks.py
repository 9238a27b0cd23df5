"""Say what reading did, as findings."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from woodduck.errors import first_few
from woodduck.findings import Finding
from woodduck.sources.raw import Skipped
from woodduck.sources.rules import Rule, kind_of

_SKIPPED_AS = {
    "blank": "blank",
    "above the header": "above the header",
    "units": "of units",
    "repeated header": "repeating the header",
    "total": "of totals",
    "note": "of notes",
}


@dataclass(frozen=True)
class Unconverted:
    """Values that are neither missing nor of their column's type."""

    name: str
    type: str
    rows: int
    examples: list[str]


def skipped_lines(skipped: Sequence[Skipped], source: str) -> list[Finding]:
    lines: Counter[str] = Counter()
    for entry in skipped:
        lines[entry.reason] += entry.last_line - entry.first_line + 1
    if not lines:
        return []
    reasons = ", ".join(f"{count:,} {_SKIPPED_AS[reason]}" for reason, count in lines.items())
    message = f"{_counted(lines.total(), 'line')} of {source} held no data: {reasons}."
    return [Finding("skipped_lines", message)]


def renamed(headers: Mapping[str, str]) -> list[Finding]:
    """`headers` maps each new name to the one that the input has."""
    if not headers:
        return []
    message = (
        "Columns whose names were blank, repeated or reserved are called "
        f"{first_few(list(headers))}."
    )
    return [Finding("renamed", message, tuple(headers))]


def unconverted(found: Unconverted, source: str, *, warning: bool) -> Finding:
    kind = kind_of(found.type)
    wanted = found.type if kind == "other" else f"a {kind}"
    message = (
        f"{_counted(found.rows, 'value')} of {found.name!r} in {source} could not be read as "
        f"{wanted}, and count{'s' * (found.rows == 1)} as missing: {first_few(found.examples)}."
    )
    return Finding("unconverted", message, (found.name,), warning)


def notations(rules: Mapping[str, Rule], merged: Sequence[str]) -> list[Finding]:
    """One finding for each choice that changed what values mean, with its columns."""
    choices: dict[str, list[str]] = {}
    for name, rule in rules.items():
        made = [
            rule.date_order and f"Dates were read {rule.date_order}",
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


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
