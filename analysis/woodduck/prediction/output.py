"""Hand predicted rows back: as a SELECT, or as a CSV or Parquet file."""

import tempfile
from dataclasses import replace
from pathlib import Path

from woodduck import sqltext, system
from woodduck.errors import MachineError, WoodduckError
from woodduck.prediction.scoring import Predicted
from woodduck.prediction.spreadsheets import FORMULA, HARMLESS, as_text
from woodduck.prediction.typing_rows import typed_columns
from woodduck.sqltext import identifier, identifiers, literal
from woodduck.warehouse import Database, stored_task
from woodduck.warehouse.types import family_of

# A whole row group waits in memory before it is written.
_PARQUET = "format parquet, row_group_size 30000"
_FORMATS = {
    ".csv": "format csv",
    ".csv.gz": "format csv, compression gzip",
    ".tsv": "format csv, delimiter '\t'",
    ".txt": "format csv",
    ".parquet": _PARQUET,
    ".pq": _PARQUET,
}


def format_of(file: Path) -> str:
    """Return the options of COPY that a file's name asks for."""
    name = file.name.lower() if file.suffix else ".csv"
    for suffix, options in _FORMATS.items():
        if name.endswith(suffix):
            return options
    raise WoodduckError(
        f"Predictions can't be written as {file.suffix}. End the name with one of "
        f"{', '.join(_FORMATS)}."
    )


def write_predictions(db: Database, predicted: Predicted, file: Path) -> None:
    """In a text file, the input's values stay as they were written."""
    written = {name: identifier(name) for name in predicted.rows.columns}
    columns = typed_columns(db, predicted.rows) if "parquet" in format_of(file) else written
    write_rows(db, _with_answers(columns, predicted), predicted.relation, file)


def write_rows(db: Database, values: dict[str, str], relation: str, file: Path) -> None:
    """The file appears whole or not at all."""
    options = format_of(file)
    if "parquet" not in options:
        values = _safe_in_a_spreadsheet(db, values, relation)
    file = file.resolve()
    with tempfile.TemporaryDirectory(prefix=".woodduck-", dir=file.parent) as aside:
        part = Path(aside, "part")
        db.run(f"copy ({select_sql(values, relation)}) to {literal(str(part))} ({options})")
        try:
            system.move(part, file)
        except PermissionError as error:
            raise MachineError(
                f"{file} can't be replaced: {error.strerror}. Close any program that has it open, "
                "or name another file."
            ) from None


def ranked(db: Database, predicted: Predicted) -> Predicted:
    """Rows that [label] made have no order of the user's, so the likeliest or largest lead."""
    rank = list(predicted.answers.values())[-1 if stored_task(db).positive else 0]
    order = f"order by {rank} desc, {identifiers(predicted.rows.columns)}"
    return replace(predicted, relation=f"{predicted.relation} {order}")


def exact_sql(db: Database, predicted: Predicted) -> str:
    values = _with_answers(typed_columns(db, predicted.rows), predicted)
    return select_sql(values, predicted.relation)


def select_sql(values: dict[str, str], relation: str) -> str:
    items = ", ".join(f"{sql} as {identifier(name)}" for name, sql in values.items())
    return f"select {items} from {relation}"


def _safe_in_a_spreadsheet(db: Database, values: dict[str, str], relation: str) -> dict[str, str]:
    types = db.column_types(f"({select_sql(values, relation)})").values()
    patterns = {"formula": literal(FORMULA), "harmless": literal(HARMLESS)}
    guarded = {}
    for (name, sql), kind in zip(values.items(), types, strict=True):
        if family_of(kind) in ("text", "nested"):
            sql = sqltext.load("predict/as_text", text=f"{sql}::varchar", **patterns)
        guarded[as_text(name)] = sql
    return guarded


def _with_answers(columns: dict[str, str], predicted: Predicted) -> dict[str, str]:
    kept = {predicted.renamed.get(name, name): sql for name, sql in columns.items()}
    return kept | predicted.answers
