"""Rows of text cells, and which of them are notes or totals. CSV and workbooks share this."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from woodduck.sources import patterns

HEAD_ROWS = 120
_NUMERIC = re.compile(r"[-+−(]?[$€£¥]? ?[.,]?\d[-\d.,:/'\seE+]*[%)€]?")
_TOTAL = re.compile(
    r"(?i)(grand |sub)?totals?( g[eé]n[eé]ral)?:?|(sum|summe|gesamt|totale|totaal|suma|итого"
    r"|합계|총계|合計|合计|总计):?"
)
_NOTE = re.compile(r"(?i)[*#©†].*|(notes?|sources?)\b.*|.*:(\s.*)?|(\S+\s+){8}.*", re.DOTALL)


class Row(NamedTuple):
    first_line: int
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [text for cell in self.cells if (text := cell.strip())]

    def cell(self, position: int) -> str:
        return self.cells[position].strip() if position < len(self.cells) else ""


@dataclass(frozen=True)
class Layout:
    header: Row | None  # None if the file has no column names.
    names: list[str]
    above: list[tuple[Row, str]]  # With the reason that each is no part of the table.
    body: list[Row]  # The first few rows of data.
    last_header_line: int
    # Every cell of the header rows that stands over each column.
    parts: Sequence[Sequence[str]] = ()


def footer_reason(row: Row, layout: Layout, *, after_blank: bool) -> str | None:
    """Say why a row at the end of the file is no data, if it is not."""
    label, *others = row.filled
    position = next(n for n, cell in enumerate(row.cells) if cell.strip())
    earlier = [old.cell(position) for old in layout.body if old.first_line < row.first_line]
    if label in earlier:
        return None
    if _TOTAL.fullmatch(label) and earlier and not any(map(is_word, others)):
        return "total"
    width = sum(map(bool, layout.names))
    short = len(row.cells) < width
    if not is_word(label) or len(others) > 1 or width < 2:
        return "note" if label.startswith("```") else None
    # A column of sentences may well end with one more.
    values = [old.cell(position) for old in layout.body if len(old.filled) > 1]
    reads_as_note = values and _NOTE.fullmatch(label) and not any(map(_NOTE.fullmatch, values))
    if others:
        is_note = (short or width > 3) and (label.endswith(":") or (short and after_blank))
    else:
        out_of_place = position == 0 and mostly_numeric(earlier)
        is_note = short or reads_as_note or out_of_place or (after_blank and width > 2)
    return "note" if is_note else None


def is_number(cell: str) -> bool:
    """Dates and times count too."""
    return bool(_NUMERIC.fullmatch(cell))


def is_word(cell: str) -> bool:
    return not _NUMERIC.fullmatch(cell) and not re.fullmatch(patterns.NO_VALUE, cell)


def mostly_numeric(cells: Sequence[str]) -> bool:
    numbers = sum(bool(_NUMERIC.fullmatch(cell)) for cell in cells)
    return numbers > 0 and numbers >= 9 * sum(map(is_word, cells))
