"""What a drawing is made of, and the report's colours."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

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
