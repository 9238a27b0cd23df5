"""Print explained rows: for a person to read, or as CSV or JSON."""

from collections.abc import Callable
from dataclasses import asdict
from decimal import Decimal
from typing import TYPE_CHECKING

from woodduck.cli.console import tell
from woodduck.cli.printing import cell_text, print_csv, print_json, print_table

if TYPE_CHECKING:
    from woodduck.api.explanations import Explanation
    from woodduck.prediction.explaining import Explained

_MOST_EXPLAINED, _MOST_COLUMNS, _MOST_ANSWERS = 20, 15, 6
_BAR, _LONGEST_VALUE = 20, 40


def print_readable(explanation: "Explanation") -> None:
    # A row is explained once for each target.
    targets = len({one.target for one in explanation.rows}) or 1
    shown = explanation.rows[: _MOST_EXPLAINED * targets]
    for one, path in zip(shown, explanation.paths, strict=False):
        prediction, *others = one.answers.items()
        if len(others) > _MOST_ANSWERS:
            others = sorted(others, key=lambda answer: -answer[1])[:_MOST_ANSWERS]
        answers = ", ".join(f"{name} {cell_text(value)}" for name, value in [prediction, *others])
        subject = f"{one.name}, {one.target}" if one.target else one.name
        print(cell_text(f"{subject}, by {one.model or explanation.model}: {answers}"), end="\n\n")
        if path:
            print("".join(f"  {cell_text(line)}\n" for line in path))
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
