"""The facts of a run that every section needs, read once from the warehouse.

What comes from here is fit to send: stored sentences and SQL arrive masked. A value from the data
arrives as it is stored, and must go through `label` or `class_name` before it is shown.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, TypeVar

from woodduck.models.candidates import WITHOUT_SUSPECTS
from woodduck.problem.own_metrics.metric import stored_metrics
from woodduck.reporting.blocks import Block
from woodduck.reporting.privacy.guard import RARE_VALUE, Guard
from woodduck.reporting.privacy.listings import Listings
from woodduck.reporting.privacy.sentences import MASKED, masked_sentences
from woodduck.reporting.privacy.shown_tables import ShownTables
from woodduck.reporting.rows import (
    ClassRow,
    ClassScore,
    ColumnRow,
    Estimate,
    FeatureRow,
    FindingRow,
    ImportanceRow,
    ModelRow,
    NaiveScore,
    ProfileRow,
    Row,
    RunInfo,
    SegmentRow,
    typed,
)
from woodduck.sqltext import load
from woodduck.tasks.metric import Metric
from woodduck.warehouse import Database, stored_task
from woodduck.warehouse.database import MAIN
from woodduck.wording.formats import Format
from woodduck.wording.prose import clipped, named

# How the warehouse's columns of sentences are named.
_SENTENCES = ("message", "reason", "change", "failure")
Found = TypeVar("Found")


@dataclass(frozen=True)
class Result(Generic[Row]):
    """A query's rows, with its text, which the report shows and a reader can run unchanged."""

    sql: str
    rows: list[Row]


