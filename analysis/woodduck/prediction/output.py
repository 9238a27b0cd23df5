"""Hand predicted rows back: as a SELECT, or as a CSV, Parquet or Excel file."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from woodduck import sqltext, system
from woodduck.errors import MachineError, WoodduckError
from woodduck.findings import Finding
from woodduck.prediction.scoring import Predicted
from woodduck.prediction.spreadsheets import FORMULA, HARMLESS, as_text
from woodduck.prediction.typing_rows import typed_columns
from woodduck.sqltext import identifier, literal
from woodduck.warehouse import Database
from woodduck.warehouse.types import family_of

# A whole row group waits in memory before it is written.
_PARQUET = "format parquet, row_group_size 30000"
_WORKBOOK = "workbook"
# As a number, such a text would lose its leading zeros, its last digits or its unit.
_MORE_THAN_A_NUMBER = r"^\s*0\d+\s*$|^\D*\d{16}|\d\s*[%:a-df-zA-DF-Z]"
_FORMATS = {
    ".csv": "format csv",
    ".csv.gz": "format csv, compression gzip",
    ".tsv": "format csv, delimiter '\t'",
    ".txt": "format csv",
    ".parquet": _PARQUET,
    ".pq": _PARQUET,
    ".xlsx": _WORKBOOK,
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


def write_predictions(
    db: Database, predicted: Predicted, file: Path, first: Sequence[str] = ()
) -> list[Finding]:
    """In a text file, the input's values stay as they were written."""
    options, rows = format_of(file), predicted.rows
    columns = {name: identifier(name) for name in rows.columns}
    if options == _PARQUET:
        columns = typed_columns(db, rows)
    elif options == _WORKBOOK:
        columns |= {
            name: sql
            for name, sql in typed_columns(db, rows).items()
            if sql != columns[name] and _reads_the_same(db, columns[name], sql, rows.relation)
        }
    return write_rows(db, with_answers(columns, predicted), predicted.relation, file, first)


def _reads_the_same(db: Database, written: str, typed: str, relation: str) -> bool:
    """Whether a column of a text file says as much to a reader once it has its type."""
    [kind] = db.column_types(f"(select {typed} from {relation})").values()
    if family_of(kind) != "number":
        return family_of(kind) == "date"
    more = f"regexp_matches({written}, {literal(_MORE_THAN_A_NUMBER)})"
    return not db.value(f"select bool_or({more}) from {relation}")


def write_rows(
    db: Database, values: dict[str, str], relation: str, file: Path, first: Sequence[str] = ()
) -> list[Finding]:
    """The file appears whole or not at all. A workbook shows the columns in `first` first."""
    options, findings = format_of(file), []
    if options not in (_PARQUET, _WORKBOOK):
        values = _safe_in_a_spreadsheet(db, values, relation)
    file = file.resolve()
    with tempfile.TemporaryDirectory(prefix=".woodduck-", dir=file.parent) as aside:
        part = Path(aside, "part")
        if options == _WORKBOOK:
            from woodduck.prediction.workbook import write_workbook

            values = {name: values[name] for name in first} | values
            findings = write_workbook(db, select_sql(values, relation), part)
        else:
            db.run(f"copy ({select_sql(values, relation)}) to {literal(str(part))} ({options})")
        try:
            system.move(part, file)
        except PermissionError as error:
            raise MachineError(
                f"{file} can't be replaced: {error.strerror}. Close any program that has it open, "
                "or name another file."
            ) from None
    return findings


def exact_sql(db: Database, predicted: Predicted) -> str:
    values = with_answers(typed_columns(db, predicted.rows), predicted)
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


def with_answers(columns: dict[str, str], predicted: Predicted) -> dict[str, str]:
    renamed = predicted.renamed
    kept = {renamed.get(name, name): sql for name, sql in columns.items()}
    return kept | predicted.answers
