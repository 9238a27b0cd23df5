"""How a forecast's periods read in a sentence, and where they lie along an axis."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from woodduck.reporting.charts.plot import Axis
from woodduck.wording.formats import day, moment, trimmed
from woodduck.wording.prose import counted, named


@dataclass(frozen=True)
class Periods:
    every: str
    # For each _period: seconds since 1970, or a plain number.
    places: Sequence[float]
    # What plain numbers count; None for times.
    counter: str | None

    def counted(self, amount: int) -> str:
        return counted(amount, self.every)

    def name(self, period: int) -> str:
        place = self.places[period]
        if self.counter:
            return f"{named(self.counter)} {trimmed(place)}"
        when = moment(place)
        names = {
            "hour": f"{day(place)} {when:%H:%M}",
            "day": day(place),
            "month": f"{when:%b} {when.year}",
        }
        # A financial year, or its quarter, may start in any month.
        edges = [t.month for t in (when, when + timedelta(days=1)) if t.day == 1]
        if edges == [1]:
            names["year"] = str(when.year)
        if edges and edges[0] % 3 == 1:
            names["quarter"] = f"Q{(when.month + 2) // 3} {when.year}"
        return names.get(self.every, f"the {self.every} of {day(place)}")

    def span(self, first: int, last: int) -> str:
        """Such as "the 3 months from Jan 2020 to Mar 2020"."""
        if first == last:
            return self.name(first)
        ends, prefix = [self.name(first), self.name(last)], f"the {self.every} of "
        # A week goes by one of its days, which need not be its last.
        word = "dated" if ends[-1].startswith(prefix) else "from"
        between = " to ".join(end.removeprefix(prefix) for end in ends)
        return f"the {self.counted(last - first + 1)} {word} {between}"

    def axis(self, first: int, last: int) -> Axis:
        ends = [self.places[first], self.places[last]]
        return Axis(ends, self.counter, "whole") if self.counter else Axis(ends, kind="time")
