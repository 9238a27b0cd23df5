"""Where the chosen model is wrong: by segment, and row by row."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from woodduck.reporting.blocks import (
    Block,
    DataTable,
    Paragraph,
    ReportSection,
    TableColumn,
    figures,
    words,
)
from woodduck.reporting.charts.drawing import ORANGE, bar
from woodduck.reporting.conditions import segment_words
from woodduck.reporting.privacy.headers import Topic, topic_of
from woodduck.reporting.related import related_features
from woodduck.reporting.run import Result, RunFacts
from woodduck.reporting.sections.class_errors import class_errors
from woodduck.reporting.sections.errors_over_time import errors_over_time
from woodduck.reporting.sections.regression_errors import regression_errors
from woodduck.reporting.subjects import feature_subject
from woodduck.sqltext import identifier
from woodduck.warehouse.types import family_of
from woodduck.wording.formats import (
    BLANK,
    alike,
    count,
    decimals_for,
    fixed,
    percent,
    short_time,
    signed,
)
from woodduck.wording.prose import capitalised, counted, named, plain, together

MOST_ROWS, MOST_COLUMNS = 8, 4
# A value with as many words as a sentence may say anything.
_SENTENCE = re.compile(r"(?:\S+\s+){5}")
# Longer numbers are issued by somebody, and mean something outside the table.
_LONGEST_SERIAL = 6
_DETAIL = {"residuals": regression_errors, "classes": class_errors}


class _WorstRow(NamedTuple):
    row: int
    # Amounts, or the labels of classes.
    actual: Any
    predicted: Any
    badness: float
    cells: list[str | None]


def where_it_is_wrong(run: RunFacts) -> ReportSection | None:
    opening = together(
        f"These are the errors of {named(run.chosen.model)} on the",
        f"{counted(run.scored_rows, 'holdout row')}, which it was fitted without.",
        not run.segments.rows and "A search found no group of rows with a reliably higher error.",
    )
    if run.scored_rows < run.fewest_rows:
        return None
    detail = [
        block for part in run.task.report_parts if part in _DETAIL for block in _DETAIL[part](run)
    ]
    blocks = [*_segments(run), *detail, *errors_over_time(run), *run.details(_worst_rows(run))]
    return ReportSection("Where it is wrong", [Paragraph(opening), *blocks])


def _segments(run: RunFacts) -> Iterator[Block]:
    if not (rows := run.segments.rows):
        return
    show = run.plain_format
    ratios = [row.ratio for row in rows]
    columns = [
        words("Where", [capitalised(segment_words(run, row)) for row in rows]),
        figures("Rows", [count(row.rows) for row in rows]),
        figures(
            "Wrong" if run.task.classifies else "Average miss", [show(row.error) for row in rows]
        ),
        figures("Against all rows", [f"{fixed(ratio, 1)}×" for ratio in ratios]),
        words("", [bar(ratio, ratios, width=70, colour=ORANGE) for ratio in ratios]),
    ]
    takeaway = (
        f"The worst group has {percent(rows[0].share / rows[0].ratio)} of the rows and "
        f"{percent(rows[0].share)} of the error."
    )
    title = "Where the error is reliably highest"
    note = "Each group was found in one half of the holdout, and confirmed in the other."
    yield DataTable(title, takeaway, columns, queries=[run.segments.sql], note=note)


def _quotable(run: RunFacts) -> list[str]:
    """Return the columns that place a row and explain it, and say nothing of who it is."""
    ranked = [name for name in run.columns if _is_a_harmless_id(run, name)][:1]
    placing = (name for name, c in run.columns.items() if c.role in ("moment", "date", "group"))
    ranked += [name for name in placing if _has_cells(run, name)][:1]
    drivers = (row.feature or row.name for row in run.importance.rows)
    ranked += [name for name in drivers if _has_cells(run, name)]
    wanted = list(dict.fromkeys(ranked))[: 2 * MOST_COLUMNS]
    trial = _quote(run, wanted).rows
    return [
        name
        for place, name in enumerate(wanted)
        if not any(_SENTENCE.search((row.cells[place] or "")[:500]) for row in trial)
    ][:MOST_COLUMNS]


def _has_cells(run: RunFacts, name: str) -> bool:
    """A masked level has its alias, but nothing stands in for a masked number or date."""
    if name in related_features(run) and name not in run.columns:
        # One row's own number may say what it was worked out from.
        behind = [name, *run.features[name].sources]
    elif name in run.columns and run.columns[name].role not in ("text", "identifier"):
        behind = [name]
    else:
        return False
    return not any(map(run.is_masked, behind)) or _kind(run, name) == "level"


def _kind(run: RunFacts, name: str) -> str:
    """As a profile has it, for a column or a related table's feature."""
    if name in run.columns:
        return run.profiles[name].kind
    family = family_of(run.features[name].type)
    return family if family in ("number", "date") else "level"


