"""Where the chosen model is wrong: by segment, and row by row."""

import math
import re
from collections.abc import Iterator, Sequence

from woodduck.reporting.blocks import Block, Cell, Column, Paragraph, Section, Table, figures, words
from woodduck.reporting.charts.drawing import ORANGE
from woodduck.reporting.charts.inline import bar
from woodduck.reporting.conditions import segment_words
from woodduck.reporting.formats import (
    BLANK,
    alike,
    count,
    decimals_for,
    fixed,
    percent,
    short_time,
    signed,
)
from woodduck.reporting.prose import capitalised, counted, named, together
from woodduck.reporting.run import Result, Run
from woodduck.reporting.sections.class_errors import class_errors
from woodduck.reporting.sections.errors_over_time import errors_over_time
from woodduck.reporting.sections.regression_errors import regression_errors
from woodduck.sqltext import identifier

MOST_ROWS, MOST_COLUMNS = 8, 4
_PERSONAL_NAME = re.compile(
    r"e.?mail|phone|mobile|address|passport|password|birth|surname|(first|last|full|user).?name"
    r"|(^|[\W_])(name|tel|fax|ssn|iban|dob)($|[\W_])",
    re.IGNORECASE,
)
# An e-mail address, a telephone number, or as many words as a sentence.
_PERSONAL_VALUE = re.compile(
    r"\S@\S+\.\w|^[+(0][\d ()./-]{8,}$|^\d{2,4}[ .-]\d{3,4}[ .-]\d{3,4}$|(\S+\s+){5}"
)


def where_it_is_wrong(run: Run) -> Section:
    opening = together(
        f"These are the errors of {named(run.chosen.model)} on the",
        f"{counted(run.scored_rows, 'holdout row')}, which it was fitted without.",
        not run.segments.rows and "A search found no group of rows with a reliably higher error.",
    )
    detail = regression_errors(run) if run.regression else class_errors(run)
    blocks = [*_segments(run), *detail, *errors_over_time(run), *_worst_rows(run)]
    return Section("Where it is wrong", [Paragraph(opening), *blocks])


def _segments(run: Run) -> Iterator[Block]:
    if not (rows := run.segments.rows):
        return
    show = run.format("mae" if run.regression else "accuracy")
    ratios = [row.ratio for row in rows]
    columns = [
        words("Where", [capitalised(segment_words(run, row)) for row in rows]),
        figures("Rows", [count(row.rows) for row in rows]),
        figures("Average miss" if run.regression else "Wrong", [show(row.error) for row in rows]),
        figures("Against all rows", [f"{fixed(ratio, 1)}×" for ratio in ratios]),
        words("", [Cell(drawing=bar(ratio, ratios, width=70, colour=ORANGE)) for ratio in ratios]),
    ]
    takeaway = (
        f"The worst group has {percent(rows[0].share / rows[0].ratio)} of the rows and "
        f"{percent(rows[0].share)} of the error."
    )
    title = "Where the error is reliably highest"
    note = "Each group was found in one half of the holdout, and confirmed in the other."
    yield Table(title, takeaway, columns, queries=[run.segments.sql], note=note)


def _worst_rows(run: Run) -> Iterator[Block]:
    if not run.info.show_rows:
        return
    ranked = [name for name, c in run.columns.items() if c.role == "identifier"][:1]
    ranked += [name for name, c in run.columns.items() if c.role in ("date", "group")][:1]
    ranked += [row.name for row in run.importance.rows]
    wanted = [
        name
        for name in dict.fromkeys(ranked)
        if name in run.columns
        and run.columns[name].role != "text"
        and not _PERSONAL_NAME.search(name)
    ][: 2 * MOST_COLUMNS]
    trial = _quote(run, wanted).rows
    shown = [
        name
        for place, name in enumerate(wanted)
        if run.columns[name].type != "VARCHAR"
        or not any(_PERSONAL_VALUE.search((row.cells[place] or "")[:500]) for row in trial)
    ][:MOST_COLUMNS]
    worst = _quote(run, shown)
    if not (rows := worst.rows):
        return
    columns = [_quoted(run, name, [row.cells[at] for row in rows]) for at, name in enumerate(shown)]
    if not any(run.columns[name].role == "identifier" for name in shown):
        columns.insert(0, words("_row", [str(row._row) for row in rows]))
    if run.regression:
        show = alike(value for row in rows for value in (row.actual, row.predicted - row.actual))
        low = sum(row.predicted < row.actual for row in rows)
        title = "The largest errors"
        side, most = ("low", low) if 2 * low >= len(rows) else ("high", len(rows) - low)
        among = "all" if most == len(rows) else most
        takeaway = f"The prediction is too {side} in {among} of these {len(rows)} rows."
        if (rmse := run.score("rmse").value) and not run.info.weight_column:
            share = sum((row.badness / rmse) ** 2 for row in rows) / run.scored_rows
            takeaway += f" Together they carry {percent(min(share, 1))} of the squared error."
        columns += [
            figures("Actual", [show(row.actual) for row in rows]),
            figures("Predicted", [show(row.predicted) for row in rows]),
            figures("Error", [signed(row.predicted - row.actual, show) for row in rows]),
        ]
    else:
        classes = {row.label: run.class_name(place) for place, row in enumerate(run.classes)}
        title = "The most confident mistakes"
        takeaway = "Such rows are worth checking for a wrong label, or a cause that the data lacks."
        columns += [
            words("Actual", [classes[row.actual] for row in rows]),
            words("Predicted", [classes[row.predicted] for row in rows]),
            figures("Confidence", [percent(row.badness) for row in rows]),
        ]
    yield Table(title, takeaway, columns, queries=[worst.sql])


def _quote(run: Run, names: Sequence[str]) -> Result:
    predicted_class = "(select class from target_classes where label = chosen.predicted::varchar)"
    return run.query(
        "worst_rows",
        type="double" if run.regression else "varchar",
        badness="abs(predicted - actual)"
        if run.regression
        else f"probabilities[1 + {predicted_class}]",
        cells=", ".join(f"source.{identifier(name)}::varchar" for name in names),
        most=MOST_ROWS,
    )


def _aligned(values: Sequence[str | None]) -> list[str]:
    """Give a column's numbers the same decimals: as many as they have, within reason."""
    numbers = [float(value) if value else None for value in values]
    sizes = [abs(number) for number in numbers if number and math.isfinite(number)] or [0]
    most = min(decimals_for(min(sizes), 4), decimals_for(max(sizes), 5))
    decimals = next((n for n in range(most) if all(round(s, n) == s for s in sizes)), most)
    return [fixed(number, decimals, grouped=max(sizes) >= 10_000) for number in numbers]


def _quoted(run: Run, name: str, values: Sequence[str | None]) -> Column:
    kind = run.profiles[name].kind
    if kind == "number" and name.lower() not in run.labels:
        return figures(name, _aligned(values))
    if kind == "date":
        timed = any(":" in short_time(value or "") for value in values)
        return words(name, [short_time(value or BLANK, keep_midnight=timed) for value in values])
    return words(name, [BLANK if value is None else run.label(name, value) for value in values])
