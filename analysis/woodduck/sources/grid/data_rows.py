"""Load rows of text cells, accounting for every one: it is data, or skipped with a reason."""

import csv
import glob
import math
from array import array
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, takewhile
from pathlib import Path

from woodduck import sqltext
from woodduck.errors import WoodduckError
from woodduck.findings import Finding
from woodduck.sources.grid.footers import footer, may_sum_up
from woodduck.sources.grid.headers import find_layout
from woodduck.sources.layout import FEWEST_SHORT_LINES, Layout, Row
from woodduck.sources.names import check_width
from woodduck.sources.raw_table import STREAMED_ROW, RawTable, ReadJob, Skipped, counted, slots

HEAD_ROWS = 120  # The header and the look of the data are found among these.
MOST_ROW_BYTES = 2_000_000
# Notes in several languages run this long.
_FOOTER_ROWS = 200
# Rows below a table's only break may sum it up, if they are no more than this share of it.
_MOST_SUMMARY_SHARE = 0.2
# Below this share, lines that end early are more likely damaged.
_LEAST_SHORT_SHARE = 0.05
# A larger file is scanned again for each query, which is quicker than holding its text.
_MOST_HELD_BYTES = 16 << 20


class Ledger:
    """The line of each row that was loaded, and those skipped, with blank neighbours joined."""

    def __init__(self, source: str, layout: Layout) -> None:
        self.source = source
        self.loaded = array("q")
        self.entries: list[Skipped] = []
        self.doubtful: list[Row] = []
        self.short = 0
        for row, reason in layout.above:
            self.skip(row, reason)

    def skip(self, row: Row, reason: str) -> None:
        last = self.entries[-1] if self.entries else None
        if last and last.reason == reason == "blank" and last.last_line + 1 == row.first_line:
            self.entries[-1] = replace(last, last_line=row.last_line)
        else:
            text = ", ".join(row.filled)[:200]
            self.entries.append(Skipped(self.source, row.first_line, row.last_line, reason, text))


def read_head(job: ReadJob, rows: Iterator[Row], source: str) -> tuple[list[Row], Layout]:
    head = list(islice(rows, HEAD_ROWS + (job.settings.header_row or 0)))
    layout = find_layout(head, job.settings.header_row, job.expected_names, source)
    check_width(len(layout.names), source)
    return head, layout


def load_grid(job: ReadJob, rows: Iterator[Row], source: str) -> RawTable:
    head, layout = read_head(job, rows, source)
    ledger = Ledger(source, layout)
    below = chain((row for row in head if row.first_line > layout.last_header_line), rows)
    path = job.scratch_file(".csv")
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(_data(below, layout, ledger))
    raw = load_regular(job, path, layout.names, separator=",", skip=0, line_end=r"\r\n")
    raw.skipped = sorted(ledger.entries, key=lambda entry: entry.first_line)
    raw.layout, raw.lines = layout, [(source, ledger.loaded)]
    raw.doubtful = {(source, row.first_line): row.filled[0] for row in ledger.doubtful}
    if short := ledger.short:
        message = f"{short:,} lines of {source} end early. Their last fields were taken as missing."
        raw.findings.append(Finding("short_lines", message, warning=True))
    return raw


def load_regular(
    job: ReadJob, path: Path, names: list[str], *, separator: str, skip: int, line_end: str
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
    width, first_short = len(layout.names), None
    for row in _before_footer(rows, layout, ledger):
        cells = row.cells
        if len(cells) != width:
            if len(row.filled) == 1 and row.cell(0).startswith("#"):
                ledger.skip(row, "note")
                continue
            if any(layout.names[len(cells) :]):
                first_short, ledger.short = first_short or row, ledger.short + 1
            if layout.is_shifted(row):
                raise _uneven(row, layout, ledger.source)
            cells = (cells + [""] * width)[:width]
        ledger.loaded.append(row.first_line)
        yield cells
    # If no line is whole, nothing shows that it is the last fields that are lacking.
    least = max(FEWEST_SHORT_LINES, _LEAST_SHORT_SHARE * len(ledger.loaded))
    if first_short and not least <= ledger.short < len(ledger.loaded):
        raise _uneven(first_short, layout, ledger.source)


def _uneven(row: Row, layout: Layout, source: str) -> WoodduckError:
    model = layout.header or layout.body[0]
    return WoodduckError(
        f"{source}, line {row.first_line} has {counted(len(row.cells), 'field')}, but "
        f"{'the header in ' if layout.header else ''}line {model.first_line} has "
        f"{len(layout.names)}. Give each line that many, with quotes around any value that holds "
        "the separator or a line break. If the header is wrong, give --header-row or --separator."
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
    ledger.doubtful = _doubtful(last, layout, ledger)
    yield from last


def _doubtful(last: list[Row], layout: Layout, ledger: Ledger) -> list[Row]:
    """Return the last rows that are kept, though they may only sum up the others."""
    top = layout.body[0].first_line if layout.body else 0
    count = len(ledger.loaded) + len(last)
    blanks = (e.first_line for e in ledger.entries if e.reason == "blank" and e.first_line > top)
    first_break = min(blanks, default=math.inf)
    apart = [row for row in last if row.first_line > first_break]
    if 0 < len(apart) <= min(_MOST_SUMMARY_SHARE * count, len(last) - 1):
        return apart
    return list(takewhile(lambda row: may_sum_up(row, layout), reversed(last)))[::-1]
