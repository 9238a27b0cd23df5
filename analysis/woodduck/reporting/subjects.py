"""How a column or a feature is named in a sentence, and the values that it is known to take."""

import calendar
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from woodduck.features.specs import FeatureSpec
from woodduck.reporting.rows import FeatureRow, ProfileRow
from woodduck.reporting.run import RunFacts
from woodduck.warehouse.targets import schemas
from woodduck.wording.formats import day, decimals_for, moment, trimmed
from woodduck.wording.prose import named, together

# Such a feature is blank only where there is no event. One "in usual gaps" needs two events.
_SINCE_AN_EVENT = re.compile(r"days since the (?:last|first) ([^,]+)")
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
    # What a missing number stands for.
    blank: str = "missing"
    # What there is none of, if that is why a number is missing.
    event: str = ""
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


def column_subject(run: RunFacts, name: str, part: str | None = None) -> Subject:
    """Describe an input column, or a part of a date column."""
    subject = _subject(run, name, run.profiles[name], has_missing=True)
    if not part:
        return subject
    years = moment(subject.minimum).year, moment(subject.maximum).year
    first, last = _PART_RANGES.get(part, years)
    return _date_part(Subject("", first, last, whole=True), name, part)


def feature_subject(run: RunFacts, name: str) -> Subject:
    feature = run.features[name]
    column = feature.sources[0] if feature.recipe == "level" else name
    levels = {level: run.label(column, level) for level in feature.levels or ()}
    profile = run.profiles.get(column)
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
    if feature.recipe == "column" and feature.argument:
        blank = f"{feature.argument} or missing" if run.profiles[name].missing else feature.argument
        return replace(subject, blank=blank)
    if feature.recipe == "related":
        return _from_a_table(run, feature, subject)
    if feature.recipe in ("column", "lookup", "sql"):
        return subject
    spec = FeatureSpec(feature.recipe, tuple(feature.sources), feature.argument)
    return _in_users_words(run, spec, subject, feature)


def _from_a_table(run: RunFacts, feature: FeatureRow, subject: Subject) -> Subject:
    subject = replace(subject, name=named(feature.description))
    is_timed = run.relations.tables[str(feature.argument)].kind == "events"
    if is_timed and (found := _SINCE_AN_EVENT.fullmatch(feature.description)):
        return replace(subject, event=f"earlier {found[1]}", blank=f"no earlier {found[1]}")
    return subject


def _in_users_words(
    run: RunFacts, spec: FeatureSpec, subject: Subject, feature: FeatureRow
) -> Subject:
    """Name a feature that woodduck wrote by what it is, since the user never saw its name."""
    argument = spec.argument or ""
    # Days up to the moment are made from the moment too.
    source = next(name for name in spec.sources if spec.kind != "elapsed" or name != argument)
    column = named(source)
    match spec.kind:
        case "date_part":
            return _date_part(subject, source, argument)
        case "missing":
            return replace(subject, name=column, codes={0.0: "present", 1.0: "missing"})
        case "sentinel":
            return replace(subject, name=column, codes={0.0: f"not {argument}", 1.0: argument})
        case "word":
            word = run.label(source, argument)
            verbs = {0.0: f"lacks “{word}”", 1.0: f"contains “{word}”"}
            return replace(subject, name=column, codes=verbs, codes_are_verbs=True)
        case "quantity":
            shown = run.label(source, argument)
        case "effect" | "words":
            shown = _affected(run, spec, feature)
        case _:
            shown = named(argument)
    return replace(subject, name=spec.worded(column, shown))


def _affected(run: RunFacts, spec: FeatureSpec, feature: FeatureRow) -> str:
    """What a target encoding is of. With several targets, only its description says which."""
    label = spec.argument
    words = feature.description.removesuffix(f" being “{label}”")
    for target in schemas(run.db):
        if words == spec.worded(spec.sources[0], target):
            return together(named(target), label and f"being {named(run.label(target, label))}")
    return named(run.label(run.info.target, label)) if label and not run.positive else run.target


def _date_part(subject: Subject, column: str, part: str) -> Subject:
    labels = _PART_LABELS.get(part, ())
    codes = {float(code): label for code, label in enumerate(labels, start=1)}
    words = "day of the month in" if part == "day" else f"{part} of"
    return replace(subject, name=f"the {words} {named(column)}", codes=codes)


def _subject(
    run: RunFacts, name: str, extent: ProfileRow | FeatureRow, *, has_missing: bool
) -> Subject:
    labels = run.labels.get(name.lower(), {})
    return Subject(
        named(name),
        minimum=-math.inf if extent.minimum is None else extent.minimum,
        maximum=math.inf if extent.maximum is None else extent.maximum,
        whole=bool(extent.whole),
        codes={float(c): label for c, label in labels.items() if c.removeprefix("-").isdecimal()},
        has_missing=has_missing,
    )