class RunFacts:
    def __init__(
        self, db: Database, *, masked: bool = True, first: "RunFacts | None" = None
    ) -> None:
        """`masked=False` is for words that go to the data's holder, and into no report.

        Of several targets, each has its own facts, and the others join those of the `first`.
        """
        self.db, self.home, self._masked = db, db.home, masked
        self.targets: list[RunFacts] = first.targets if first else []
        self.targets.append(self)
        self.guard: Guard = Guard(db, first.guard.masks.aliases if first else None)
        self.relations = self.guard.relations
        self._shown_tables = ShownTables(self.guard)
        # Nothing that is shown may rest on fewer rows than this.
        self.fewest_rows = self.guard.fewest_rows if masked else 1
        (self.info,) = self.table(RunInfo, "run_info")
        if self.info.time_column and self.is_masked(self.info.time_column):
            self.info = self.info._replace(holdout_from=MASKED)
        self.task = stored_task(db)
        self.target = named(self.info.target)
        self.metrics = stored_metrics(db)
        self.metric = self.metrics[self.info.metric]
        self.own_metrics = [metric for metric in self.metrics.values() if metric.sql]
        self.models = {row.model: row for row in self.table(ModelRow, "models order by position")}
        self.chosen = self.models[self.info.model]
        self.baseline = next((m for m in self.models.values() if m.kind == "baseline"), None)
        self.classes = list(self._classes())
        # The positive class as a sentence names it, if the task has one.
        self.positive = "" if self.task.positive is None else named(self.class_name(1))
        self._naive_scores = {row.metric: row for row in self.table(NaiveScore, "naive_scores")}
        self.scores_sql = load("report/scores")
        self._scores = {row[:3]: Estimate(*row[3:]) for row in db.rows(self.scores_sql)}
        # For amounts in the target's units, or for shares of the rows.
        self.plain_format = self.format(self.task.plain_metric.name)

    @property
    def alone(self) -> bool:
        """Whether the report is of this target only."""
        return len(self.targets) == 1

    def each(self, read: Callable[["RunFacts"], Found]) -> dict[str, Found]:
        """Read something of every target, by name, with the database turned to its tables."""
        found = {}
        for run in self.targets:
            with self.db.using(run.home):
                found[run.info.target] = read(run)
        return found

    def from_anywhere(self, sql: str) -> str:
        """Return a query of this target's tables as a reader would have to write it."""
        return sql if self.home == MAIN else f"use {self.home.split('.')[-1]};\n{sql}"

    def details(self, blocks: Iterable[Block]) -> list[Block]:
        """Leave blocks out of the PDF, if it has other targets to tell of."""
        return [block if self.alone else replace(block, on_paper=False) for block in blocks]

    def query(self, kind: type[Row], name: str, /, **fragments: object) -> Result[Row]:
        """Run sql/report/<name>.sql. In it, {chosen} is the chosen model's predictions."""
        chosen = load("report/chosen")
        sql = load(f"report/{name}", chosen=chosen, fewest=self.fewest_rows, **fragments)
        return Result(self._reworded(sql), self._rows(kind, sql))

    def table(self, kind: type[Row], relation: str) -> list[Row]:
        return self._rows(kind, f"from {relation}")

    def _rows(self, kind: type[Row], sql: str) -> list[Row]:
        records = self.db.records(self._shown_tables.narrowed(sql))
        return [typed(kind, self._fit_to_send(record)) for record in records]

    def _fit_to_send(self, record: dict[str, Any]) -> dict[str, Any]:
        """Mask its sentences, by the columns that it says it is about."""
        if self.guard.named_levels.levels:
            record = {key: self._reworded(value) for key, value in record.items()}
        about = record.get("columns") or [record.get("name")]
        for key, text in record.items():
            if isinstance(text, str) and key.endswith(_SENTENCES):
                known = [name for name in about if name in self.guard.columns]
                record[key] = masked_sentences(self.guard, text, known)
        # A named tuple's field can't be called _row.
        return record | {"row": record.get("_row")}

    def _reworded(self, value: Any) -> Any:
        """Mask the levels that features are called by."""
        if isinstance(value, list):
            return [self._reworded(item) for item in value]
        is_text = self._masked and isinstance(value, str)
        return self.guard.named_levels.shown(value) if is_text else value

    def _classes(self) -> Iterator[ClassRow]:
        for number, row in enumerate(self.table(ClassRow, "target_classes order by class"), 1):
            stand_in = self._stand_in(self.info.target, row.label)
            yield row._replace(
                name=f"rare class {number}" if stand_in == RARE_VALUE else stand_in or row.name
            )

    def score(
        self, metric: str = "", model: ModelRow | None = None, part: str = "holdout"
    ) -> Estimate:
        """Return a score, by default the chosen model's by the run's metric."""
        key = (model or self.chosen).model, part, metric or self.info.metric
        return self._scores.get(key, Estimate())

    def scored_besides(self, metrics: Sequence[Metric]) -> list[str]:
        """Return the names of those that have a score, other than the run's own."""
        names = (metric.name for metric in metrics if metric is not self.metric)
        return [name for name in names if self.score(name).value is not None]

    def naive_score(self, metric: str = "") -> NaiveScore | None:
        """Return the best naive guess by a metric, by default the run's: its baseline."""
        return self._naive_scores.get(metric or self.info.metric)

    def loss(self, model: ModelRow, part: str = "holdout") -> float:
        """Return a number that is lower for a better model, by the run's metric."""
        value = self.score(model=model, part=part).value
        return math.inf if value is None else self.metric.as_loss(value)

    def format(self, metric: str = "") -> Format:
        """Return the format that every score of a metric is written in."""
        return self.metrics[metric or self.info.metric].format(self.score(metric).value)

    def fitted(self, *kinds: str) -> list[ModelRow]:
        """Return the run's own candidates that could be fitted, of the given kinds or of all."""
        models = (m for m in self.models.values() if not m.model.endswith(WITHOUT_SUSPECTS))
        return [m for m in models if not m.failure and (not kinds or m.kind in kinds)]

    def class_name(self, index: int) -> str:
        return clipped(self.classes[index].name)

    def of_class(self, name: str | None) -> str:
        """Words that follow "rows", given a class's name as it is shown."""
        return f"marked {name}" if name == self.target else f"where {self.target} is {name}"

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
        if (first := self.targets[0]) is not self:
            return first.listings
        with self.db.using(self.home):
            return Listings(self.guard)

    @cached_property
    def labels(self) -> dict[str, dict[str, str]]:
        labels: dict[str, dict[str, str]] = defaultdict(dict)
        for name, value, label in self.db.rows("select name, value, label from value_labels"):
            if not self.is_masked(name):
                labels[name.lower()][value] = label
        return dict(labels)

    @cached_property
    def columns(self) -> dict[str, ColumnRow]:
        return {row.name: row for row in self.table(ColumnRow, "columns order by position")}

    @cached_property
    def features(self) -> dict[str, FeatureRow]:
        """The features that models read."""
        read = "feature_columns where kind in ('number', 'category') order by position"
        return {row.feature: row for row in self.table(FeatureRow, read)}

    @cached_property
    def profiles(self) -> dict[str, ProfileRow]:
        return {row.name: row for row in self.table(ProfileRow, "profiles where transform is null")}

    @cached_property
    def findings(self) -> list[FindingRow]:
        return self.table(FindingRow, "findings order by position")

    @cached_property
    def importance(self) -> Result[ImportanceRow]:
        return self.query(ImportanceRow, "importance")

    @cached_property
    def drivers(self) -> list[ImportanceRow]:
        """The columns whose shuffling reliably hurts the chosen model, most important first."""
        rows = self.importance.rows
        return [row for row in rows if row.increase > 0 and (row.low is None or row.low > 0)]

    @cached_property
    def segments(self) -> Result[SegmentRow]:
        return self.query(SegmentRow, "segments")

    @cached_property
    def class_scores(self) -> Result[ClassScore]:
        return self.query(ClassScore, "class_scores")

    @cached_property
    def scored_rows(self) -> int:
        """The holdout's rows; in a large table, those of them that were scored."""
        scored = "select count(*) from predictions semi join run_info using (model)"
        return int(self.db.value(scored))
