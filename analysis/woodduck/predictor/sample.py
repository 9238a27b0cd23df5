"""The labelled rows that models are fitted and scored on, and features made from parts of them."""

from dataclasses import dataclass

import numpy as np

from woodduck.estimators.inputs import Array, Floats, Integers, Rows
from woodduck.features.runner import WAREHOUSE, Learned, StepRunner
from woodduck.features.steps import SOURCE
from woodduck.splits import Structure
from woodduck.sqltext import identifier
from woodduck.warehouse import Database

SAMPLE = "memory.main.sample"
CROSS_FITTED = "memory.main.cross_fitted"
_CROSS_FIT_FOLDS = {"random": 5, "group": 5, "time": 10}


@dataclass(frozen=True)
class Sample:
    """The rows of the table SAMPLE, known everywhere else by their positions here."""

    row_ids: Integers
    # The target, or the number of each row's class.
    target: Floats
    weight: Floats | None

    def rows(self, matrix: Floats, positions: Array) -> Rows:
        weight = None if self.weight is None else self.weight[positions]
        return Rows(matrix, self.target[positions], weight)

    def subset(self, db: Database, name: str, positions: Array) -> str:
        """List some rows in a scratch table of `_row`, and return its name."""
        table = f"memory.main.{name}"
        with db.registered("subset_rows", {"_row": self.row_ids[positions]}) as listed:
            db.run(f"create or replace table {table} as from {listed}")
        return table


class FeatureMaker:
    """Learns from some rows of the sample, and makes features for others."""

    def __init__(
        self, runner: StepRunner, sample: Sample, structure: Structure, *, whole_batch: bool
    ) -> None:
        self.runner = runner
        self.sample = sample
        self.whole_batch = whole_batch
        self._db = runner.db
        self._structure = structure
        self._target = identifier(runner.target)
        self.every_row = f"select * exclude ({self._target}) from {WAREHOUSE}.{SOURCE}"

    @property
    def learns(self) -> bool:
        return any(step.learns for step in self.runner.steps)

    @property
    def cross_fits(self) -> bool:
        return bool(self.runner.cross_fitted)

    def rows_sql(self, positions: Array) -> str:
        """A SELECT of these rows without their target. It holds until the next call."""
        subset = self.sample.subset(self._db, "given_rows", positions)
        return f"select * exclude ({self._target}) from {SAMPLE} semi join {subset} using (_row)"

    def learn(self, schema: str, positions: Array, keeping: Learned | None = None) -> Learned:
        rows = self.rows_sql(positions)
        subset = self.sample.subset(self._db, "training_rows", positions)
        labels = f"select _row, {self._target} from {SAMPLE} semi join {subset} using (_row)"
        rows = self.every_row if self.whole_batch else rows
        return self.runner.learn(schema, rows=rows, labels=labels, keeping=keeping)

    def features(self, learned: Learned, rows: str) -> str:
        """Return a relation of these rows' features. It holds until the next call."""
        if not self.whole_batch:
            return self.runner.apply(learned, rows)
        others = f"{self.every_row} anti join ({rows}) using (_row)"
        features = self.runner.apply(learned, f"({rows}) union all ({others}) order by _row")
        return f"(select * from {features} semi join ({rows}) using (_row))"

    def training_features(self, learned: Learned, positions: Array) -> str:
        """Like `features` for the rows that were learned from, but no row sees its own label."""
        if not self.cross_fits:
            return self.features(learned, self.rows_sql(positions))
        structure = self._structure.take(positions)
        folds = structure.folds(_CROSS_FIT_FOLDS[structure.kind])
        for fold in np.unique(folds):
            others = positions[structure.trains_for(folds, fold)]
            without = self.learn("memory.cross_fit", others, keeping=learned)
            features = self.features(without, self.rows_sql(positions[folds == fold]))
            start = (
                f"create or replace table {CROSS_FITTED} as"
                if fold == 0
                else f"insert into {CROSS_FITTED}"
            )
            self._db.run(f"{start} select * from {features}")
        return CROSS_FITTED
