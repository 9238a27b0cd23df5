"""The stretches of time before a row's moment that its events are summed up over."""

from dataclasses import dataclass

import numpy as np

from woodduck.arrays import Floats

DAYS_AGO = "days_ago"
# In days: the windows that people ask about.
WINDOWS = (1 / 24, 1 / 4, 1, 7, 30, 90, 180, 365, 1095)
_MOST_WINDOWS = 4
# Of the rows with any event, this share must have one in a window for counts in it to tell
# anything, and this share for means, which are blank in the others.
_FOR_COUNTS, _FOR_MEANS = 0.1, 0.35
# A longer window than this part of the history says the same as all of it.
_PART_OF_HISTORY = 0.8
# Beyond this, a weight would be too small for a double.
_MOST_HALVINGS = 900


@dataclass(frozen=True)
class Period:
    # None for all history.
    days: float | None
    # Whether it is all that the step reads, and so needs no test.
    is_whole: bool = False
    suits_means: bool = True
    is_timed: bool = True

    @property
    def test(self) -> str:
        days = self.days or 0
        return f"{DAYS_AGO} <= " + (f"{days:g}" if days >= 1 else f"{24 * days:g} / 24")

    def of(self, aggregate: str) -> str:
        return aggregate if self.is_whole else f"{aggregate} filter ({self.test})"

    def count(self, *tests: str) -> str:
        tests += () if self.is_whole else (self.test,)
        return f"count_if({' and '.join(tests)})" if tests else "count(*)"

    @property
    def length(self) -> tuple[int, str]:
        days = self.days or 0
        return (round(days), "day") if days >= 1 else (round(24 * days), "hour")

    @property
    def _half_life_days(self) -> float:
        """An event at the window's edge then weighs about an eighth."""
        third = (self.days or 0) / 3
        return round(third) if third >= 1 else third

    @property
    def half_life(self) -> str:
        days = self._half_life_days
        return f"{days:g} days" if days >= 1 else f"{24 * days:.2g} hours"

    @property
    def fading_weight(self) -> str:
        return f"pow(0.5, least({DAYS_AGO} / {self._half_life_days:.4g}, {_MOST_HALVINGS}))"

    @property
    def name(self) -> str:
        return f"{self.length[0]}{self.length[1][0]}" if self.days else ""

    @property
    def words(self) -> str:
        """With a space before them."""
        if not self.days:
            return " so far" if self.is_timed else ""
        count, unit = self.length
        return f" in the last {unit if count == 1 else f'{count:,} {unit}s'}"


def suitable_windows(latest: Floats, earliest: float, reach: float | None) -> list[Period]:
    """Given the age in days of each row's latest event, and of the oldest event of all."""
    shorter = [days for days in WINDOWS if days <= _PART_OF_HISTORY * earliest and days != reach]
    occupied = {days: float(np.mean(latest <= days)) for days in shorter}
    fitting = [days for days in shorter if occupied[days] >= _FOR_COUNTS]
    places = np.linspace(0, len(fitting) - 1, min(len(fitting), _MOST_WINDOWS))
    chosen = (fitting[round(place)] for place in places)
    return [Period(days, suits_means=occupied[days] >= _FOR_MEANS) for days in chosen]
