"""Read a time split's column as a line of moments, and find the seasons along it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from woodduck.arrays import Floats
from woodduck.columns.column import SECONDS_A_DAY, Column
from woodduck.sqltext import literal, readable_identifier

_DAY, _WEEK, _YEAR = SECONDS_A_DAY, 7 * SECONDS_A_DAY, 365 * SECONDS_A_DAY
# Working days, with their weekends and holidays, still pass for regular.
_REGULAR_SHARE, _NEAR_STEP = 0.6, 0.15
# The last moment lasts a step too, and steps such as months are uneven, so half a step is added.
_A_FULL_STEP = 1.5
# The lengths, in steps, of the cycles that an undated clock may have.
_CYCLES = (4, 7, 12, 24, 52, 168, 365)
# A cycle is real if a whole turn changes the target this much less than half a turn does.
_CYCLE_CONTRAST = 0.7


@dataclass(frozen=True)
class Season:
    name: str
    words: str
    # SQL for a row's place in the cycle.
    places: tuple[str, ...]


@dataclass(frozen=True)
class Timeline:
    # SQL over source. It counts seconds for dates, and years if `within_year` is set.
    moment: str
    is_dated: bool = False
    within_year: str | None = None

    def seasons(self, moments: Floats, levels: Floats) -> list[Season]:
        """Given the distinct moments in order, and the mean target at each."""
        steps = np.diff(moments)
        step, span = float(np.median(steps)), float(np.ptp(moments))
        span += _A_FULL_STEP * step
        if self.within_year:
            return [_last_year((self.within_year,))] if span >= 1 else []
        if (np.abs(steps / step - 1) < _NEAR_STEP).mean() < _REGULAR_SHARE:
            return []
        if self.is_dated:
            return _calendar_seasons(self.moment.removeprefix("epoch"), step, span)
        return _cycle(self.moment, step, levels)


def timeline_of(parts: Sequence[Column]) -> Timeline | None:
    """`parts` are the columns that give a row's time. Text in no known form has no timeline."""
    first, time = parts[0], source_column(parts[0].name)
    if first.family == "date":
        return Timeline(f"epoch({time})", is_dated=True)
    if len(parts) > 1:
        within = source_column(parts[1].name) + "".join(
            f" * 31 + {source_column(day.name)}" for day in parts[2:]
        )
        return _in_years(time, within, 403 if parts[2:] else parts[1].distinct[-1])
    if first.family != "number":
        return None
    for digits, most in ((100, 53), (10_000, 1231)):
        year, rest = np.divmod(first.distinct, digits)
        if first.is_whole and year[0] >= 1900 and year[-1] <= 2100 and rest.max() <= most:
            whole = f"floor({time} / {digits})"
            return _in_years(whole, f"{time} - {digits} * {whole}", rest.max())
    return Timeline(f"{time}::double")


def written_timeline(period: Column) -> Timeline:
    """For text such as 2024-Q1, whose values are its year times 100 plus its part."""
    text = f"upper({source_column(period.name)})"
    year, part = (
        f"try_cast(regexp_extract({text}, {literal(pattern)}, 1) as double)"
        for pattern in (r"(\d\d\d\d)", r"\d\d\d\d[^0-9]+(\d+)")
    )
    return _in_years(year, part, (period.distinct % 100).max())


def _in_years(year: str, within: str, parts: float) -> Timeline:
    return Timeline(f"({year} + ({within}) / {literal(float(parts))})", within_year=within)


def _last_year(places: tuple[str, ...]) -> Season:
    return Season("_last_year", "the same time a year before", places)


def _calendar_seasons(time: str, step: float, span: float) -> list[Season]:
    """`time` is in brackets. A year back lands on the same weekday, as that matters more."""
    hour = (f"hour{time}",) if step < _DAY else ()
    in_week = (f"isodow{time}", *hour) if step < _WEEK else ()
    seasons = []
    if span >= _YEAR and step < _YEAR / _A_FULL_STEP:
        seasons.append(_last_year((f"{'month' if step > 2 * _WEEK else 'week'}{time}", *in_week)))
    if in_week and span >= 2 * _WEEK:
        seasons.append(Season("_last_week", "the last week", in_week))
    elif hour and span >= 2 * _DAY:
        seasons.append(Season("_last_day", "the last day", hour))
    return seasons


def _cycle(moment: str, step: float, levels: Floats) -> list[Season]:
    def change(lag: int) -> float:
        return float(np.mean((levels[lag:] - levels[:-lag]) ** 2))

    lengths = [n for n in _CYCLES if 3 * n <= len(levels)]
    lengths = [n for n in lengths if change(n) < _CYCLE_CONTRAST * change(n // 2)]
    if not lengths:
        return []
    length = min(lengths, key=change)
    steps = f"floor({moment} / {literal(step)} + 0.25)"
    place = f"{steps} - {length} * floor({steps} / {length})"
    return [Season("_last_cycle", f"the last cycle of {length} steps", (place,))]


def source_column(name: str) -> str:
    return f"source.{readable_identifier(name)}"
