"""What has changed since the last good run, and whether this one passed its gates."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain
from typing import NamedTuple

from woodduck.reporting.blocks import (
    Block,
    Cell,
    Chart,
    DataTable,
    Paragraph,
    ReportSection,
    figures,
    words,
)
from woodduck.reporting.charts.drawing import BLUE, ORANGE, PAGE_WIDTH, bar
from woodduck.reporting.charts.plot import Axis, Plot
from woodduck.reporting.rows import Estimate
from woodduck.reporting.run import Result, RunFacts
from woodduck.tasks.forecast import Forecast
from woodduck.tasks.metrics import METRICS
from woodduck.wording.formats import BLANK, DAY, EPOCH, count, day, fixed, number, percent
from woodduck.wording.prose import capitalised, clipped, counted, listed, names, together

_MOST_CHARTED, _MOST_MARKED = 400, 60
_MOST_LISTED, _MOST_COLUMNS = 8, 12


class _PastRun(NamedTuple):
    """The figures of shared rows and of new rows are NULL where there are no such rows."""

    run: str
    place: int
    started: datetime
    passed: bool
    failed_gates: list[str] | None
    metric: str
    definition: str | None
    comparable: bool
    score: float
    low: float | None
    high: float | None
    baseline: float | None
    rows_read: int
    previous: str | None
    rows_new: int | None
    rows_gone: int | None
    shared_rows: int
    shared_change: float
    shared_change_low: float
    shared_change_high: float
    new_rows_scored: int
    new_rows_score: float | None
    new_rows_low: float | None
    new_rows_high: float | None
    new_rows_baseline: float | None
    drift_rows: str | None
    drifted: list[str] | None
    fingerprint: str | None


class _GateRow(NamedTuple):
    gate: str
    passed: bool
    message: str


class _ColumnChange(NamedTuple):
    name: str
    change: str
    type_before: str | None
    type_now: str | None


class _DriftRow(NamedTuple):
    name: str
    distance: float
    beyond_chance: bool
    called_out: bool
    reliance: float | None
    change: str


def what_changed(run: RunFacts, outcomes: Iterable[Block] | None = None) -> ReportSection | None:
    """A first run has only its gates to show. `outcomes` replace the score on the new rows."""
    history, gates = run.query(_PastRun, "history_runs"), list(_gates(run))
    now, *earlier = history.rows
    if not earlier:
        return ReportSection("Before publishing", gates) if gates else None
    previous = next((row for row in earlier if row.run == now.previous), None)
    blocks = [
        Paragraph(_summary(run, now, previous)),
        *gates,
        *_score_over_time(run, history),
        *run.details([_recent_runs(run, history)]),
    ]
    blocks += outcomes or ()
    if previous:
        blocks += _on_new_rows(run, history, previous) if outcomes is None else ()
        blocks += [*(changed_columns(run) if run.alone else ()), *_drift(run, now)]
    return ReportSection("What changed", blocks)


def _forecasts(run: RunFacts) -> bool:
    return isinstance(run.task, Forecast)


def _seconds(row: _PastRun) -> float:
    return float((row.started - EPOCH).total_seconds())


def _when(row: _PastRun) -> str:
    return f"{day(_seconds(row))}, {row.started:%H:%M}"


def _score(row: _PastRun) -> Estimate:
    return Estimate(row.score, row.low, row.high)


def _against(run: RunFacts, score: Estimate, other: Estimate) -> str:
    """Scores on different rows differ only if their intervals don't meet."""
    if run.metric.growth or not (score.interval and other.interval):
        return ""
    low, high = sorted(map(run.metric.as_loss, score.interval))
    other_low, other_high = sorted(map(run.metric.as_loss, other.interval))
    return "worse" if low > other_high else "better" if high < other_low else "within chance"


def _summary(run: RunFacts, now: _PastRun, previous: _PastRun | None) -> str:
    if not previous:
        return "There is no earlier good run to compare this one with."
    show = run.format()
    # Comparing row by row is far more exact, so it has the last word.
    verdict = "" if now.shared_rows else _against(run, _score(now), _score(previous))
    score = f"The {run.metric.title} is {show(now.score)}, against {show(previous.score)} then"
    rows = f"There are {counted(now.rows_read, 'row')}, against {count(previous.rows_read)}"
    if now.rows_new is not None:
        rows += f": {count(now.rows_new)} new" + (
            f", and {count(now.rows_gone)} gone" if now.rows_gone else ""
        )
    terms = (
        "task, metric, horizon, period, time or series"
        if _forecasts(run)
        else "task, metric or split"
    )
    why = f"Its target, {terms} was another"
    if previous.metric == now.metric and previous.definition != now.definition:
        why = f"It had another definition of {run.metric.title}"
    return together(
        f"The last good run was on {_when(previous)} UTC.",
        f"{score}{verdict and f', which is {verdict}'}."
        if previous.comparable
        else f"{why}, so the two scores are not compared.",
        previous.comparable
        and run.metric.growth
        and "It depends on the number of rows, so only scores on the same rows can be compared.",
        now.shared_rows and _row_by_row(run, now),
        f"{rows}.",
        now.rows_new is None and "Which of them are new can't be told.",
        not run.table(_ColumnChange, "column_changes")
        and "The columns and their types are the same.",
        now.drifted and f"{names(now.drifted)} drifted.",
    )


