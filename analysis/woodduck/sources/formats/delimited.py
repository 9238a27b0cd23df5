"""Read CSV and its relatives. Nothing is left to DuckDB's sniffer, which can lose rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import duckdb

from woodduck import sqltext
from woodduck.errors import WoodduckError
from woodduck.sources import patterns
from woodduck.sources.column_types.spellings import check_plain
from woodduck.sources.formats.decoding import TextFile, as_utf8, blocks, undecodable
from woodduck.sources.grid import data_rows
from woodduck.sources.grid.data_rows import HEAD_ROWS
from woodduck.sources.grid.footers import footer_reason, may_sum_up
from woodduck.sources.layout import Layout, Row
from woodduck.sources.raw_table import RawTable, ReadJob, slots

_SEPARATORS = "\t;,|"
_SAMPLE = 1 << 18


@dataclass(frozen=True)
class CsvDialect:
    separator: str
    padded: bool  # Spaces stand between separators and quotes.
    quoting: str = "doubled"  # Or "backslash", or "none" where a quote is an ordinary letter.


def load_delimited(job: ReadJob, path: Path) -> RawTable:
    text = as_utf8(job, path)
    csv.field_size_limit(max(csv.field_size_limit(), data_rows.MOST_ROW_BYTES))
    try:
        with text.path.open(encoding="utf-8", newline="") as file:
            sample = file.read(_SAMPLE)
        separator = job.settings.separator or _find_separator(sample)
        padded = separator != " " and f'{separator} "' in sample
        dialect = CsvDialect(separator, padded or separator == " ")
        raw = _load_directly(job, text, dialect) or _load_line_by_line(job, text, dialect)
    except UnicodeError:
        raise undecodable(path.name, text.encoding) from None
    raw.findings[:0] = text.findings
    return replace(raw, encoding=text.encoding, semicolons=separator == ";")


def _find_separator(sample: str) -> str:
    """Take the one that gives the most rows of one width."""
    if declared := re.match(r'"?sep=(.)"?\s', sample):
        return declared[1]
    first, *others = sample.strip().splitlines()[:HEAD_ROWS] or [""]
    number = re.compile(f"{patterns.NUMBER['comma']}|")
    if "," not in first and all(number.fullmatch(line) for line in others):
        return next((mark for mark in _SEPARATORS if mark in first), ";")

    def regularity(separator: str) -> tuple[int, bool, int]:
        reader = csv.reader(io.StringIO(sample, newline=""), delimiter=separator)
        rows = [row for row in islice(reader, HEAD_ROWS) if row]
        widths = Counter(len(row) for row in rows)
        width = max(widths, key=lambda n: (widths[n] * min(n, 3), n), default=1)
        cuts_quotes = any(cell.count('"') % 2 for row in rows[:5] for cell in row)
        # Commas also stand in numbers and names, so they win no tie by giving more columns.
        return (widths[width] * (width > 1), not cuts_quotes, width * (separator != ","))

    best = max(_SEPARATORS, key=regularity)
    if regularity(best)[0] * 2 <= len(others) and _is_spaced([first, *others[:-1]]):
        return " "
    return best if regularity(best)[0] else ","


def _is_spaced(lines: list[str]) -> bool:
    """Names and dates hold spaces too, so these part columns only if there are several, evenly."""
    rows = csv.reader((line.strip() for line in lines), delimiter=" ", skipinitialspace=True)
    header, *widths = [len(row) for row in rows if row]
    return header >= 3 and len(set(widths)) == 1 and widths[0] - header in (0, 1)


def _load_directly(job: ReadJob, text: TextFile, dialect: CsvDialect) -> RawTable | None:
    """The quick way, which gives up unless each line below the header is one row of data."""
    if dialect.padded:
        return None
    try:
        _, layout = data_rows.read_head(job, _rows(text, dialect), text.name)
        lines, line_end, last_line = _measure(text.path)
        last = Row(lines, lines, next(csv.reader([last_line], delimiter=dialect.separator), []))
        is_data = last.filled and not footer_reason(last, layout, after_blank=False)
        if not is_data or may_sum_up(last, layout):
            return None
        skip = layout.last_header_line
        raw = data_rows.load_regular(
            job, text.path, layout.names, separator=dialect.separator, skip=skip, line_end=line_end
        )
        texts = {slot: slot for slot in slots(len(raw.headers))}
        also = ["count(*)", _suspect_rows_sql(raw, layout)]
        raw.plain, counts = check_plain(job.db, raw.relation, texts, also)
    except (WoodduckError, csv.Error, duckdb.InvalidInputException, duckdb.ConversionException):
        return None
    raw.skipped = data_rows.Ledger(text.name, layout).entries
    raw.layout, raw.lines = layout, [(text.name, range(skip + 1, lines + 1))]
    return raw if counts == (lines - skip, 0) else None


def _suspect_rows_sql(raw: RawTable, layout: Layout) -> str:
    """Count the rows that may be blank, or the header again."""
    columns = slots(len(raw.headers))
    # A row that these few columns make suspect only costs the slower way.
    header = zip(columns[:3], layout.header.cells if layout.header else [], strict=False)
    same = [f"coalesce({column}, '') = {sqltext.literal(name)}" for column, name in header]
    return sqltext.load(
        "sources/suspect_rows", columns=", ".join(columns), is_header=" and ".join(same) or "false"
    )


def _measure(path: Path) -> tuple[int, str, str]:
    """Return the number of lines, the line end as DuckDB spells it, and the last line."""
    lines, tail, previous = 0, b"", b""
    for block in blocks(path):
        lines += block.count(b"\n")
        previous, tail = tail, block
    tail = previous + tail
    last = tail.removesuffix(b"\n").rpartition(b"\n")[2].decode(errors="replace")
    return lines + (not tail.endswith(b"\n")), r"\r\n" if b"\r\n" in tail else r"\n", last


def _load_line_by_line(job: ReadJob, text: TextFile, dialect: CsvDialect) -> RawTable:
    try:
        return data_rows.load_grid(job, _rows(text, dialect), text.name)
    except WoodduckError as fault:
        # Databases write quotes that standard CSV forbids. Every row must then fit their way.
        others = ["backslash"] if any(b'\\"' in block for block in blocks(text.path)) else []
        if dialect.separator in "\t|" and isinstance(fault, _QuoteError):
            others.append("none")
        for quoting in others:
            try:
                rows = _rows(text, replace(dialect, quoting=quoting))
                return data_rows.load_grid(job, rows, text.name)
            except WoodduckError:
                continue
        raise


class _QuoteError(WoodduckError):
    pass


def _rows(text: TextFile, dialect: CsvDialect) -> Iterator[Row]:
    after_quote = re.compile(rf'" +(?={re.escape(dialect.separator)}|\r|$)')
    with text.path.open(encoding="utf-8", newline="") as file:
        reader = csv.reader(
            (after_quote.sub('"', line) if '" ' in line else line for line in file),
            delimiter=dialect.separator,
            skipinitialspace=dialect.padded,
            escapechar="\\" if dialect.quoting == "backslash" else None,
            quoting=csv.QUOTE_NONE if dialect.quoting == "none" else csv.QUOTE_MINIMAL,
            strict=True,
        )
        line = 1
        try:
            for cells in reader:
                declares_separator = line == 1 and cells and cells[0].startswith("sep=")
                yield Row(line, reader.line_num, [] if declares_separator else cells)
                line = reader.line_num + 1
        except csv.Error as error:
            if "field limit" in str(error):
                raise data_rows.too_long(text.name, line) from None
            raise _QuoteError(
                f"{text.name}, line {line}: a quote is left open, or text follows a closing "
                'quote. Put the whole value in quotes, and double each quote inside it ("").'
            ) from None
