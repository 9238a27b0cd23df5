"""Rows that the study follows down a tree, question by question."""

from itertools import groupby
from typing import NamedTuple

from woodduck.reporting.blocks import (
    Block,
    Cell,
    DataTable,
    Paragraph,
    ReportSection,
    figures,
    words,
)
from woodduck.reporting.paths import Stop, tree_path
from woodduck.reporting.run import RunFacts
from woodduck.wording.formats import count
from woodduck.wording.prose import clipped, named


class _WalkedStop(NamedTuple):
    walk: int
    note: str | None
    row: int
    name: str
    stop: Stop


def one_row_at_a_time(run: RunFacts) -> ReportSection | None:
    result = run.query(_WalkedStop, "walks")
    blocks: list[Block] = []
    for _, grouped in groupby(result.rows, key=lambda stop: stop.walk):
        walk = list(grouped)
        for _, stops in groupby(walk, key=lambda stop: stop.row):
            blocks.append(_table(run, list(stops), result.sql))
        if walk[0].note:
            blocks.append(Paragraph(walk[0].note))
    return (
        ReportSection("One row, step by step", blocks) if blocks and run.fewest_rows == 1 else None
    )


def _table(run: RunFacts, walked: list[_WalkedStop], sql: str) -> DataTable:
    stops = [each.stop for each in walked]
    questions, leaf = tree_path(run, stops)
    columns = [
        words("Question", [f"{question.condition}?" for question in questions]),
        words("This row", [question.value for question in questions]),
        words("Answer", [Cell(question.answer, strong=True) for question in questions]),
        figures("Training rows left", [count(stop.at.samples) for stop in stops[1:]]),
    ]
    title = f"{clipped(walked[0].name)} goes down {named(stops[0].at.model)}"
    return DataTable(title, leaf, columns, queries=[sql])