def _row_by_row(run: RunFacts, now: _PastRun) -> str:
    rows = f"On the {counted(now.shared_rows, 'holdout row')} that both runs share"
    if now.shared_change_low == now.shared_change_high == 0:
        return f"{rows}, the two score the same."
    show = run.metric.format(now.shared_change or now.shared_change_high)
    worse = run.metric.as_loss(now.shared_change) > 0
    sign = 1 if now.shared_change > 0 else -1
    low, high = sorted([sign * now.shared_change_low, sign * now.shared_change_high])
    gap = Estimate(abs(now.shared_change), low, high).stated(show)
    chance = "beyond" if low > 0 else "within"
    return f"{rows}, it is {'worse' if worse else 'better'} by {gap}, which is {chance} chance."


def _gates(run: RunFacts) -> Iterator[Block]:
    result = run.query(_GateRow, "history_gates")
    if not (gates := result.rows):
        return
    failed = [gate.gate for gate in gates if not gate.passed]
    passed = "This run passed every gate that the study sets."
    if not run.db.value("select passed from history semi join run_info using (run)"):
        passed = "These passed, but another target failed one, so the run is not the latest."
    yield DataTable(
        "Gates",
        f"This run failed {names(failed)}, so it did not become the latest." if failed else passed,
        [
            words("Gate", [clipped(gate.gate) for gate in gates]),
            words("Result", ["passed" if g.passed else Cell("failed", strong=True) for g in gates]),
            words("Found", [gate.message for gate in gates]),
        ],
        queries=[result.sql],
    )


def _plot(run: RunFacts, rows: Sequence[_PastRun]) -> Plot:
    dated = _seconds(rows[-1]) - _seconds(rows[0]) >= 2 * DAY
    at = [_seconds(row) if dated else row.place for row in rows]

    def points(values: Sequence[float | None]) -> list[tuple[float, float]]:
        return [(x, y) for x, y in zip(at, values, strict=True) if y is not None]

    series = {
        "On its holdout": points([row.score for row in rows]),
        "The previous model, on the new rows": points([row.new_rows_score for row in rows]),
    }
    series = {name: drawn for name, drawn in series.items() if drawn}
    scores = [y for _, y in chain(*series.values())]
    along = Axis(at, kind="time") if dated else Axis(at, "Run", "whole")
    up = Axis(scores, capitalised(run.metric.title), "percent" if run.metric.is_share else "number")
    plot = Plot(along, up, width=PAGE_WIDTH, legend=list(series))
    for place, drawn in enumerate(series.values()):
        plot.add("line", drawn, place)
        plot.add("marks", drawn if len(drawn) <= _MOST_MARKED else [], place)
    plot.add("halos", points([None if row.passed else row.score for row in rows]))
    return plot


def _score_over_time(run: RunFacts, history: Result[_PastRun]) -> Iterator[Block]:
    rows = [row for row in history.rows if row.comparable and row.score is not None]
    rows = rows[:_MOST_CHARTED][::-1]
    if len(rows) < 3 or run.metric.growth:
        return
    best, *_, worst = sorted((row.score for row in rows), key=run.metric.as_loss)
    show = run.format()
    yield Chart(
        "The score over time",
        f"Over {counted(len(rows), 'run')} the {run.metric.title} has been from {show(best)} at "
        f"best to {show(worst)} at worst, and is now {show(history.rows[0].score)}.",
        _plot(run, rows),
        queries=[history.sql],
        note=together(
            f"{capitalised(run.metric.direction)}.",
            not all(row.passed for row in rows) and "A ring marks a run that failed a gate.",
            len({row.fingerprint for row in rows} - {None}) != 1
            and "Where the holdout changes, the score moves with the rows as well as the model.",
        ),
    )


