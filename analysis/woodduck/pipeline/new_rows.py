"""Read the rows to predict before fitting, as the columns that they lack can't be used."""

from pathlib import Path

from woodduck import sources
from woodduck.config.study import Study
from woodduck.errors import WoodduckError, first_few
from woodduck.findings import Finding
from woodduck.operations.folder import WAREHOUSE_FILE
from woodduck.pipeline.problem import Problem
from woodduck.predictor.output import write_predictions
from woodduck.predictor.scoring import predict_rows
from woodduck.predictor.stored import Predictor
from woodduck.warehouse import Database


def lacking_columns(
    db: Database, problem: Problem, previous: Path | None
) -> tuple[sources.NewRows | None, list[str], list[Finding]]:
    study = problem.study
    if study.predict is None:
        return None, [], []
    rows = sources.read_new_rows(db, study.predict, problem.reading, study)
    optional = {study.target, study.weight, problem.split.group_column, *study.drop}
    lacking = [
        name for name in problem.reading.types if name not in rows.typed and name not in optional
    ]
    if not lacking:
        return rows, [], []
    name = sources.describe(study.predict)
    if previous:
        with Database(previous / WAREHOUSE_FILE) as last:
            used = last.values("select name from columns where required")
        if lost := [column for column in lacking if column in used]:
            raise WoodduckError(
                f"{name} lacks {first_few(lost)}, which the last good run used, so its export looks "
                "broken. Restore those columns or, to go on without them, name them with --drop."
            )
    message = f"Left out of the models, as {name} doesn't have them: {', '.join(lacking)}."
    return rows, lacking, [Finding("not_in_predict", message, tuple(lacking))]


def use_final_models(
    db: Database, study: Study, rows: sources.NewRows | None, folder: Path
) -> list[Finding]:
    if not rows:
        return []
    predicted = predict_rows(Predictor.load(db), rows)
    write_predictions(db, predicted, folder / "predictions.csv")
    return predicted.findings
