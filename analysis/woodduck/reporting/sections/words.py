"""The words that count in each text."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from woodduck.features.text.scoring import as_written
from woodduck.reporting.blocks import Block, DataTable, figures, words
from woodduck.reporting.run import RunFacts
from woodduck.sqltext import literal
from woodduck.wording.formats import alike, percent
from woodduck.wording.prose import capitalised, clipped, names

_MOST_TEXTS, _EACH_WAY, _MOST_CLASSES, _A_CLASS = 2, 6, 8, 6
_NOTE = (
    "The model weighs all words, pairs of words and runs of letters. These have much weight, and "
    "are in ten rows or more. The figures take in the training rows too."
)


class WordRow(NamedTuple):
    label: str | None
    term: str
    weight: float
    rows: int
    actual: float
    usual: float


def words_that_count(run: RunFacts) -> Iterator[Block]:
    """Only for texts that reliably matter, and never for one that is masked."""
    query = "select feature, sources from feature_columns semi join leading_words using (feature)"
    driving = {row.name for row in run.drivers}
    texts = [
        (feature, sources)
        for feature, sources in run.db.rows(f"{query} order by position")
        if driving & set(sources) and not any(map(run.guard.covers, sources))
    ]
    for feature, sources in texts[:_MOST_TEXTS]:
        where = f"feature = {literal(feature)} order by label, weight < 0, position"
        found = run.table(WordRow, f"leading_words where {where}")
        rows = [row for row in found if _may_show(run, sources, row.term)]
        build = _by_class if len(run.classes) > 2 else _each_way
        if rows:
            yield build(run, names(sources), rows, f"from leading_words where {where}")


def _may_show(run: RunFacts, columns: Sequence[str], term: str) -> bool:
    return not any(run.guard.stand_in(name, word) for name in columns for word in term.split())


def _quoted(row: WordRow) -> str:
    return f"“{clipped(as_written(row.term))}”"


def _each_way(run: RunFacts, text: str, rows: Sequence[WordRow], sql: str) -> DataTable:
    ways = [[row for row in rows if (row.weight > 0) == up][:_EACH_WAY] for up in (True, False)]
    shown, label = [*ways[0], *ways[1]], rows[0].label
    show = alike(row.actual for row in shown) if label is None else percent
    what = f"mean {run.target}" if label is None else f"share that is {run.positive}"
    columns = [
        words("Word", list(map(_quoted, shown))),
        words("Pushes", ["up" if row.weight > 0 else "down" for row in shown]),
        figures("Rows with it", [f"{row.rows:,}" for row in shown]),
        figures(capitalised(what), [show(row.actual) for row in shown]),
    ]
    first = shown[0]
    takeaway = (
        f"Where {text} has {_quoted(first)}, the {what} is {show(first.actual)}, "
        f"against {show(first.usual)} in all."
    )
    return DataTable("Words that count", takeaway, columns, queries=[sql], note=_NOTE)


def _by_class(run: RunFacts, text: str, rows: Sequence[WordRow], sql: str) -> DataTable:
    classes = [list(own)[:_A_CLASS] for _, own in groupby(rows, lambda row: row.label)]
    shown_as = {row.label: row.name for row in run.classes}
    shown = sorted(classes, key=lambda own: -own[0].usual)[:_MOST_CLASSES]
    columns = [
        words("Class", [clipped(shown_as[own[0].label or ""]) for own in shown]),
        words("Words", [", ".join(map(_quoted, own)) for own in shown]),
    ]
    which = "each class" if len(shown) == len(run.classes) else f"{len(shown)} of the classes"
    takeaway = f"These words of {text} point to {which}."
    return DataTable("Words that count", takeaway, columns, queries=[sql], note=_NOTE)
