"""Rows that the study follows down a tree, question by question."""

from itertools import groupby

from woodduck.reporting.blocks import Block, Cell, Paragraph, Section, Table, figures, words
from woodduck.reporting.paths import tree_path
from woodduck.reporting.run import Row, Run
from woodduck.wording.formats import count
from woodduck.wording.prose import clipped, named


def one_row_at_a_time(run: Run) -> Section | None:
    result = run.query("walks")
    blocks: list[Block] = []
    for _, grouped in groupby(result.rows, key=lambda stop: stop.walk):
        walk = list(grouped)
        for _, stops in groupby(walk, key=lambda stop: stop._row):
            blocks.append(_table(run, list(stops), result.sql))
        if walk[0].note:
            blocks.append(Paragraph(walk[0].note))
    return Section("One row, step by step", blocks) if blocks and run.fewest_rows == 1 else None


def _table(run: Run, stops: list[Row], sql: str) -> Table:
    path = tree_path(run, stops)
    columns = [
        words("Question", [f"{question.condition}?" for question in path.questions]),
        words("This row", [question.value for question in path.questions]),
        words("Answer", [Cell(question.answer, strong=True) for question in path.questions]),
        figures("Training rows left", [count(stop.samples) for stop in stops[1:]]),
    ]
    title = f"{clipped(stops[0].name)} goes down {named(stops[0].model)}"
    return Table(title, path.leaf, columns, queries=[sql])
