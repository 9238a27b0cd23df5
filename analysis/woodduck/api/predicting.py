"""Use a finished run on new rows: predict them, here or on a Dask cluster, and explain them."""

import glob
import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from woodduck import sources
from woodduck.errors import MachineError, WoodduckError, first_line
from woodduck.evaluation.totals import total_findings
from woodduck.features.frozen.staleness import changed_files
from woodduck.findings import Finding
from woodduck.prediction import output
from woodduck.prediction.explaining import Explained, Share, explain_rows, readable_rows
from woodduck.prediction.listing import Listing, leading_columns, learned_rows, listed, ranking
from woodduck.prediction.predictor import Predictor, is_forecast, load_predictors
from woodduck.prediction.scoring import Predicted, predict_targets
from woodduck.related.gathering import entities_of
from woodduck.related.refreshing import at_their_moments, latest_rows, read_again, rematched
from woodduck.runs.folder import WAREHOUSE_FILE
from woodduck.settings.reading import ReadingSettings
from woodduck.settings.related import TABLE_KEYS, named_tables
from woodduck.settings.top import Top
from woodduck.sources.identity import path_digest
from woodduck.sources.paths import existing_files, is_sql
from woodduck.sources.script import read_script
from woodduck.sqltext import identifier, literal
from woodduck.warehouse import Database, open_warehouse

if TYPE_CHECKING:
    import pandas as pd

# Past this, DuckDB keeps the rows on disk. Each thread needs room for a block of every column.
_MEMORY_MB, _MEMORY_MB_PER_THREAD, _MEMORY_MB_PER_COLUMN = 256, 48, 1
_MOST_EXPLAINED = 10_000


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
        rows = sources.read_new_rows(db, _as_data(data), reading, settings)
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

        return forecast_frame(db, _as_data(data), model, ReadingSettings.checked(options))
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
    _check_destination(db, file, _as_data(data), options)
    try:
        if is_forecast(db):
            from woodduck.api.forecasts import forecast_file

            return forecast_file(db, _as_data(data), model, ReadingSettings.checked(options), file)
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


def _as_data(data: Any) -> sources.Data:
    return Path(data).expanduser() if isinstance(data, str | os.PathLike) else data


def _check_destination(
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
    data = _as_data(data)
    files = existing_files(data) if isinstance(data, Path) else []
    if not files or any(one.suffix.lower() not in (".parquet", ".pq") for one in files):
        raise WoodduckError("--cluster predicts Parquet files. Name some, as in 'new/*.parquet'.")
    _check_destination(db, file, data, options)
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


@dataclass(frozen=True)
class Explanation:
    FIELDS = (
        "row",
        "prediction",
        "scale",
        "total",
        "column",
        "value",
        "contribution",
        "path",
        "table",
        "target",
        "words",
    )

    target: str
    model: str
    rows: list[Explained]
    # For each row, its way down a single tree: a line per question, and one for the leaf.
    paths: list[list[str]]
    messages: list[str]

    def lines(self) -> list[tuple[Any, ...]]:
        """One line of FIELDS per row and column. Each row's contributions add up to its total."""
        lines = []
        for one, path in zip(self.rows, self.paths, strict=True):
            start = one.row, next(iter(one.answers.values())), one.scale, one.total
            lines += [
                (
                    *start,
                    part.column,
                    part.value,
                    part.contribution,
                    " ".join(path) or None,
                    part.table,
                    one.target or self.target,
                    ", ".join(part.words) or None,
                )
                for part in (Share("(base)", None, one.base), *one.shares)
            ]
        return lines


def explanation_of(
    db: Database, data: Any, where: str, model: str | None, options: Mapping[str, Any]
) -> Explanation:
    target = db.value("select target from run_info")
    if is_forecast(db):
        from woodduck.api.forecasts import explained_forecasts

        name, explained, messages = explained_forecasts(
            db,
            _as_data(data),
            model,
            ReadingSettings.checked(options),
            where=where,
            most=_MOST_EXPLAINED,
        )
        return Explanation(target, name, explained, [[] for _ in explained], messages)
    predictors, rows = read_rows(load_predictors(db, model), data, options)
    parts, findings = list[tuple[Explained, list[str]]](), changed_files(db)
    among = readable_rows(predictors, rows, where)
    for predictor in predictors:
        with db.using(predictor.home):
            own, found = explain_rows(
                predictor, rows, where, most=_MOST_EXPLAINED, setting="--where", among=among
            )
            if predictors[1:]:
                own = [
                    replace(one, target=predictor.runner.target, model=predictor.name)
                    for one in own
                ]
            parts += zip(own, _in_words(db, predictor.name, own), strict=True)
        findings = [*findings, *found]
    parts.sort(key=lambda part: part[0].row)
    messages = list(dict.fromkeys(finding.message for finding in findings))
    if not parts:
        messages.append(f"No row of the input's {rows.count:,} meets the condition.")
    explained, paths = [one for one, _ in parts], [path for _, path in parts]
    return Explanation(target, predictors[0].name, explained, paths, messages)


def _in_words(db: Database, model: str, explained: list[Explained]) -> list[list[str]]:
    if not any(one.path for one in explained):
        return [[] for _ in explained]
    from woodduck.reporting.paths import Stop, tree_path
    from woodduck.reporting.rows import NodeRow
    from woodduck.reporting.run import RunFacts
    from woodduck.wording.prose import plain

    run = RunFacts(db, masked=False)
    stored = "tree_nodes left join tree_branches using (model, node)"
    nodes = run.table(NodeRow, f"{stored} where model = {literal(model)} order by node")
    paths = []
    for one in explained:
        stops = [Stop(nodes[at.node], at.number, at.level, at.other) for at in one.path]
        questions, leaf = tree_path(run, stops)
        paths.append([plain(line) for line in (*(asked.line for asked in questions), leaf)])
    return paths
