"""Write rows as an Excel workbook that is ready to send."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from woodduck.errors import MachineError, WoodduckError, first_few
from woodduck.findings import Finding
from woodduck.sqltext import identifier
from woodduck.warehouse import Database
from woodduck.warehouse.types import family_of
from woodduck.wording.formats import DAY, decimals_for

# Excel's limits. The header takes one row, and a number keeps 15 digits.
_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT, _LARGEST_EXACT = 1_048_575, 16_384, 32_767, 1e15
# Its days count from this many before 1970, and are right from March 1900 to the year 9999.
_DAYS_TO_1970, _FIRST_DAY, _LAST_DAY = 25_569, 61, 2_958_465
# In characters. A header needs room for the filter's button.
_WIDEST, _MARGIN, _BUTTON = 60, 2, 4
_MOST_DECIMALS, _BATCH_CELLS = 6, 200_000
_HEADER = {"bold": True, "bottom": 1, "bg_color": "#E8EEF2"}
_TABLE = "memory.main.woodduck_sheet"


@dataclass(frozen=True)
class _Column:
    sql: str
    width: int
    # None for text.
    number_format: str | None = None


def write_workbook(db: Database, select: str, file: Path) -> list[Finding]:
    """Scratch files go beside `file`."""
    db.run(f"create or replace table {_TABLE} as {select}")
    types, count = db.column_types(_TABLE), db.value(f"select count(*) from {_TABLE}")
    if count > _MOST_ROWS or len(types) > _MOST_COLUMNS:
        raise WoodduckError(
            f"A sheet holds {_MOST_ROWS:,} rows of {_MOST_COLUMNS:,} columns, and there are "
            f"{count:,} of {len(types):,}. Keep fewer rows with --top, or write .csv or .parquet."
        )
    columns = {name: _column(db, name, kind) for name, kind in types.items()}
    options = {"constant_memory": True, "tmpdir": file.parent, "use_zip64": True}
    try:
        with xlsxwriter.Workbook(file, options) as book:
            cut = _fill(db, book, columns, count)
    except FileCreateError as error:
        raise MachineError(f"The workbook was not written. {error}") from None
    db.run(f"drop table {_TABLE}")
    message = (
        f"A cell holds {_LONGEST_TEXT:,} characters, so longer texts are cut in "
        f"{first_few(sorted(cut))}. To keep them whole, write .csv or .parquet."
    )
    return [Finding("cut_text", message, warning=True)] if cut else []


def _fill(db: Database, book: Any, columns: dict[str, _Column], count: int) -> set[str]:
    """Return the columns in which a text was cut."""
    sheet, names, cut = book.add_worksheet("Predictions"), list(columns), set[str]()

    def write_text(row: int, place: int, text: str, *style: Any) -> None:
        if len(text) > _LONGEST_TEXT // 2 and (fitting := _within_a_cell(text)) != text:
            text = fitting
            cut.add(names[place])
        if text.startswith("<r>"):
            # Older releases of XlsxWriter take this for their own markup, unless it is in pieces.
            sheet.write_rich_string(row, place, text[0], text[1], text[2:], *style)
        else:
            sheet.write_string(row, place, text, *style)

    writers: list[Callable[[int, int, Any], Any]] = []
    for place, (name, column) in enumerate(columns.items()):
        width = min(max(column.width + _MARGIN, len(name) + _BUTTON), _WIDEST)
        # The indent keeps a number clear of the next column, and its header clear of the button.
        aligned = {"align": "right", "indent": 2} if column.number_format else {}
        style = book.add_format({"num_format": column.number_format or "@"} | aligned)
        sheet.set_column(place, place, width + _MARGIN * bool(aligned), style)
        write_text(0, place, name, book.add_format(_HEADER | aligned))
        writers.append(partial(_write_number, sheet) if column.number_format else write_text)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, count, len(columns) - 1)
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
    sheet.set_landscape()
    sheet.repeat_rows(0)

    step = max(1, _BATCH_CELLS // len(columns))
    query = f"select {', '.join(column.sql for column in columns.values())} from {_TABLE}"
    result = db.connection.execute(query)
    rows = (row for batch in iter(lambda: result.fetchmany(step), []) for row in batch)
    for row, values in enumerate(rows, 1):
        for place, value in enumerate(values):
            if value is not None:
                writers[place](row, place, value)
    return cut


def _within_a_cell(text: str) -> str:
    """Excel counts in UTF-16, where a character may take two places."""
    return text.encode("utf-16-le")[: 2 * _LONGEST_TEXT].decode("utf-16-le", "ignore")


def _write_number(sheet: Any, row: int, place: int, number: float) -> None:
    if math.isfinite(number):
        sheet.write_number(row, place, number)
    else:
        sheet.write_string(row, place, str(number))


def _column(db: Database, name: str, kind: str) -> _Column:
    """Numbers and dates that Excel would change are written as text."""
    value, family = identifier(name), family_of(kind)
    found = None
    if family == "number":
        found = _numbers(db, name, kind)
    elif family == "date":
        found = _dates(db, f"epoch({value}) / {DAY} + {_DAYS_TO_1970}")
    text = f"{value}::varchar"
    return found or _Column(text, db.value(f"select max(length({text})) from {_TABLE}") or 0)


def _numbers(db: Database, name: str, kind: str) -> _Column | None:
    # By way of its text, a single-precision 0.1 stays 0.1.
    number = identifier(name) + ("::varchar::double" if kind == "FLOAT" else "::double")
    exact = ", ".join(f"bool_and(x = round(x, {places}))" for places in range(_MOST_DECIMALS))
    [(least, greatest, usual, fits)] = db.rows(
        f"select min(x), max(x), median(abs(x)) filter (x <> 0), [{exact}] "
        f"from (select {number} as x from {_TABLE}) where isfinite(x)"
    )
    if least is None:
        return _Column(number, 0, "General")
    largest = max(-least, greatest)
    if largest >= _LARGEST_EXACT and kind not in ("DOUBLE", "FLOAT"):
        return None
    if name.startswith("probability_") and 0 <= least <= greatest <= 1:
        return _Column(number, len("100.0%"), "0.0%")
    decimals = fits.index(True) if any(fits) else decimals_for(usual, 4)
    if decimals > _MOST_DECIMALS or largest >= _LARGEST_EXACT:
        return _Column(number, len("-1.23457E-10"), "General")
    # A whole number may be a year or a code, which take no commas.
    pattern = "0" if fits[0] else f"#,##0.{'0' * decimals}".rstrip(".")
    return _Column(number, len(f"{-largest:,.{decimals}f}"), pattern)


def _dates(db: Database, days: str) -> _Column | None:
    [(fit, whole)] = db.rows(
        f"select bool_and(coalesce(x between {_FIRST_DAY} and {_LAST_DAY}, true)), "
        f"bool_and(x = floor(x)) from (select {days} as x from {_TABLE})"
    )
    pattern = "yyyy-mm-dd" if whole else "yyyy-mm-dd hh:mm:ss"
    return _Column(days, len(pattern), pattern) if fit else None
