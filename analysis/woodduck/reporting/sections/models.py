"""The models' scores, and what else is known about the chosen one."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from woodduck.models.candidates import WITHOUT_SUSPECTS
from woodduck.reporting.blocks import (
    Block,
    Cell,
    Chart,
    DataTable,
    Pair,
    Points,
    ReportSection,
    TableColumn,
    figures,
    words,
)
from woodduck.reporting.charts.drawing import BLUE, GUIDE, estimate_bars
from woodduck.reporting.charts.plot import Axis, Plot
from woodduck.reporting.rows import ModelRow
from woodduck.reporting.run import RunFacts
from woodduck.reporting.sections.answer import left_from_page_one
from woodduck.reporting.sections.own_metrics import own_metrics
from woodduck.wording.formats import count, percent
from woodduck.wording.prose import capitalised, counted, listed, named, names, sentence, together


class _Discovered(NamedTuple):
    feature: str
    expression: str
    gain: float


class _SizeScore(NamedTuple):
    rows: int
    score: float


def the_models(run: RunFacts) -> ReportSection:
    blocks = [_scores(run), Points("Worth knowing", [*_notes(run), *mishaps(run)])]
    blocks += own_metrics(run)
    found = discovered(run) if run.alone else ()
    blocks = [*left_from_page_one(run), *blocks] if run.alone else blocks
    return ReportSection("The models", [*blocks, *found, *run.details(_learning_curve(run))])


def _comparison(run: RunFacts, models: Sequence[ModelRow], tied: Sequence[str]) -> str:
    ahead = [m.model for m in models if not m.close_to_best and run.loss(m) < run.loss(run.chosen)]
    return together(
        f"{named(run.chosen.model)} was chosen on validation, by {run.metric.title}",
        f"({run.metric.direction}).",
        tied
        and f"Row by row on the holdout, it can't be told from {names(tied, 3)} (marked\xa0≈).",
        ahead and f"On the holdout, which chooses nothing, it lost to {names(ahead, 3)}.",
        not tied and not ahead and "Row by row on the holdout, it beats every other model.",
    )


def _scores(run: RunFacts) -> DataTable:
    scored = [*run.fitted(), *filter(None, [run.models.get(WITHOUT_SUSPECTS)])]
    models, show = sorted(scored, key=lambda model: run.loss(model, "cv")), run.format()
    tied = [m.model for m in models if m.close_to_best and m is not run.chosen]

    def cell(model: ModelRow, part: str) -> Cell:
        score = run.score(model=model, part=part)
        return Cell(show(score.value), aside=score.span(show), strong=model is run.chosen)

    colours = (BLUE if model.close_to_best else GUIDE for model in models)
    titles = [
        Cell(
            f"{m.model}\xa0≈" if m.model in tied else m.model, m.description, strong=m is run.chosen
        )
        for m in models
    ]
    columns = [
        words("Model", titles),
        figures("Validation", [cell(model, "cv") for model in models]),
        figures("Holdout", [cell(model, "holdout") for model in models]),
        words("", estimate_bars([run.score(model=model) for model in models], 90, colours)),
        *_other_metrics(run, models),
    ]
    takeaway = _comparison(run, models, tied)
    note = together(
        "Ranges and whiskers are 95% intervals. The last columns are on the holdout.",
        run.metric.growth
        and "Validation has other rows than the holdout, and the score depends on their number, "
        "so compare only within a column.",
        run.metric.sql
        and run.metric.judges == "calls"
        and run.positive
        and "The chosen model's threshold is used for those that it was compared with.",
    )
    title = f"{capitalised(run.metric.title)} of each model"
    return DataTable(title, takeaway, columns, queries=[run.scores_sql], note=note, stacked=True)


def _other_metrics(run: RunFacts, models: Sequence[ModelRow]) -> Iterator[TableColumn]:
    # Beside a deviance, a metric on the log scale shows what was given up for sound totals.
    logged = [m.name for m in run.task.metrics() if m.transform and run.metric.power][:1]
    for metric in [
        *logged,
        *run.scored_besides([*run.own_metrics, *run.task.compared_metrics])[:2],
    ]:
        values = [run.format(metric)(_shown(run, metric, model)) for model in models]
        yield figures(capitalised(run.metrics[metric].title), values)


def _shown(run: RunFacts, metric: str, model: ModelRow) -> float | None:
    """A threshold can make the baseline call the rarer class, which no one would guess."""
    is_guess = model is run.baseline and run.metrics[metric].judges == "calls"
    naive = run.naive_score(metric) if is_guess else None
    # The best guess may be another model's, such as the recent level, which has its own line.
    others = {m.description.lower().rstrip(".") for m in run.fitted("baseline") if m is not model}
    if naive and naive.guess.lower() not in others:
        return naive.value
    return run.score(metric, model).value


def _notes(run: RunFacts) -> Iterator[str]:
    info = run.info
    yield together(
        info.task_reason,
        not run.metric.power and info.metric_reason,
        info.split == "file" and info.split_reason,
    )
    yield from blend_shares(run)
    if (coverage := run.score("coverage").value) is not None and info.interval_level:
        yield (
            f"Each prediction comes with a {percent(info.interval_level)} interval. On the "
            "holdout, which did not set their width, these held "
            f"{percent(coverage, 1)} of the true values. The final models' intervals "
            "are then set again, with those rows."
        )
    if (bias := run.score("total_bias").value) is not None:
        yield (
            f"On the holdout, the predicted total is {percent(abs(bias), 1)} "
            f"{'above' if bias > 0 else 'below'} the actual one."
        )


def blend_shares(run: RunFacts) -> Iterator[str]:
    if parts := [m for m in run.fitted() if m.blend_weight]:
        shares = [f"{percent(m.blend_weight)} {named(m.model)}" for m in parts]
        yield f"The blend is {listed(shares)}."


def mishaps(run: RunFacts) -> Iterator[str]:
    if run.metric.counts_ratios:
        counts = {model.model: run.score(model=model).floored for model in run.fitted()}
        if floored := [f"{count(n)} of {named(model)}" for model, n in counts.items() if n]:
            raised = "negative predictions were raised to 0"
            if run.metric.power:
                raised = "predictions of 0 or less were raised to a hundredth of the mean"
            yield f"For {run.metric.title}, {raised}: {listed(floored)}."
    for metric, about in run.metrics.items():
        # Nobody misses RMSLE, or a deviance, on a target that it doesn't suit.
        if (note := run.score(metric).note) and not about.counts_ratios:
            yield f"{capitalised(about.title)}: {sentence(note)}"
    for model in run.models.values():
        if model.failure:
            yield f"{named(model.model)} could not be fitted: {sentence(model.failure)}"


def discovered(run: RunFacts) -> Iterator[Block]:
    found = run.query(_Discovered, "discovered")
    if found.rows:
        columns = [
            words("Feature", [row.feature for row in found.rows]),
            words("What it is", [row.expression for row in found.rows]),
            figures("Error removed", [percent(row.gain, 1) for row in found.rows]),
        ]
        takeaway = (
            f"A search of the training rows kept {counted(len(found.rows), 'new feature')}. "
            "Each gain is a share of the error that a quick model still had"
            f"{'' if run.alone else ', for the target that it was found for'}."
        )
        yield DataTable("Discovered features", takeaway, columns, queries=[found.sql])


def _learning_curve(run: RunFacts) -> Iterator[Block]:
    curve = run.query(_SizeScore, "learning_curve")
    if len(curve.rows) > 1:
        (sizes, scores), show = zip(*curve.rows, strict=True), run.format()
        plot = Plot(Axis(sizes, "training rows", "log"), Axis(scores, run.metric.title), height=110)
        plot.add("line", curve.rows)
        plot.add("marks", curve.rows)
        before, last = curve.rows[-2:]
        takeaway = (
            f"Going from {count(before.rows)} rows to {count(last.rows)} took the score from "
            f"{show(before.score)} to {show(last.score)}. Each such step tends to buy less."
        )
        yield Pair([Chart("What more rows would buy", takeaway, plot, queries=[curve.sql])])
