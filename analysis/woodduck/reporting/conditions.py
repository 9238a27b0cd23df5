"""Conditions on a column, in real units and category names: `Embarked is C or Q`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from woodduck.reporting.privacy.guard import RARE_VALUE
from woodduck.reporting.rows import NodeRow, SegmentRow, typed
from woodduck.reporting.run import RunFacts
from woodduck.reporting.subjects import Subject, column_subject, feature_subject
from woodduck.wording.formats import day, trimmed
from woodduck.wording.prose import listed

# By whether the range has a lower end, and an upper one.
_MASKED_RANGES = {
    (True, False): "over a masked value",
    (False, True): "at most a masked value",
    (True, True): "between two masked values",
}


@dataclass(frozen=True)
class Condition:
    """Numbers in a range, or a category's `levels` and perhaps its rare `other` ones."""

    subject: Subject
    above: float = -math.inf
    at_most: float = math.inf
    levels: frozenset[str] | None = None
    other: bool = False
    missing: bool = False
    # Whether its levels are aliases, and the ends of its range can't be shown.
    masked: bool = False
    # For branches of a tree that are too small to be shown apart: how many they are.
    pooled: int = 0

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

    def answer(self, most_levels: int = 5) -> str:
        """The words without their subject, for a branch whose question has named it."""
        if self.pooled:
            return f"the {self.pooled} smallest branches"
        return self.words(most_levels).removeprefix(f"{self.subject.name} ").removeprefix("is ")

    def narrowed(self, known: Self | None) -> Self:
        """Names read best narrowed to those still possible; a bound reads best alone."""
        if known and (self.levels is not None or self.subject.codes):
            return known & self
        return replace(self, missing=self.missing and known.missing) if known else self

    def words(self, most_levels: int = 5) -> str:
        if self.pooled:
            return f"{self.subject.name} takes one of {self.answer()}"
        values = self._range() if self.levels is None else self._levels(most_levels)
        missing, blank = self.missing and self.subject.has_missing, self.subject.blank
        if self.subject.codes_are_verbs and values in self.subject.codes.values():
            return f"{self.subject.name} {values}{' or is missing' if missing else ''}"
        if (event := self.subject.event) and not values and (values is None or not missing):
            return f"there is {'no' if values is None else 'an'} {event}"
        if values is None:
            values = blank
        elif not values:
            values = "anything" if missing else f"not {blank}"
        elif missing and event:
            values += ", or there is none"
        elif missing:
            values += f", or {blank}" if " " in values else f" or {blank}"
        return f"{self.subject.name} is {values}"

    def _range(self) -> str | None:
        """Return None if no number meets the condition, and nothing if all do."""
        subject, above, at_most = self.subject, self.above, self.at_most
        if above >= at_most:
            return None
        has_low = above >= subject.minimum and above > -math.inf
        has_high = at_most < subject.maximum
        if not has_low and not has_high:
            return ""
        if self.masked:
            return _MASKED_RANGES[has_low, has_high]
        if subject.is_date:
            ends = [(has_low, "after", above), (has_high, "up to", at_most)]
            return " and ".join(f"{word} {day(end)}" for wanted, word, end in ends if wanted)
        if subject.whole:
            return self._whole_range(has_low=has_low, has_high=has_high)
        if has_low and has_high:
            return f"over {subject.amount(above)} and at most {subject.amount(at_most)}"
        return f"over {subject.amount(above)}" if has_low else f"at most {subject.amount(at_most)}"

    def _whole_range(self, *, has_low: bool, has_high: bool) -> str:
        first = math.floor(self.above) + 1 if has_low else self.subject.minimum
        last = math.floor(self.at_most) if has_high else self.subject.maximum
        codes = self.subject.codes
        inside = [label for code, label in sorted(codes.items()) if first <= code <= last]
        # Names can stand for the range only if the study names its least and greatest codes.
        if inside and {self.subject.minimum, self.subject.maximum} <= codes.keys():
            return _either(inside) if len(inside) <= 4 else f"{inside[0]} to {inside[-1]}"
        if first == last:
            return codes.get(first, trimmed(first))
        joiner = "or" if last == first + 1 else "to"
        if (has_low and has_high) or joiner == "or":
            return f"{trimmed(first)} {joiner} {trimmed(last)}"
        return f"at least {trimmed(first)}" if has_low else f"at most {trimmed(last)}"

    def _levels(self, most: int) -> str | None:
        known, chosen = self.subject.levels, self.levels or frozenset()
        if self.masked:
            # Levels that are as common as each other are stored in alphabetical order.
            known = dict(sorted(known.items(), key=lambda level: (len(level[1]), level[1])))
        inside = [label for level, label in known.items() if level in chosen]
        outside = [label for level, label in known.items() if level not in chosen]
        return "" if not outside and self.other else self._shorter(inside, outside, most)

    def _shorter(self, inside: list[str], outside: list[str], most: int) -> str | None:
        """Name the levels that remain, unless those left out are far fewer."""
        # Levels that are too rare to name all read the same, on either side.
        rare = RARE_VALUE in inside or (self.other and (self.subject.has_rare or not inside))
        can_negate = RARE_VALUE not in outside and (self.other or not self.subject.has_rare)
        inside = [label for label in inside if label != RARE_VALUE]
        if can_negate and 0 < len(outside) <= len(inside) + (1 if rare else -3):
            return "not " + _either(outside, most)
        return _either([*inside, RARE_VALUE] if rare else inside, most) or None


