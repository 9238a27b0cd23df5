"""Draw a plot with matplotlib. One of its points is one CSS pixel of the report."""

import io
import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from woodduck.arrays import Floats
from woodduck.reporting.charts import drawing
from woodduck.reporting.charts.axes import ticks_of
from woodduck.reporting.charts.drawing import BLUE, GUIDE, INK, PALETTE, TEXT_SIZE, WHITE, tint
from woodduck.reporting.charts.plot import Plot, Style
from woodduck.reporting.charts.text import distinct_labels, wrap

# Of each group, the first that the machine has. The last three are for Chinese, Japanese, Korean.
_FONTS = (
    ("Arial", "Liberation Sans"),
    ("DejaVu Sans",),
    ("Noto Sans CJK JP", "Noto Sans CJK SC", "WenQuanYi Micro Hei", "Arial Unicode MS"),
    ("Microsoft YaHei", "Hiragino Sans", "Droid Sans Fallback", "IPAGothic"),
    ("Malgun Gothic", "Apple SD Gothic Neo", "NanumGothic"),
)
# Each series has a dash pattern and a marker as well as a colour, so colour is never needed.
_DASHES = ((), (6, 3), (2, 2.5), (8, 2.5, 2, 2.5), (11, 3), (4, 5))
_MARKERS, _MARKER_SIZES = "os^DvP", (6.8, 6, 7, 5.8, 7, 7.5)
_SHADES = (tint(BLUE, 0.45), tint(BLUE, 0.7), BLUE, "#003d61")
# In pixels: a line, a legend's key with its gaps, a label's way from a ring, the right margin.
_LINE, _KEY, _CLEARANCE, _RIGHT, _TITLE_SIZE = 15, 36, 14, 16, 12


@cache
def fonts() -> list[str]:
    installed = set(fontManager.get_font_names())
    return [name for group in _FONTS for name in [n for n in group if n in installed][:1]]


@cache
def _width(text: str) -> float:
    font = FontProperties(fonts(), size=TEXT_SIZE)
    return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0])


