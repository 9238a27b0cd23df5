"""Find the table among a file's titles, notes and totals. CSV and workbooks share this."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from woodduck.errors import WoodduckError
from woodduck.sources import patterns
from woodduck.sources.names import check_width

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
    header: Row
    names: list[str]
    above: list[tuple[Row, str]]  # With the reason that each is no part of the table.
    body: list[Row]  # The first few rows of data.
    last_header_line: int


def find_layout(head: Sequence[Row], header_line: int | None, source: str) -> Layout:
    """Find the column names among a file's first rows."""
    rows = [row for row in head if row.filled]
    if not rows:
        raise WoodduckError(f"{source} is empty. It needs a row of column names, and rows below.")
    check_width(max(len(row.filled) for row in rows[:5]), source)
    if header_line:
        place = next((n for n, row in enumerate(rows) if row.first_line == header_line), None)
        if place is None:
            raise WoodduckError(f"--header-row is {header_line}, but {source} has no names there.")
    else:
        place = _first_wide_row(rows)
    units = None
    if _is_second_header(rows[place + 1 :]):
        if not header_line and _names_groups(rows[place], rows[place + 1]):
            place += 1
        elif _has_only_units(rows[place + 1], rows[place + 2 :]):
            units = rows[place + 1]
    header = rows[place]
    names = [cell.strip() for cell in header.cells]
    check_width(len(names), source)
    if place and rows[place - 1].last_line + 1 == header.first_line:
        names = _with_groups(names, rows[place - 1])
    last_line = (units or header).last_line
    above = [
        (row, "units" if row is units else "above the header" if row.filled else "blank")
        for row in head
        if row.last_line <= last_line and row is not header
    ]
    return Layout(header, names, above, rows[place + 1 + bool(units) :], last_line)


def footer_reason(row: Row, layout: Layout, *, after_blank: bool) -> str | None:
    """Say why a row at the end of the file is no data, if it is not."""
    label, *others = row.filled
    position = next(n for n, cell in enumerate(row.cells) if cell.strip())
    earlier = [old.cell(position) for old in layout.body if old.first_line < row.first_line]
    if label in earlier:
        return None
    if _TOTAL.fullmatch(label) and earlier and not any(map(_is_word, others)):
        return "total"
    width = sum(map(bool, layout.names))
    short = len(row.cells) < width
    if not _is_word(label) or len(others) > 1 or width < 2:
        return "note" if label.startswith("```") else None
    # A column of sentences may well end with one more.
    values = [old.cell(position) for old in layout.body if len(old.filled) > 1]
    reads_as_note = values and _NOTE.fullmatch(label) and not any(map(_NOTE.fullmatch, values))
    if others:
        is_note = (short or width > 3) and (label.endswith(":") or (short and after_blank))
    else:
        out_of_place = position == 0 and _mostly_numeric(earlier)
        is_note = short or reads_as_note or out_of_place or (after_blank and width > 2)
    return "note" if is_note else None


def _first_wide_row(rows: Sequence[Row]) -> int:
    uses = Counter(n for row in rows for n, cell in enumerate(row.cells) if cell.strip())
    widest = max(len(row.filled) for row in rows[:30])
    # One stray long row must not make the true header look like a title.
    width = min(widest, max(sum(n > 1 for n in uses.values()), 2)) if len(rows) > 3 else widest
    full = next(n for n, row in enumerate(rows) if len(row.filled) >= width)
    all_words = all(map(_is_word, rows[full].filled))
    for place, row in enumerate(rows[:full]):
        # An index column has no name.
        filled = len(row.filled) + (not row.cell(0) and 0 in uses and not all_words)
        set_apart = rows[full].first_line - row.last_line > full - place
        detail = row.filled[0].endswith(":") or row.filled[0].startswith("#")
        has_values = not all(map(_is_word, row.filled))
        if filled * 2 > width and not (all_words and (set_apart or detail or has_values)):
            return place
    return full


def _is_second_header(rows: Sequence[Row]) -> bool:
    """Whether the first of these rows has words where all the others have numbers."""
    if len(rows) < 3:
        return False
    first, body = rows[0], rows[1:]
    if any(_NUMERIC.fullmatch(cell) for cell in first.filled):
        return False
    over_numbers = [
        cell
        for position in range(len(first.cells))
        if _is_word(cell := first.cell(position)) and _is_numeric_column(body, position)
    ]
    if len(over_numbers) != 1:
        return bool(over_numbers)
    # One word may just be a bad value in a row of data.
    is_alone = sum(map(_is_word, first.filled)) == 1 and len(body[0].filled) > 2
    return is_alone or all(cell[0] in "([" for cell in first.filled)


def _has_only_units(row: Row, body: Sequence[Row]) -> bool:
    """A plain word above other words makes it a row of data."""
    return all(
        cell[0] in "([" or cell.lower() in ("unit", "units") or _is_numeric_column(body, position)
        for position in range(len(row.cells))
        if _is_word(cell := row.cell(position))
    )


def _is_numeric_column(body: Sequence[Row], position: int) -> bool:
    return _mostly_numeric([row.cell(position) for row in body[:30]])


def _names_groups(upper: Row, lower: Row) -> bool:
    return len(set(upper.filled)) < len(set(lower.filled)) - (not upper.cell(0))


def _with_groups(names: list[str], upper: Row) -> list[str]:
    """Complete blank and repeated names from a row of group names above them."""
    if len(upper.filled) < 2 or len(upper.cells) != len(names):
        return names
    uses = Counter(names)
    completed, group = [], ""
    for position, name in enumerate(names):
        group = upper.cell(position) or group
        if not name:
            completed.append(upper.cell(position))
        else:
            completed.append(f"{group} {name}".strip() if uses[name] > 1 else name)
    return completed


def _is_word(cell: str) -> bool:
    return not _NUMERIC.fullmatch(cell) and not re.fullmatch(patterns.NO_VALUE, cell)


def _mostly_numeric(cells: Sequence[str]) -> bool:
    numbers = sum(bool(_NUMERIC.fullmatch(cell)) for cell in cells)
    return numbers > 0 and numbers >= 9 * sum(map(_is_word, cells))
