"""How the chosen model does in each group of the columns that the study names under `by`."""

import json
from collections.abc import Iterator, Sequence

from woodduck.evaluation.grouping import UNNAMED
from woodduck.reporting.blocks import (
    Block,
    Cell,
    DataTable,
    Paragraph,
    ReportSection,
    TableColumn,
    figures,
    words,
)
from woodduck.reporting.run import RunFacts
from woodduck.sqltext import literal, load
from woodduck.warehouse import Record
from woodduck.wording.formats import BLANK, Format, alike, count, percent, signed
from woodduck.wording.prose import capitalised, clipped, counted, listed, named, together

# Two tables of this length share a page.
MOST_GROUPS = 8
_LONGEST_LABEL = 40
_MARKS = {"higher": "▲", "lower": "▼"}
_OF_AMOUNTS = {"actual": "Actual mean", "predicted": "Predicted mean", "bias": "Too high by"}
_OF_CLASSES = {
    "actual": "Actual",
    "predicted": "Predicted",
    "selected": "Selected",
    "false_positive_rate": "False alarms",
    "false_negative_rate": "Missed",
}


def by_group(run: RunFacts) -> ReportSection | None:
    asked = json.loads(run.db.value("select settings from run_info") or "{}").get("by")
    if not asked or run.scored_rows < run.fewest_rows:
        return None
    comparisons = run.db.value("select max(comparisons) from scores_by")
    opening = together(
        f"These are the {counted(run.scored_rows, 'holdout row')}, with 95% intervals.",
        run.info.weight_column and f"Figures are weighted by {named(run.info.weight_column)}.",
        comparisons
        and "▲ and ▼ mark a figure that is higher or lower than among the other rows, beyond "
        f"chance, allowing for the {counted(comparisons, 'comparison')} made. A gap with no mark "
        "may still be real, above all in a small group.",
        run.task.classifies
        and "Predicted is the mean probability, and selected is the share that the model gives "
        "the class. False alarms are the share selected of those without the class; missed is the "
        "share not selected of those with it.",
    )
    tables = [block for name in asked for block in _table(run, name)]
    return ReportSection("By group", [Paragraph(opening), *tables])


def _table(run: RunFacts, name: str) -> Iterator[Block]:
    sql = load("report/scores_by", name=literal(name))
    stored = run.db.records(sql)
    crowded = [row for row in stored if row["rows"] >= run.fewest_rows]
    if not crowded:
        yield Paragraph(f"No group of {named(name)} has rows enough to be shown.")
        return
    k = _class_shown(run, crowded)
    groups = [row for row in crowded if row["class"] == k]
    shown = sorted(groups, key=lambda row: (not _errs_apart(row), -row["rows"]))[:MOST_GROUPS]
    # The order of masked levels would give their values away.
    hides_order = run.is_masked(name) and any(row["kind"] == "level" for row in shown)
    shown.sort(key=lambda row: -row["rows"] if hides_order else row["position"])
    titles = _OF_CLASSES if run.task.classifies else _OF_AMOUNTS
    columns = [
        words(named(name), [_label(run, row) for row in shown]),
        figures("Rows", [count(row["rows"]) for row in shown]),
        *(_column(run, shown, key, title) for key, title in titles.items()),
        _column(run, shown, "score", capitalised(run.metric.title)),
    ]
    total = len({row["position"] for row in stored})
    note = together(
        "The models read this column."
        if run.columns[name].used
        else "The models don't read this column, though others may stand in for it.",
        f"For {run.metric.title}, {run.metric.direction}.",
        run.metric.growth and "It depends on a group's size, so its gaps are not tested.",
        len(shown) < total
        and f"Of {count(total)} groups, {count(len(shown))} are shown; scores_by has them all.",
        len(run.classes) > 2
        and "The score is over all classes. The rates are of the class with the most gaps beyond "
        "chance, or else the commonest; scores_by has the others.",
        run.fewest_rows > 1 and f"What rests on under {run.fewest_rows} rows is left out.",
    )
    of_class = "" if k is None else f", for the class {named(run.class_name(k))}"
    takeaway = _takeaway(run, groups) if total > 1 else "All holdout rows are in one group."
    title = f"By {named(name)}{of_class}"
    yield DataTable(title, takeaway, columns, stacked=True, queries=[sql], note=note)


def _class_shown(run: RunFacts, rows: Sequence[Record]) -> int | None:
    def interest(k: int) -> tuple[int, int]:
        own = (row for row in rows if row["class"] == k)
        return sum(len(row["higher"] + row["lower"]) for row in own), run.classes[k].rows

    return max(sorted({row["class"] for row in rows} - {None}), key=interest, default=None)


def _errs_apart(row: Record) -> bool:
    """Whether the model's errors set a group apart, and not only what happens in it."""
    return bool({*row["higher"], *row["lower"]} - {"actual", "predicted", "selected"})


def _label(run: RunFacts, row: Record) -> str:
    if row["value"] is None:
        return UNNAMED[row["kind"]]
    if row["kind"] == "level":
        return clipped(run.label(row["name"], row["value"]), _LONGEST_LABEL)
    return f"{row['kind']} {row['position'] + 1}" if run.is_masked(row["name"]) else row["value"]


def _may_show(run: RunFacts, row: Record, key: str) -> bool:
    """An error rate rests on only some of its group's rows."""
    behind = row["rows"]
    if key in ("false_positive_rate", "false_negative_rate"):
        behind = row["positives"] if key == "false_negative_rate" else behind - row["positives"]
    return row[key] is not None and behind >= run.fewest_rows


def _column(run: RunFacts, rows: Sequence[Record], key: str, title: str) -> TableColumn:
    show: Format = percent if run.task.classifies else alike(row["actual"] for row in rows)
    show = run.format() if key == "score" else show

    def cell(row: Record) -> Cell:
        if not _may_show(run, row, key):
            return Cell(BLANK)
        mark = next((mark for side, mark in _MARKS.items() if key in row[side]), "")
        low, high = row[f"{key}_low"], row[f"{key}_high"]
        ends = "" if low is None else f"{show(low).removesuffix('%')} to {show(high)}"
        value = signed(row[key], show) if key == "bias" else show(row[key])
        return Cell(together(mark, value), ends, strong=bool(mark))

    return figures(title, [cell(row) for row in rows])


def _takeaway(run: RunFacts, groups: Sequence[Record]) -> str:
    """Say where the model does worse. Where it does better is the other side of the same gaps."""

    def where(key: str, side: str) -> str:
        found = (row for row in groups if key in row[side] and _may_show(run, row, key))
        return listed([named(_label(run, row)) for row in found], most=3)

    worse = "higher" if run.metric.lower_is_better else "lower"
    claims = {
        "scores worse for": where("score", worse),
        "has a higher rate of false alarms for": where("false_positive_rate", "higher"),
        "misses a larger share for": where("false_negative_rate", "higher"),
        "predicts too high for": where("bias", "higher"),
        "predicts too low for": where("bias", "lower"),
    }
    if said := [f"{claim} {whom}" for claim, whom in claims.items() if whom]:
        return f"Beyond chance, the model {'; '.join(said)}."
    if any(row["beyond_chance"] for row in groups):
        return "Groups differ beyond chance, but none shown here is found to be served worse."
    return "No gap between these groups is beyond chance."
