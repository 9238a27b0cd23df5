"""A classifier's errors: which classes it confuses, and how good its probabilities are."""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from typing import NamedTuple

from woodduck.reporting.blocks import (
    Block,
    Cell,
    Chart,
    DataTable,
    Pair,
    TableColumn,
    figures,
    in_pairs,
    words,
)
from woodduck.reporting.charts.plot import MOST_SERIES, Plot, share_axis
from woodduck.reporting.run import RunFacts
from woodduck.wording.formats import count, fixed, percent, trimmed
from woodduck.wording.prose import counted, named, together

MOST_IN_MATRIX, MOST_LISTED, FEWEST_IN_BAND = 10, 10, 5

# Curves are quoted where they find this much of a class.
QUOTED_RECALL = 0.8


class _Confusion(NamedTuple):
    actual: int
    predicted: int
    weight: float
    rows: int


class _CurvePoint(NamedTuple):
    class_index: int
    called: int
    recall: float
    false_alarms: float
    precision: float


class _Band(NamedTuple):
    claimed: float
    observed: float
    weight: float
    rows: int


class _Cutoff(NamedTuple):
    cutoff: float | None
    called: float
    precision: float | None
    recall: float | None
    accuracy: float


def class_errors(run: RunFacts) -> list[Block]:
    tables: list[Block] = [*_confusion(run), *_per_class(run)]
    narrow = not 3 < len(run.classes) <= MOST_IN_MATRIX
    if narrow and all(len(row.name) <= 12 for row in run.classes):
        tables = [Pair(tables)]
    detail = [*_curves(run), *_calibration(run)]
    if "thresholds" in run.task.report_parts:
        detail.append(_thresholds(run))
    return [*tables, *run.details(in_pairs(detail))]


def _confusion(run: RunFacts) -> Iterator[DataTable]:
    confusion, name = run.query(_Confusion, "confusion"), run.class_name
    mistakes = [row for row in confusion.rows if row.actual != row.predicted]
    takeaway = "No holdout row got the wrong class."
    if mistakes:
        takeaway = f"No one mistake was made in {run.fewest_rows} rows or more."
    if mistakes := [row for row in mistakes if row.rows >= run.fewest_rows]:
        top = mistakes[0]
        takeaway = (
            f"The commonest mistake is {named(name(top.actual))} taken for "
            f"{named(name(top.predicted))} ({counted(round(top.weight), 'row')})."
        )
    if len(run.classes) <= MOST_IN_MATRIX:
        columns = list(_matrix(run, confusion.rows))
        yield DataTable("Confusion matrix", takeaway, columns, queries=[confusion.sql])
    elif (shown := mistakes[:MOST_LISTED]) or run.fewest_rows == 1:
        columns = [
            words("Actual", [name(row.actual) for row in shown]),
            words("Predicted", [name(row.predicted) for row in shown]),
            figures("Rows", [count(row.weight) for row in shown]),
        ]
        yield DataTable("The commonest confusions", takeaway, columns, queries=[confusion.sql])


def _matrix(run: RunFacts, rows: Sequence[_Confusion]) -> Iterator[TableColumn]:
    weights = {(row.actual, row.predicted): row.weight for row in rows}
    few = {(row.actual, row.predicted) for row in rows if row.rows < run.fewest_rows}
    classes = range(len(run.classes))

    def cell(actual: int, predicted: int) -> Cell:
        if (actual, predicted) in few:
            return Cell(f"<{run.fewest_rows}", strong=actual == predicted)
        own = [weights.get((actual, k), 0) for k in classes]
        shade = own[predicted] / (sum(own) or 1)
        return Cell(count(own[predicted]), strong=actual == predicted, shade=shade)

    yield words("Actual", [run.class_name(k) for k in classes])
    for k in classes:
        yield figures(f"Called {run.class_name(k)}", [cell(actual, k) for actual in classes])


def _per_class(run: RunFacts) -> Iterator[DataTable]:
    if not (rows := run.class_scores.rows):
        return
    ranked = sorted(rows, key=lambda row: (row.recall, -row.rows))
    shown = rows if len(rows) <= MOST_LISTED else ranked[:MOST_LISTED]
    takeaway = together(
        f"{named(run.class_name(ranked[0].class_index))} is the hardest to find."
        if ranked[0].recall < ranked[-1].recall
        else len(rows) > 1 and "These classes are found equally often.",
        run.fewest_rows > 1
        and len(rows) < len(run.classes)
        and f"Classes with under {run.fewest_rows} holdout rows are left out.",
        len(shown) < len(rows) and f"These are the weakest of {len(rows)} classes.",
    )
    columns = [
        words("Class", [run.class_name(row.class_index) for row in shown]),
        figures("Rows", [count(row.rows) for row in shown]),
        figures("Precision", [percent(row.precision) for row in shown]),
        figures("Recall", [percent(row.recall) for row in shown]),
        figures("F1", [fixed(row.f1, 2) for row in shown]),
    ]
    note = "Precision: the share of calls that are right. Recall: the share of the class found."
    yield DataTable("Each class", takeaway, columns, queries=[run.class_scores.sql], note=note)


