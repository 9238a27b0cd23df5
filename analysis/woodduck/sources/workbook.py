"""Read a sheet of a workbook as text cells, so that it is typed like its CSV."""

import datetime
from contextlib import suppress
from pathlib import Path
from typing import Any

import python_calamine as calamine

from woodduck.errors import WoodduckError, first_few
from woodduck.findings import Finding
from woodduck.sources.grid import load_grid
from woodduck.sources.layout import HEAD_ROWS, Row
from woodduck.sources.names import key
from woodduck.sources.raw import Job, RawTable
from woodduck.sources.uncalculated import uncalculated


def load_workbook(job: Job, path: Path) -> RawTable:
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
    raw.findings += uncalculated(job, path, sheet.name, raw)
    if others := [name for name in names if name != sheet.name]:
        message = (
            f"Sheet {sheet.name!r} of {path.name} was read, and not {first_few(others)}. "
            "--sheet picks another."
        )
        raw.findings.append(Finding("sheet", message))
    return raw


def _candidate_sheets(job: Job, book: calamine.CalamineWorkbook, path: Path) -> list[str]:
    wanted, names = job.settings.sheet, book.sheet_names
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
