"""The parts that sections are made of. Each names the template that lays it out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, NamedTuple

from woodduck.reporting.charts.drawing import BLUE, PAGE_WIDTH, Drawing, tint
from woodduck.reporting.charts.plot import Plot
from woodduck.reporting.charts.text import text_width
from woodduck.wording.prose import plain

_CELL_TEXT = 11.5
_CELL_PADDING = 12
# A text column can wrap down to this width, and a longer word may break anywhere.
_WRAPPED_WIDTH = 130


@dataclass(frozen=True, kw_only=True)
class Block:
    template: ClassVar[str]
    on_paper: bool = True


@dataclass(frozen=True)
class ReportSection:
    """`reordered` is printed instead of `blocks` where they would leave a page half empty."""

    title: str
    blocks: Sequence[Block]
    reordered: Sequence[Block] = ()
    # If it is the section of one of several targets: which.
    target: str = ""


@dataclass(frozen=True)
class Paragraph(Block):
    template = "blocks/paragraph.html"
    text: str
    style: str = ""


@dataclass(frozen=True)
class Subheading(Block):
    template = "blocks/subheading.html"
    text: str


@dataclass(frozen=True)
class Points(Block):
    """A short list under a heading."""

    template = "blocks/points.html"
    title: str
    items: Sequence[str]
    style: str = ""


class KeyFigure(NamedTuple):
    name: str
    value: str
    lines: Sequence[str]
    meaning: str


@dataclass(frozen=True)
class KeyFigures(Block):
    template = "blocks/key_figures.html"
    items: Sequence[KeyFigure]
    note: str = ""


@dataclass(frozen=True)
class Cell:
    """`aside` is a quieter remark after the text; `shade` runs from 0 to 1."""

    text: str = ""
    aside: str = ""
    drawing: Drawing | None = None
    strong: bool = False
    shade: float | None = None

    @property
    def background(self) -> str:
        return tint(BLUE, 0.4 * (self.shade or 0))

    @cached_property
    def longest_word(self) -> float:
        words = plain(f"{self.text} {self.aside}").split()
        return max((text_width(word, _CELL_TEXT) for word in words), default=0)

    @property
    def breaks_anywhere(self) -> bool:
        return self.longest_word > _WRAPPED_WIDTH * 1.3


@dataclass(frozen=True)
class TableColumn:
    """A column of a table. Numbers are set flush right, and never wrap."""

    title: str
    cells: Sequence[Cell]
    numeric: bool = False

    @property
    def heading(self) -> Cell:
        return Cell(self.title)

    @property
    def empty(self) -> bool:
        return bool(self.cells) and not any(c.text or c.aside or c.drawing for c in self.cells)

    @property
    def least_width(self) -> float:
        widths = [min(self.heading.longest_word, _WRAPPED_WIDTH * 1.3)]
        for cell in self.cells:
            text = text_width(plain(max(cell.text, cell.aside, key=len)), _CELL_TEXT)
            if not self.numeric:
                text = min(text / 2 + cell.longest_word / 2, _WRAPPED_WIDTH)
            widths.append(text + (cell.drawing.width if cell.drawing else 0))
        return max(widths) + _CELL_PADDING


def words(title: str, cells: Sequence[str | Drawing | Cell]) -> TableColumn:
    return TableColumn(title, list(map(_cell, cells)))


def figures(title: str, cells: Sequence[str | Cell]) -> TableColumn:
    return TableColumn(title, list(map(_cell, cells)), numeric=True)


def _cell(content: str | Drawing | Cell) -> Cell:
    if isinstance(content, Drawing):
        return Cell(drawing=content)
    return Cell(content) if isinstance(content, str) else content


@dataclass(frozen=True)
class Exhibit(Block):
    """Something to look at, with what to take from it and the queries behind it."""

    title: str
    takeaway: str
    queries: Sequence[str] = field(kw_only=True)
    note: str = field(default="", kw_only=True)


@dataclass(frozen=True)
class Chart(Exhibit):
    template = "blocks/chart.html"
    drawing: Drawing | Plot


@dataclass(frozen=True)
class DataTable(Exhibit):
    template = "blocks/table.html"
    columns: Sequence[TableColumn]
    # Whether each aside has a line of its own.
    stacked: bool = False

    @property
    def length(self) -> int:
        return len(self.columns[0].cells)

    @property
    def short(self) -> bool:
        """Whether on paper it stays in one piece, which leaves a gap of at most its own height."""
        return self.length * len(self.parts) <= (7 if self.stacked else 10)

    @cached_property
    def parts(self) -> list[list[TableColumn]]:
        """Split a table that is wider than the page into parts that repeat its first column."""
        first, *others = self.columns
        others = [column for column in others if not column.empty]
        room = PAGE_WIDTH - first.least_width
        parts, used = [[first]], 0.0
        for column in others:
            width = column.least_width
            if used and used + width > room:
                parts.append([first])
                used = 0
            parts[-1].append(column)
            used += width
        return parts


@dataclass(frozen=True)
class Pair(Block):
    """Up to two exhibits side by side, or one above the other on a narrow screen."""

    template = "blocks/pair.html"
    items: Sequence[Block]


def in_pairs(items: Sequence[Block]) -> list[Block]:
    return [Pair(items[start : start + 2]) for start in range(0, len(items), 2)]
