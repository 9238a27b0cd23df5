"""Page one of a run with several targets: each against its own baseline, and what to distrust."""

import math

from woodduck.reporting.blocks import (
    Cell,
    Chart,
    DataTable,
    Paragraph,
    Points,
    ReportSection,
    in_pairs,
    words,
)
from woodduck.reporting.charts.plot import Axis, Plot
from woodduck.reporting.decision import Decision
from woodduck.reporting.run import RunFacts
from woodduck.reporting.sections import answer
from woodduck.reporting.sections.question import the_question
from woodduck.reporting.verdict import beats_the_baseline, in_brief, is_doubted
from woodduck.wording.formats import BLANK, count, percent
from woodduck.wording.prose import by_target, capitalised, clipped, counted, names, together

MOST_NAMED = 4
_BAR, _MOST_BARS = 17, 12
_GIVEN_MONEY = "The money rests on the costs that were given. What acting changes was not measured."


def the_comparison(run: RunFacts) -> ReportSection:
    return ReportSection(
        "The answer",
        [
            Paragraph(_lead(run), "lead"),
            *in_pairs(_chart(run)),
            _scores(run),
            *answer.introduction(run),
            Points("Verdicts and drivers", list(run.each(_verdict).values())),
            *the_question(run),
            Points("How they were tested", [_testing(run)]),
            Points("What to distrust", _caveats(run), "caution"),
        ],
    )


def _every(run: RunFacts) -> str:
    return "both targets" if len(run.targets) == 2 else f"all {count(len(run.targets))} targets"


def _some(targets: list[str]) -> str:
    return counted(len(targets), "target") if targets[MOST_NAMED:] else names(targets)


def _lead(run: RunFacts) -> str:
    better = [own.info.target for own in run.targets if beats_the_baseline(own)]
    others = [own.info.target for own in run.targets if own.info.target not in better]
    result = f"does not reliably beat the baseline for {'any' if others[2:] else 'either'} of them"
    if better:
        result = f"reliably beats the baseline for {_some(better) if others else _every(run)}"
        result += f", but not for {_some(others)}" if others else ""
    doubted = [name for name, doubt in run.each(is_doubted).items() if doubt]
    return together(
        f"A model was chosen for each of {count(len(run.targets))} targets.",
        f"On rows set aside, it {result}.",
        doubted and f"The result for {_some(doubted)} may be too good to be true.",
    )


def _verdict(run: RunFacts) -> str:
    decision = Decision(run)
    # Its section says what the picks catch.
    advice = decision.advice()[:1]
    found = decision.finding() if decision.leads else in_brief(run)
    return together(f"{run.target}:", found, *advice, answer.main_drivers(run))


def _error_left(run: RunFacts) -> float | None:
    """The model's error as a share of the baseline's: by its metric, if that is a loss."""
    metric = run.metric if run.metric.lower_is_better else run.task.plain_metric
    ours, naive = run.score(metric.name).value, run.naive_score(metric.name)
    if ours is None or not naive:
        return None
    error, before = (ours, naive.value) if metric.lower_is_better else (1 - ours, 1 - naive.value)
    return error / before if error >= 0 and before > 0 else None


def _chart(run: RunFacts) -> list[Chart]:
    left = [(own, share) for own in run.targets if (share := _error_left(own)) is not None]
    if not (shown := left[:_MOST_BARS]):
        return []
    plot = Plot(
        Axis([0, 1, *(share for _, share in shown)], "of a naive guess's error", "percent"),
        Axis([], levels=[own.info.target for own, _ in shown]),
        height=_BAR * max(len(shown), 3),
        level_bars=[(share, percent(share), None) for _, share in shown],
    )
    plot.add("guide", [(1, -math.inf), (1, math.inf)])
    takeaway = together(
        "A shorter bar is better. At the dashed line, a model errs as much as a naive guess.",
        "Each target's error is measured in its own way, so compare a bar with the line.",
        left[_MOST_BARS:] and f"These are the first {len(shown)} targets.",
    )
    queries = ["from targets order by position"]
    return [Chart("The error that each model leaves", takeaway, plot, queries=queries)]


def _scores(run: RunFacts) -> DataTable:
    """It has no bars and no order, which would invite comparing one line with the next."""
    runs = run.targets
    columns = [
        words("Target", [Cell(clipped(r.info.target), r.task.name, strong=True) for r in runs]),
        words("Metric", [_metric(own) for own in runs]),
        words("Holdout score", [_score(own) for own in runs]),
        words("Baseline", [_baseline(own) for own in runs]),
        words("Reliably beaten", ["yes" if beats_the_baseline(own) else "no" for own in runs]),
    ]
    takeaway = (
        "Each score is on its own target's scale. Compare it with the baseline beside it, and not "
        "with another target's score."
    )
    note = (
        "Ranges are 95% intervals. The baseline is the best naive guess. The HTML report has more "
        "on each target than the PDF."
    )
    queries = ["from targets order by position"]
    return DataTable("The scores", takeaway, columns, queries=queries, note=note, stacked=True)


def _metric(run: RunFacts) -> Cell:
    return Cell(capitalised(run.metric.title), run.metric.direction.replace(" ", "\xa0"))


def _score(run: RunFacts) -> Cell:
    show, score = run.format(), run.score()
    return Cell(show(score.value), score.span(show), strong=True)


def _baseline(run: RunFacts) -> Cell:
    naive = run.naive_score()
    return Cell(run.format()(naive.value), naive.guess) if naive else Cell(BLANK)


def same_rows(run: RunFacts) -> bool:
    """Whether one account of the rows that were set aside holds for every target."""
    return len(set(run.each(answer.set_aside).values())) == 1


def _testing(run: RunFacts) -> str:
    if same_rows(run):
        return f"The targets share one split. {answer.set_aside(run)}"
    return together(
        "The targets share one split.",
        run.info.split_reason,
        "Each target is fitted and scored on the rows that have it, which its section counts.",
    )


def _caveats(run: RunFacts) -> list[str]:
    said = run.each(lambda own: list(answer.own_caveats(own)))
    has_drivers = any(run.each(lambda own: own.drivers).values())
    has_money = any(run.each(lambda own: Decision(own).states_money).values())
    return [
        *([_GIVEN_MONEY] if has_money else []),
        *by_target(said, of_all=f"For {_every(run)}:"),
        *answer.usual_caveat("a target", "these scores", has_drivers=has_drivers),
    ] or ["The scores hold only for rows like these."]
