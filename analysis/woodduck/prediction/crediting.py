"""Credit predictions to the user's own columns. `explain` and the reasons both start here."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from woodduck.arrays import Floats, Integers
from woodduck.features.encoding import read_matrix
from woodduck.features.lookups import credited_names
from woodduck.prediction.contributions import Contributions, saabas_contributions
from woodduck.prediction.predictor import Classes, Predictor

# Enough training rows to settle the mean of a linear term.
_USUAL_ROWS = 5_000


@dataclass(frozen=True)
class Credit:
    predictor: Predictor
    # Who gets the credit: input columns, and then the features from other tables.
    names: list[str]
    # The name of each feature from another table.
    looked_up: dict[str, str]
    # One row per input of the models, with each name's part of it.
    sharing: Floats
    usual: Floats

    @classmethod
    def of(cls, predictor: Predictor) -> Self:
        """The columns that a feature is made from share it equally. One from a table keeps it."""
        db, looked_up = predictor.db, credited_names(predictor.db)
        sources = dict(db.rows("select feature, sources from feature_columns"))
        keys = {column for feature in looked_up for column in sources[feature]}
        keys |= set(predictor.relations.required)
        sources |= {feature: [name] for feature, name in looked_up.items()}
        credited = [sources[read.feature] for read in predictor.inputs]
        keys -= {name for names in credited for name in names}
        names = [*(name for name in predictor.required if name not in keys), *looked_up.values()]
        behind = np.array([[name in own for name in names] for own in credited], dtype=float)
        sharing = behind / np.maximum(behind.sum(axis=1, keepdims=True), 1)

        count = db.value("select count(*) from features")
        stored = predictor.runner.with_offsets(db.home)
        sample = f"(select * from {stored} where hash(_row) % {1 + count // _USUAL_ROWS} = 0)"
        return cls(predictor, names, looked_up, sharing, read_matrix(db, sample, predictor.inputs))

    def classes(self, matrix: Floats) -> Integers | None:
        """The class that each row is explained for: the positive one, or else the predicted one."""
        if not isinstance(outcome := self.predictor.outcome, Classes):
            return None
        if len(outcome.labels) == 2:
            return np.ones(len(matrix), int)
        return self.predictor.answer(matrix)[:, 0].astype(int)

    def contributions(
        self, matrix: Floats, classes: Integers | None
    ) -> tuple[Contributions, Floats]:
        """Return them by input, and by name."""
        models, name = self.predictor.models, self.predictor.name
        found = saabas_contributions(models, name, matrix, self.usual, classes)
        return found, found.by_input @ self.sharing
