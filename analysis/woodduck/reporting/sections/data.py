"""The target's distribution, and what became of each column."""

import math
from collections import ChainMap, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from woodduck.reporting.blocks import (
    Block,
    Cell,
    Chart,
    DataTable,
    Pair,
    Paragraph,
    Points,
    ReportSection,
    figures,
    words,
)
from woodduck.reporting.charts.drawing import bar, spark_bars
from woodduck.reporting.charts.plot import Axis, Plot
from woodduck.reporting.privacy.aliases import aliases_sql
from woodduck.reporting.privacy.crowds import HistogramBar, crowded_bars
from woodduck.reporting.related import related_features
from woodduck.reporting.rows import ProfileRow, typed
from woodduck.reporting.run import RunFacts
from woodduck.reporting.sections.answer import is_on_page_one
from woodduck.reporting.sections.tables import related_tables
from woodduck.reporting.subjects import column_subject
from woodduck.sqltext import literal, load
from woodduck.wording.formats import count, day, fixed, number, percent, trimmed
from woodduck.wording.prose import (
    by_target,
    clipped,
    counted,
    listed,
    named,
    names,
    plain,
    together,
)

# The usual words for skews, and between them the skew from which a logarithm is worth a look.
TAIL, SKEWED, LONG_TAIL = 0.5, 0.75, 1
MOST_CLASSES, MOST_ON_PAPER, MOST_ON_SCREEN = 10, 32, 300
FEWEST_TO_NAME, VALUES_LENGTH = 5, 34


class _Bar(NamedTuple):
    """It has a level or two ends. One that holds a tail has NULL for its outer end."""

    name: str
    transform: str | None
    bar: int
    low: float
    high: float
    level: str
    rows: int
    weight: float


def the_data(run: RunFacts) -> ReportSection:
    blocks = [*related_tables(run), *(the_target(run) if run.alone else ()), *_columns(run)]
    return ReportSection("The data", [*blocks, *masked_columns(run), *also_noticed(run)])


def _bars(run: RunFacts) -> tuple[dict[tuple[str, str | None], list[_Bar]], str]:
    """Return the bars that may be shown, by column and transform, and their query."""
    histograms = run.query(_Bar, "histograms")
    stored = groupby(histograms.rows, lambda row: (row.name, row.transform))
    bars = {key: _shown_bars(run, list(rows)) for key, rows in stored}
    return defaultdict(list, bars), histograms.sql


def the_target(run: RunFacts) -> Iterator[Block]:
    if "histogram" in run.task.report_parts:
        bars, sql = _bars(run)
        targets = f"profiles where name = {literal(run.info.target)} order by transform nulls first"
        profiles = run.table(ProfileRow, targets)
        drawn = ((profile, bars[profile.name, profile.transform]) for profile in profiles)
        charts = [_histogram(run, p, own, sql) for p, own in drawn if own]
        yield Pair(charts if (profiles[0].skew or 0) >= SKEWED and run.alone else charts[:1])
    if "classes" in run.task.report_parts:
        yield from _classes(run)


def also_noticed(run: RunFacts) -> list[Block]:
    notes = by_target(run.each(_notes))
    return [Points("Also noticed", notes)] if notes else []


def _notes(run: RunFacts) -> list[str]:
    return [f.message for f in run.findings if not is_on_page_one(f) and f.kind != "no_signal"]


def _shown_bars(run: RunFacts, bars: Sequence[_Bar]) -> list[_Bar]:
    if bars[0].level is not None:
        return [row for row in bars if row.rows >= run.fewest_rows]
    if run.is_masked(bars[0].name) and bars[0].name != run.info.target:
        return []
    inner = [typed(HistogramBar, row._asdict()) for row in bars if not _overflows(row)]
    ranged = [bars[0]._replace(**vars(kept)) for kept in crowded_bars(inner, run.fewest_rows)]
    below, above = (
        [end] if _overflows(end) and end.rows >= run.fewest_rows else []
        for end in (bars[0], bars[-1])
    )
    return ranged and [*below, *ranged, *above]


def _overflows(bar: _Bar) -> bool:
    return bar.level is None and None in (bar.low, bar.high)


def _extent(run: RunFacts, profile: ProfileRow) -> tuple[float, float] | None:
    """The least and the greatest value may each be one row's."""
    if run.fewest_rows > 1:
        return run.guard.crowds.extent(profile.name)
    low, high = profile.minimum, profile.maximum
    return None if low is None or high is None else (low, high)


