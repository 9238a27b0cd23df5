"""Rows of text cells, and where the table stands among them. CSV and workbooks share this."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from woodduck.sources import patterns

_NUMERIC = re.compile(r"[-+−(]?[$€£¥]? ?[.,]?\d[-\d.,:/'\seE+]*[%)€]?")
# Fewer lines than this that end early are mishaps, and not the habit of the file's writer.
FEWEST_SHORT_LINES = 3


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

    @cached_property
    def width(self) -> int:
        return sum(map(bool, self.names))

    @cached_property
    def early(self) -> list[Row]:
        """Rows that show what data is like. In a short file, the later half may be notes."""
        return self.body[: (len(self.body) + 1) // 2]

    @cached_property
    def numeric(self) -> set[int]:
        places = range(len(self.names))
        return {n for n in places if mostly_numeric([row.cell(n) for row in self.early])}

    @cached_property
    def worded(self) -> set[int]:
        places = range(len(self.names))
        return {n for n in places if all(is_word(row.cell(n)) for row in self.early)}

    def is_shifted(self, row: Row) -> bool:
        """Whether a row has values past the last column, or ends early with some out of place."""
        if not any(self.names[len(row.cells) :]):
            return bool("".join(row.cells[len(self.names) :]).strip())
        has_stray_word = any(is_word(row.cell(n)) for n in self.numeric)
        return has_stray_word or any(is_number(row.cell(n)) for n in self.worded)

    def is_short(self, row: Row) -> bool:
        """Whether a row lacks fields, in a file whose rows of data don't."""
        ragged = sum(len(old.cells) < self.width and len(old.filled) > 1 for old in self.early)
        return len(row.cells) < self.width and ragged < FEWEST_SHORT_LINES


def is_number(cell: str) -> bool:
    """Dates and times count too."""
    return bool(_NUMERIC.fullmatch(cell))


def is_word(cell: str) -> bool:
    return not _NUMERIC.fullmatch(cell) and not re.fullmatch(patterns.NO_VALUE, cell)


def mostly_numeric(cells: Sequence[str]) -> bool:
    numbers = sum(bool(_NUMERIC.fullmatch(cell)) for cell in cells)
    return numbers > 0 and numbers >= 9 * sum(map(is_word, cells))
