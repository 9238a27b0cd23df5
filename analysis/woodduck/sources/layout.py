"""Rows of text cells, and which of them are notes or totals. CSV and workbooks share this."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from woodduck.sources import patterns

HEAD_ROWS = 120
_NUMERIC = re.compile(r"[-+−(]?[$€£¥]? ?[.,]?\d[-\d.,:/'\seE+]*[%)€]?")
_TOTAL = re.compile(
    r"(?i)(grand |sub)?totals?( g[eé]n[eé]ral)?:?|(sum|summe|gesamt|totale|totaal|suma|итого"
    r"|합계|총계|合計|合计|总计):?"
)
_STATISTIC = re.compile(r"(?i)(mean|median|average|avg|minimum|maximum|std|overall|total)\b.*")
# Fewer lines than this that end early are mishaps, and not the habit of the file's writer.
FEWEST_SHORT_LINES = 3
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
        width = sum(map(bool, self.names))
        ragged = sum(len(old.cells) < width and len(old.filled) > 1 for old in self.early)
        return len(row.cells) < width and ragged < FEWEST_SHORT_LINES


def footer(rows: Sequence[Row], layout: Layout) -> list[str]:
    """Say why each of the last rows is no data, last first. Below a note, mere words are notes."""
    reasons: list[str] = []
    sure = 0
    for n in reversed(range(len(rows))):
        row, is_last = rows[n], sure == len(reasons)
        after_blank = n > 0 and rows[n - 1].last_line + 1 < row.first_line
        after_blank &= is_last or layout.is_short(row)
        reason = footer_reason(row, layout, after_blank=after_blank)
        # A footnote has a mark and a text; in a CSV, commas may split it further.
        is_sparse = len(row.filled) <= 2 < len(layout.names) or layout.is_short(row)
        if not reason and (not is_sparse or any(is_number(row.cell(p)) for p in layout.numeric)):
            break
        reasons.append(reason or "note")
        sure = len(reasons) if reason else sure
    return reasons[:sure]


def may_sum_up(row: Row, layout: Layout) -> bool:
    """Whether a row has a new label, and a statistic's name or none of the usual words."""
    label = row.filled[0]
    if not is_word(label) or any(label in old.filled for old in layout.early):
        return False
    lacking = sum(not is_word(row.cell(n)) for n in layout.worded)
    # One word that is lacking is just a missing value.
    return bool(_STATISTIC.fullmatch(label)) or lacking > 1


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
    short = layout.is_short(row)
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
