"""What became of each column."""

import math
from collections import ChainMap
from collections.abc import Iterator, Sequence
from dataclasses import replace

from woodduck.reporting.blocks import (
    Block,
    Cell,
    DataTable,
    Paragraph,
    Points,
    ReportSection,
    figures,
    words,
)
from woodduck.reporting.charts.drawing import spark_bars
from woodduck.reporting.privacy.aliases import aliases_sql
from woodduck.reporting.related import related_features
from woodduck.reporting.rows import ProfileRow
from woodduck.reporting.run import RunFacts
from woodduck.reporting.sections.answer import is_on_page_one
from woodduck.reporting.sections.bars import Bar, histogram_bars
from woodduck.reporting.sections.tables import related_tables
from woodduck.reporting.sections.target import the_target
from woodduck.reporting.subjects import column_subject
from woodduck.sqltext import load
from woodduck.wording.formats import count, day, percent, trimmed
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

MOST_ON_PAPER, MOST_ON_SCREEN = 32, 300
FEWEST_TO_NAME, VALUES_LENGTH = 5, 34


def the_data(run: RunFacts) -> ReportSection:
    blocks = [*related_tables(run), *(the_target(run) if run.alone else ()), *_columns(run)]
    return ReportSection("The data", [*blocks, *masked_columns(run), *also_noticed(run)])


def also_noticed(run: RunFacts) -> list[Block]:
    notes = by_target(run.each(_notes))
    return [Points("Also noticed", notes)] if notes else []


def _notes(run: RunFacts) -> list[str]:
    return [f.message for f in run.findings if not is_on_page_one(f) and f.kind != "no_signal"]


def _extent(run: RunFacts, profile: ProfileRow) -> tuple[float, float] | None:
    """The least and the greatest value may each be one row's."""
    if run.fewest_rows > 1:
        return run.guard.crowds.extent(profile.name)
    low, high = profile.minimum, profile.maximum
    return None if low is None or high is None else (low, high)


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
    bars, _ = histogram_bars(run)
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


def _spark(profile: ProfileRow, bars: Sequence[Bar]) -> Cell:
    if not bars:
        return Cell()
    weights = {row.bar: row.weight for row in bars if not row.overflows}
    heights = [weights.get(place, 0.0) for place in range(min(weights), max(weights) + 1)]
    below = [bars[0].weight, 0.0] if bars[0].overflows else []
    above = [0.0, bars[-1].weight] if bars[-1].overflows else []
    heights = below + heights + above
    overflows = [place for place, tail in ((0, below), (len(heights) - 1, above)) if tail]
    return Cell(drawing=spark_bars(heights, apart=profile.kind == "level", overflows=overflows))


def _values(run: RunFacts, profile: ProfileRow, bars: Sequence[Bar]) -> str:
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


def _levels(run: RunFacts, profile: ProfileRow, levels: int, bars: Sequence[Bar]) -> str:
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
