"""Print a query's result, or explained rows: for a person to read, or as CSV or JSON."""

import csv
import itertools
import json
import math
import sys
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from woodduck.cli.console import tell
from woodduck.prediction.spreadsheets import as_text

if TYPE_CHECKING:
    from woodduck.api.explanations import Explanation
    from woodduck.prediction.explaining import Explained

Rows = Iterator[Sequence[Any]]
_MOST_TABLE_ROWS = 1000
_MOST_EXPLAINED, _MOST_COLUMNS, _MOST_ANSWERS = 20, 15, 6
_BAR, _LONGEST_VALUE = 20, 40


def print_table(names: Sequence[str], rows: Rows) -> None:
    shown = list(itertools.islice(rows, _MOST_TABLE_ROWS))
    numeric = [
        any(isinstance(row[k], int | float | Decimal) for row in shown) for k in range(len(names))
    ]
    lines = [[_cell_text(value) for value in row] for row in [names, *shown]]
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


def _cell_text(value: Any) -> str:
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


def print_readable(explanation: "Explanation") -> None:
    # A row is explained once for each target.
    targets = len({one.target for one in explanation.rows}) or 1
    shown = explanation.rows[: _MOST_EXPLAINED * targets]
    for one, path in zip(shown, explanation.paths, strict=False):
        prediction, *others = one.answers.items()
        if len(others) > _MOST_ANSWERS:
            others = sorted(others, key=lambda answer: -answer[1])[:_MOST_ANSWERS]
        answers = ", ".join(f"{name} {_cell_text(value)}" for name, value in [prediction, *others])
        subject = f"{one.name}, {one.target}" if one.target else one.name
        print(_cell_text(f"{subject}, by {one.model or explanation.model}: {answers}"), end="\n\n")
        if path:
            print("".join(f"  {_cell_text(line)}\n" for line in path))
        lines = _sum_lines(one)
        first = 0 if any(table for table, *_ in lines) else 1
        names = ["table", "column", "value", "adds", ""]
        print_table(names[first:], (line[first:] for line in lines))
        print()
    if len(explanation.rows) > len(shown):
        tell(
            f"These are the first {_MOST_EXPLAINED} of {len(explanation.rows) // targets:,} rows. "
            "For all, add --format csv."
        )


def _sum_lines(one: "Explained") -> list[tuple[str, str, str, Decimal, str]]:
    shown = [share for share in one.shares[:_MOST_COLUMNS] if share.contribution]
    rest = one.shares[len(shown) :]
    lines = [("", "(base)", "", one.base, "")]
    # A table's lines follow its largest.
    tables = list(dict.fromkeys(share.table for share in shown))
    for share in sorted(shown, key=lambda share: tables.index(share.table)):
        length = round(_BAR * abs(share.contribution / shown[0].contribution))
        blank = "(none)" if share.table else "(missing)"
        value = blank if share.value is None else share.value[:_LONGEST_VALUE]
        bar = "-+"[share.contribution > 0] * length
        bar = " ".join([bar, *(f"“{word}”" for word in share.words)])
        lines.append((share.table or "", share.column, value, share.contribution, bar))
    if rest:
        lines.append(("", f"({len(rest):,} more)", "", sum(s.contribution for s in rest), ""))
    lines.append(("", "(total)", "", one.total, one.scale))
    # Four digits of the largest contribution set the precision of all.
    largest = abs(shown[0].contribution if shown else one.base)
    decimals = max(0, 3 - Decimal(largest).adjusted())
    return [(*line[:3], Decimal(f"{line[3]:.{decimals}f}"), line[4]) for line in lines]


def print_nested(explanation: "Explanation") -> None:
    records = (
        (one.row, one.answers, one.scale, one.base, list(map(asdict, one.shares)), one.total, path)
        + ((one.target,) if one.target else ())
        for one, path in zip(explanation.rows, explanation.paths, strict=True)
    )
    names = ["row", "answers", "scale", "base", "contributions", "total", "path"]
    print_json(names + ["target"] * any(one.target for one in explanation.rows), records)


EXPLANATION_FORMATS: dict[str, Callable[["Explanation"], None]] = {
    "table": print_readable,
    "csv": lambda explanation: print_csv(explanation.FIELDS, iter(explanation.lines())),
    "json": print_nested,
}
