"""Predict new rows with a finished run."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from woodduck import sources
from woodduck.errors import MachineError, WoodduckError, did_you_mean, first_line
from woodduck.evaluation.totals import total_findings
from woodduck.prediction import output
from woodduck.prediction.predictor import Predictor
from woodduck.prediction.scoring import Predicted, predict_rows
from woodduck.runs.folder import WAREHOUSE_FILE
from woodduck.settings.reading import ReadingSettings
from woodduck.sources.identity import path_digest
from woodduck.sources.paths import existing_files, is_sql
from woodduck.sources.script import read_script
from woodduck.warehouse import Database

if TYPE_CHECKING:
    import pandas as pd

# Past this, DuckDB keeps the rows on disk. Each thread needs room for a block of every column.
_MEMORY_MB, _MEMORY_MB_PER_THREAD, _MEMORY_MB_PER_COLUMN = 256, 48, 1


def read_rows(db: Database, data: Any, options: Mapping[str, Any]) -> sources.NewRows:
    reading = sources.Reading.from_json(db.value("select reading from run_info"))
    return sources.read_new_rows(db, as_data(data), reading, _settings(options))


def predict_frame(
    db: Database, data: Any, model: str | None, options: Mapping[str, Any]
) -> "pd.DataFrame":
    import pandas as pd

    predictor = Predictor.load(db, model)
    predicted = predict_rows(predictor, read_rows(db, data, options))
    if isinstance(data, pd.DataFrame):
        answers = db.connection.execute(
            output.select_sql(predicted.answers, predicted.relation)
        ).df()
        kept = data.rename(columns=predicted.renamed)
        frame = kept.assign(
            **{name: answers.iloc[:, k].array for k, name in enumerate(predicted.answers)}
        )
    else:
        frame = db.connection.execute(output.exact_sql(db, predicted)).df()
    frame.attrs = {**frame.attrs, "messages": _messages(predictor, predicted)}
    return frame


def predict_file(
    db: Database, data: Any, model: str | None, options: Mapping[str, Any], file: Path
) -> list[str]:
    check_destination(db, file, as_data(data))
    predictor = Predictor.load(db, model)
    if not predictor.whole_batch:
        per_thread = _MEMORY_MB_PER_THREAD + _MEMORY_MB_PER_COLUMN * len(predictor.types)
        threads = db.value("select current_setting('threads')")
        db.run(f"set memory_limit = '{_MEMORY_MB + threads * per_thread}MB'")
    try:
        predicted = predict_rows(predictor, read_rows(db, data, options))
        output.write_predictions(db, predicted, file)
    except (duckdb.IOException, duckdb.OutOfMemoryException, duckdb.FatalException) as error:
        raise MachineError(f"{file} was not written. {first_line(error)}") from None
    return _messages(predictor, predicted)


def _messages(predictor: Predictor, predicted: Predicted) -> list[str]:
    findings = [*total_findings(predictor.db, predictor.name), *predicted.findings]
    return [finding.message for finding in findings]


def as_data(data: Any) -> sources.Data:
    return Path(data).expanduser() if isinstance(data, str | os.PathLike) else data


def _settings(options: Mapping[str, Any]) -> ReadingSettings:
    from pydantic import ValidationError

    try:
        return ReadingSettings.model_validate({k: v for k, v in options.items() if v is not None})
    except ValidationError as error:
        problem = error.errors()[0]
    key = str(problem["loc"][0])
    if problem["type"] == "extra_forbidden":
        raise WoodduckError(
            f"Unknown option {key!r}.{did_you_mean(key, ReadingSettings.model_fields)}"
        )
    raise WoodduckError(f"{key} can't be {problem['input']!r}. {problem['msg']}.")


def check_destination(db: Database, file: Path, data: sources.Data) -> None:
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
    inputs = existing_files(data) if isinstance(data, Path) else []
    for script in filter(is_sql, list(inputs)):
        inputs += sources.files_read(read_script(script).sql, script.parent) or []
    if any(map(file.samefile, inputs)):
        raise WoodduckError(f"{file} is the input. Write the predictions to another file.")
    [(paths, fingerprint)] = db.rows("select input_files, fingerprint from run_info")
    # A file that has moved since, or that an older run read, is known by its bytes.
    if path_digest(file) in (paths or ()) or sources.fingerprint(file) == fingerprint:
        raise WoodduckError(
            f"{file} is one of the files that this run was made from. Write the predictions to "
            "another file."
        )
