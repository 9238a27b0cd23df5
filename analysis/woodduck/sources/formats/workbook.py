"""Read a sheet of a workbook as text cells, so that it is typed like its CSV."""

import datetime
import re
import zipfile
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import python_calamine as calamine

from woodduck.errors import WoodduckError, first_few
from woodduck.findings import Finding
from woodduck.sources.formats.unpacking import ZIP, first_bytes
from woodduck.sources.grid.data_rows import HEAD_ROWS, load_grid
from woodduck.sources.layout import Row
from woodduck.sources.names import distinct_names, key
from woodduck.sources.raw_table import RawTable, ReadJob

# A formula with no result, or with the 0 that some writers put in its place. An empty text, which
# is a result, has the type "str".
_FORMULA = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f\b[^>]*(?:/>|>[^<]*</f>)'
    rb"(?:<v ?/>|<v></v>|(<v>0</v>))?</c>"
)
_WORKBOOK = "xl/workbook.xml"


def load_workbook(job: ReadJob, path: Path) -> RawTable:
    try:
        with path.open("rb") as file, calamine.CalamineWorkbook.from_filelike(file) as book:
            names = _candidate_sheets(job, book, path)
            sheets = (_sheet(book, name) for name in names)
            sheet = max(sheets, key=lambda sheet: _promise(sheet, job.expected_names))
            cells = _cells(sheet)
    except (calamine.CalamineError, OSError) as error:
        if getattr(error, "errno", None):
            raise
        raise WoodduckError(
            f"{path.name} can't be read as a workbook ({error}). Save it again as xlsx, with no "
            "password."
        ) from None
    rows = (Row(n, n, [_text(cell) for cell in row]) for n, row in enumerate(cells, 1))
    raw = load_grid(job, rows, path.name)
    raw.stored_fractions = {
        f"c{position}"
        for position, column in enumerate(zip(*cells, strict=True))
        if any(isinstance(cell, float) and not cell.is_integer() for cell in column)
    }
    raw.findings += _uncalculated(job, path, sheet.name, raw)
    if others := [name for name in names if name != sheet.name]:
        message = (
            f"Sheet {sheet.name!r} of {path.name} was read, and not {first_few(others)}. "
            "--sheet picks another."
        )
        raw.findings.append(Finding("sheet", message))
    return raw


def _candidate_sheets(job: ReadJob, book: calamine.CalamineWorkbook, path: Path) -> list[str]:
    names = book.sheet_names
    wanted = job.settings.sheet or (job.preferred if job.preferred in map(key, names) else None)
    if wanted is None:
        shown = calamine.SheetVisibleEnum.Visible
        cells = calamine.SheetTypeEnum.WorkSheet
        return [
            s.name for s in book.sheets_metadata if (s.visible, s.typ) == (shown, cells)
        ] or names
    if named := [name for name in names if key(name) == key(wanted)]:
        return named
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return [names[int(wanted) - 1]]
    raise WoodduckError(
        f"{path.name} has no sheet {wanted!r}. Give --sheet one of {first_few(names, 20)}."
    )


def _sheet(book: calamine.CalamineWorkbook, name: str) -> calamine.CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except calamine.MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _promise(sheet: calamine.CalamineSheet, expected: set[str]) -> tuple[int, bool]:
    """Rank a sheet by the wanted names in one of its rows, then by whether it is a table."""
    if not sheet.height:
        return (-1, False)
    head = [{key(_text(cell)) for cell in row} - {""} for row in sheet.to_python(nrows=HEAD_ROWS)]
    found = max(len(expected & row) for row in head)
    # A data dictionary also names the target, but has no numbers.
    numbers = sum(any(cell[0].isdigit() for cell in row) for row in head if len(row) > 1)
    return (found, numbers > 2)


def _cells(sheet: calamine.CalamineSheet) -> list[list[Any]]:
    """A cell that is merged down several rows belongs to each of them."""
    cells: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    with suppress(calamine.MergedCellsNotSupported, calamine.MergedCellsNotLoaded):
        for (top, left), (bottom, right) in sheet.merged_cell_ranges or []:
            if left == right:
                for row in cells[top + 1 : bottom + 1]:
                    row[left : left + 1] = cells[top][left : left + 1]
    return cells


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e18:
        return str(int(cell))
    if isinstance(cell, datetime.timedelta):
        return f"{'-' if cell.days < 0 else ''}PT{_text(abs(cell).total_seconds())}S"
    return str(cell)


def _uncalculated(job: ReadJob, path: Path, sheet: str, raw: RawTable) -> list[Finding]:
    """Find the formulas that a program wrote, and no spreadsheet has calculated."""
    [(_, lines)] = raw.lines
    loaded, names = set(lines), distinct_names(raw.headers)
    counts: Counter[tuple[int, bool]] = Counter()
    xml, awaits_calculation = _sheet_xml(path, sheet)
    for letters, line, zero in _FORMULA.findall(xml):
        if int(line) in loaded:
            counts[_position(letters), bool(zero)] += 1
    positions = {
        position
        for (position, is_zero), count in counts.items()
        if position < len(names) and (not is_zero or (awaits_calculation and count == len(loaded)))
    }
    if not positions:
        return []
    columns = [names[position] for position in sorted(positions)]
    message = (
        f"The formulas of {first_few(columns)} in {path.name} were never calculated, so the file "
        "holds no values for them. Open it in a spreadsheet program, and save it again."
    )
    if job.target and key(job.target) in map(key, columns):
        raise WoodduckError(message)
    return [Finding("uncalculated", message, tuple(columns), warning=True)]


def _sheet_xml(path: Path, sheet: str) -> tuple[bytes, bool]:
    """Return an xlsx file's sheet, and whether the file asks to be calculated when opened."""
    if not first_bytes(path).startswith(ZIP):
        return b"", False
    with zipfile.ZipFile(path) as archive:
        if _WORKBOOK not in archive.namelist():
            return b"", False
        book = ElementTree.fromstring(archive.read(_WORKBOOK))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        entry = next(node for node in book.findall(".//{*}sheet") if node.get("name") == sheet)
        link = next(value for name, value in entry.items() if name.endswith("}id"))
        part = next(node.attrib["Target"] for node in links if node.get("Id") == link)
        xml = archive.read(part[1:] if part.startswith("/") else f"xl/{part}")
    return xml, book.find(".//{*}calcPr[@fullCalcOnLoad]") is not None


def _position(letters: bytes) -> int:
    return sum(26**n * (letter - 64) for n, letter in enumerate(reversed(letters))) - 1
