"""Regular periods. A moment is in microseconds since 1970, or is a plain step's own number.

A tick numbers the period that a moment is in.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from woodduck.arrays import Integers
from woodduck.wording import formats

Every = Literal["hour", "day", "week", "month", "quarter", "year", "step"]
HOUR = 3_600_000_000
DAY = 24 * HOUR
# From the finest. Those counted in months are of about this length.
LENGTHS: dict[Every, int] = {
    "hour": HOUR,
    "day": DAY,
    "week": 7 * DAY,
    "month": 30 * DAY,
    "quarter": 91 * DAY,
    "year": 365 * DAY,
}
MONTHS: dict[Every, int] = {"month": 1, "quarter": 3, "year": 12}
# 1970 began on a Thursday.
_FIRST_MONDAY = 4 * DAY


@dataclass(frozen=True)
class Grid:
    every: Every = "day"
    # A period's length, and where one starts: in months for MONTHS, and else as moments are.
    length: int = DAY
    phase: int = 0
    # How long after its start comes the time that names a period, unless that is a month's end.
    label: int = 0
    month_end: bool = False

    @staticmethod
    def of_calendar(every: Every) -> "Grid":
        """Weeks are ISO weeks."""
        phase = _FIRST_MONDAY if every == "week" else 0
        return Grid(every, MONTHS.get(every) or LENGTHS[every], phase)

    def tick_sql(self, timestamp: str) -> str:
        units = f"epoch_us({timestamp})"
        if self.every in MONTHS:
            units = f"(year({timestamp}) - 1970) * 12 + month({timestamp}) - 1"
        return f"floor(({units} - {self.phase}) / {self.length})::bigint"

    def time_sql(self, moment: str) -> str:
        """SQL for a moment in the type that suits these periods."""
        if self.every == "step":
            return moment
        is_date = self.every != "hour" and self.label % DAY == 0
        return f"make_timestamp({moment}){'::date' if is_date else ''}"

    def starts(self, ticks: Integers) -> Integers:
        units = ticks * self.length + self.phase
        return _month_starts(units) if self.every in MONTHS else units

    def times(self, ticks: Integers) -> Integers:
        """The moments that name these periods."""
        if self.month_end:
            return _month_starts(ticks * self.length + self.phase + 1) - DAY
        return self.starts(ticks) + self.label

    def name(self, tick: int) -> str:
        """A period, as it stands in a sentence."""
        moment = int(self.times(np.array([tick]))[0])
        if self.every == "step":
            return f"step {moment}"
        if self.every == "month":
            return written(moment - moment % DAY).partition(" ")[2]
        if self.every == "hour":
            return f"the hour of {written(moment, with_time=True)}"
        return written(moment) if self.every == "day" else f"the {self.every} of {written(moment)}"


def written(moment: int, *, with_time: bool = False) -> str:
    day = formats.day(moment / 1e6)
    return f"{day} {formats.moment(moment / 1e6):%H:%M}" if with_time or moment % DAY else day


def months_of(moments: Integers) -> Integers:
    return moments.astype("datetime64[us]").astype("datetime64[M]").astype(np.int64)


def _month_starts(months: Integers) -> Integers:
    return months.astype("datetime64[M]").astype("datetime64[us]").astype(np.int64)
