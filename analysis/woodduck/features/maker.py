"""Make features for parts of the sample, cross-fitted where steps learn from the target."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

import numpy as np

from woodduck.arrays import Array, Floats
from woodduck.columns.column import SAMPLE
from woodduck.features.encoding import read_matrix
from woodduck.features.runner import Learned, StepRunner
from woodduck.features.steps import SOURCE
from woodduck.features.text.scoring import Text, with_scores
from woodduck.models.inputs import Input
from woodduck.problem.sample import Sample
from woodduck.splits.structure import Structure
from woodduck.sqltext import identifiers
from woodduck.warehouse import Database
from woodduck.warehouse.database import MAIN

CROSS_FIT_FOLDS = {"random": 5, "group": 5, "time": 10}


@dataclass(frozen=True)
class TextScores:
    """A training row is scored by weights that it took no part in; any other, by training's."""

    texts: Sequence[Text]
    # Tables: training's weights, and the scores of its own rows.
    weights: str
    cross_fitted: str
    # Stores the weights that all rows gave.
    store: Callable[[], None]


@dataclass(frozen=True)
class FeatureMaker:
    """Learns from some rows of the sample, and makes features for others."""

    runner: StepRunner
    sample: Sample
    structure: Structure
    whole_batch: bool
    texts: TextScores | None = None

    @property
    def db(self) -> Database:
        return self.runner.db

    @property
    def every_row(self) -> str:
        return f"select * exclude ({identifiers(self.runner.targets)}) from {MAIN}.{SOURCE}"

    @property
    def learns(self) -> bool:
        return any(step.learns for step in self.runner.steps)

    @contextmanager
    def selecting(self, positions: Array) -> Iterator[str]:
        """Yield a SELECT of these rows, without their target."""
        with self.sample.listing(self.db, positions) as listed:
            yield self._from_sample(f"* exclude ({identifiers(self.runner.targets)})", listed)

    def learn(self, schema: str, positions: Array, keeping: Learned = ()) -> Learned:
        target = identifiers(self.runner.targets)
        with self.sample.listing(self.db, positions) as listed:
            labels = self._from_sample(f"_row, {target}", listed)
            rows = self._from_sample(f"* exclude ({target})", listed)
            rows = self.every_row if self.whole_batch else rows
            return self.runner.learn(schema, rows=rows, labels=labels, keeping=keeping)

    @contextmanager
    def features(self, learned: Learned, rows: str | Array) -> Iterator[str]:
        """Yield a relation of the features of some rows: a SELECT, or positions in the sample."""
        with self._unscored(learned, rows) as features:
            yield self.with_scores(features)

    @contextmanager
    def _unscored(self, learned: Learned, rows: str | Array) -> Iterator[str]:
        with nullcontext(rows) if isinstance(rows, str) else self.selecting(rows) as given:
            if not self.whole_batch:
                yield self.runner.apply(learned, given)
                return
            others = f"{self.every_row} anti join ({given}) using (_row)"
            features = self.runner.apply(learned, f"({given}) union all ({others}) order by _row")
            yield f"(select * from {features} semi join ({given}) using (_row))"

    def add_scores(self, table: str) -> None:
        if self.texts:
            self.db.run(f"create or replace table {table} as from {self.with_scores(table)}")

    def with_scores(self, features: str) -> str:
        if not (own := self.texts):
            return features
        return with_scores(self.db, own.texts, features, own.weights, own.cross_fitted)

    def matrix(self, learned: Learned, rows: str | Array, inputs: Sequence[Input]) -> Floats:
        with self.features(learned, rows) as features:
            return read_matrix(self.db, features, inputs)

    def training_features(self, learned: Learned, positions: Array, table: str) -> None:
        """Make a table of the features of the rows that were learned from.

        Steps that see the target are cross-fitted, so that no row sees its own label.
        """
        folds, structure = np.zeros(len(positions), np.int64), self.structure.take(positions)
        if self.runner.cross_fitted:
            folds = structure.folds(CROSS_FIT_FOLDS[structure.kind])
        start = f"create or replace table {table} as"
        for fold in np.unique(folds):
            without = learned
            if self.runner.cross_fitted:
                others = positions[structure.trains_for(folds, fold)]
                without = self.learn("memory.cross_fit", others, keeping=learned)
            with self._unscored(without, positions[folds == fold]) as features:
                self.db.run(f"{start} select * from {features}")
            start = f"insert into {table}"
        self.add_scores(table)

    def _from_sample(self, items: str, listed: str) -> str:
        return f"select {items} from {SAMPLE} semi join {listed} using (_row)"
