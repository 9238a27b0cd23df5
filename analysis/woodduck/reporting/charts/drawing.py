"""The report's colours, what our own drawings are made of, and the bars in tables' cells."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field

from woodduck.reporting.rows import Estimate
from woodduck.wording.prose import clipped

# The width of the printed text, and of one of two charts side by side, in CSS pixels.
PAGE_WIDTH = 688
HALF_WIDTH = 332
TEXT_SIZE = 10.5

INK = "#1c2530"
MUTED = "#566270"
GUIDE = "#8a95a1"
GRID = "#e3e7eb"
WHITE = "#ffffff"
# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
BLUE, ORANGE = PALETTE[:2]

Point = tuple[float, float]


def tint(colour: str, strength: float) -> str:
    """Mix a colour with white: 0 is white, and 1 the colour itself."""
    channels = bytes.fromhex(colour[1:])
    return "#" + bytes(round(255 - (255 - channel) * strength) for channel in channels).hex()


@dataclass(frozen=True)
class SvgPath:
    path: str
    fill: str = "none"
    stroke: str | None = None
    width: float = 1
    dash: str | None = None


@dataclass(frozen=True)
class Text:
    x: float
    y: float
    text: str
    anchor: str = "start"
    colour: str = MUTED
    size: float = TEXT_SIZE
    bold: bool = False


@dataclass
class Drawing:
    """`shortened` maps each label that had to be cut to its full text, to be printed nearby."""

    width: float
    height: float
    shapes: list[SvgPath] = field(default_factory=list)
    texts: list[Text] = field(default_factory=list)
    shortened: dict[str, str] = field(default_factory=dict)


def if_shortened(lines: Sequence[str], full: str) -> dict[str, str]:
    shown = " ".join(lines)
    return {shown: clipped(full, 400)} if "…" in shown and shown != full else {}


def polyline(points: Iterable[Point]) -> str:
    return "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in points)


def box(x: float, y: float, width: float, height: float) -> str:
    return f"M{x:.1f} {y:.1f}h{width:.1f}v{height:.1f}h{-width:.1f}z"


def curve(start: Point, end: Point) -> str:
    """Join two points with an S that leaves and arrives level."""
    (x0, y0), (x1, y1) = start, end
    middle = (x0 + x1) / 2
    return f"M{x0:.1f} {y0:.1f}C{middle:.1f} {y0:.1f} {middle:.1f} {y1:.1f} {x1:.1f} {y1:.1f}"


BAR_HEIGHT = 12


def bar(
    value: float,
    among: Sequence[float],
    *,
    interval: tuple[float, float] | None = None,
    width: float = 120,
    colour: str = BLUE,
) -> Drawing:
    """Draw a bar from zero, on a scale that holds all of `among`, with whiskers for an interval."""
    low, high = min([0, *among]), max([0, *among])

    def at(amount: float) -> float:
        return 1 + (width - 2) * (min(max(amount, low), high) - low) / (high - low or 1)

    left, right = sorted([at(0), at(value)])
    shapes = [SvgPath(box(left, 1, max(right - left, 0.6), BAR_HEIGHT - 2), fill=tint(colour, 0.7))]
    if low < 0:
        shapes.append(SvgPath(polyline([(at(0), 0), (at(0), BAR_HEIGHT)]), stroke=GUIDE))
    if interval:
        start, end = map(at, interval)
        whiskers = "".join(polyline([(x, 3.5), (x, BAR_HEIGHT - 3.5)]) for x in (start, end))
        middle = polyline([(start, BAR_HEIGHT / 2), (end, BAR_HEIGHT / 2)])
        shapes.append(SvgPath(whiskers + middle, stroke=INK))
    return Drawing(width, BAR_HEIGHT, shapes)


def estimate_bars(
    estimates: Sequence[Estimate], width: float, colours: Iterable[str]
) -> list[Drawing]:
    among = [value for each in estimates for value in (each.value, each.high) if value]
    return [
        bar(each.value or 0, among, interval=each.interval, width=width, colour=colour)
        for each, colour in zip(estimates, colours, strict=False)
    ]


def spark_bars(heights: Sequence[float], *, apart: bool, overflows: Container[int]) -> Drawing:
    """Draw a tiny histogram. Bars that stand `apart` are categories; `overflows` lists places."""
    width, tall, tallest = 72, 14, max(heights) or 1
    pitch = min(width / len(heights), 12)
    gap = 1.5 if apart or pitch >= 6 else 0
    sizes = [max(tall * height / tallest, 0.7) if height else 0 for height in heights]
    paths: dict[str, str] = defaultdict(str)
    for place, size in enumerate(sizes):
        if size:
            colour = GUIDE if apart or place in overflows else tint(BLUE, 0.8)
            paths[colour] += box(place * pitch, tall - size, pitch - gap + 0.05, size)
    return Drawing(width, tall, [SvgPath(path, fill=colour) for colour, path in paths.items()])
