"""Predict many Parquet files on a Dask cluster whose workers see the same folders."""

import tempfile
from pathlib import Path
from typing import Any

from woodduck.api.predicting import as_data, check_destination, predict_file
from woodduck.errors import WoodduckError
from woodduck.prediction.output import write_rows
from woodduck.prediction.predictor import Predictor
from woodduck.runs.workers import connect
from woodduck.sources.paths import existing_files
from woodduck.sqltext import identifier, literal
from woodduck.warehouse import Database, open_warehouse


def predict_on_cluster(
    db: Database, data: Any, model: str | None, address: str, file: Path
) -> list[str]:
    """Each worker predicts whole files; their parts are joined here, in order."""
    data = as_data(data)
    files = existing_files(data) if isinstance(data, Path) else []
    if not files or any(one.suffix.lower() not in (".parquet", ".pq") for one in files):
        raise WoodduckError("--cluster predicts Parquet files. Name some, as in 'new/*.parquet'.")
    check_destination(db, file, data)
    if Predictor.load(db, model).whole_batch:
        raise WoodduckError(
            "This study sets whole_batch, so its input can't be spread. Omit --cluster."
        )
    with (
        tempfile.TemporaryDirectory(prefix=".woodduck-", dir=file.resolve().parent) as aside,
        connect(address) as client,
    ):
        parts = [Path(aside, f"{number}.parquet") for number in range(len(files))]
        running = [
            client.submit(_predict_part, db.path, one.resolve(), model, part, pure=False)
            for one, part in zip(files, parts, strict=True)
        ]
        said = [future.result() for future in running]
        listed = ", ".join(literal(str(part)) for part in parts)
        rows = f"read_parquet([{listed}], union_by_name = true, hive_partitioning = false)"
        write_rows(db, {name: identifier(name) for name in db.column_types(rows)}, rows, file)
    return [f"{one.name}: {text}" for one, texts in zip(files, said, strict=True) for text in texts]


def _predict_part(warehouse: Path, data: Path, model: str | None, part: Path) -> list[str]:
    for path in (warehouse, data, part.parent):
        if not path.exists():
            raise WoodduckError(
                f"A Dask worker can't see {path}. Keep the run, the input and the output on "
                "storage that all workers have at the same path."
            )
    with open_warehouse(warehouse) as db:
        return predict_file(db, data, model, {}, part)
