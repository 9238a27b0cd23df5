"""Predict new rows with a finished run."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from woodduck import sources
from woodduck.errors import MachineError, WoodduckError, first_line
from woodduck.evaluation.totals import total_findings
from woodduck.features.frozen.staleness import changed_files
from woodduck.prediction import output
from woodduck.prediction.listing import Listing, leading_columns, learned_rows, listed
from woodduck.prediction.predictor import Predictor, is_forecast, load_predictors
from woodduck.prediction.scoring import Predicted, predict_targets
from woodduck.related.gathering import entities_of
from woodduck.related.refreshing import at_their_moments, latest_rows, read_again, rematched
from woodduck.runs.folder import WAREHOUSE_FILE
from woodduck.settings.reading import ReadingSettings
from woodduck.settings.related import TABLE_KEYS, named_tables
from woodduck.sources.identity import path_digest
from woodduck.sources.paths import existing_files, is_sql
from woodduck.sources.script import read_script
from woodduck.warehouse import Database

if TYPE_CHECKING:
    import pandas as pd

# Past this, DuckDB keeps the rows on disk. Each thread needs room for a block of every column.
_MEMORY_MB, _MEMORY_MB_PER_THREAD, _MEMORY_MB_PER_COLUMN = 256, 48, 1


def read_rows(
    predictors: Sequence[Predictor], data: Any, options: Mapping[str, Any]
) -> tuple[list[Predictor], sources.NewRows]:
    """Read the rows, and give the predictors their related tables as they are now."""
    predictor = predictors[0]
    db, named = predictor.db, named_tables(options, Path.cwd())
    settings = _reading_settings(options)
    if data is None and not predictor.relations.makes_rows:
        raise WoodduckError("Name the rows to predict: a file, or in Python a frame.")
    relations, findings = read_again(db, predictor.relations, named, entities=data is None)
    if data is None:
        # Which entities are active depends on how the new files spell their keys.
        relations, about_keys = rematched(db, relations, entities_of(db, relations))
        rows = latest_rows(db, relations)
        findings += [] if rows.count else about_keys
    else:
        reading = sources.Reading.from_json(db.value("select reading from run_info"))
        rows = sources.read_new_rows(db, as_data(data), reading, settings)
        rows = at_their_moments(db, relations, rows)
    rows = replace(rows, findings=rows.findings + findings)
    return [one.reading(relations) for one in predictors], rows


def _predicted(
    predictors: Sequence[Predictor], data: Any, options: Mapping[str, Any], listing: Listing
) -> Predicted:
    predictors, rows = read_rows(predictors, data, options)
    return listed(predictors, predict_targets(predictors, rows), listing, unordered=data is None)


def listing_for(db: Database, top: Any, reasons: Any) -> Listing:
    listing = Listing.checked(top, reasons)
    if listing and is_forecast(db):
        raise WoodduckError(
            "A forecast has a row for every series and period, and is not a list to rank. Omit "
            "--top and --reasons; explain shows what makes up each forecast."
        )
    return listing


def _reading_settings(options: Mapping[str, Any]) -> ReadingSettings:
    return ReadingSettings.checked({k: v for k, v in options.items() if k not in TABLE_KEYS})


def predict_frame(
    db: Database, data: Any, model: str | None, options: Mapping[str, Any], listing: Listing
) -> "pd.DataFrame":
    import pandas as pd

    if is_forecast(db):
        from woodduck.api.forecasts import forecast_frame

        return forecast_frame(db, as_data(data), model, ReadingSettings.checked(options))
    predictors = load_predictors(db, model)
    predicted = _predicted(predictors, data, options, listing)
    if isinstance(data, pd.DataFrame):
        place = {"_row": f"{predicted.rows.relation}._row"}
        query = output.select_sql(predicted.answers | place, predicted.relation)
        answers = db.connection.execute(query).df()
        added = {name: answers.iloc[:, k].array for k, name in enumerate(predicted.answers)}
        data = data.iloc[answers["_row"].to_numpy()] if listing.top else data
        frame: pd.DataFrame = data.rename(columns=predicted.renamed).assign(**added)
    else:
        frame = db.connection.execute(output.exact_sql(db, predicted)).df()
    frame.attrs = {**frame.attrs, "messages": _messages(predictors, predicted)}
    return frame


def predict_file(
    db: Database,
    data: Any,
    model: str | None,
    options: Mapping[str, Any],
    listing: Listing,
    file: Path,
) -> list[str]:
    check_destination(db, file, as_data(data), options)
    try:
        if is_forecast(db):
            from woodduck.api.forecasts import forecast_file

            return forecast_file(db, as_data(data), model, ReadingSettings.checked(options), file)
        return _predict_in_batches(db, data, model, options, listing, file)
    except (duckdb.IOException, duckdb.OutOfMemoryException, duckdb.FatalException) as error:
        raise MachineError(f"{file} was not written. {first_line(error)}") from None


def _predict_in_batches(
    db: Database,
    data: Any,
    model: str | None,
    options: Mapping[str, Any],
    listing: Listing,
    file: Path,
) -> list[str]:
    predictor, *_ = predictors = load_predictors(db, model)
    if not (predictor.whole_batch or predictor.relations.tables):
        per_thread = _MEMORY_MB_PER_THREAD + _MEMORY_MB_PER_COLUMN * len(predictor.types)
        threads = db.value("select current_setting('threads')")
        db.run(f"set memory_limit = '{_MEMORY_MB + threads * per_thread}MB'")
    predicted = _predicted(predictors, data, options, listing)
    names = list(output.with_answers(dict.fromkeys(predicted.rows.columns, ""), predicted))
    first = leading_columns(predictor, names) if listing else []
    findings = output.write_predictions(db, predicted, file, first)
    return _messages(predictors, predicted) + [finding.message for finding in findings]


def _messages(predictors: Sequence[Predictor], predicted: Predicted) -> list[str]:
    db, findings = predictors[0].db, learned_rows(predictors[0], predicted.rows)
    for predictor in predictors:
        with db.using(predictor.home):
            findings += total_findings(db, predictor.name)
    return [finding.message for finding in (*findings, *predicted.remarks, *changed_files(db))]


def as_data(data: Any) -> sources.Data:
    return Path(data).expanduser() if isinstance(data, str | os.PathLike) else data


def check_destination(
    db: Database, file: Path, data: sources.Data, options: Mapping[str, Any]
) -> None:
    output.format_of(file)
    folder = file.resolve().parent
    if not folder.is_dir():
        raise WoodduckError(f"The folder of {file} does not exist. Make it first.")
    if (folder / WAREHOUSE_FILE).exists():
        raise WoodduckError(f"{file} is inside a run, which never changes. Write it elsewhere.")
    if not file.exists():
        return
    if not file.is_file():
        raise WoodduckError(f"{file} is not a plain file. Name a file to write.")
    named = [data, *(table.get("data") for table in named_tables(options, Path.cwd()).values())]
    inputs = [file for path in named if isinstance(path, Path) for file in existing_files(path)]
    for script in filter(is_sql, list(inputs)):
        inputs += sources.files_read(read_script(script).sql, script.parent) or []
    if any(map(file.samefile, inputs)):
        raise WoodduckError(f"{file} is the input. Write the predictions to another file.")
    paths = db.value("select input_files from run_info")
    digests = db.values(
        "select fingerprint from run_info union select fingerprint from related_tables"
    )
    # A file that has moved since, or that an older run read, is known by its bytes.
    if path_digest(file) in (paths or ()) or sources.fingerprint(file) in digests:
        raise WoodduckError(
            f"{file} is one of the files that this run was made from. Write the predictions to "
            "another file."
        )
