"""Print a query's result: for a person to read, or as CSV or JSON."""

import csv
import itertools
import json
import math
import sys
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import Any

from woodduck.cli.console import tell
from woodduck.prediction.spreadsheets import as_text

Rows = Iterator[Sequence[Any]]
_MOST_TABLE_ROWS = 1000


def print_table(names: Sequence[str], rows: Rows) -> None:
    shown = list(itertools.islice(rows, _MOST_TABLE_ROWS))
    numeric = [
        any(isinstance(row[k], int | float | Decimal) for row in shown) for k in range(len(names))
    ]
    lines = [[cell_text(value) for value in row] for row in [names, *shown]]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        gaps = [" " * (width - _width(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = (
            gap + cell if right else cell + gap
            for cell, gap, right in zip(line, gaps, numeric, strict=True)
        )
        print("  ".join(cells).rstrip())
    if next(rows, None) is not None:
        tell(f"These are the first {_MOST_TABLE_ROWS:,} rows. For all, add --format csv.")


def print_csv(names: Sequence[str], rows: Rows) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerows(map(_csv_cell, row) for row in itertools.chain([names], rows))


def print_json(names: Sequence[str], rows: Rows) -> None:
    print("[", end="")
    for number, row in enumerate(rows):
        cells = _plain(dict(zip(names, row, strict=True)))
        record = json.dumps(cells, ensure_ascii=False, default=str)
        print(f",\n{record}" if number else f"\n{record}", end="")
    print("\n]")


def cell_text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.7g}" if abs(value) < 1e7 or abs(value) > 1e15 else f"{value:.0f}"
    text = "" if value is None else str(value)
    # Control characters in the data must not reach the terminal.
    return "".join(c if c.isprintable() else " " for c in text)


def _width(text: str) -> int:
    return len(text) + sum(unicodedata.east_asian_width(c) in "WF" for c in text)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return as_text(value) if isinstance(value, str) else value


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    return value


FORMATS: dict[str, Callable[[Sequence[str], Rows], None]] = {
    "table": print_table,
    "csv": print_csv,
    "json": print_json,
}
