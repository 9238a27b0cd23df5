"""The rows to predict: read before fitting, as columns that they lack can't be used."""

from dataclasses import asdict
from pathlib import Path

from woodduck import sources
from woodduck.config.prediction import Walk
from woodduck.config.study import Study
from woodduck.errors import WoodduckError, first_few
from woodduck.features.runner import WAREHOUSE
from woodduck.features.steps import SOURCE
from woodduck.findings import Finding
from woodduck.operations.folder import PREDICTIONS_FILE, WAREHOUSE_FILE
from woodduck.pipeline.problem import Problem
from woodduck.predictor.explaining import explain_rows, is_single_tree
from woodduck.predictor.novelty import OUT_OF_RANGE, UNSEEN
from woodduck.predictor.output import write_predictions
from woodduck.predictor.scoring import predict_rows
from woodduck.predictor.stored import Predictor
from woodduck.sqltext import identifier
from woodduck.warehouse import Database

_MOST_WALKED, _MOST_NAMED = 10, 3


def lacking_columns(
    db: Database, problem: Problem, previous: Path | None
) -> tuple[sources.NewRows | None, list[str], list[Finding]]:
    study = problem.study
    if study.predict is None:
        return None, [], []
    rows = sources.read_new_rows(db, study.predict, problem.reading, study)
    optional = {study.target, study.weight, study.exposure, problem.split.group_column, *study.drop}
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
                f"{name} lacks {first_few(lost)}, which the last good run used, so its export "
                "looks broken. Restore those columns or, to go on without them, name them with "
                "--drop."
            )
    message = f"Left out of the models, as {name} doesn't have them: {', '.join(lacking)}."
    return rows, lacking, [Finding("not_in_predict", message, tuple(lacking))]


def use_final_models(
    db: Database, study: Study, rows: sources.NewRows | None, folder: Path
) -> list[Finding]:
    findings = [
        finding
        for place, walk in enumerate(study.walks)
        for finding in _store_walk(db, place, walk, rows)
    ]
    if rows:
        predicted = predict_rows(Predictor.load(db), rows)
        write_predictions(db, predicted, folder / PREDICTIONS_FILE)
        findings += _condensed(predicted.findings)
    return findings


def _condensed(findings: list[Finding]) -> list[Finding]:
    """A report has room for one remark on new values, not for one per column."""
    novel = [finding for finding in findings if finding.kind in (UNSEEN, OUT_OF_RANGE)]
    if not novel:
        return findings
    columns = tuple(finding.columns[0] for finding in novel)
    sentences = ["Some rows to predict hold values that training never saw."]
    sentences += [finding.message for finding in novel[:_MOST_NAMED]]
    if others := columns[_MOST_NAMED:]:
        sentences.append(f"There are more in {first_few(others)}.")
    kept = [finding for finding in findings if finding not in novel]
    return [*kept, Finding("new_values", " ".join(sentences), columns)]


def _store_walk(
    db: Database, place: int, walk: Walk, rows: sources.NewRows | None
) -> list[Finding]:
    predictor = Predictor.load(db, walk.model)
    if not is_single_tree(predictor):
        raise WoodduckError(f"[[walks]] needs a single tree, and {walk.model} is not one.")
    if rows is None:
        columns = list(db.column_types(SOURCE))[1:]
        typed = {name: identifier(name) for name in columns}
        rows = sources.NewRows(f"{WAREHOUSE}.{SOURCE}", columns, typed, 0, [])
    setting = f"[[walks]] where = {walk.where!r}"
    walked, _ = explain_rows(predictor, rows, walk.where, most=_MOST_WALKED, setting=setting)
    about = {"walk": place, "model": walk.model, "note": walk.text}
    db.insert(
        "row_paths",
        (
            about | {"_row": one.row, "name": one.name, "step": step} | asdict(visit)
            for one in walked
            for step, visit in enumerate(one.path)
        ),
    )
    return [] if walked else [Finding("no_walk", f"No row is walked down a tree by {setting}.")]
