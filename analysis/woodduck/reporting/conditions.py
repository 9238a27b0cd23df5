"""Conditions on a column, in real units and category names: `Embarked is C or Q`."""

import calendar
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from woodduck.reporting.formats import day, decimals_for, moment, trimmed
from woodduck.reporting.prose import listed, named
from woodduck.reporting.run import Row, Run

_DATE_PARTS: dict[str, tuple[int, int, Sequence[str]]] = {
    "hour": (0, 23, ()),
    "weekday": (1, 7, calendar.day_name[:]),
    "month": (1, 12, calendar.month_name[1:]),
}


@dataclass(frozen=True)
class Subject:
    """What a condition is about, and the values that it is known to take."""

    name: str
    minimum: float = -math.inf
    maximum: float = math.inf
    whole: bool = False
    codes: Mapping[float, str] = field(default_factory=dict)
    levels: Mapping[str, str] = field(default_factory=dict)
    has_missing: bool = False
    is_date: bool = False

    def amount(self, value: float) -> str:
        if self.is_date:
            return day(value)
        spread = self.maximum - self.minimum
        decimals = decimals_for(spread / 2, 4) if math.isfinite(spread) else 6
        return trimmed(value, max(decimals, decimals_for(value, 3)))


@dataclass(frozen=True)
class Condition:
    """Numbers in a range, or a category's `levels` and perhaps its rare `other` ones."""

    subject: Subject
    above: float = -math.inf
    at_most: float = math.inf
    levels: frozenset[str] | None = None
    other: bool = False
    missing: bool = False

    def __and__(self, narrower: Self) -> Self:
        levels = narrower.levels
        if levels is not None and self.levels is not None:
            levels &= self.levels
        return replace(
            self,
            above=max(self.above, narrower.above),
            at_most=min(self.at_most, narrower.at_most),
            levels=levels,
            other=self.other and narrower.other,
            missing=self.missing and narrower.missing,
        )

    def words(self, most_levels: int = 5) -> str:
        values = self._range() if self.levels is None else self._levels(most_levels)
        missing = self.missing and self.subject.has_missing
        if values is None:
            values = "missing"
        elif not values:
            values = "anything" if missing else "not missing"
        elif missing:
            values += ", or missing" if " " in values else " or missing"
        return f"{self.subject.name} is {values}"

    def _range(self) -> str | None:
        """Return None if no number meets the condition, and nothing if all do."""
        subject, above, at_most = self.subject, self.above, self.at_most
        if above >= at_most:
            return None
        from_below, from_above = above >= subject.minimum, at_most < subject.maximum
        has_low, has_high = from_below and above > -math.inf, from_above and at_most < math.inf
        if not has_low and not has_high:
            return ""
        if subject.is_date:
            ends = [(has_low, "after", above), (has_high, "up to", at_most)]
            return " and ".join(f"{word} {day(end)}" for wanted, word, end in ends if wanted)
        if subject.whole:
            first = math.floor(above) + 1 if has_low else subject.minimum
            last = math.floor(at_most) if has_high else subject.maximum
            return self._whole_range(first, last, has_low=has_low, has_high=has_high)
        if has_low and has_high:
            return f"over {subject.amount(above)} and at most {subject.amount(at_most)}"
        return f"over {subject.amount(above)}" if has_low else f"at most {subject.amount(at_most)}"

    def _whole_range(self, first: float, last: float, *, has_low: bool, has_high: bool) -> str:
        codes = self.subject.codes
        inside = [label for code, label in sorted(codes.items()) if first <= code <= last]
        # Names can stand for the range only if the study names its least and greatest codes.
        if inside and self.subject.minimum in codes and self.subject.maximum in codes:
            return listed(inside, "or") if len(inside) <= 4 else f"{inside[0]} to {inside[-1]}"
        if first == last:
            return codes.get(first, trimmed(first))
        if has_low and has_high:
            return f"{trimmed(first)} {'or' if last == first + 1 else 'to'} {trimmed(last)}"
        return f"at least {trimmed(first)}" if has_low else f"at most {trimmed(last)}"

    def _levels(self, most: int) -> str | None:
        known, chosen = self.subject.levels, self.levels or frozenset()
        inside = [label for level, label in known.items() if level in chosen]
        outside = [label for level, label in known.items() if level not in chosen]
        if not outside and self.other:
            return ""
        if self.other and (len(known) > 2 or not inside):
            if len(outside) <= len(inside) + 1:
                return "not " + listed(outside, "or", most)
            inside.append("a rare value")
        return listed(inside, "or", most) or None


def feature_subject(run: Run, name: str) -> Subject:
    feature = run.features[name]
    subject = _subject(run, name, feature, has_missing=bool(feature.missing))
    if feature.type == "BOOLEAN" and not subject.codes:
        flags = {0.0: run.label(name, "false"), 1.0: run.label(name, "true")}
        subject = replace(subject, codes=flags)
    levels = {level: run.label(name, level) for level in feature.levels or ()}
    return replace(subject, levels=levels, is_date=feature.type.startswith(("DATE", "TIMESTAMP")))


def branches(run: Run, node: Row) -> tuple[Condition, Condition]:
    """Return what holds for the rows that go left from a tree's node, and for those going right."""
    subject = feature_subject(run, node.feature)
    left = Condition(subject, missing=bool(node.missing_left))
    right = Condition(subject, missing=not node.missing_left)
    if node.levels is None:
        return replace(left, at_most=node.threshold), replace(right, above=node.threshold)
    levels = frozenset(node.levels)
    return (
        replace(left, levels=levels, other=node.other_left),
        replace(right, levels=frozenset(subject.levels) - levels, other=not node.other_left),
    )


def segment_words(run: Run, segment: Row) -> str:
    conditions = [_segment_condition(run, Row(**stored)) for stored in segment.conditions]
    return ", and ".join(condition.words() for condition in conditions)


def _segment_condition(run: Run, stored: Row) -> Condition:
    subject = _subject(run, stored.name, run.profiles[stored.name], has_missing=True)
    if stored.missing:
        return Condition(subject, above=math.inf, missing=True)
    if stored.level is not None:
        subject = replace(subject, levels={stored.level: run.label(stored.name, stored.level)})
        return Condition(subject, levels=frozenset([stored.level]))
    if stored.part:
        years = moment(subject.minimum).year, moment(subject.maximum).year, ()
        first, last, labels = _DATE_PARTS.get(stored.part, years)
        codes = {float(code): label for code, label in enumerate(labels, start=1)}
        subject = Subject(f"the {stored.part} of {subject.name}", first, last, True, codes)
    above = -math.inf if stored.above is None else stored.above
    return Condition(subject, above, math.inf if stored.at_most is None else stored.at_most)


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
