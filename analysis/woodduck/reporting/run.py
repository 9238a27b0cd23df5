"""The facts of a run that every section needs, read once from the warehouse.

What comes from here is fit to send: stored sentences and SQL arrive masked. A value from the data
arrives as it is stored, and must go through `label` or `class_name` before it is shown.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any

from woodduck.models.candidates import WITHOUT_SUSPECTS
from woodduck.reporting.privacy.guard import RARE_VALUE, Guard
from woodduck.reporting.privacy.listings import Listings
from woodduck.reporting.privacy.sentences import MASKED, masked_sentences
from woodduck.reporting.privacy.shown_tables import ShownTables
from woodduck.reporting.scores import Score
from woodduck.sqltext import load
from woodduck.tasks.metrics import METRICS
from woodduck.warehouse import Database
from woodduck.wording.formats import Format
from woodduck.wording.prose import clipped, named

# A row of a query, whose columns are those of the SQL file or table that it came from.
Row = SimpleNamespace
# How the warehouse's columns of sentences are named.
_SENTENCES = ("message", "reason", "change", "failure")


@dataclass(frozen=True)
class Result:
    """A query's rows, with its text, which the report shows and a reader can run unchanged."""

    sql: str
    rows: list[Row]


class Run:
    def __init__(self, db: Database, *, masked: bool = True) -> None:
        """`masked=False` is for words that go to the data's holder, and into no report."""
        self.db, self._masked = db, masked
        (info,) = db.records("from run_info")
        self.guard = Guard(db)
        self._shown_tables = ShownTables(self.guard)
        # Nothing that is shown may rest on fewer rows than this.
        self.fewest_rows = self.guard.fewest_rows if masked else 1
        self.info = self._row(info)
        if self.info.time_column and self.is_masked(self.info.time_column):
            self.info.train_until = self.info.holdout_from = MASKED
        self.regression: bool = self.info.task == "regression"
        self.binary: bool = self.info.task == "binary"
        self.target = named(self.info.target)
        self.metric = METRICS[self.info.metric]
        self.models = {row.model: row for row in self.table("models order by position")}
        self.chosen = self.models[self.info.model]
        self.baseline = next((m for m in self.models.values() if m.kind == "baseline"), None)
        self.classes = self._classes()
        self._naive_scores = {row.metric: row for row in self.table("naive_scores")}
        self.scores = self.query("scores")
        self._scores = {
            (row.model, row.part, row.metric): Score(
                row.value, row.low, row.high, row.floored, row.note
            )
            for row in self.scores.rows
        }

    def query(self, name: str, /, **fragments: object) -> Result:
        """Run sql/report/<name>.sql. In it, {chosen} is the chosen model's predictions."""
        chosen = load("report/chosen")
        sql = load(f"report/{name}", chosen=chosen, fewest=self.fewest_rows, **fragments)
        return Result(sql, self._rows(sql))

    def table(self, relation: str) -> list[Row]:
        return self._rows(f"from {relation}")

    def _rows(self, sql: str) -> list[Row]:
        return [self._row(record) for record in self.db.records(self._shown_tables.narrowed(sql))]

    def _row(self, record: dict[str, Any]) -> Row:
        """Mask its sentences, by the columns that it says it is about."""
        about = record.get("columns") or [record.get("name")]
        for key, text in record.items():
            if isinstance(text, str) and key.endswith(_SENTENCES):
                known = [name for name in about if name in self.guard.columns]
                record[key] = masked_sentences(self.guard, text, known)
        return Row(**record)

    def _classes(self) -> list[Row]:
        classes = self.table("target_classes order by class")
        for number, row in enumerate(classes, start=1):
            stand_in = self._stand_in(self.info.target, row.label)
            row.name = f"rare class {number}" if stand_in == RARE_VALUE else stand_in or row.name
        return classes

    def score(self, metric: str = "", model: Row | None = None, part: str = "holdout") -> Score:
        """Return a score, by default the chosen model's by the run's metric."""
        key = (model or self.chosen).model, part, metric or self.info.metric
        return self._scores.get(key, Score())

    def naive_score(self, metric: str = "") -> Row | None:
        """Return the best naive guess by a metric, by default the run's: its baseline."""
        return self._naive_scores.get(metric or self.info.metric)

    def loss(self, model: Row, part: str = "holdout") -> float:
        """Return a number that is lower for a better model, by the run's metric."""
        value = self.score(model=model, part=part).value
        return math.inf if value is None else self.metric.as_loss(value)

    def format(self, metric: str = "") -> Format:
        """Return the format that every score of a metric is written in."""
        return METRICS[metric or self.info.metric].format(self.score(metric).value)

    def fitted(self, *kinds: str) -> list[Row]:
        """Return the run's own candidates that could be fitted, of the given kinds or of all."""
        models = (m for m in self.models.values() if not m.model.endswith(WITHOUT_SUSPECTS))
        return [m for m in models if not m.failure and (not kinds or m.kind in kinds)]

    def class_name(self, index: int) -> str:
        return clipped(self.classes[index].name)

    def label(self, name: str, value: str) -> str:
        """Return how a value of a column or a feature reads, or a word of a text column.

        That is an alias if it is personal, and else the study's label if it has one.
        """
        return clipped(self._stand_in(name, value) or self.own_label(name, value))

    def own_label(self, name: str, value: str) -> str:
        """Like `label`, but never masked: for a row that the user asked to see."""
        labels = self.labels.get(name.lower(), {})
        return clipped(labels.get(value, labels.get(value.removesuffix(".0"), value))) or '""'

    def is_masked(self, name: str) -> bool:
        """Whether no value of a column or a feature may be shown, be it a level or a number."""
        return self._masked and self.guard.covers(name)

    def _stand_in(self, name: str, value: str) -> str | None:
        return self.guard.stand_in(name, value) if self._masked else None

    @cached_property
    def listings(self) -> Listings:
        return Listings(self.guard)

    @cached_property
    def labels(self) -> dict[str, dict[str, str]]:
        labels: dict[str, dict[str, str]] = defaultdict(dict)
        for row in self.table("value_labels"):
            if not self.is_masked(row.name):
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
        steps = self.table("sql_steps where for_features order by position")
        for step in steps:
            step.sql = self.listings.sql(step.sql)
        return steps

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
