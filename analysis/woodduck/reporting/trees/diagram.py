"""Lay a tree out from left to right, so that sixteen leaves fit one printed page."""

from woodduck.reporting.charts.drawing import (
    BLUE,
    GUIDE,
    INK,
    MUTED,
    PAGE_WIDTH,
    PALETTE,
    WHITE,
    Drawing,
    SvgPath,
    Text,
    box,
    curve,
    if_shortened,
    tint,
)
from woodduck.reporting.charts.text import text_width, wrap
from woodduck.reporting.trees.nodes import Node
from woodduck.wording.prose import plain

SIZE, LINE, PADDING, GAP = 9.5, 11, 4, 5
WIDEST, LEAST_GUTTER, THICKEST = 170, 24, 11


class Diagram:
    def __init__(self, root: Node, depth: int, *, classifies: bool) -> None:
        self._root, self._depth, self._classifies = root, depth, classifies
        ends = list(root.ends(depth))
        columns = 1 + max(node.stored.depth for node in ends)
        room = PAGE_WIDTH - 2
        self._width = min(WIDEST, (room - LEAST_GUTTER * (columns - 1)) / columns)
        self._pitch = min(self._width + 70, (room - self._width) / max(1, columns - 1))
        self._least, *_, self._most = sorted(2 * [node.prediction for node in ends])
        # How far down each column is filled, and where the next end of a branch may start.
        self._filled, self._next = [1.0] * columns, 1.0
        self._headings: dict[tuple[str, ...], str] = {}
        self._numbers: dict[str, int] = {}
        self.drawing = Drawing(PAGE_WIDTH, 0)
        self._place(root)
        self.drawing.height = max(self._filled)

    def _place(self, node: Node) -> float:
        """Draw a node and all that follows it, and return the height of its middle."""
        depth = node.stored.depth
        children = node.children if depth < self._depth else []
        lines = self._lines(node, is_end=not children)
        height, left = LINE * len(lines) + 2 * PADDING, 1 + depth * self._pitch
        middles = [self._place(child) for child in children]
        top = max(sum(middles) / 2 - height / 2 if children else self._next, self._filled[depth])
        self._filled[depth], middle = top + height + GAP, top + height / 2
        if not children:
            self._next = self._filled[depth]
        for child, y, answer, shift in zip(children, middles, ("yes", "no"), (-1, 1), strict=False):
            thickness = max(0.8, THICKEST * child.stored.samples / self._root.stored.samples)
            start, end = (
                (left + self._width, middle + shift * thickness / 2),
                (left + self._pitch, y),
            )
            self.drawing.shapes.append(
                SvgPath(curve(start, end), stroke=tint(GUIDE, 0.7), width=thickness)
            )
            baseline = y + 3 + shift * (thickness / 2 + 6.5)
            self.drawing.texts.append(Text(end[0] - 2, baseline, answer, "end", MUTED, SIZE))
        fill = WHITE if children else self._fill(node)
        dash = "3 2" if node.goes_on and not children else None
        self.drawing.shapes.append(
            SvgPath(box(left, top, self._width, height), fill, GUIDE, 0.8, dash)
        )
        for place, (text, bold) in enumerate(lines, start=1):
            y = top + PADDING + LINE * place - 2.3
            self.drawing.texts.append(Text(left + PADDING, y, text, "start", INK, SIZE, bold))
        return middle

    def _lines(self, node: Node, *, is_end: bool) -> list[tuple[str, bool]]:
        room = self._width - PADDING
        outcome = node.outcome if self._classifies else f"predicts {node.outcome}"
        heading = outcome if is_end else plain(node.question)
        if is_end and node.goes_on:
            heading += " ›››"
        most = 1 if is_end else 5
        lines = wrap(heading, room, SIZE * 1.02, most)
        # Two long headings may be cut to the same text.
        if self._headings.setdefault(tuple(lines), heading) != heading:
            number = self._numbers.setdefault(heading, len(self._numbers) + 2)
            lines = wrap(f"{heading} ({number})", room, SIZE * 1.02, most)
        self.drawing.shortened |= if_shortened(lines, heading)
        facts = [node.size, node.mix] if is_end else [node.size, node.mix, outcome]
        if text_width(node.size, SIZE) > room * 1.08:
            rows, impurity = node.size.split(" · ")
            facts[:2] = (
                [rows, impurity] if not node.mix else [f"{rows}, {impurity.split()[-1]}", node.mix]
            )
        details = [wrap(fact, room * 1.08, SIZE)[0] for fact in facts if fact]
        return [(line, True) for line in lines] + [(line, False) for line in details]

    def _fill(self, node: Node) -> str:
        if self._classifies:
            index = int(node.prediction)
            return tint(PALETTE[index % len(PALETTE)], 0.04 + 0.3 * node.stored.value[index] ** 2)
        return tint(
            BLUE, 0.04 + 0.36 * (node.prediction - self._least) / (self._most - self._least or 1)
        )
