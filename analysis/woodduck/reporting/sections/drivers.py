"""Which columns the chosen model relies on, and which way each one pushes."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, repeat

from woodduck.related.tables import SOURCE
from woodduck.reporting.blocks import (
    Block,
    Cell,
    DataTable,
    ReportSection,
    TableColumn,
    figures,
    in_pairs,
    words,
)
from woodduck.reporting.charts.drawing import BLUE, estimate_bars
from woodduck.reporting.related import is_related, shares_by_table
from woodduck.reporting.rows import Estimate, ImportanceRow
from woodduck.reporting.run import RunFacts
from woodduck.reporting.sections.coefficients import coefficients
from woodduck.reporting.sections.effects import effect_charts
from woodduck.reporting.sections.words import words_that_count
from woodduck.wording.formats import percent
from woodduck.wording.prose import capitalised, clipped, counted, named, names, together

MOST_COLUMNS, MOST_TWINS = 10, 3


def what_drives_it(run: RunFacts) -> ReportSection | None:
    if run.chosen.kind == "baseline":
        return None
    effects = effect_charts(run, run.drivers[:MOST_COLUMNS])
    pairs = in_pairs(effects)
    blocks = [*_importance(run, with_effects=bool(effects)), *words_that_count(run), *pairs[:1]]
    blocks += run.details([*pairs[1:], *coefficients(run)])
    return ReportSection("What drives it", blocks) if blocks else None


def _importance(run: RunFacts, *, with_effects: bool) -> Iterator[Block]:
    if not (rows := _by_table(run, run.importance.rows[:MOST_COLUMNS])):
        return
    scores, show = [Estimate(row.increase, row.low, row.high) for row in rows], run.format()
    # What a related table's features are called takes most of the room.
    width = 60 if run.relations.tables else 110 if any(row.twins for row in rows) else 200
    jointly = [
        Cell(show(row.joint_increase), f"with {names(row.twins, MOST_TWINS)}") if row.twins else ""
        for row in rows
    ]
    columns = [
        *_names(run, rows),
        words("", estimate_bars(scores, width, repeat(BLUE))),
        figures(f"{capitalised(run.metric.title)} worse by", [show(row.increase) for row in rows]),
        figures("95% interval", [Cell(aside=score.span(show)) for score in scores]),
        figures("Share", [percent(row.share) for row in rows]),
        words("Shuffled together", jointly),
    ]
    note = together(
        f"Each column was shuffled in turn on {counted(rows[0].rows, 'holdout row')}. Columns that",
        "say the same thing can cover for each other, so a small share need not mean that a column",
        f"says little about {run.target}.",
        with_effects
        and "Each effect sets a column to each value in turn, and averages the predictions for "
        "some holdout rows. Actual figures take in the training rows too.",
    )
    takeaway = together(_harm(run), _twins(run), shares_by_table(run), *_lookups(run))
    yield DataTable("Importance", takeaway, columns, queries=[run.importance.sql], note=note)


def _names(run: RunFacts, rows: Sequence[ImportanceRow]) -> list[TableColumn]:
    if not any(is_related(run, row.lookup) for row in rows):
        return [words("Column", [clipped(row.name) for row in rows])]
    tables = [row.lookup or SOURCE for row in rows]
    heads = [Cell(now, strong=True) if now != last else "" for last, now in pairwise(["", *tables])]
    own = [clipped(row.name.removeprefix(f"{row.lookup}.")) for row in rows]
    return [words("Table", heads), words("Feature or column", own)]


def _by_table(run: RunFacts, rows: Sequence[ImportanceRow]) -> list[ImportanceRow]:
    """A table's features follow the first of them. Beside related tables, source is one too."""
    groups: dict[tuple[str, bool], list[ImportanceRow]] = {}
    for row in rows:
        own = SOURCE if run.relations.tables else row.name
        groups.setdefault((row.lookup or own, bool(row.lookup)), []).append(row)
    return [row for group in groups.values() for row in group]


def _harm(run: RunFacts) -> str:
    tried, reliable = len(run.importance.rows), len(run.drivers)
    what = f"{tried}" if run.relations.tables else f"{tried} columns"
    if not reliable:
        return "Shuffling no single column reliably worsens the score."
    return together(
        f"Shuffling {named(run.drivers[0].name)} does the most",
        "harm."
        if run.drivers[0] is run.importance.rows[0]
        else "harm, among those that reliably matter.",
        tried > 1
        and f"Of the {what} tried, {'all' if reliable == tried else reliable} "
        f"reliably {'matter' if run.drivers[1:] else 'matters'} when shuffled alone.",
    )


def _twins(run: RunFacts) -> str:
    first = next((row for row in run.drivers if row.twins), None)
    if not first or not first.twins:
        return ""
    return (
        f"{named(first.name)} is closely tied to {names(first.twins, MOST_TWINS)}, so the model "
        "could have shared the credit between them in other ways."
    )


def _lookups(run: RunFacts) -> Iterator[str]:
    rows = run.importance.rows
    for table in dict.fromkeys(row.lookup for row in rows[:MOST_COLUMNS] if row.lookup):
        if not is_related(run, table):
            share = sum(row.share for row in rows if row.lookup == table)
            yield f"What is looked up in {named(table)} has {percent(share)} in all."
