"""How a column or a feature is named in a sentence, and the values that it is known to take."""

import calendar
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from woodduck.features.generation import DATE_PARTS
from woodduck.features.naming import Names
from woodduck.reporting.formats import day, decimals_for, moment, trimmed
from woodduck.reporting.prose import named
from woodduck.reporting.run import Row, Run

_PART_RANGES = {"hour": (0, 23), "weekday": (1, 7), "month": (1, 12)}
_PART_LABELS = {"weekday": calendar.day_name[:], "month": calendar.month_name[1:]}


@dataclass(frozen=True)
class Subject:
    """`has_rare` says that the data holds values beyond `levels`."""

    name: str
    minimum: float = -math.inf
    maximum: float = math.inf
    whole: bool = False
    codes: Mapping[float, str] = field(default_factory=dict)
    levels: Mapping[str, str] = field(default_factory=dict)
    has_missing: bool = False
    has_rare: bool = False
    is_date: bool = False
    # Whether it is true or false. If `codes` are verbs, a condition needs no "is".
    is_flag: bool = False
    codes_are_verbs: bool = False

    def amount(self, value: float) -> str:
        if self.is_date:
            return day(value)
        spread = self.maximum - self.minimum
        decimals = decimals_for(spread / 2, 4) if math.isfinite(spread) else 6
        return trimmed(value, max(decimals, decimals_for(value, 3)))


def column_subject(run: Run, name: str, part: str | None = None) -> Subject:
    """Describe an input column, or a part of a date column."""
    subject = _subject(run, name, run.profiles[name], has_missing=True)
    if not part:
        return subject
    years = moment(subject.minimum).year, moment(subject.maximum).year
    first, last = _PART_RANGES.get(part, years)
    return _date_part(Subject("", first, last, whole=True), name, part)


def feature_subject(run: Run, name: str) -> Subject:
    feature = run.features[name]
    levels = {level: run.label(name, level) for level in feature.levels or ()}
    profile = run.profiles.get(name)
    subject = replace(
        _subject(run, name, feature, has_missing=bool(feature.missing)),
        levels=levels,
        has_rare=bool(profile and (profile.levels or 0) > len(levels)),
        is_date=feature.type.startswith(("DATE", "TIMESTAMP")),
        is_flag=feature.type == "BOOLEAN",
    )
    if subject.is_flag and not subject.codes:
        flags = {0.0: run.label(name, "false"), 1.0: run.label(name, "true")}
        subject = replace(subject, codes=flags)
    if name in run.columns or not run.wrote_features:
        return subject
    return _in_users_words(run, feature, subject)


def _in_users_words(run: Run, feature: Row, subject: Subject) -> Subject:
    """Name a feature that woodduck wrote by what it is, since the user never saw its name."""
    if expression := run.discovered.get(feature.feature):
        return replace(subject, name=named(expression))
    for source in feature.sources:
        column, stem = named(source), Names(()).new(source, "x").removesuffix("x")
        if source == run.info.target or not feature.feature.startswith(stem):
            continue
        what, _, detail = feature.feature.removeprefix(stem).partition("_")
        if what in DATE_PARTS:
            return _date_part(subject, source, what)
        if what == "missing":
            return replace(subject, name=column, codes={0.0: "present", 1.0: "missing"})
        if what == "has":
            verbs = {0.0: f"lacks “{detail}”", 1.0: f"contains “{detail}”"}
            return replace(subject, name=column, codes=verbs, codes_are_verbs=True)
        outcome = named(detail) if detail and not run.binary else run.target
        names = {
            "length": f"the length of {column}",
            "share": f"the share of rows with this {column}",
            "effect": f"the usual effect of this {column} on {outcome}",
        }
        return replace(subject, name=names.get(what, subject.name))
    return subject


def _date_part(subject: Subject, column: str, part: str) -> Subject:
    labels = _PART_LABELS.get(part, ())
    codes = {float(code): label for code, label in enumerate(labels, start=1)}
    words = "day of the month in" if part == "day" else f"{part} of"
    return replace(subject, name=f"the {words} {named(column)}", codes=codes)


def _subject(run: Run, name: str, extent: Row, *, has_missing: bool) -> Subject:
    labels = run.labels.get(name.lower(), {})
    return Subject(
        named(name),
        minimum=-math.inf if extent.minimum is None else extent.minimum,
        maximum=math.inf if extent.maximum is None else extent.maximum,
        whole=bool(extent.whole),
        codes={float(c): label for c, label in labels.items() if c.removeprefix("-").isdecimal()},
        has_missing=has_missing,
    )
