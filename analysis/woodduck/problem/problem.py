"""A posed problem: the target, the rows that models learn from, and their split."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from woodduck import sources
from woodduck.arrays import Floats, Integers
from woodduck.columns.column import Column
from woodduck.findings import Finding
from woodduck.problem.own_metrics.metric import OwnMetric
from woodduck.problem.sample import Sample
from woodduck.problem.target import Target
from woodduck.related.loading import Loaded
from woodduck.related.tables import Relations
from woodduck.settings.study import Study
from woodduck.splits.structure import Split
from woodduck.tasks.metric import Metric
from woodduck.tasks.metrics.amounts import MAE
from woodduck.tasks.scale import MEDIAN
from woodduck.tasks.scoring import Scorer
from woodduck.tasks.task import Task


@dataclass(frozen=True)
class Problem:
    # With every column's name as the table spells it.
    study: Study
    reading: sources.Reading
    related: Loaded
    target: Target
    sample: Sample
    # The sample's columns, but for the target, in the order of their names.
    columns: list[Column]
    split: Split
    findings: list[Finding]
    # The `_row` from which source holds the rows of --test.
    first_test_row: int
    # The rows of --predict.
    new_rows: sources.NewRows | None
    # If there are several targets: each, with its value in each row of this sample, or NaN.
    several: Mapping[str, tuple[Target, Floats]] = field(default_factory=dict)
    # Those of the study's own metrics that can judge this target.
    own_metrics: tuple[OwnMetric, ...] = ()

    def where_labelled(self) -> "Problem":
        """Leave out the rows that have only other targets."""
        if (has := ~np.isnan(self.sample.target)).all():
            return self
        return replace(
            self,
            sample=self.sample.take(has),
            columns=[column.take(has) for column in self.columns],
            split=self.split.take(has),
            several={name: (one, values[has]) for name, (one, values) in self.several.items()},
        )

    @property
    def of_its_kind(self) -> dict[str, Floats]:
        """The targets that one tree can serve with this one, if there are others."""
        alike = {
            name: values
            for name, (one, values) in self.several.items()
            if one.task.classifies == self.task.classifies and not one.facts.has_exposure
        }
        return alike if len(alike) > 1 and self.target.name in alike else {}

    def joint_outcome(self, positions: Integers) -> Floats:
        """Like `outcome`, with every target's columns on one scale."""
        parts = [one.outcome(values[positions]) for one, values in self.several.values()]
        if not parts:
            return self.outcome(positions)
        return np.hstack([part / (np.linalg.norm(part) or 1.0) for part in parts])

    @property
    def task(self) -> Task:
        return self.target.task

    @property
    def metric(self) -> Metric:
        return self.target.metric

    @property
    def error_metric(self) -> Metric:
        """A metric of which ratios make sense."""
        metric = self.built_in_metric
        return metric if metric.lower_is_better else self.task.plain_loss

    @property
    def built_in_metric(self) -> Metric:
        """The metric; or for a study's own, which workers can't run, the loss that they fit."""
        if not self.metric.sql:
            return self.metric
        return MAE if self.metric.best_constant == MEDIAN else self.task.plain_loss

    @property
    def metric_sets_threshold(self) -> bool:
        is_set = self.study.threshold or self.study.mistake_costs
        is_free = self.task.positive is not None and not is_set
        return is_free and bool(self.metric.sql) and self.metric.judges == "calls"

    @property
    def relations(self) -> Relations:
        return self.related.relations

    @property
    def is_sampled(self) -> bool:
        return len(self.sample.row_ids) < self.target.rows

    @property
    def lacking(self) -> list[str]:
        """The columns that can't be used, as the rows to predict don't have them."""
        if not self.new_rows:
            return []
        study = self.study
        spare = {
            *study.all_targets,
            study.weight,
            study.exposure,
            self.split.group_column,
            *study.drop,
        }
        spare |= self.new_rows.typed.keys()
        return [name for name in self.reading.types if name not in spare]

    def in_file_order(self, names: Collection[str]) -> list[str]:
        """For showing. What isn't an input column comes last."""
        places = {name: place for place, name in enumerate(self.reading.types)}
        return sorted(names, key=lambda name: places.get(name, len(places)))

    def required(self, sources: Iterable[str]) -> list[str]:
        """What new rows need, for features that are made from these columns."""
        needed = {*sources, *self.relations.required}
        return [name for name in self.reading.types if name in needed]

    def outcome(self, positions: Integers) -> Floats:
        return self.target.outcome(self.sample.target[positions])

    def scorer(self, positions: Integers, threshold: float | None) -> Scorer:
        return self.split.structure.take(positions).scorer(
            *self.sample.labels(positions), threshold, self.sample.row_ids[positions]
        )
