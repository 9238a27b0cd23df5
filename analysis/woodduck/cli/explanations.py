"""Print explained rows: for a person to read, or as CSV or JSON."""

from collections.abc import Callable
from dataclasses import asdict
from decimal import Decimal
from typing import TYPE_CHECKING

from woodduck.cli.console import tell
from woodduck.cli.tables import cell_text, print_csv, print_json, print_table

if TYPE_CHECKING:
    from woodduck.api.explaining import Explanation
    from woodduck.prediction.explaining import Explained

_MOST_ROWS, _MOST_COLUMNS, _MOST_ANSWERS = 20, 15, 6
_BAR, _LONGEST_VALUE = 20, 40


def print_readable(explanation: "Explanation") -> None:
    for one, path in zip(explanation.rows[:_MOST_ROWS], explanation.paths, strict=False):
        prediction, *others = one.answers.items()
        if len(others) > _MOST_ANSWERS:
            others = sorted(others, key=lambda answer: -answer[1])[:_MOST_ANSWERS]
        answers = ", ".join(f"{name} {cell_text(value)}" for name, value in [prediction, *others])
        print(cell_text(f"{one.name}, by {explanation.model}: {answers}"), end="\n\n")
        if path:
            print("".join(f"  {cell_text(line)}\n" for line in path))
        print_table(["column", "value", "adds", ""], iter(_sum_lines(one)))
        print()
    if len(explanation.rows) > _MOST_ROWS:
        tell(
            f"These are the first {_MOST_ROWS} of {len(explanation.rows):,} rows. "
            "For all, add --format csv."
        )


def _sum_lines(one: "Explained") -> list[tuple[str, str, Decimal, str]]:
    shown = [share for share in one.shares[:_MOST_COLUMNS] if share.contribution]
    rest = one.shares[len(shown) :]
    lines = [("(base)", "", one.base, "")]
    for share in shown:
        length = round(_BAR * abs(share.contribution / shown[0].contribution))
        value = "(missing)" if share.value is None else share.value[:_LONGEST_VALUE]
        bar = "-+"[share.contribution > 0] * length
        lines.append((share.column, value, share.contribution, bar))
    if rest:
        lines.append((f"({len(rest):,} more)", "", sum(s.contribution for s in rest), ""))
    lines.append(("(total)", "", one.total, one.scale))
    # Four digits of the largest contribution set the precision of all.
    largest = abs(shown[0].contribution if shown else one.base)
    decimals = max(0, 3 - Decimal(largest).adjusted())
    return [
        (name, value, Decimal(f"{adds:.{decimals}f}"), note) for name, value, adds, note in lines
    ]


def print_lines(explanation: "Explanation") -> None:
    from woodduck.api.explaining import FIELDS

    print_csv(FIELDS, iter(explanation.lines()))


def print_nested(explanation: "Explanation") -> None:
    records = (
        (one.row, one.answers, one.scale, one.base, list(map(asdict, one.shares)), one.total, path)
        for one, path in zip(explanation.rows, explanation.paths, strict=True)
    )
    print_json(["row", "answers", "scale", "base", "contributions", "total", "path"], records)


FORMATS: dict[str, Callable[["Explanation"], None]] = {
    "table": print_readable,
    "csv": print_lines,
    "json": print_nested,
}
