"""Lay a tree out from left to right, so that sixteen leaves fit one printed page."""

import math
from collections.abc import Sequence
from itertools import accumulate, count

from woodduck.reporting.charts.drawing import (
    BLUE,
    GUIDE,
    INK,
    MUTED,
    PAGE_WIDTH,
    PALETTE,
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
from woodduck.reporting.charts.text import text_width, wrap
from woodduck.reporting.trees.nodes import Node
from woodduck.wording.prose import plain

SIZE, LINE, PADDING, GAP = 9.5, 11, 4, 5
WIDEST, LEAST_GUTTER, THICKEST = 170, 24, 11
# What a printed page holds, under a title and a few sentences.
TALLEST = 900


def in_parts(root: Node, depth: int, *, classifies: bool) -> list[Drawing]:
    """Share the ends out over as few drawings as each fit a page. Each starts at the root."""
    ends, whole = list(root.ends(depth)), Diagram(root, depth, classifies=classifies).drawing
    drawings, tries = [whole], count(max(2, math.ceil(whole.height / TALLEST)))
    while max(drawing.height for drawing in drawings) > TALLEST and len(drawings) < len(ends):
        size = math.ceil(len(ends) / next(tries))
        parts = (ends[start : start + size] for start in range(0, len(ends), size))
        drawings = [Diagram(root, depth, classifies=classifies, only=p).drawing for p in parts]
    return drawings


class Diagram:
    def __init__(
        self, root: Node, depth: int, *, classifies: bool, only: Sequence[Node] = ()
    ) -> None:
        """Given `only` some of the ends, it draws the ways to those."""
        self._root, self._depth, self._classifies = root, depth, classifies
        ends = list(root.ends(depth))
        self._wanted = set(map(id, only or ends))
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
        answers = node.children if depth < self._depth else []
        children = [one for one in answers if self._wanted & {*map(id, one.ends(self._depth))}]
        label, lines = self._fitted(plain(node.branch), 4), self._lines(node, is_end=not children)
        if len(children) < len(answers):
            lines.append((f"{len(children)} of {len(answers)} answers here", False))
        band = LINE * len(label) + PADDING if label else 0
        height, left = band + LINE * len(lines) + 2 * PADDING, 1 + depth * self._pitch
        middles = [self._place(child) for child in children]
        wished = (middles[0] + middles[-1] - height) / 2 if children else self._next
        top = max(wished, self._filled[depth])
        self._filled[depth], middle = top + height + GAP, top + height / 2
        if not children:
            self._next = self._filled[depth]
        self._join((left + self._width, middle), children, left + self._pitch, middles)
        fill = WHITE if children else self._fill(node)
        dash = "3 2" if node.goes_on and not children else None
        self.drawing.shapes.append(
            SvgPath(box(left, top, self._width, height), fill, GUIDE, 0.8, dash)
        )
        if label:
            rule = polyline([(left, top + band), (left + self._width, top + band)])
            self.drawing.shapes.append(SvgPath(rule, stroke=GUIDE, width=0.5))
        self._write([(line, False) for line in label], left, top + PADDING / 2)
        self._write(lines, left, top + band + PADDING)
        return middle

    def _join(self, start: Point, children: list[Node], x: float, middles: list[float]) -> None:
        """The lines leave a box side by side, each as wide as its share of the rows."""
        shares = [THICKEST * one.stored.samples / self._root.stored.samples for one in children]
        for child, y, share, edge in zip(
            children, middles, shares, accumulate(shares), strict=True
        ):
            thickness = max(0.8, share)
            path = curve((start[0], start[1] + edge - (share + sum(shares)) / 2), (x, y))
            self.drawing.shapes.append(SvgPath(path, stroke=tint(GUIDE, 0.7), width=thickness))
            if child.answer:
                baseline = y + 3 + (thickness / 2 + 6.5) * (-1 if child.answer == "yes" else 1)
                self.drawing.texts.append(Text(x - 2, baseline, child.answer, "end", MUTED, SIZE))

    def _write(self, lines: list[tuple[str, bool]], left: float, top: float) -> None:
        for place, (text, bold) in enumerate(lines, start=1):
            y = top + LINE * place - 2.3
            self.drawing.texts.append(Text(left + PADDING, y, text, "start", INK, SIZE, bold))

    def _fitted(self, text: str, most: int) -> list[str]:
        """Wrap a text to a box, and note it in full if it has to be cut."""
        if not text:
            return []
        room = self._width - PADDING
        lines = wrap(text, room, SIZE * 1.02, most)
        # Two long texts may be cut to the same one.
        if self._headings.setdefault(tuple(lines), text) != text:
            number = self._numbers.setdefault(text, len(self._numbers) + 2)
            lines = wrap(f"{text} ({number})", room, SIZE * 1.02, most)
        self.drawing.shortened |= if_shortened(lines, text)
        return lines

    def _lines(self, node: Node, *, is_end: bool) -> list[tuple[str, bool]]:
        room, outcomes = self._width - PADDING, plain(node.outcome).split("\n")
        if not self._classifies and len(outcomes) == 1:
            outcomes = [f"predicts {node.outcome}"]
        if is_end and node.goes_on:
            outcomes[-1] += " ›››"
        headings, most = (outcomes, 1) if is_end else ([plain(node.question)], 5)
        lines = [line for heading in headings for line in self._fitted(heading, most)]
        facts = [node.size, node.mix] if is_end else [node.size, node.mix, *outcomes]
        if " · " in node.size and text_width(node.size, SIZE) > room * 1.08:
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
