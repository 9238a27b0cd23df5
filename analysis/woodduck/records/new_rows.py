"""Use the stored models on the study's rows to predict, and on those that it walks."""

from dataclasses import asdict
from pathlib import Path

from woodduck import sources
from woodduck.drift.novelty import OUT_OF_RANGE, UNSEEN
from woodduck.errors import WoodduckError, first_few
from woodduck.features.steps import SOURCE
from woodduck.findings import Finding
from woodduck.prediction.explaining import explain_rows, is_single_tree
from woodduck.prediction.listing import Listing, listed
from woodduck.prediction.output import exact_sql, write_predictions, write_rows
from woodduck.prediction.predictor import Predictor, load_predictors
from woodduck.prediction.scoring import Predicted, predict_targets
from woodduck.related.labels import LATEST_PREDICTIONS
from woodduck.runs.folder import PREDICTIONS_FILE
from woodduck.settings.study import Study, WalkedRows
from woodduck.sqltext import identifier
from woodduck.warehouse import Database, comment
from woodduck.warehouse.database import MAIN

_MOST_WALKED, _MOST_NAMED = 10, 3


def use_final_models(
    db: Database, study: Study, rows: sources.NewRows | None, folder: Path
) -> list[Finding]:
    findings = []
    for place, walk in enumerate(study.walks):
        findings += _store_walk(db, place, walk, rows)
    if rows:
        predictors = load_predictors(db)
        predicted = predict_targets(predictors, rows)
        if study.label and study.predict is None:
            ranked = listed(predictors, predicted, Listing(), unordered=True)
            _write_ranked(db, ranked, folder / PREDICTIONS_FILE)
        else:
            write_predictions(db, predicted, folder / PREDICTIONS_FILE)
        findings += _condensed(predicted.remarks)
    return findings


def _write_ranked(db: Database, predicted: Predicted, file: Path) -> None:
    db.run(f"create table {LATEST_PREDICTIONS} as {exact_sql(db, predicted)}")
    meaning = "One row per entity that is active at the latest moment, with its prediction."
    comment(db, LATEST_PREDICTIONS, meaning, {})
    values = {name: identifier(name) for name in db.column_types(LATEST_PREDICTIONS)}
    write_rows(db, values, LATEST_PREDICTIONS, file)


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
    db: Database, place: int, walk: WalkedRows, rows: sources.NewRows | None
) -> list[Finding]:
    predictor = Predictor.load(db, walk.model)
    if not is_single_tree(predictor):
        raise WoodduckError(f"[[walks]] needs a single tree, and {walk.model} is not one.")
    if rows is None:
        columns = list(db.column_types(SOURCE))[1:]
        typed = {name: identifier(name) for name in columns}
        rows = sources.NewRows(f"{MAIN}.{SOURCE}", columns, typed, 0, [])
    setting = f"[[walks]] where = {walk.where!r}"
    walked, _ = explain_rows(predictor, rows, walk.where, most=_MOST_WALKED, setting=setting)
    about = {"walk": place, "model": walk.model, "note": walk.text}
    visits = (
        about | {"_row": one.row, "name": one.name, "step": step} | asdict(visit)
        for one in walked
        for step, visit in enumerate(one.path)
    )
    db.insert("row_paths", visits)
    return [] if walked else [Finding("no_walk", f"No row is walked down a tree by {setting}.")]
