"""The models' scores in validation and from the last origin, and how the intervals held."""

from collections.abc import Iterator

from woodduck.reporting.blocks import (
    Cell,
    DataTable,
    Points,
    ReportSection,
    TableColumn,
    figures,
    words,
)
from woodduck.reporting.forecast.facts import ForecastFacts
from woodduck.reporting.rows import ModelRow
from woodduck.reporting.sections.models import blend_shares, mishaps
from woodduck.tasks.metrics import METRICS
from woodduck.wording.formats import count, percent, signed
from woodduck.wording.prose import capitalised, named, names, together


def the_models(run: ForecastFacts) -> ReportSection:
    notes = [*_notes(run), *blend_shares(run), *mishaps(run)]
    return ReportSection("The models", [_scores(run), Points("Worth knowing", notes)])


def _scores(run: ForecastFacts) -> DataTable:
    models, judge = sorted(run.fitted(), key=lambda model: run.loss(model, "cv")), run.judge
    others = [m for m in models if m is not run.chosen and judge is run.metric]
    tied = [m.model for m in others if m.close_to_best]
    ahead = [m.model for m in others if not m.close_to_best and run.loss(m) < run.loss(run.chosen)]

    def column(title: str, metric: str, part: str = "holdout") -> TableColumn:
        show, scores = run.format(metric), [run.score(metric, m, part) for m in models]
        cells = [
            Cell(show(score.value), score.span(show), strong=model is run.chosen)
            if metric == judge.name
            else show(score.value)
            for model, score in zip(models, scores, strict=True)
        ]
        return figures(title, cells)

    def title(model: ModelRow) -> Cell:
        mark = "\xa0≈" if model.model in tied else ""
        return Cell(model.model + mark, model.description, strong=model is run.chosen)

    besides = [name for name in run.scored_besides(run.task.compared_metrics) if name != judge.name]
    biases = [run.score("total_bias", model).value for model in models]
    columns = [
        words("Model", [*map(title, models)]),
        column("Validation", judge.name, "cv"),
        column("Last origin", judge.name),
        *(column(METRICS[name].title, name) for name in besides[:2]),
        figures("Total bias", [signed(bias, lambda v: percent(v, 1)) for bias in biases]),
    ]
    takeaway = together(
        f"{named(run.chosen.model)} was chosen on the earlier origins, by {run.metric.title}."
        if run.score(part="cv").value is not None
        else f"{run.metric.title} is not defined in validation, so the simplest model was kept.",
        tied and f"From the last origin, it can't be told from {names(tied, 3)} (marked\xa0≈).",
        ahead and f"At the last origin, which chooses nothing, it lost to {names(ahead, 3)}.",
    )
    note = "Ranges are 95% intervals. The last columns are from the last origin."
    heading = f"{capitalised(judge.title)} of each model"
    return DataTable(heading, takeaway, columns, queries=[run.scores_sql], note=note, stacked=True)


def _notes(run: ForecastFacts) -> Iterator[str]:
    info, counts, naive = run.info, run.counts, run.naive_score(run.judge.name)
    yield together(
        info.metric_reason,
        naive
        and naive.verdict == "better"
        and "The model and the seasonal naive forecast are compared on the same values, so one can "
        "reliably beat the other though their own intervals overlap.",
    )
    if (coverage := run.score("coverage").value) is not None:
        yield (
            f"Each forecast comes with a {percent(info.interval_level)} interval. From the last "
            f"origin, which did not set their width, these held {percent(coverage, 1)} of what "
            "happened. The forecast's own intervals were then set again, with those errors too."
        )
    if counts.validation_series < counts.holdout_series:
        yield (
            f"Validation used {count(counts.validation_series)} series, and the last origin "
            f"{count(counts.holdout_series)}, so their scores are not of the same series."
        )