def _skew(skew: float) -> str:
    tail = "long tail" if abs(skew) >= LONG_TAIL else "tail"
    shape = f"a {tail} of {'large' if skew > 0 else 'small'} values"
    return f"Skew {fixed(skew, 2)}: {shape if abs(skew) >= TAIL else 'roughly symmetric'}."


def _histogram(run: RunFacts, profile: ProfileRow, bars: Sequence[_Bar], sql: str) -> Chart:
    name = f"log1p({profile.name})" if profile.transform else profile.name
    ranged = [(row.low, row.high, row.weight) for row in bars if not _overflows(row)]
    start, end = ranged[0][0], ranged[-1][1]
    step = ranged[0][1] - start
    tails, notes = [], []
    for row in filter(_overflows, bars):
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


def _use(run: RunFacts) -> str:
    each = run.each(lambda own: {name for name, column in own.columns.items() if column.used})
    used, others = len(set().union(*each.values())), len(run.columns) - len(each)
    target = "the target" if run.alone else "the targets"
    takeaway = f"The models use {count(used)} of the {count(others)} columns besides {target}."
    if used == others:
        takeaway = f"The models use every column besides {target}."
    if made := len(set().union(*run.each(related_features).values())):
        features = f"{counted(made, 'feature')} made from the related tables"
        takeaway += f" They also use {features}."
        if not used:
            takeaway = f"The models use none of these as they stand, but {features}."
    return together(takeaway, not run.alone and "No target is a feature for another.")


def _role(run: RunFacts, name: str) -> Cell:
    """A column may give one target away, and be of use to the others."""
    each = [own.columns[name] for own in run.targets]
    first = next((column for column in each if column.role == "target"), each[0])
    if first.role == "target" or len({(c.role, c.reason) for c in each}) == 1:
        role = f"{first.role}:" if first.reason else first.role
        return Cell(role, first.reason or "", strong=first.role == "leak")
    roles = dict.fromkeys(column.role for column in each)
    reasons = by_target(run.each(lambda own: [own.columns[name].reason or ""]))
    return Cell(f"{listed(list(roles), 'or')}:", together(*reasons), strong="leak" in roles)


def _cells(run: RunFacts, shown: Sequence[str]) -> dict[str, tuple[Cell, str, str]]:
    """Columns' shapes, values and missing shares. Only a target's own profile knows its codes."""
    others = {own.info.target for own in run.targets if own is not run}
    mine = [n for n in shown if n not in others and (run is run.targets[0] or n == run.info.target)]
    bars, _ = _bars(run)
    return {
        p.name: (
            _spark(p, bars[p.name, None]),
            _values(run, p, bars[p.name, None]),
            percent(p.missing / p.rows) if p.missing else "",
        )
        for p in (run.profiles[name] for name in mine)
    }


def _columns(run: RunFacts) -> Iterator[DataTable]:
    """A wide table shows its leaks and drivers first, and the other columns on screen only."""
    columns, takeaway = list(run.columns), _use(run)
    if len(columns) > MOST_ON_PAPER:
        columns.sort(key=_ranks(run).__getitem__)
        takeaway += f" Ids, leaks and the main drivers come first; the PDF shows {MOST_ON_PAPER}."
    known = ChainMap(*run.each(lambda own: _cells(own, columns[:MOST_ON_SCREEN])).values())

    def table(title: str, text: str, shown: Sequence[str]) -> DataTable:
        shapes, values, missing = zip(*(known[name] for name in shown), strict=True)
        cells = [
            words("Column", [plain(named(name)) for name in shown]),
            words("Shape", shapes),
            words("Values", values),
            figures("Missing", missing),
            words("Role", [_role(run, name) for name in shown]),
        ]
        queries = ["from columns inner join profiles using (name) order by position"]
        return DataTable(title, text, cells, queries=[*queries, load("report/histograms")])

    yield table("The columns", takeaway, columns[:MOST_ON_PAPER])
    if rest := columns[MOST_ON_PAPER:MOST_ON_SCREEN]:
        what = "that matter less" if run.alone else "that matter less, or are targets"
        more = table("More columns", f"{counted(len(rest), 'column')} {what}.", rest)
        yield replace(more, on_paper=False)


