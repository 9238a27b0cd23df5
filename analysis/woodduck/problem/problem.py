"""A posed problem: the target, the rows that models learn from, and their split."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from woodduck import sources
from woodduck.arrays import Floats, Integers
from woodduck.columns.column import Column
from woodduck.findings import Finding
from woodduck.problem.sample import Sample
from woodduck.problem.target import Target
from woodduck.related.loading import Loaded
from woodduck.related.tables import Relations
from woodduck.settings.study import Study
from woodduck.splits.structure import Split
from woodduck.tasks.metric import Metric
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

    @property
    def task(self) -> Task:
        return self.target.task

    @property
    def metric(self) -> Metric:
        return self.target.metric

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
        spare = {study.target, study.weight, study.exposure, self.split.group_column, *study.drop}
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
            *self.sample.labels(positions), threshold
        )
