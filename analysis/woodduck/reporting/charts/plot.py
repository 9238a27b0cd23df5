"""What a chart with two axes shows, in the data's own units. matplotlib draws it later."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal, NamedTuple

from woodduck.reporting.charts.drawing import HALF_WIDTH, PALETTE

MOST_SERIES = len(PALETTE)
# Points are (x, y), but for a cloud (x, y, weight), and for bars and tails (start, end, height).
# A band's are (x, low, high). A line breaks at a y of NaN.
# Rings are hollow markers to compare a series with; halos single some of its points out.
Style = Literal[
    "line", "marks", "dots", "rings", "halos", "steps", "guide", "bars", "tails", "cloud", "band"
]


class Axis(NamedTuple):
    """It covers `values`. Times are seconds since 1970. Levels stand at -0, -1... from the top."""

    values: Sequence[float]
    title: str = ""
    kind: Literal["number", "whole", "percent", "log", "time", "hour"] = "number"
    levels: Sequence[str] = ()
    # The places of ticks that have names, such as the days of the week.
    names: Mapping[int, str] | None = None


def share_axis(title: str) -> Axis:
    return Axis([0, 1], title, "percent")


@dataclass(eq=False)
class Plot:
    x: Axis
    y: Axis
    _: KW_ONLY
    width: float = HALF_WIDTH
    # Of the plotting area.
    height: float = 150
    # The names of the series, and what rings stand for if there are any.
    legend: Sequence[str] = ()
    rings: str = ""
    # For each level: the length of its bar, its label, and where its ring is, if it has one.
    level_bars: Sequence[tuple[float, str, float | None]] = ()
    layers: list[tuple[Style, list[Sequence[float]], int]] = field(default_factory=list)

    def add(self, style: Style, points: Iterable[Sequence[float]], series: int = 0) -> None:
        """A point beyond the axes, even an infinite one, is drawn at their edge."""
        points = list(points)
        if style == "line":
            # A line can't show a point that has no neighbour.
            drawn = [False, *(not math.isnan(point[1]) for point in points), False]
            alone = (p for at, p in enumerate(points) if drawn[at : at + 3] == [False, True, False])
            self.add("dots" if points[1:] else "marks", alone, series)
        if len(points) > (style == "line"):
            self.layers.append((style, points, series))
