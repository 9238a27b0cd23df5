"""Tables as boxes, each set in below the one that it joins, with the join's facts beside it."""

from collections.abc import Sequence
from dataclasses import dataclass

from woodduck.reporting.charts.drawing import (
    BLUE,
    GRID,
    GUIDE,
    INK,
    MUTED,
    PAGE_WIDTH,
    TEXT_SIZE,
    WHITE,
    Drawing,
    SvgPath,
    Text,
    box,
    if_shortened,
    polyline,
    tint,
)
from woodduck.reporting.charts.text import wrap

LINE, PADDING, GAP, INDENT, BOXES_END, BAR = 13, 5, 7, 22, 320, 44
# However deep the joins go, a box keeps room for its text.
MOST_INDENTED, MOST_LINES = 110, 3


@dataclass(frozen=True)
class JoinedTable:
    name: str
    depth: int
    facts: Sequence[str]
    join: str = ""
    # For each side of the join, the share of its rows that match, and that in words.
    matches: Sequence[tuple[float, str]] = ()
    shaded: bool = False
    dashed: bool = False


def joins(tables: Sequence[JoinedTable]) -> Drawing:
    """Each table comes after its parent, and before that parent's next child."""
    drawing, top = Drawing(PAGE_WIDTH, 0), 1.0
    indent = min(INDENT, MOST_INDENTED / max(1, *(table.depth for table in tables)))
    # Where the last box of each depth ends.
    bottoms: dict[int, float] = {}
    for table in tables:
        left = 1 + table.depth * indent
        end = _write(drawing, table.name, left + PADDING, top + PADDING, BOXES_END, bold=True)
        for fact in table.facts:
            end = _write(drawing, fact, left + PADDING, end, BOXES_END, MUTED)
        bottom = max(end, _join(drawing, table, top + PADDING)) + PADDING
        fill, dash = tint(BLUE, 0.12) if table.shaded else WHITE, "3 2" if table.dashed else None
        outline = box(left, top, BOXES_END - left, bottom - top)
        drawing.shapes.append(SvgPath(outline, fill, GUIDE, 0.8, dash))
        if table.depth:
            stem, level = left - indent / 2, top + PADDING + LINE / 2
            elbow = polyline([(stem, bottoms[table.depth - 1]), (stem, level), (left, level)])
            drawing.shapes.append(SvgPath(elbow, stroke=MUTED))
        bottoms[table.depth], drawing.height, top = bottom, bottom + 1, bottom + GAP
    return drawing


def _join(drawing: Drawing, table: JoinedTable, top: float) -> float:
    left = BOXES_END + 2 * PADDING
    if table.join:
        top = _write(drawing, table.join, left, top, PAGE_WIDTH)
    for share, words in table.matches:
        drawing.shapes.append(SvgPath(box(left, top + 3, BAR, LINE - 6), GRID))
        drawing.shapes.append(SvgPath(box(left, top + 3, BAR * share, LINE - 6), tint(BLUE, 0.7)))
        top = _write(drawing, words, left + BAR + PADDING, top, PAGE_WIDTH, MUTED)
    return top


def _write(
    drawing: Drawing,
    text: str,
    left: float,
    top: float,
    right: float,
    colour: str = INK,
    *,
    bold: bool = False,
) -> float:
    """Return where the text ends."""
    lines = wrap(text, right - left - PADDING, TEXT_SIZE * (1.05 if bold else 1), MOST_LINES)
    drawing.shortened |= if_shortened(lines, text)
    for place, line in enumerate(lines, start=1):
        drawing.texts.append(Text(left, top + LINE * place - 3, line, "start", colour, bold=bold))
    return top + LINE * len(lines)
