"""Page one: what was predicted, how well, how that was tested and what to distrust."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from woodduck.reporting.blocks import Block, Paragraph, Points, Section
from woodduck.reporting.conditions import segment_words
from woodduck.reporting.formats import count, fixed, percent, short_time
from woodduck.reporting.prose import capitalised, counted, listed, named, together
from woodduck.reporting.run import Run
from woodduck.reporting.scores import METRICS

SMALL_HOLDOUT = 200
NOTABLE_BIAS = 0.05
NOTABLE_SHARE = 0.02


@dataclass(frozen=True)
class KeyFigure:
    name: str
    value: str
    lines: Sequence[str]
    meaning: str


@dataclass(frozen=True)
class KeyFigures(Block):
    template = "blocks/key_figures.html"
    items: Sequence[KeyFigure]


def the_answer(run: Run) -> Section:
    others = ("mae", "r2", "rmse") if run.regression else ("accuracy", "roc_auc", "log_loss", "f1")
    metrics = [
        m for m in dict.fromkeys([run.info.metric, *others]) if run.score(m).value is not None
    ]
    introduction = (run.info.introduction or "").split("\n\n")
    return Section(
        "The answer",
        [
            Paragraph(_lead(run), "lead"),
            KeyFigures([_key_figure(run, metric) for metric in metrics[:3]]),
            *(Paragraph(text) for text in introduction if text.strip()),
            Points("How it was tested", [_testing(run)]),
            Points("The main drivers", [drivers_sentence(run)]),
            Points("What to distrust", list(_doubts(run)), "caution"),
        ],
    )


def score_sentence(run: Run) -> str:
    show, baseline = run.format(), run.baseline_score().value
    against = "" if baseline is None else f", against {show(baseline)} for the baseline"
    score = (
        f"{named(run.chosen.model)} predicts {run.target} with {run.metric.name} "
        f"{run.score().stated(show)} on {counted(run.scored_rows, 'held-out row')}{against}."
    )
    return score if _beats_baseline(run) else f"{_verdict(run)}: {score}"


def drivers_sentence(run: Run) -> str:
    if not run.drivers:
        return "No single column reliably matters to the chosen model."
    main = run.drivers[:1] + [row for row in run.drivers[1:4] if row.share >= NOTABLE_SHARE]
    shares = [f"{named(row.name)} ({percent(row.share)})" for row in main]
    return f"The model relies most on {listed(shares)}, by share of all the columns' importance."


def _beats_baseline(run: Run) -> bool:
    baseline = run.baseline
    return not baseline or (
        not baseline.close_to_best and run.loss(run.chosen) < run.loss(baseline)
    )


def _verdict(run: Run) -> str:
    better = any(not m.close_to_best and run.loss(m) < run.loss(run.chosen) for m in run.fitted())
    who = "The chosen model does not reliably beat" if better else "No model reliably beats"
    return f"{who} the baseline"


def _lead(run: Run) -> str:
    info, metric = run.info, "mae" if run.regression else "accuracy"
    show, baseline = run.format(metric), run.baseline_score(metric).value
    score = run.score(metric).stated(show)
    result = f"it was off by {score} on average" if run.regression else f"it was right for {score}"
    if baseline is not None:
        result += f", against {show(baseline)} for a baseline that makes the same guess every time"
    what = run.target
    if not run.regression:
        what += f" ({listed([named(row.name) for row in run.classes], 'or', 4)})"
    used = sum(bool(column.used) for column in run.columns.values())
    return together(
        not _beats_baseline(run) and f"{_verdict(run)}, so do not rely on these predictions.",
        f"The model predicts {what} from {counted(used, 'column')} of "
        f"{counted(info.rows_labelled, 'row')}.",
        f"On {counted(run.scored_rows, 'row')} that it had never seen, {result}.",
    )


def _key_figure(run: Run, metric: str) -> KeyFigure:
    show, score, baseline = run.format(metric), run.score(metric), run.baseline_score(metric).value
    lines = [
        f"95% interval {score.span(show)}" if score.interval else "",
        "" if baseline is None else f"baseline {show(baseline)}",
    ]
    about = METRICS[metric]
    return KeyFigure(
        capitalised(about.name), show(score.value), list(filter(None, lines)), about.meaning
    )


def _testing(run: Run) -> str:
    info, description = run.info, run.chosen.description.rstrip(".")
    how = {
        "random": "at random",
        "time": f"as the latest by {named(info.time_column or '')}, from "
        f"{short_time(info.holdout_from or '')} on (training ends at "
        f"{short_time(info.train_until or '')})",
        "group": f"in whole groups of {named(info.group_column or '')}",
        "file": "as a separate test file",
    }[info.split]
    return together(
        f"{count(info.rows_holdout)} rows were set aside {how}, and took no part in fitting or",
        f"choosing. On the others, {counted(len(run.fitted()), 'model')} were compared by",
        f"{run.metric.name}, and {named(run.chosen.model)} was chosen",
        f"({description[:1].lower()}{description[1:]}).",
        info.weight_column and f"Scores and charts are weighted by {named(info.weight_column)}.",
    )


def _doubts(run: Run) -> Iterator[str]:
    yield from (
        row.message for row in run.findings if row.warning or row.kind in ("leak", "sampled")
    )
    if run.scored_rows < SMALL_HOLDOUT:
        yield f"The test has only {counted(run.scored_rows, 'row')}, so go by the intervals."
    for segment in run.segments.rows[:1]:
        yield (
            f"Where {segment_words(run, segment)}, the error is {fixed(segment.ratio, 1)} times "
            f"the average ({counted(segment.rows, 'row')})."
        )
    bias = run.score("total_bias").value
    if run.info.metric == "rmsle" and bias and abs(bias) >= NOTABLE_BIAS:
        side = "high" if bias > 0 else "low"
        yield f"Added up, the predictions come out {percent(abs(bias))} too {side}."
    if not run.regression and run.class_scores.rows:
        weakest = min(run.class_scores.rows, key=lambda row: row.recall)
        if weakest.recall < 0.8:
            name = named(run.class_name(weakest.class_index))
            yield f"It misses {percent(1 - weakest.recall)} of the rows that are really {name}."
    yield (
        "The score holds only for rows like these, and only if each driver is known before "
        f"{run.target} is. A driver goes with the target; it need not cause it."
    )
