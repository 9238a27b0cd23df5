"""Page one of a run with several targets: each against its own baseline, and what to distrust."""

from woodduck.reporting.blocks import Cell, DataTable, Paragraph, Points, ReportSection, words
from woodduck.reporting.run import RunFacts
from woodduck.reporting.sections import answer
from woodduck.reporting.sections.question import the_question
from woodduck.reporting.verdict import beats_the_baseline, in_brief
from woodduck.wording.formats import BLANK, count
from woodduck.wording.prose import by_target, capitalised, clipped, counted, names, together

MOST_NAMED = 4


def the_comparison(run: RunFacts) -> ReportSection:
    verdicts = run.each(lambda own: f"{own.target}: {in_brief(own)} {answer.main_drivers(own)}")
    return ReportSection(
        "The answer",
        [
            Paragraph(_lead(run), "lead"),
            _scores(run),
            *answer.introduction(run),
            Points("Verdicts and drivers", list(verdicts.values())),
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
    doubted = [name for name, doubt in run.each(_is_doubted).items() if doubt]
    return together(
        f"A model was chosen for each of {count(len(run.targets))} targets.",
        f"On rows set aside, it {result}.",
        doubted and f"The result for {_some(doubted)} may be too good to be true.",
    )


def _is_doubted(run: RunFacts) -> bool:
    return any(row.kind in ("suspicious", "near_perfect") for row in run.findings)


def _scores(run: RunFacts) -> DataTable:
    """It has no bars and no order, which would invite comparing one line with the next."""
    runs = run.targets
    columns = [
        words("Target", [Cell(clipped(r.info.target), r.task.name, strong=True) for r in runs]),
        words("Best model", [clipped(r.chosen.model) for r in runs]),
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
    return [
        *by_target(said, of_all=f"For {_every(run)}:"),
        *answer.usual_caveat("a target", "these scores", has_drivers=has_drivers),
    ] or ["The scores hold only for rows like these."]
