"""The study's own metrics: their SQL, and the chosen model's score by each."""

from collections.abc import Iterator

from woodduck.problem.own_metrics.expression import Expression
from woodduck.reporting.blocks import Block
from woodduck.reporting.run import RunFacts
from woodduck.reporting.sections.method import LINES_PER_STEP, SqlListing
from woodduck.tasks.metric import Metric
from woodduck.wording.prose import counted, together

_GROWTH = {
    "total": "It is a total, so it grows with the number of rows.",
    "other": "It depends on the number of rows.",
}


def own_metrics(run: RunFacts) -> Iterator[Block]:
    for metric in run.own_metrics:
        sql = run.listings.sql(metric.sql).strip()
        on_paper = sql.count("\n") < LINES_PER_STEP
        yield SqlListing(
            f"The metric {metric.name}", _about(run, metric), sql, sql, on_paper=on_paper
        )


def _about(run: RunFacts, metric: Metric) -> str:
    show, score, naive = (
        run.format(metric.name),
        run.score(metric.name),
        run.naive_score(metric.name),
    )
    against = f", against {show(naive.value)} for {naive.guess}" if naive else ""
    is_weighted = run.db.value("select bool_or(weight != 1) from predictions")
    return together(
        f"The study's own metric; {metric.direction}.",
        metric is not run.metric and "It chose nothing.",
        score.value is not None
        and f"On {counted(run.scored_rows, 'holdout row')} the chosen model scores "
        f"{score.stated(show)}{against}.",
        metric.growth and _GROWTH[metric.growth],
        is_weighted
        and not Expression(metric.name, metric.sql).reads("weight")
        and "Each row counts by its weight.",
        metric is run.metric
        and "It chose among the fitted models, each of which was fitted with a built-in loss.",
    )