class NotebookFigure(Figure):
    """A notebook shows a plain Figure only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        self.savefig(image := io.BytesIO(), format="png", dpi=144)
        return image.getvalue()


class DrawnPlot:
    """Margins come from the labels' widths, as a layout engine would draw everything twice."""

    def __init__(self, plot: Plot, masked: Callable[[str], str], title: str = "") -> None:
        self._plot, self._masked = plot, masked
        self.shortened: dict[str, str] = {}
        self.figure = NotebookFigure()
        self._axes = self.figure.add_axes((0, 0, 1, 1))
        left = self._vertical_axis()
        self._room = plot.width - _RIGHT - left
        self._horizontal_axis()
        for style, points, series in plot.layers:
            self._layer(style, np.array(points, dtype=float), series)
        if plot.level_bars:
            self._level_bars()
        # Alone, a figure needs the margin that the page gives it in the report.
        margin, bottom = 10 if title else 0, 34 if plot.x.title else 20
        top = bottom + plot.height + (22 if plot.y.title else 8)
        inches = Affine2D().translate(margin, margin).scale(1 / 72)
        self._pixels = inches + self.figure.dpi_scale_trans
        (across,) = wrap(masked(plot.x.title), self._room + 2 * _RIGHT, TEXT_SIZE)
        (up,) = wrap(masked(plot.y.title), plot.width, TEXT_SIZE)
        self._axes.set_xlabel(across, va="baseline")
        self._axes.xaxis.set_label_coords(left + self._room / 2, 4, self._pixels)
        self._axes.set_ylabel(up, rotation=0, ha="left", va="baseline")
        self._axes.yaxis.set_label_coords(0, top - 11, self._pixels)
        top += self._legend(top)
        if title:
            lines = wrap(masked(title), plot.width, 1.05 * _TITLE_SIZE, most_lines=3)
            where: dict[str, Any] = {"x": 0, "y": top + 6, "ha": "left", "va": "baseline"}
            self.figure.suptitle(
                "\n".join(lines), size=_TITLE_SIZE, transform=self._pixels, **where
            )
            top += 3 + _LINE * len(lines)
        width, height = plot.width + 2 * margin, top + 2 * margin
        self.figure.set_size_inches(width / 72, height / 72)
        box = np.array([left + margin, bottom + margin, self._room, plot.height])
        self._axes.set_position(tuple(box / [width, height, width, height]))

    def _labels(self, names: Sequence[str], room: float, most_lines: int = 1) -> list[list[str]]:
        names = [self._masked(name) for name in names]
        labels = distinct_labels(names, room, TEXT_SIZE, most_lines)
        for lines, name in zip(labels, names, strict=True):
            self.shortened |= drawing.if_shortened(lines, name)
        return labels

    def _vertical_axis(self) -> float:
        """Return the room that its labels take."""
        plot = self._plot
        low, high, ticks = ticks_of(plot.y)
        most_lines = 2 if plot.height >= 24 * len(ticks) else 1
        labels = self._labels(list(ticks.values()), plot.width * 0.42, most_lines)
        self._axes.yaxis.grid(not plot.level_bars)
        self._axes.set_yticks(list(ticks), ["\n".join(lines) for lines in labels])
        self._axes.set_ylim(low, high)
        return 10 + max([15, *(_width(line) for lines in labels for line in lines)])

    def _horizontal_axis(self) -> None:
        low, high, ticks = ticks_of(self._plot.x)
        if self._plot.x.kind == "log":
            self._axes.set_xscale("log")
            self._axes.minorticks_off()
        scaled = math.log if self._plot.x.kind == "log" else float
        pixels, places = self._room / (scaled(high) - scaled(low)), list(ticks)
        while any(
            (scaled(b) - scaled(a)) * pixels < (_width(ticks[a]) + _width(ticks[b])) / 2 + 4
            for a, b in pairwise(places)
        ):
            places = places[::2]
        self._axes.set_xticks(places, [ticks[place] for place in places])
        self._axes.set_xlim(low, high)
        if places:
            # A label at the very end must not run off the figure.
            overhang = _width(ticks[places[-1]]) / 2 - (scaled(high) - scaled(places[-1])) * pixels
            self._room -= max(0, overhang - _RIGHT + 1)

    def _legend(self, bottom: float) -> float:
        """Put it across the top, in as few rows as fit, and return its height."""
        plot = self._plot
        keys = [_line("marks" if plot.y.levels else "line", k) for k in range(len(plot.legend))]
        names = [*plot.legend, plot.rings] if plot.rings else plot.legend
        if not names:
            return 0
        labels = [line for (line,) in self._labels(names, plot.width - _KEY - 4)]
        widths = np.array([_KEY + _width(label) for label in labels])
        columns = max(
            n
            for n in range(1, len(labels) + 1)
            if n == 1 or sum(part.max() for part in np.array_split(widths, n)) <= plot.width
        )
        keys = [*keys, _line("rings", 0)][: len(labels)]
        where: dict[str, Any] = {"bbox_to_anchor": (0, bottom + 2), "bbox_transform": self._pixels}
        self.figure.legend(keys, labels, ncols=columns, loc="lower left", **where)
        return 2 + _LINE * math.ceil(len(labels) / columns)

    def _layer(self, style: Style, points: Floats, series: int) -> None:
        if style in ("bars", "tails"):
            self._histogram(points, GUIDE if style == "tails" else tint(BLUE, 0.8))
        elif style == "band":
            self._band(points, tint(PALETTE[series], 0.2))
        elif style == "cloud":
            self._cloud(points)
        else:
            corners = self._axes.viewLim.get_points()
            self._axes.add_artist(_line(style, series, *points.clip(*corners).T))

    @property
    def _pixel(self) -> float:
        """The width of a pixel, in the data's units."""
        return float(np.ptp(self._axes.get_xlim())) / self._room

    def _histogram(self, bars: Floats, colour: str) -> None:
        """Bars stand a little apart, and the smallest stay visible."""
        start, end, height = bars.T
        end = np.maximum(end - 0.7 * self._pixel, start + 0.8 * self._pixel)
        least = 0.8 * self._axes.get_ylim()[1] / self._plot.height
        self._boxes(start, end, np.zeros(len(bars)), np.maximum(height, least), colour)

    def _band(self, points: Floats, colour: str) -> None:
        """It lies under the grid. A band of one point is a bar."""
        if len(points) == 1:
            points = points + np.outer([-5, 5], [self._pixel, 0, 0])
        outline = np.vstack([points[:, [0, 1]], points[::-1, [0, 2]]])
        look: dict[str, Any] = {"facecolor": colour, "linewidth": 0, "clip_on": False, "zorder": 0}
        self._axes.add_artist(PathPatch(Path(outline), **look))

    def _boxes(self, left: Floats, right: Floats, low: Floats, high: Floats, colour: str) -> None:
        """One path for all is far quicker to draw and to print than a patch for each."""
        corners = np.array([(left, low), (left, high), (right, high), (right, low)])
        path = Path.make_compound_path_from_polys(corners.transpose(2, 0, 1))
        self._axes.add_artist(PathPatch(path, facecolor=colour, linewidth=0, clip_on=False))

    def _level_bars(self) -> None:
        bars, pixel = self._plot.level_bars, self._pixel
        lengths, places = np.array([(bar[0], -at) for at, bar in enumerate(bars)], dtype=float).T
        half = min(20 * len(bars) / self._plot.height, 0.7) / 2
        starts = np.minimum(lengths, 0)
        ends = np.maximum(np.maximum(lengths, 0), starts + 0.8 * pixel)
        self._boxes(starts, ends, places - half, places + half, tint(BLUE, 0.55))
        low, high = np.array(self._axes.get_xlim()) / pixel
        for at, (_, label, ring) in enumerate(bars):
            left, right = starts[at] / pixel, ends[at] / pixel
            width, marker = _width(label), -math.inf if ring is None else ring / pixel
            # Right beside a ring, a label would seem to be the ring's.
            free = (
                x
                for x in (right + 4, left + 4, right - 4 - width, marker + _CLEARANCE)
                if low <= x <= high + _RIGHT - 1 - width
                and (x > right or x + width < right)
                and not marker - width - _CLEARANCE < x < marker + _CLEARANCE
            )
            self._axes.text(next(free, left + 4) * pixel, -at, label, va="center_baseline")

    def _cloud(self, cells: Floats) -> None:
        """Dots are darker where they stand for more rows."""
        weights = cells[:, 2] / min(cells[cells[:, 2] > 0, 2], default=1)
        darkness = np.log(np.maximum(weights, 1)) / math.log(max(weights.max(), 6))
        shades = np.minimum(darkness * len(_SHADES), len(_SHADES) - 1).astype(int)
        # Each is the round ends of a very short stroke, as markers are slow to print.
        strokes = cells[:, None, :2] + [(0, 0), (self._pixel / 8, 0), (np.nan, 0)]
        for shade in np.unique(shades):
            dots = _line("cloud", 0, *strokes[shades == shade].reshape(-1, 2).T)
            dots.set_color(_SHADES[shade])
            self._axes.add_artist(dots)


def _line(style: Style, series: int, x: Any = (), y: Any = ()) -> Line2D:
    marks = {"ls": "", "marker": _MARKERS[series], "ms": _MARKER_SIZES[series], "mew": 0}
    looks: dict[Style, dict[str, Any]] = {
        "line": {"lw": 1.8, "dashes": _DASHES[series]},
        "marks": marks,
        "dots": marks | {"ms": 3},
        "rings": marks | {"mfc": WHITE, "mew": 1.1},
        "halos": marks | {"mfc": WHITE, "mew": 2, "ms": 9, "color": INK},
        "steps": {"lw": 2, "color": drawing.ORANGE},
        "guide": {"lw": 1, "dashes": (4, 3), "color": GUIDE},
        "cloud": {"lw": 3.6, "solid_capstyle": "round", "snap": False},
    }
    look: dict[str, Any] = {"color": PALETTE[series], **looks[style]}
    return Line2D(x, y, clip_on=False, zorder=3, **look)