def _either(labels: Sequence[str], most: int = 6) -> str:
    """Quote labels that would run into each other."""
    if len(labels) > 1 and any(" or " in label or ", " in label for label in labels):
        labels = [f"“{label}”" for label in labels]
    return listed(labels, "or", most)


def asked_about(run: RunFacts, feature: str) -> Subject:
    subject = feature_subject(run, feature)
    return replace(subject, name=run.listings.with_new_names(subject.name))


def branch_to(run: RunFacts, feature: str, child: NodeRow) -> Condition:
    """Return what holds for the rows that a C4.5 or CHAID question sends to one of its children."""
    subject, missing = asked_about(run, feature), bool(child.takes_missing)
    taken = Condition(subject, missing=missing, masked=run.is_masked(feature))
    if child.takes_levels is None:
        return replace(taken, above=child.above, at_most=child.at_most)
    return replace(taken, levels=frozenset(child.takes_levels), other=child.takes_other)


def branches(run: RunFacts, node: NodeRow) -> tuple[Condition, Condition]:
    """Return what holds for the rows that go left from a tree's node, and for those going right."""
    subject = asked_about(run, node.feature)
    left = Condition(subject, missing=bool(node.missing_left), masked=run.is_masked(node.feature))
    right = replace(left, missing=not node.missing_left)
    if node.levels is None:
        return replace(left, at_most=node.threshold), replace(right, above=node.threshold)
    levels = frozenset(node.levels)
    return (
        replace(left, levels=levels, other=node.other_left),
        replace(right, levels=frozenset(subject.levels) - levels, other=not node.other_left),
    )


class _StoredCondition(NamedTuple):
    name: str
    part: str | None
    above: float | None
    at_most: float | None
    level: str | None
    missing: bool


def segment_words(run: RunFacts, segment: SegmentRow) -> str:
    conditions = [
        _segment_condition(run, typed(_StoredCondition, stored)) for stored in segment.conditions
    ]
    return ", and ".join(condition.words() for condition in conditions)


def _segment_condition(run: RunFacts, stored: _StoredCondition) -> Condition:
    if stored.name in run.columns:
        subject = column_subject(run, stored.name, stored.part)
    else:
        subject = replace(feature_subject(run, stored.name), has_missing=True, has_rare=False)
    if stored.missing:
        return Condition(subject, above=math.inf, missing=True)
    if stored.level is not None:
        subject = replace(subject, levels={stored.level: run.label(stored.name, stored.level)})
        return Condition(subject, levels=frozenset([stored.level]))
    above = -math.inf if stored.above is None else stored.above
    at_most = math.inf if stored.at_most is None else stored.at_most
    return Condition(subject, above, at_most, masked=run.is_masked(stored.name))