def _ranks(run: RunFacts) -> dict[str, tuple[bool, float]]:
    """A column stands where it stands highest for any target. Many targets would fill the page."""
    first = ("leak", "identifier", *(["target"] if run.alone else []))

    def ranks(own: RunFacts) -> dict[str, tuple[bool, float]]:
        places = {row.name: place for place, row in enumerate(own.importance.rows)}
        return {n: (c.role not in first, places.get(n, math.inf)) for n, c in own.columns.items()}

    each = run.each(ranks).values()
    return {name: min(own[name] for own in each) for name in run.columns}


def _spark(profile: ProfileRow, bars: Sequence[_Bar]) -> Cell:
    if not bars:
        return Cell()
    weights = {row.bar: row.weight for row in bars if not _overflows(row)}
    heights = [weights.get(place, 0.0) for place in range(min(weights), max(weights) + 1)]
    below = [bars[0].weight, 0.0] if _overflows(bars[0]) else []
    above = [0.0, bars[-1].weight] if _overflows(bars[-1]) else []
    heights = below + heights + above
    overflows = [place for place, tail in ((0, below), (len(heights) - 1, above)) if tail]
    return Cell(drawing=spark_bars(heights, apart=profile.kind == "level", overflows=overflows))


def _values(run: RunFacts, profile: ProfileRow, bars: Sequence[_Bar]) -> str:
    if profile.levels:
        return _levels(run, profile, profile.levels, bars)
    if run.is_masked(profile.name):
        return "masked"
    if not (extent := _extent(run, profile)):
        return ""
    codes = column_subject(run, profile.name).codes
    if profile.minimum in codes and profile.maximum in codes:
        return _named_or_counted([label for _, label in sorted(codes.items())])
    show = day if profile.kind == "date" else trimmed
    low, high = (show(end).replace(" ", "\xa0") for end in extent)
    if extent != (profile.minimum, profile.maximum):
        return f"mostly {low}" if low == high else f"mostly {low} to {high}"
    if profile.minimum == profile.maximum:
        return f"always {low}"
    two = profile.whole and extent[1] - extent[0] == 1
    return f"{low} {'or' if two else 'to'} {high}"


def _levels(run: RunFacts, profile: ProfileRow, levels: int, bars: Sequence[_Bar]) -> str:
    """Name the levels, but none so rare that it may point at a person."""
    if run.is_masked(profile.name):
        return f"{counted(levels, 'value')}, masked"
    labels = [run.label(profile.name, row.level) for row in bars if row.rows >= FEWEST_TO_NAME]
    if len(labels) == levels == 1:
        return f"always {clipped(labels[0], VALUES_LENGTH)}"
    if len(labels) == levels and len(", ".join(labels)) <= VALUES_LENGTH:
        return ", ".join(labels)
    values = counted(levels, "value")
    is_short = labels and len(labels[0]) <= VALUES_LENGTH
    if not is_short or run.columns[profile.name].role not in ("category", "target"):
        return values
    share = percent(bars[0].rows / profile.rows)
    return f"{values}, led by {labels[0]} ({share})"


def _named_or_counted(labels: Sequence[str]) -> str:
    joined = ", ".join(labels)
    return joined if len(joined) <= VALUES_LENGTH else counted(len(labels), "value")


def masked_columns(run: RunFacts) -> Iterator[Block]:
    masks = run.guard.masks
    features = ChainMap(*run.each(lambda own: own.guard.masks.features).values())
    holds = masks.columns | {
        feature: f"values made from {names(sources, 3)}" if sources else "values of its own"
        for feature, sources in features.items()
    }
    if holds:
        columns = [words("Column", [*map(clipped, holds)]), words("Holds", [*holds.values()])]
        numbered = [name for name in holds if f"{name} 1" in masks.aliases.known(name).values()]
        example = numbered[0] if numbered else None
        takeaway = together(
            "No value of these columns is shown, as it could point to a person.",
            example
            and f"An alias, such as {named(example + ' 1')}, stands in where one is needed.",
        )
        where = "its table masked_values"
        queries = ["from masked_columns left join masked_values using (name)"]
        if not masks.stored:
            where = "the SQL under this table in the HTML report"
            queries = [aliases_sql(masks.inputs[name]) for name in numbered]
        note = (
            f"The warehouse and the predictions keep every value, and {where} maps the aliases "
            "back. A study's private and public lists overrule this guess."
        )
        yield DataTable("Masked columns", takeaway, columns, queries=queries, note=note)
    if run.fewest_rows > 1:
        yield Paragraph(
            f"This report leaves out whatever rests on fewer than {run.fewest_rows} rows: single "
            "rows, rare values, the ends of ranges, thin bars and small leaves.",
            "note",
        )
