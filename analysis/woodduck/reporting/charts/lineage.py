"""Tables as boxes in columns, each to the right of all that it reads."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

from woodduck.reporting.charts.drawing import (
    BLUE,
    GUIDE,
    INK,
    PAGE_WIDTH,
    TEXT_SIZE,
    WHITE,
    Drawing,
    Point,
    SvgPath,
    Text,
    box,
    curve,
    if_shortened,
    polyline,
    tint,
)
from woodduck.reporting.charts.text import distinct_labels

WIDEST, GUTTER, HEIGHT, GAP, LANE = 170, 26, 20, 7, 10
MOST_COLUMNS, MOST_IN_COLUMN = 7, 14


def lineage(reads: Mapping[str, Sequence[str]], shaded: Collection[str]) -> Drawing | None:
    """`reads` lists each table after those that it reads. Return None if they would not fit."""
    column: dict[str, int] = {}
    for name, inputs in reads.items():
        column[name] = max((column[other] + 1 for other in inputs), default=0)
    columns = 1 + max(column.values())
    if columns > MOST_COLUMNS or max(Counter(column.values()).values()) > MOST_IN_COLUMN:
        return None
    width = min(WIDEST, (PAGE_WIDTH - 2 - GUTTER * (columns - 1)) / columns)
    pitch = min(width + 3 * GUTTER, (PAGE_WIDTH - 2 - width) / max(1, columns - 1))
    places, height = _places(reads, column, pitch)
    drawing = Drawing(PAGE_WIDTH, height)
    for name, inputs in reads.items():
        for other in inputs:
            route = [places[place, other] for place in range(column[other], column[name])]
            drawing.shapes += _arrow([*route, places[column[name], name]], width)
    labels = distinct_labels(list(reads), (width - 4) * 1.08, TEXT_SIZE)
    for name, (label,) in zip(reads, labels, strict=True):
        x, y = places[column[name], name]
        fill = tint(BLUE, 0.2) if name in shaded else WHITE
        drawing.shapes.append(SvgPath(box(x, y - HEIGHT / 2, width, HEIGHT), fill, GUIDE, 0.8))
        drawing.texts.append(Text(x + width / 2, y + 3.5, label, "middle", INK))
        drawing.shortened |= if_shortened([label], name)
    return drawing


def _places(
    reads: Mapping[str, Sequence[str]], column: Mapping[str, int], pitch: float
) -> tuple[dict[tuple[int, str], Point], float]:
    """Return where each box and lane starts, by its column and table, and the height of all."""
    # A line that skips a column has a lane of its own there, below the boxes.
    sizes = {(place, name): HEIGHT + GAP for name, place in column.items()}
    for name, inputs in reads.items():
        for other in inputs:
            sizes |= {(place, other): LANE for place in range(column[other] + 1, column[name])}
    totals = {n: sum(size for (at, _), size in sizes.items() if at == n) for n in column.values()}
    height, places = max(totals.values()), {}
    filled = {place: (height - total) / 2 for place, total in totals.items()}
    for (place, name), size in sizes.items():
        places[place, name] = 1 + place * pitch, filled[place] + size / 2
        filled[place] += size
    return places, height


def _arrow(route: Sequence[Point], width: float) -> list[SvgPath]:
    """Join the left ends of a route's boxes and lanes; the boxes are drawn over the line."""
    path = "".join(
        polyline([(x, y), (x + width, y)])
        + curve((x + width, y), (end[0] - 4, end[1]))
        + polyline([(end[0] - 4, end[1]), end])
        for (x, y), end in pairwise(route)
    )
    x, y = route[-1]
    head = polyline([(x, y), (x - 5, y - 2.8), (x - 5, y + 2.8)]) + "z"
    return [SvgPath(path, stroke=GUIDE), SvgPath(head, fill=GUIDE)]
