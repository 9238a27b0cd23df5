"""Predict many Parquet files on a Dask cluster."""

import glob
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import duckdb

from woodduck.api.predicting import as_data, check_destination, predict_file
from woodduck.errors import WoodduckError, first_line
from woodduck.findings import Finding
from woodduck.prediction import output
from woodduck.prediction.listing import Listing, leading_columns, ranking
from woodduck.prediction.predictor import Predictor, is_forecast, load_predictors
from woodduck.settings.related import named_tables
from woodduck.settings.top import Top
from woodduck.sources.paths import existing_files
from woodduck.sqltext import identifier, literal
from woodduck.warehouse import Database, open_warehouse


def predict_on_cluster(
    db: Database,
    data: Any,
    model: str | None,
    address: str,
    options: Mapping[str, Any],
    listing: Listing,
    file: Path,
) -> list[str]:
    """Each worker predicts whole files; their parts are joined here, in order.

    The top rows of all are among the top rows of each file.
    """
    from woodduck.runs.workers import connect

    if is_forecast(db):
        raise WoodduckError(
            "A forecast reads each series' history whole, so its input can't be spread. "
            "Omit --cluster."
        )
    data = as_data(data)
    files = existing_files(data) if isinstance(data, Path) else []
    if not files or any(one.suffix.lower() not in (".parquet", ".pq") for one in files):
        raise WoodduckError("--cluster predicts Parquet files. Name some, as in 'new/*.parquet'.")
    check_destination(db, file, data, options)
    predictor = load_predictors(db, model)[0]
    if predictor.whole_batch:
        raise WoodduckError(
            "This study sets whole_batch, so its input can't be spread. Omit --cluster."
        )
    tables = {"tables": named_tables(options, Path.cwd())}
    if listing.top and listing.top.is_percentage:
        count = sum(_parquet_rows(db, one) for one in files)
        listing = replace(listing, top=Top.checked(max(1, listing.top.rows(count))))
    with (
        tempfile.TemporaryDirectory(prefix=".woodduck-", dir=file.resolve().parent) as aside,
        connect(address) as client,
    ):
        parts = [Path(aside, f"{number}.parquet") for number in range(len(files))]
        running = [
            client.submit(
                _predict_part, db.path, one.resolve(), model, tables, listing, part, pure=False
            )
            for one, part in zip(files, parts, strict=True)
        ]
        said = [future.result() for future in running]
        findings = _join_parts(predictor, parts, listing, file)
    named = [
        f"{one.name}: {text}" for one, texts in zip(files, said, strict=True) for text in texts
    ]
    return named + [finding.message for finding in findings]


def _parquet_rows(db: Database, file: Path) -> int:
    try:
        path = literal(glob.escape(str(file.resolve())))
        return int(db.value(f"select sum(num_rows) from parquet_file_metadata({path})"))
    except duckdb.Error as error:
        raise WoodduckError(f"{file} can't be read as Parquet. {first_line(error)}") from None


def _join_parts(
    predictor: Predictor, parts: Sequence[Path], listing: Listing, file: Path
) -> list[Finding]:
    db, paths = predictor.db, ", ".join(literal(str(part)) for part in parts)
    rows = f"read_parquet([{paths}], union_by_name = true, hive_partitioning = false)"
    values = {name: identifier(name) for name in db.column_types(rows)}
    if listing.top:
        rows = (
            f"(select *, row_number() over () as _row from {rows}) "
            f"order by {ranking(predictor, values)}, _row limit {listing.top.as_given}"
        )
    first = leading_columns(predictor, list(values)) if listing else []
    return output.write_rows(db, values, rows, file, first)


def _predict_part(
    warehouse: Path,
    data: Path,
    model: str | None,
    options: Mapping[str, Any],
    listing: Listing,
    part: Path,
) -> list[str]:
    for path in (warehouse, data, part.parent):
        if not path.exists():
            raise WoodduckError(
                f"A Dask worker can't see {path}. Keep the run, the input and the output on "
                "storage that all workers have at the same path."
            )
    with open_warehouse(warehouse) as db:
        return predict_file(db, data, model, options, listing, part)
