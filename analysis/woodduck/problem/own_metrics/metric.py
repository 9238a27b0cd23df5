"""An own metric as a `Metric`, and how it is stored."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from woodduck.arrays import Floats
from woodduck.problem.own_metrics.aggregate import Aggregate, Variant
from woodduck.problem.own_metrics.expression import Expression
from woodduck.tasks.metric import Growth, Metric
from woodduck.tasks.metrics import METRICS
from woodduck.tasks.scoring import Ends, Score, Scorer, loss_interval, plain_interval
from woodduck.tasks.task import Task
from woodduck.warehouse import Database, numbered, stored_task

_MEANINGS = {
    None: "the study's own metric",
    "total": "the study's own metric, a total over the rows scored",
    "other": "the study's own metric, for this number of rows",
}


@dataclass(frozen=True, kw_only=True)
class OwnMetric(Metric):
    aggregate: Aggregate
    # For amounts: the guess that scores best on the training rows; with an exposure, a rate.
    constant: float | None = None

    def losses(self, rows: Scorer, variants: Sequence[Variant]) -> Floats:
        """Many at once, without intervals. One that is not defined is the worst."""
        values = self.aggregate.each(rows, variants)
        return np.where(np.isfinite(values), values * self.as_loss(1), np.inf)

    @property
    def definition(self) -> str:
        return f"{self.aggregate.expression.text}, {self.direction}"


def own_metric(
    aggregate: Aggregate, task: Task, better: str, growth: Growth, constant: float | None = None
) -> OwnMetric:
    def value(rows: Scorer, predicted: Floats) -> Floats:
        variant = predicted.reshape(len(predicted), -1), rows.threshold
        values = aggregate.resampled(rows, variant)
        # A resample may have more or fewer rows, which is no doubt about the model.
        values = values * rows.total[0] / rows.total if growth == "total" else values
        return np.where(np.isfinite(values), values, np.nan)

    expression = aggregate.expression
    calls = expression.reads("predicted")
    return OwnMetric(
        name=expression.name,
        title=expression.name.replace("_", " "),
        meaning=f"{_MEANINGS[growth]}; {better} is better",
        value=value,
        judges="amounts" if not task.classifies else "calls" if calls else "probabilities",
        lower_is_better=better == "lower",
        interval=partial(_interval, 1 if better == "lower" else -1),
        in_target_units=True,
        sql=expression.sql,
        growth=growth,
        takes_weights=aggregate.by_sums or expression.reads("weight"),
        aggregate=aggregate,
        constant=constant,
    )


def _interval(sign: int, score: Score, earlier: Sequence[Score], expected: float) -> Ends:
    """What is a loss in every resample and period is taken to be one, which can't pass 0."""
    losses = [one.map(lambda values: sign * values) for one in (score, *earlier)]
    if not all(one.row_interval[0] > 0 for one in losses):
        return plain_interval(score, earlier, expected)
    low, high = sorted(sign * end for end in loss_interval(losses[0], losses[1:], expected))
    return low, high


def store_own_metrics(db: Database, metrics: Iterable[OwnMetric]) -> None:
    records = (
        {"name": m.name, "sql": m.sql, "better": "lower" if m.lower_is_better else "higher"}
        | {"growth": m.growth, "by_sums": m.aggregate.by_sums, "best_constant": m.constant}
        for m in metrics
    )
    db.insert("own_metrics", numbered(records))


def stored_metrics(db: Database, task: Task | None = None) -> dict[str, Metric]:
    """Every metric that a stored run knows, by name. Its own read the rows of its source.

    `task` is for the predictions of another run, whose classes may be others.
    """
    metrics, task = dict(METRICS), task or stored_task(db)
    target = db.value("select target from run_info")
    for row in db.records("from own_metrics order by position"):
        expression = Expression(row["name"], row["sql"])
        expression.refuse_unsound()
        aggregate = Aggregate(db, expression, task, target, by_sums=row["by_sums"])
        facts = row["better"], row["growth"], row["best_constant"]
        metrics[row["name"]] = own_metric(aggregate, task, *facts)
    return metrics


def stored_metric(db: Database, task: Task | None = None) -> Metric:
    """The one that chose the model. Give it a scorer that has `row_ids`."""
    return stored_metrics(db, task)[db.value("select metric from run_info")]