def _curved_classes(run: RunFacts) -> list[int]:
    commonest = sorted(run.class_scores.rows, key=lambda row: -row.rows)[:MOST_SERIES]
    if run.positive:
        return [1] if len(commonest) == len(run.classes) else []
    return sorted(row.class_index for row in commonest)


def _curves(run: RunFacts) -> list[Block]:
    if not (classes := _curved_classes(run)):
        return []
    curves = run.query(_CurvePoint, "curves", classes=", ".join(map(str, classes)))
    if not curves.rows:
        return []
    by_class = groupby(curves.rows, lambda row: row.class_index)
    shown = {index: _spaced(list(points), run.fewest_rows) for index, points in by_class}
    legend = [] if run.positive else list(map(run.class_name, classes))
    roc = Plot(share_axis("false alarms"), share_axis("recall"), height=125, legend=legend)
    trade = Plot(share_axis("recall"), share_axis("precision"), height=125, legend=legend)
    roc.add("guide", [(0, 0), (1, 1)])
    for series, index in enumerate(classes):
        points = shown.get(index, [])
        roc.add("line", [(0, 0), *((row.false_alarms, row.recall) for row in points)], series)
        start = [(0, row.precision) for row in points[:1]]
        trade.add("line", [*start, *((row.recall, row.precision) for row in points)], series)
    area, mean = run.score("roc_auc").value, "" if run.positive else "mean "
    ranking = together(
        area is not None and f"The {mean}area under the curve is {fixed(area, 3)}.",
        len(run.classes) > MOST_SERIES and f"These are the {len(classes)} commonest classes.",
        "Guessing would follow the dashed line; the top left corner is perfect.",
    )
    most = next(row for row in chain(*shown.values()) if row.recall >= QUOTED_RECALL)
    cost = (
        f"At a threshold that finds {percent(most.recall)} of the "
        f"{named(run.class_name(most.class_index))} rows, "
        f"{percent(most.precision)} of the calls are right."
    )
    return [
        Chart("ROC curve", ranking, roc, queries=[curves.sql]),
        Chart("Precision and recall", cost, trade, queries=[curves.sql]),
    ]


def _spaced(points: Sequence[_CurvePoint], fewest: int) -> list[_CurvePoint]:
    """Keep a curve's end, and the points that leave at least that many rows in each step."""
    kept = [points[-1]]
    for point in reversed(points[:-1]):
        if fewest <= point.called <= kept[-1].called - fewest:
            kept.append(point)
    return kept[::-1]


def _calibration(run: RunFacts) -> Iterator[Chart]:
    bands = run.query(
        _Band,
        "calibration",
        claimed="class = 1" if run.positive else "predicted::varchar = label",
        bands=10 if run.scored_rows >= 500 else 5,
    )
    about = run.positive or "the predicted class"
    plot = Plot(share_axis(f"probability given to {about}"), share_axis("came true"), height=125)
    # A band of a few rows would show only chance.
    full = [row for row in bands.rows if row.rows >= FEWEST_IN_BAND] or bands.rows
    if not (points := [(r.claimed, r.observed) for r in full if r.rows >= run.fewest_rows]):
        return
    plot.add("guide", [(0, 0), (1, 1)])
    plot.add("line", points)
    plot.add("marks", points)
    gaps = sum(abs(row.claimed - row.observed) * row.weight for row in bands.rows)
    gap = fixed(100 * gaps / sum(row.weight for row in bands.rows), 1)
    takeaway = (
        f"Honest probabilities lie on the dashed line. These are {gap} points off on average."
    )
    yield Chart("Calibration", takeaway, plot, queries=[bands.sql])


def _thresholds(run: RunFacts) -> DataTable:
    options, used = run.query(_Cutoff, "thresholds"), run.info.threshold
    rows = [row for row in options.rows if row.cutoff is not None]
    columns = [
        words("From", [Cell(trimmed(row.cutoff, 3), strong=row.cutoff == used) for row in rows])
    ]
    for measure in ("called", "precision", "recall", "accuracy"):
        cells = [Cell(percent(getattr(row, measure)), strong=row.cutoff == used) for row in rows]
        columns.append(figures(measure.capitalize(), cells))
    takeaway = together(
        f"A row is called {run.positive} from a probability of {trimmed(used, 3)}.",
        run.info.threshold_reason,
    )
    return DataTable("What each threshold would give", takeaway, columns, queries=[options.sql])