def _is_serial(run: RunFacts, name: str) -> bool:
    if run.is_masked(name) or family_of(run.columns[name].type) != "number":
        return False
    largest = run.db.value(f"select max({identifier(name)})::double from source")
    return bool(largest < max(10**_LONGEST_SERIAL, 10 * run.info.rows_read))


def _is_a_harmless_id(run: RunFacts, name: str) -> bool:
    """Whether it is a serial number, a product's or a place's id, or public by the study's word."""
    if run.columns[name].role != "identifier":
        return False
    is_a_thing = not run.is_masked(name) and topic_of(name) is Topic.THINGS
    return _is_serial(run, name) or run.guard.masks.is_public(name) or is_a_thing


def _worst_rows(run: RunFacts) -> Iterator[Block]:
    if run.fewest_rows > 1:
        return
    shown = _quotable(run)
    worst = _quote(run, shown)
    if not (rows := worst.rows):
        return
    columns = [_quoted(run, name, [row.cells[at] for row in rows]) for at, name in enumerate(shown)]
    ids = (name for name in shown if name in run.columns and run.columns[name].role == "identifier")
    if not any(_is_serial(run, name) for name in ids):
        columns.insert(0, words("_row", [str(row.row) for row in rows]))
    yield (_mistakes if run.task.classifies else _misses)(run, worst, columns)


def _misses(run: RunFacts, worst: Result[_WorstRow], columns: list[TableColumn]) -> DataTable:
    rows = worst.rows
    show = alike(value for row in rows for value in (row.actual, row.predicted - row.actual))
    low = sum(row.predicted < row.actual for row in rows)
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
    return DataTable("The largest errors", takeaway, columns, queries=[worst.sql])


def _mistakes(run: RunFacts, worst: Result[_WorstRow], columns: list[TableColumn]) -> DataTable:
    classes = {row.label: run.class_name(place) for place, row in enumerate(run.classes)}
    takeaway = "Such rows are worth checking for a wrong label, or a cause that the data lacks."
    columns += [
        words("Actual", [classes[row.actual] for row in worst.rows]),
        words("Predicted", [classes[row.predicted] for row in worst.rows]),
        figures("Confidence", [percent(row.badness) for row in worst.rows]),
    ]
    return DataTable("The most confident mistakes", takeaway, columns, queries=[worst.sql])


def _quote(run: RunFacts, names: Sequence[str]) -> Result[_WorstRow]:
    type_, badness = "double", "abs(predicted - actual)"
    if run.task.classifies:
        called = "(select class from target_classes where label = chosen.predicted::varchar)"
        type_, badness = "varchar", f"probabilities[1 + {called}]"
    made = "(select {} from features where features._row = worst._row)"
    cells = ", ".join(
        ("source.{}" if name in run.columns else made).format(identifier(name)) + "::varchar"
        for name in names
    )
    return run.query(
        _WorstRow, "worst_rows", type=type_, badness=badness, cells=cells, most=MOST_ROWS
    )


def _aligned(values: Sequence[str | None]) -> list[str]:
    """Give a column's numbers the same decimals: as many as they have, within reason."""
    numbers = [float(value) if value else None for value in values]
    sizes = [abs(number) for number in numbers if number and math.isfinite(number)] or [0]
    most = min(decimals_for(min(sizes), 4), decimals_for(max(sizes), 5))
    decimals = next((n for n in range(most) if all(round(s, n) == s for s in sizes)), most)
    return [fixed(number, decimals, grouped=max(sizes) >= 10_000) for number in numbers]


def _quoted(run: RunFacts, name: str, values: Sequence[str | None]) -> TableColumn:
    kind = _kind(run, name)
    title = name if name in run.columns else plain(feature_subject(run, name).name)
    if kind == "number" and name.lower() not in run.labels:
        return figures(title, _aligned(values))
    if kind == "date":
        timed = any(":" in short_time(value or "") for value in values)
        return words(title, [short_time(value or BLANK, keep_midnight=timed) for value in values])
    return words(title, [BLANK if value is None else run.label(name, value) for value in values])
