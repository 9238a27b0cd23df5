"""The facts of a run that every section needs, read once from the warehouse."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace

from woodduck.reporting.formats import Format
from woodduck.reporting.prose import clipped, named
from woodduck.reporting.scores import Score, score_format
from woodduck.sqltext import load
from woodduck.tasks.metrics import METRICS
from woodduck.warehouse import Database

# A row of a query, whose columns are those of the SQL file or table that it came from.
Row = SimpleNamespace


@dataclass(frozen=True)
class Result:
    """A query's rows, with its text, which the report shows and a reader can run unchanged."""

    sql: str
    rows: list[Row]


class Run:
    def __init__(self, db: Database) -> None:
        self.db = db
        (self.info,) = self.table("run_info")
        self.regression: bool = self.info.task == "regression"
        self.binary: bool = self.info.task == "binary"
        self.target = named(self.info.target)
        self.metric = METRICS[self.info.metric]
        self.models = {row.model: row for row in self.table("models order by position")}
        self.chosen = self.models[self.info.model]
        self.baseline = next((m for m in self.models.values() if m.kind == "baseline"), None)
        self.classes = self.table("target_classes order by class")
        self.scores = self.query("scores")
        self._scores = {
            (row.model, row.part, row.metric): Score(
                row.value, row.low, row.high, row.floored, row.note
            )
            for row in self.scores.rows
        }

    def query(self, name: str, /, **fragments: object) -> Result:
        """Run sql/report/<name>.sql. In it, {chosen} is the chosen model's predictions."""
        sql = load(f"report/{name}", chosen=load("report/chosen"), **fragments)
        return Result(sql, [Row(**record) for record in self.db.records(sql)])

    def table(self, relation: str) -> list[Row]:
        return [Row(**record) for record in self.db.records(f"from {relation}")]

    def score(self, metric: str = "", model: Row | None = None, part: str = "holdout") -> Score:
        """Return a score, by default the chosen model's by the run's metric."""
        key = (model or self.chosen).model, part, metric or self.info.metric
        return self._scores.get(key, Score())

    def baseline_score(self, metric: str = "") -> Score:
        return self.score(metric, self.baseline) if self.baseline else Score()

    def loss(self, model: Row, part: str = "holdout") -> float:
        """Return a number that is lower for a better model, by the run's metric."""
        value = self.score(model=model, part=part).value
        return math.inf if value is None else self.metric.loss(value)

    def format(self, metric: str = "") -> Format:
        """Return the format that every score of a metric is written in."""
        return score_format(METRICS[metric or self.info.metric], self.score(metric).value)

    def fitted(self, *kinds: str) -> list[Row]:
        """Return the models that could be fitted, of the given kinds or of all."""
        models = (model for model in self.models.values() if not model.failure)
        return [model for model in models if not kinds or model.kind in kinds]

    def class_name(self, index: int) -> str:
        return clipped(self.classes[index].name)

    def label(self, name: str, value: str) -> str:
        """Return how a column's or a feature's value reads: by the study's label, if it has one."""
        labels = self.labels.get(name.lower(), {})
        return clipped(labels.get(value, labels.get(value.removesuffix(".0"), value))) or '""'

    @cached_property
    def labels(self) -> dict[str, dict[str, str]]:
        labels: dict[str, dict[str, str]] = defaultdict(dict)
        for row in self.table("value_labels"):
            labels[row.name.lower()][row.value] = row.label
        return dict(labels)

    @cached_property
    def columns(self) -> dict[str, Row]:
        return {row.name: row for row in self.table("columns order by position")}

    @cached_property
    def features(self) -> dict[str, Row]:
        """The features that models read."""
        rows = self.table("feature_columns where kind in ('number', 'category') order by position")
        return {row.feature: row for row in rows}

    @cached_property
    def steps(self) -> list[Row]:
        return self.table("sql_steps where for_features order by position")

    @cached_property
    def wrote_features(self) -> bool:
        """Whether woodduck wrote the features' SQL, and so chose their names."""
        return all(step.generated for step in self.steps)

    @cached_property
    def discovered(self) -> dict[str, str]:
        return {row.feature: row.expression for row in self.table("discovered_features")}

    @cached_property
    def profiles(self) -> dict[str, Row]:
        return {row.name: row for row in self.table("profiles where transform is null")}

    @cached_property
    def findings(self) -> list[Row]:
        return self.table("findings order by position")

    @cached_property
    def importance(self) -> Result:
        return self.query("importance")

    @cached_property
    def drivers(self) -> list[Row]:
        """The columns whose shuffling reliably hurts the chosen model, most important first."""
        rows = self.importance.rows
        return [row for row in rows if row.increase > 0 and (row.low is None or row.low > 0)]

    @cached_property
    def segments(self) -> Result:
        return self.query("segments")

    @cached_property
    def class_scores(self) -> Result:
        return self.query("class_scores")

    @cached_property
    def scored_rows(self) -> int:
        """The holdout's rows; in a large table, those of them that were scored."""
        return int(
            self.db.value("select count(*) from predictions semi join run_info using (model)")
        )
