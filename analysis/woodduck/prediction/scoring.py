"""The one path by which new rows get their answers, a batch at a time."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from woodduck.arrays import Floats
from woodduck.drift.measuring import drift_findings
from woodduck.drift.novelty import novel_values
from woodduck.findings import Finding
from woodduck.prediction.predictor import Classes, Predictor
from woodduck.prediction.typing_rows import as_source
from woodduck.sources import NewRows
from woodduck.sqltext import identifier, literal
from woodduck.warehouse import Database

_TYPED = "memory.main.woodduck_typed_rows"
# A batch bounds the memory. With fewer rows than this, another thread costs more than it saves.
_BATCH_CELLS, _ROWS_PER_THREAD = 4_000_000, 5_000


@dataclass(frozen=True)
class Predicted:
    rows: NewRows
    # The input's columns and the answers, side by side and in order.
    relation: str
    # Each answer's name, and its SQL over the relation.
    answers: dict[str, str]
    # The input's columns that give up their name to an answer, and what they are called instead.
    renamed: dict[str, str]
    findings: list[Finding]


def predict_targets(predictors: Sequence[Predictor], rows: NewRows) -> Predicted:
    relation, answers, findings = rows.relation, dict[str, str](), list(rows.findings)
    for place, predictor in enumerate(predictors):
        alias = f"woodduck_answers_{place}"
        with predictor.db.using(predictor.home):
            values, found = _predict_into(alias, predictor, rows)
        relation += f" positional join (select _row from memory.main.{alias}) as {alias}"
        answers |= values
        findings += found
    renamed = giving_way(rows.columns, list(answers))
    findings += [
        Finding("renamed", f"The input's own column {old} is kept as {new}.", (old,))
        for old, new in renamed.items()
    ]
    return Predicted(rows, relation, answers, renamed, list(dict.fromkeys(findings)))


def typed_rows(predictor: Predictor, rows: NewRows) -> tuple[Predictor, str, list[Finding]]:
    """Return the predictor as joined to these rows, and a SELECT of them as its steps read them."""
    typed, findings = as_source(predictor, rows)
    # Text is converted once, however often it is read.
    predictor.db.run(f"create or replace table {_TYPED} as {typed}")
    predictor, about_tables = predictor.joined_to(_TYPED)
    return predictor, f"select * from {_TYPED}", findings + about_tables


def _predict_into(
    alias: str, predictor: Predictor, rows: NewRows
) -> tuple[dict[str, str], list[Finding]]:
    """Fill a scratch table of that name, and return each answer's SQL over it."""
    db, names, table = predictor.db, predictor.outcome.names, f"memory.main.{alias}"
    predictor, typed, findings = typed_rows(predictor, rows)

    # One list per row, under the one name that no column of the user's can have.
    db.run(f"create or replace table {table} (_row double[{len(names)}])")
    cells = [f"answer_{place}" for place in range(len(names))]
    for answers in answer_batches(predictor, typed):
        columns = dict(zip(cells, answers.T.copy(), strict=True))
        with db.registered("batch_answers", columns) as batch:
            db.run(f"insert into {table} select array_value({', '.join(cells)}) from {batch}")
    values = [f"{alias}._row[{place + 1}]" for place in range(len(names))]
    if isinstance(outcome := predictor.outcome, Classes):
        labels = ", ".join(map(literal, outcome.labels))
        values[0] = f"([{labels}]::{outcome.type}[])[{values[0]}::integer + 1]"

    if rows.count:
        findings += novel_values(db, typed, rows.count)
        findings += drift_findings(db, typed, predictor.required)
        findings += _without_exposure(db, typed, rows.count)
    else:
        findings.append(Finding("no_rows", "The input has no rows, so there are no predictions."))
    db.run(f"drop table {_TYPED}")
    return dict(zip(names, values, strict=True)), findings


def _without_exposure(db: Database, rows: str, count: int) -> list[Finding]:
    if not (name := db.value("select exposure_column from run_info")):
        return []
    value = f"{identifier(name)}::double"
    query = f"select count(*) from ({rows}) where {value} >= 0 and isfinite({value})"
    lacking = count - db.value(query)
    message = (
        f"{name}: {lacking:,} of {count:,} rows have no prediction, as their exposure is blank, "
        "negative or infinite."
    )
    return [Finding("no_exposure", message, (name,), warning=True)] if lacking else []


def matrix_batches(predictor: Predictor, rows: str) -> Iterator[Floats]:
    end = predictor.db.value(f"select coalesce(max(_row) + 1, 0) from ({rows})")
    width = len(predictor.inputs) + len(predictor.outcome.names) * len(predictor.models)
    size = max(end, 1) if predictor.whole_batch else max(1000, _BATCH_CELLS // width)
    for start in range(0, end, size):
        yield predictor.matrix(f"{rows} where _row >= {start} and _row < {start + size}")


def answer_batches(predictor: Predictor, rows: str) -> Iterator[Floats]:
    threads = predictor.db.value("select current_setting('threads')")
    # numpy lets go of the interpreter's lock while it works.
    with ThreadPoolExecutor(threads) as pool:
        for matrix in matrix_batches(predictor, rows):
            parts = np.array_split(matrix, min(threads, 1 + len(matrix) // _ROWS_PER_THREAD))
            yield from pool.map(predictor.answer, parts)


def giving_way(columns: Sequence[str], answers: Sequence[str]) -> dict[str, str]:
    """`prediction` must always be the new answer, or a stale one would be read in its place."""
    wanted = {name.lower() for name in answers}
    taken = wanted | {name.lower() for name in columns}
    renamed = {}
    for column in (column for column in columns if column.lower() in wanted):
        name = column
        while name.lower() in taken:
            name += "_input"
        taken.add(name.lower())
        renamed[column] = name
    return renamed
