"""The target's distribution."""

from collections.abc import Iterator, Sequence

from woodduck.reporting.blocks import (
    Block,
    Chart,
    DataTable,
    Pair,
    figures,
    words,
)
from woodduck.reporting.charts.drawing import bar
from woodduck.reporting.charts.plot import Axis, Plot
from woodduck.reporting.rows import ProfileRow
from woodduck.reporting.run import RunFacts
from woodduck.reporting.sections.bars import Bar, histogram_bars
from woodduck.sqltext import literal
from woodduck.wording.formats import count, fixed, number, percent, trimmed
from woodduck.wording.prose import (
    clipped,
    counted,
    named,
    together,
)

# The usual words for skews, and between them the skew from which a logarithm is worth a look.
TAIL, SKEWED, LONG_TAIL = 0.5, 0.75, 1
MOST_CLASSES = 10


def the_target(run: RunFacts) -> Iterator[Block]:
    if "histogram" in run.task.report_parts:
        bars, sql = histogram_bars(run)
        targets = f"profiles where name = {literal(run.info.target)} order by transform nulls first"
        profiles = run.table(ProfileRow, targets)
        drawn = ((profile, bars[profile.name, profile.transform]) for profile in profiles)
        charts = [_histogram(run, p, own, sql) for p, own in drawn if own]
        yield Pair(charts if (profiles[0].skew or 0) >= SKEWED and run.alone else charts[:1])
    if "classes" in run.task.report_parts:
        yield from _classes(run)


def _skew(skew: float) -> str:
    tail = "long tail" if abs(skew) >= LONG_TAIL else "tail"
    shape = f"a {tail} of {'large' if skew > 0 else 'small'} values"
    return f"Skew {fixed(skew, 2)}: {shape if abs(skew) >= TAIL else 'roughly symmetric'}."


def _histogram(run: RunFacts, profile: ProfileRow, bars: Sequence[Bar], sql: str) -> Chart:
    name = f"log1p({profile.name})" if profile.transform else profile.name
    ranged = [(row.low, row.high, row.weight) for row in bars if not row.overflows]
    start, end = ranged[0][0], ranged[-1][1]
    step = ranged[0][1] - start
    tails, notes = [], []
    for row in (row for row in bars if row.overflows):
        below = row.low is None
        at = start - 2 * step if below else end + step
        tails.append((at, at + step, row.weight))
        side = "left" if below else "right"
        bound = f"under {trimmed(row.high)}" if below else f"from {trimmed(row.low)} up"
        # Where a range ends gives away the last row in it.
        bound = bound if run.fewest_rows == 1 else "farther out"
        notes.append(f"The grey bar on the {side} holds the {counted(row.rows, 'row')} {bound}.")
    starts, ends, _ = zip(*ranged, *tails, strict=True)
    height = Axis(
        [0, *(row.weight for row in bars)], "weight" if run.info.weight_column else "rows"
    )
    plot = Plot(Axis(starts + ends, name), height, height=105)
    plot.add("bars", ranged)
    plot.add("tails", tails)
    title, about = f"The target, {run.target}", _described(run, profile)
    if profile.transform:
        title, about = "The same after log1p", "The logarithm turns ratios into equal steps."
    takeaway = together(about, _skew(profile.skew or 0), *notes)
    return Chart(title, takeaway, plot, queries=[sql])


def _described(run: RunFacts, target: ProfileRow) -> str:
    if run.fewest_rows > 1:
        return f"Its mean is {number(target.mean)}. Thin bars are left out."
    ends = f"{trimmed(target.minimum)} to {trimmed(target.maximum)}"
    return f"It runs from {ends}, with a mean of {number(target.mean)}."


def _classes(run: RunFacts) -> Iterator[DataTable]:
    ranked = sorted(run.classes, key=lambda row: -row.rows)
    total = sum(row.rows for row in ranked)
    if not (shown := [row for row in ranked[:MOST_CLASSES] if row.rows >= run.fewest_rows]):
        return
    takeaway = together(
        f"The commonest class is {named(ranked[0].name)}, with {percent(ranked[0].rows / total)}",
        "of the rows.",
        run.positive and f"The positive class is {run.positive}.",
        len(ranked) > len(shown) and f"These are the largest of {len(ranked)} classes.",
    )
    columns = [
        words("Class", [clipped(row.name) for row in shown]),
        figures("Rows", [count(row.rows) for row in shown]),
        figures("Share", [percent(row.rows / total, 1) for row in shown]),
        words("", [bar(row.rows, [ranked[0].rows], width=200) for row in shown]),
    ]
    yield DataTable(f"The target, {run.target}", takeaway, columns, queries=["from target_classes"])
