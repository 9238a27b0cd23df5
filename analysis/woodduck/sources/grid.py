"""Load rows of text cells, accounting for every one: it is data, or skipped with a reason."""

import csv
import glob
from array import array
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from woodduck import sqltext
from woodduck.errors import WoodduckError
from woodduck.sources.headers import find_layout
from woodduck.sources.layout import HEAD_ROWS, Layout, Row, footer
from woodduck.sources.names import check_width
from woodduck.sources.raw import STREAMED_ROW, Job, RawTable, Skipped, slots
from woodduck.sources.remarks import counted

MOST_ROW_BYTES = 2_000_000
# Notes in several languages run this long.
_FOOTER_ROWS = 200
# A larger file is scanned again for each query, which is quicker than holding its text.
_MOST_HELD_BYTES = 16 << 20


class Ledger:
    """The line of each row that was loaded, and those skipped, with blank neighbours joined."""

    def __init__(self, source: str, layout: Layout) -> None:
        self.source = source
        self.loaded = array("q")
        self.entries: list[Skipped] = []
        for row, reason in layout.above:
            self.skip(row, reason)

    def skip(self, row: Row, reason: str) -> None:
        last = self.entries[-1] if self.entries else None
        if last and last.reason == reason == "blank" and last.last_line + 1 == row.first_line:
            self.entries[-1] = replace(last, last_line=row.last_line)
        else:
            text = ", ".join(row.filled)[:200]
            self.entries.append(Skipped(self.source, row.first_line, row.last_line, reason, text))


def read_head(job: Job, rows: Iterator[Row], source: str) -> tuple[list[Row], Layout]:
    head = list(islice(rows, HEAD_ROWS + (job.settings.header_row or 0)))
    layout = find_layout(head, job.settings.header_row, job.expected_names, source)
    check_width(len(layout.names), source)
    return head, layout


def load_grid(job: Job, rows: Iterator[Row], source: str) -> RawTable:
    head, layout = read_head(job, rows, source)
    ledger = Ledger(source, layout)
    below = chain((row for row in head if row.first_line > layout.last_header_line), rows)
    path = job.scratch_file(".csv")
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(_data(below, layout, ledger))
    raw = load_regular(job, path, layout.names, separator=",", skip=0, line_end=r"\r\n")
    raw.skipped = sorted(ledger.entries, key=lambda entry: entry.first_line)
    raw.layout, raw.lines = layout, [(source, ledger.loaded)]
    return raw


def load_regular(
    job: Job, path: Path, names: list[str], *, separator: str, skip: int, line_end: str
) -> RawTable:
    """Have DuckDB read well-formed CSV as text. It guesses nothing, and raises at a fault."""
    select = sqltext.load(
        "sources/read_text",
        path=sqltext.literal(glob.escape(str(path))),
        columns="{" + ", ".join(f"{slot}: 'varchar'" for slot in slots(len(names))) + "}",
        separator=sqltext.literal(separator),
        line_end=sqltext.literal(line_end),
        skip=skip,
        most_row_bytes=MOST_ROW_BYTES,
    )
    if path.stat().st_size <= _MOST_HELD_BYTES:
        return RawTable(job.keep(select), names)
    return RawTable(job.keep(select, kind="view"), names, row_sql=STREAMED_ROW)


def too_long(source: str, line: int) -> WoodduckError:
    return WoodduckError(
        f"{source}, line {line}: this row is over the limit of {MOST_ROW_BYTES // 10**6} MB. "
        "Close any quote that is left open there, or shorten the cell."
    )


def _data(rows: Iterable[Row], layout: Layout, ledger: Ledger) -> Iterator[list[str]]:
    width = len(layout.names)
    for row in _before_footer(rows, layout, ledger):
        cells = row.cells
        if len(cells) != width:
            if len(row.filled) == 1 and row.cell(0).startswith("#"):
                ledger.skip(row, "note")
                continue
            if any(layout.names[len(cells) :]) or "".join(cells[width:]).strip():
                raise _uneven(row, layout, ledger.source)
            cells = (cells + [""] * width)[:width]
        ledger.loaded.append(row.first_line)
        yield cells


def _uneven(row: Row, layout: Layout, source: str) -> WoodduckError:
    model = layout.header or layout.body[0]
    return WoodduckError(
        f"{source}, line {row.first_line} has {counted(len(row.cells), 'field')}, but "
        f"{'the header in ' if layout.header else ''}line {model.first_line} has "
        f"{len(layout.names)}. Mend that line, with quotes around any value that holds the "
        "separator, or give --separator or --header-row."
    )


def _before_footer(rows: Iterable[Row], layout: Layout, ledger: Ledger) -> Iterator[Row]:
    """Hold the last rows back until it is known that they are the last."""
    held: deque[Row] = deque()
    for row in rows:
        text = "".join(row.cells)
        if len(text) > MOST_ROW_BYTES // 8 and len(text.encode()) > MOST_ROW_BYTES:
            raise too_long(ledger.source, row.first_line)
        if not text.strip(" \t\r\n\xa0\0\x1a"):
            ledger.skip(row, "blank")
        elif layout.header and row.cells == layout.header.cells and len(row.cells) > 1:
            ledger.skip(row, "repeated header")
        else:
            held.append(row)
            if len(held) > _FOOTER_ROWS:
                yield held.popleft()
    last = list(held)
    for reason in footer(last, layout):
        ledger.skip(last.pop(), reason)
    yield from last
