"""What a chart with two axes shows, in the data's own units. matplotlib draws it later."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal, NamedTuple

from woodduck.reporting.charts.drawing import HALF_WIDTH, PALETTE

MOST_SERIES = len(PALETTE)
# Points are (x, y), but for a cloud (x, y, weight), and for bars and tails (start, end, height).
# Rings are hollow markers to compare a series with; halos single some of its points out.
Style = Literal["line", "marks", "rings", "halos", "steps", "guide", "bars", "tails", "cloud"]


class Axis(NamedTuple):
    """It covers `values`. Times are seconds since 1970. Levels stand at -0, -1... from the top."""

    values: Sequence[float]
    title: str = ""
    kind: Literal["number", "whole", "percent", "log", "time", "hour"] = "number"
    levels: Sequence[str] = ()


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
        if points := list(points):
            alone = style == "line" and len(points) == 1
            self.layers.append(("marks" if alone else style, points, series))
