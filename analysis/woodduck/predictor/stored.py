"""A finished run's features and model, loaded from its warehouse. It learns nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from woodduck.errors import WoodduckError, did_you_mean
from woodduck.estimators import storage
from woodduck.estimators.inputs import Floats, Input
from woodduck.estimators.model import Blend, Model, predict_all
from woodduck.features.runner import WAREHOUSE, Learned, StepRunner
from woodduck.features.steps import parse_steps
from woodduck.predictor.encoding import read_matrix
from woodduck.warehouse import Database


@dataclass(frozen=True)
class Predictor:
    name: str
    runner: StepRunner
    inputs: Sequence[Input]
    # The named model, with its members if it is a blend.
    models: Mapping[str, Model | Blend]

    @classmethod
    def load(cls, db: Database, model: str | None = None) -> Self:
        [(target, chosen)] = db.rows("select target, model from run_info")
        name = model or chosen
        known = db.values("select model from models where failure is null order by position")
        if name not in known:
            raise WoodduckError(
                f"This run has no model named {name!r}.{did_you_mean(name, known)} "
                f"Its models are: {', '.join(known)}."
            )
        steps = parse_steps(dict(db.rows("select name, sql from sql_steps")), target=target)
        inputs = storage.load_inputs(db)
        runner = StepRunner(db, steps, target=target)
        return cls(name, runner, inputs, storage.load_models(db, name, inputs))

    def matrix(self, rows: str) -> Floats:
        """`rows` is a SELECT of `_row` and the source's columns, without the target."""
        features = self.runner.apply(Learned((WAREHOUSE,)), rows)
        return read_matrix(self.runner.db, features, self.inputs)

    def predict(self, matrix: Floats) -> Floats:
        return predict_all(self.models, matrix, [self.name])[self.name]
