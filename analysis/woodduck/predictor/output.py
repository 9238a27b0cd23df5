"""Predict new rows, and write them out with their answers."""

from pathlib import Path

import numpy as np

from woodduck.estimators import storage
from woodduck.findings import Finding
from woodduck.predictor.answers import Interval, classes_of
from woodduck.predictor.stored import Predictor
from woodduck.sources import NewRows
from woodduck.sqltext import identifier, identifiers, literal
from woodduck.warehouse import Database


def write_predictions(db: Database, rows: NewRows, file: Path) -> list[Finding]:
    predictor = Predictor.load(db)
    items = [
        f"{rows.typed[name] if name in rows.typed else f'null::{kind}'} as {identifier(name)}"
        for name, kind in db.rows(
            "select name, type from columns where role != 'target' order by position"
        )
    ]
    matrix = predictor.matrix(f"select _row, {', '.join(items)} from {rows.relation}")
    predicted = predictor.predict(matrix)
    labels = db.values("select label from target_classes order by class")
    if labels:
        chosen = classes_of(predicted, db.value("select threshold from run_info"))
        answers = {"prediction": np.array(labels, dtype=object)[chosen]}
        answers |= {
            f"probability_{label}": predicted[:, k].copy() for k, label in enumerate(labels)
        }
    else:
        [ends] = db.rows(
            "select interval_low, interval_high, interval_transform, interval_lowest from models where model = $name",
            name=predictor.name,
        )
        size = storage.load_error_size(db, predictor.inputs).predict(matrix)[:, 0]
        low, high = Interval(*ends).ends(predicted[:, 0], size)
        answers = {"prediction": predicted[:, 0], "prediction_low": low, "prediction_high": high}
    with db.registered("answers", {"_row": np.arange(len(matrix)), **answers}):
        columns = identifiers([*rows.columns, *answers])
        db.run(
            f"copy (select {columns} from {rows.relation} join answers using (_row) order by _row) to {literal(str(file))}"
        )
    return rows.findings
