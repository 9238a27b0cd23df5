"""Charts small enough for a table's cell. The table supplies their labels, which wrap as text."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from woodduck.reporting.charts.drawing import (
    BLUE,
    GUIDE,
    INK,
    Drawing,
    SvgPath,
    box,
    polyline,
    tint,
)
from woodduck.reporting.rows import Estimate

HEIGHT = 12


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
    shapes = [SvgPath(box(left, 1, max(right - left, 0.6), HEIGHT - 2), fill=tint(colour, 0.7))]
    if low < 0:
        shapes.append(SvgPath(polyline([(at(0), 0), (at(0), HEIGHT)]), stroke=GUIDE))
    if interval:
        start, end = map(at, interval)
        whiskers = "".join(polyline([(x, 3.5), (x, HEIGHT - 3.5)]) for x in (start, end))
        middle = polyline([(start, HEIGHT / 2), (end, HEIGHT / 2)])
        shapes.append(SvgPath(whiskers + middle, stroke=INK))
    return Drawing(width, HEIGHT, shapes)


def estimate_bars(
    estimates: Sequence[Estimate], width: float, colours: Iterable[str]
) -> list[Drawing]:
    among = [value for each in estimates for value in (each.value, each.high) if value]
    return [
        bar(each.value or 0, among, interval=each.interval, width=width, colour=colour)
        for each, colour in zip(estimates, colours, strict=False)
    ]


def spark_bars(
    heights: Sequence[float], *, apart: bool, overflows: Collection[int] = (), width: float = 72
) -> Drawing:
    """Draw a tiny histogram. Bars that stand `apart` are categories; `overflows` lists places."""
    tall, tallest = 14, max(heights) or 1
    pitch = min(width / len(heights), 12)
    gap = 1.5 if apart or pitch >= 6 else 0
    sizes = [max(tall * height / tallest, 0.7) if height else 0 for height in heights]
    paths: dict[str, str] = defaultdict(str)
    for place, size in enumerate(sizes):
        if size:
            colour = GUIDE if apart or place in overflows else tint(BLUE, 0.8)
            paths[colour] += box(place * pitch, tall - size, pitch - gap + 0.05, size)
    return Drawing(width, tall, [SvgPath(path, fill=colour) for colour, path in paths.items()])