def _recent_runs(run: RunFacts, history: Result[_PastRun]) -> Block:
    rows = history.rows[:_MOST_LISTED]
    failed = sum(not row.passed for row in history.rows)

    def score(row: _PastRun, value: float | None) -> Cell:
        if row.comparable or value is None:
            return Cell(run.format()(value))
        if metric := METRICS.get(row.metric):
            return Cell(metric.format(value)(value), metric.title)
        return Cell(number(value), f"{row.metric.replace('_', ' ')}, as it was then")

    def remark(row: _PastRun) -> str:
        return "; ".join(
            f"{what} {listed([clipped(name, 40) for name in which], most=2)}"
            for what, which in (("failed", row.failed_gates), ("drift in", row.drifted))
            if which
        )

    return DataTable(
        "Recent runs",
        f"There have been {count(len(history.rows))} runs"
        + (f", of which {count(failed)} failed a gate." if failed else "."),
        [
            words("Run", [Cell(count(row.place), strong=row is rows[0]) for row in rows]),
            words("Started (UTC)", [_when(row) for row in rows]),
            figures("Rows", [count(row.rows_read) for row in rows]),
            figures("New", [count(row.rows_new) for row in rows]),
            figures(capitalised(run.metric.title), [score(row, row.score) for row in rows]),
            figures("Previous model", [score(row, row.new_rows_score) for row in rows]),
            words("Remarks", [remark(row) for row in rows]),
        ],
        queries=[history.sql],
        note=together(
            "Previous model: the score of the last good run's model on the new rows.",
            run.metric.growth and "Each score depends on the number of rows that it covers.",
        ),
    )


def _on_new_rows(run: RunFacts, history: Result[_PastRun], previous: _PastRun) -> Iterator[Block]:
    now, show = history.rows[0], run.format()
    if now.new_rows_score is None:
        return
    scores = [Estimate(now.new_rows_score, now.new_rows_low, now.new_rows_high), _score(previous)]
    verdict = {
        "": "These are too few to judge it by.",
        "within chance": "That is in line with its holdout score.",
        "better": "That is better than its holdout score.",
        "worse": "That is worse than its holdout score, beyond chance.",
    }[_against(run, *scores)]
    if run.metric.growth:
        verdict = (
            "That depends on the number of rows, so set it against the baseline on the same rows, "
            "not against its holdout score."
        )
    yield DataTable(
        "The previous model on the new rows",
        f"On {counted(now.new_rows_scored, 'labelled row')} that it had never seen, the last good "
        f"run's model scored {show(now.new_rows_score)}. {verdict}",
        [
            words("Rows", ["New since then", "Its own holdout"]),
            figures(capitalised(run.metric.title), [show(score.value) for score in scores]),
            figures("95% interval", [score.span(show) or BLANK for score in scores]),
            figures("Baseline", [show(now.new_rows_baseline), show(previous.baseline)]),
        ],
        queries=[history.sql],
    )


def changed_columns(run: RunFacts) -> Iterator[Block]:
    result = run.query(_ColumnChange, "history_columns")
    if not (changes := result.rows):
        return
    kinds = dict.fromkeys(row.change for row in changes)
    rows = changes[:_MOST_COLUMNS]
    yield DataTable(
        "Columns and types" if run.alone else "Columns and types, against the last good run",
        " ".join(
            f"{capitalised(kind)}: {names([r.name for r in changes if r.change == kind], most=3)}."
            for kind in kinds
        ),
        [
            words("Column", [clipped(row.name) for row in rows]),
            words("Change", [row.change for row in rows]),
            words("Type then", [row.type_before or BLANK for row in rows]),
            words("Type now", [row.type_now or BLANK for row in rows]),
        ],
        queries=[result.sql],
        note=_left_out(changes),
    )


def _drift(run: RunFacts, now: _PastRun) -> Iterator[Block]:
    result = run.query(_DriftRow, "history_drift")
    if not (rows := result.rows[:_MOST_COLUMNS]):
        return
    drifted = [row.name for row in result.rows if row.called_out]
    compared = "the new rows" if now.drift_rows == "new" else "this run's rows"

    def size(row: _DriftRow) -> Cell:
        drawing = bar(row.distance, [1], width=60, colour=ORANGE if row.called_out else BLUE)
        return Cell(fixed(row.distance, 2), drawing=drawing, strong=row.called_out)

    def verdict(row: _DriftRow) -> str:
        if row.called_out:
            return capitalised(row.change)
        return "Small" if row.beyond_chance else "Within its usual variation"

    reliance = ["target" if row.reliance is None else percent(row.reliance) for row in rows]
    yield DataTable(
        "Drift",
        f"In {compared}, {names(drifted)} changed by much, and beyond chance."
        if drifted
        else f"In {compared}, no column changed by much and beyond chance.",
        [
            words("Column", [clipped(row.name) for row in rows]),
            # A forecast measures no importance.
            *([] if _forecasts(run) else [figures("Reliance", reliance)]),
            figures("Drift", [size(row) for row in rows]),
            words("What changed", [verdict(row) for row in rows]),
        ],
        queries=[result.sql],
        note=together(
            "Drift is the share of rows that would have to change for a column to look as it did.",
            not _forecasts(run) and "Reliance is its share of the model's importance.",
            run.info.time_column
            and "A change no larger than earlier stretches of time showed is usual variation.",
            _left_out(result.rows),
        ),
    )


def _left_out(rows: Sequence[object]) -> str:
    more = len(rows) - _MOST_COLUMNS
    return f"The warehouse lists {count(more)} more." if more > 0 else ""
