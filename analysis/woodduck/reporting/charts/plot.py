"""A chart with two axes, onto which lines, bars and points are drawn in the data's own units."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from woodduck.reporting.charts.axes import Axis
from woodduck.reporting.charts.drawing import (
    BLUE,
    GRID,
    GUIDE,
    HALF_WIDTH,
    INK,
    PALETTE,
    TEXT_SIZE,
    WHITE,
    Drawing,
    Point,
    Shape,
    Text,
    box,
    dots,
    polyline,
    tint,
)
from woodduck.reporting.charts.text import distinct_labels, text_width, wrap

MOST_SERIES = len(PALETTE)
LINE_HEIGHT = 12
# Each series has a dash pattern and a marker as well as a colour, so colour is never needed.
_DASHES = (None, "6 3", "2 2.5", "8 2.5 2 2.5", "11 3", "4 5")
_MARKERS = (
    "m-3.4 0l1 -2.4l2.4 -1l2.4 1l1 2.4l-1 2.4l-2.4 1l-2.4 -1z",
    "m-3 -3h6v6h-6z",
    "m0 -4l4 7h-8z",
    "m0 -4.2l4.2 4.2l-4.2 4.2l-4.2 -4.2z",
    "m0 4l4 -7h-8z",
    "m-1.3 -4h2.6v2.7h2.7v2.6h-2.7v2.7h-2.6v-2.7h-2.7v-2.6h2.7z",
)


class Plot:
    def __init__(
        self,
        x: Axis,
        y: Axis,
        *,
        width: float = HALF_WIDTH,
        height: float = 150,
        legend: Sequence[str] = (),
        markers: bool = False,
        rings: str = "",
    ) -> None:
        """`height` is that of the plotting area; `markers` keys the legend by marker, not line.

        `rings` says what hollow markers stand for, if there are any.
        """
        self.x, self.y = x, y
        self.drawing = Drawing(width, 0)
        self.top = self._legend(legend, markers, rings) + (22 if y.title else 8)
        self.bottom = self.top + height
        self.drawing.height = self.bottom + (34 if x.title else 20)
        lines = 2 if height / max(1, len(y.ticks)) >= 2 * LINE_HEIGHT else 1
        labels = distinct_labels([label for _, label in y.ticks], width * 0.42, TEXT_SIZE, lines)
        widths = [text_width(line, TEXT_SIZE) for label in labels for line in label]
        self.left, self.right = max([16, *widths]) + 8, width - 16
        self._vertical_axis(labels)
        self._horizontal_axis()

    def at(self, x: float, y: float) -> Point:
        return (
            self.left + self.x.share(x) * (self.right - self.left),
            self.bottom - self.y.share(y) * (self.bottom - self.top),
        )

    def line(self, points: Sequence[Point], series: int = 0) -> None:
        if len(points) == 1:
            self.marks(points, series)
        elif points:
            self.drawing.shapes.append(_line(self._placed(points), series))

    def marks(self, points: Iterable[Point], series: int = 0) -> None:
        self.drawing.shapes.append(_marks(self._placed(points), series))

    def rings(self, points: Sequence[Point], series: int = 0) -> None:
        """Draw hollow markers, to compare a series with."""
        if points:
            self.drawing.shapes.append(_rings(self._placed(points), series))

    def steps(self, points: Sequence[Point]) -> None:
        """Draw a solid line that stands out over a cloud."""
        self.drawing.shapes.append(
            Shape(polyline(self._placed(points)), stroke=PALETTE[1], width=2)
        )

    def guide(self, start: Point, end: Point) -> None:
        """Draw a dashed line to compare the data with."""
        path = polyline(self._placed([start, end]))
        self.drawing.shapes.append(Shape(path, stroke=GUIDE, dash="4 3"))

    def bars(self, bars: Iterable[tuple[float, float, float]], *, grey: bool = False) -> None:
        """Draw (start, end, height) bars. The shortest stay visible."""
        paths = []
        for start, end, height in bars:
            (left, top), (right, _) = self.at(start, height), self.at(end, 0)
            tall = max(self.bottom - top, 0.8)
            paths.append(box(left, self.bottom - tall, max(right - left - 0.7, 0.8), tall))
        self.drawing.shapes.append(Shape("".join(paths), fill=GUIDE if grey else tint(BLUE, 0.8)))

    def level_bars(
        self, bars: Sequence[tuple[float, str]], *, clear_of: Mapping[int, float]
    ) -> None:
        """Draw a (length, label) bar from zero for each level of the vertical axis.

        Labels keep `clear_of` the values at which some levels will get a marker.
        """
        thickness, paths = min(20, 0.7 * (self.bottom - self.top) / len(bars)), []
        for place, (length, label) in enumerate(bars):
            (left, y), (right, _) = sorted([self.at(0, -place), self.at(length, -place)])
            paths.append(box(left, y - thickness / 2, max(right - left, 0.8), thickness))
            marker = self.at(clear_of[place], -place)[0] if place in clear_of else -math.inf
            width = text_width(label, TEXT_SIZE)
            # Right beside a marker, a label would seem to be the marker's.
            spots = [right + 4, left + 4, right - 4 - width, marker + 14]
            free = (
                x
                for x in spots
                if self.left <= x <= self.drawing.width - width
                and (x > right or x + width < right)
                and not x - 14 < marker < x + width + 14
            )
            self.drawing.texts.append(Text(next(free, left + 4), y + 3.5, label, "start", INK))
        self.drawing.shapes.append(Shape("".join(paths), fill=tint(BLUE, 0.55)))

    def cloud(self, cells: Sequence[tuple[float, float, float]]) -> None:
        """Draw (x, y, weight) points, darker where they stand for more rows."""
        weights = [weight for *_, weight in cells if weight > 0] or [1]
        least = min(weights)
        spread = max(math.log(max(weights) / least), math.log(6))
        shades: list[list[Point]] = [[], [], [], []]
        for x, y, weight in cells:
            shade = math.log(max(weight / least, 1)) / spread * len(shades)
            shades[min(int(shade), len(shades) - 1)].append(self.at(x, y))
        colours = (tint(BLUE, 0.45), tint(BLUE, 0.7), BLUE, "#003d61")
        self.drawing.shapes += [
            dots(points, colour, 3.6)
            for points, colour in zip(shades, colours, strict=True)
            if points
        ]

    def _placed(self, points: Iterable[Point]) -> list[Point]:
        return [self.at(x, y) for x, y in points]

    def _legend(self, names: Sequence[str], markers: bool, rings: str) -> float:
        """Draw the legend across the top, and return its height."""
        drawing, x, y = self.drawing, 0.0, 8.0
        entries = [*names, rings] if rings else names
        labels = distinct_labels(entries, drawing.width - 40, TEXT_SIZE)
        for series, (name, (label,)) in enumerate(zip(entries, labels, strict=True)):
            width = 26 + text_width(label, TEXT_SIZE)
            if x and x + width > drawing.width:
                x, y = 0, y + 15
            if series == len(names):
                key = _rings([(x + 14, y)], 0)
            elif markers:
                key = _marks([(x + 14, y)], series)
            else:
                key = _line([(x, y), (x + 21, y)], series)
            drawing.shapes.append(key)
            drawing.texts.append(Text(x + 26, y + 3.5, label, colour=INK))
            drawing.remember([label], name)
            x += width + 10
        return y + 9 if entries else 0

    def _vertical_axis(self, labels: Sequence[Sequence[str]]) -> None:
        drawing, grid = self.drawing, []
        for (value, full), lines in zip(self.y.ticks, labels, strict=True):
            _, y = self.at(self.x.low, value)
            if self.y.ruled:
                grid.append(polyline([(self.left, y), (self.right, y)]))
            first = y + 3.5 - LINE_HEIGHT * (len(lines) - 1) / 2
            drawing.texts += [
                Text(self.left - 6, first + LINE_HEIGHT * place, line, "end")
                for place, line in enumerate(lines)
            ]
            drawing.remember(lines, full)
        drawing.shapes.append(Shape("".join(grid), stroke=GRID))
        self._title(self.y.title, 0, self.top - 11, "start", drawing.width)

    def _horizontal_axis(self) -> None:
        drawing = self.drawing
        ticks = [(self.at(value, self.y.low)[0], label) for value, label in self.x.ticks]
        while any(
            right - left < (text_width(first + second, TEXT_SIZE)) / 2 + 4
            for (left, first), (right, second) in pairwise(ticks)
        ):
            ticks = ticks[::2]
        path = polyline([(self.left, self.bottom), (self.right, self.bottom)])
        for x, label in ticks:
            path += polyline([(x, self.bottom), (x, self.bottom + 3)])
            half = text_width(label, TEXT_SIZE) / 2
            middle = min(max(x, half), drawing.width - half)
            drawing.texts.append(Text(middle, self.bottom + 15, label, "middle"))
        drawing.shapes.append(Shape(path, stroke=GUIDE))
        middle = (self.left + self.right) / 2
        self._title(self.x.title, middle, self.bottom + 30, "middle", self.right - self.left + 30)

    def _title(self, title: str, x: float, y: float, anchor: str, room: float) -> None:
        if title:
            (line,) = wrap(title, room, TEXT_SIZE)
            self.drawing.texts.append(Text(x, y, line, anchor, INK))


def _line(points: Sequence[Point], series: int) -> Shape:
    return Shape(polyline(points), stroke=PALETTE[series], width=1.8, dash=_DASHES[series])


def _marks(points: Sequence[Point], series: int) -> Shape:
    path = "".join(f"M{x:.1f} {y:.1f}{_MARKERS[series]}" for x, y in points)
    return Shape(path, fill=PALETTE[series])


def _rings(points: Sequence[Point], series: int) -> Shape:
    return Shape(_marks(points, series).path, fill=WHITE, stroke=PALETTE[series], width=1.1)
