"""The one path by which new rows get their answers, a batch at a time."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from woodduck.arrays import Array, Floats
from woodduck.drift.measuring import drift_findings
from woodduck.drift.novelty import novel_values
from woodduck.findings import Finding
from woodduck.prediction.predictor import Classes, Predictor
from woodduck.prediction.typing_rows import as_source
from woodduck.sources import NewRows
from woodduck.sqltext import identifier, literal
from woodduck.warehouse import Database

TYPED = "memory.main.woodduck_typed_rows"
# A batch bounds the memory. With fewer rows than this, another thread costs more than it saves.
_BATCH_CELLS, _ROWS_PER_THREAD = 4_000_000, 5_000


@dataclass(frozen=True)
class Predicted:
    rows: NewRows
    # The input's columns and the answers, side by side and in order.
    relation: str
    # Each answer's name, and its SQL over the relation.
    answers: dict[str, str]
    findings: list[Finding]

    @property
    def renamed(self) -> dict[str, str]:
        """The input's columns that give up their name to an answer, and their new names."""
        return giving_way(self.rows.columns, list(self.answers))

    @property
    def remarks(self) -> list[Finding]:
        return self.findings + [
            Finding("renamed", f"The input's own column {old} is kept as {new}.", (old,))
            for old, new in self.renamed.items()
        ]


def predict_targets(predictors: Sequence[Predictor], rows: NewRows) -> Predicted:
    relation, answers, findings = rows.relation, dict[str, str](), list(rows.findings)
    for place, predictor in enumerate(predictors):
        alias = f"woodduck_answers_{place}"
        with predictor.db.using(predictor.home):
            values, found = _predict_into(alias, predictor, rows)
        relation += f" positional join (select _row from memory.main.{alias}) as {alias}"
        answers |= values
        findings += found
    return Predicted(rows, relation, answers, list(dict.fromkeys(findings)))


def typed_rows(predictor: Predictor, rows: NewRows) -> tuple[Predictor, str, list[Finding]]:
    """Return the predictor as joined to these rows, and a SELECT of them as its steps read them."""
    typed, findings = as_source(predictor, rows)
    # Text is converted once, however often it is read.
    predictor.db.run(f"create or replace table {TYPED} as {typed}")
    predictor, about_tables = predictor.joined_to(TYPED)
    return predictor, f"select * from {TYPED}", findings + about_tables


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
    db.run(f"drop table {TYPED}")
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


def row_batches(predictor: Predictor, rows: str) -> Iterator[str]:
    db = predictor.db
    end = db.value(f"select coalesce(max(_row) + 1, 0) from ({rows})")
    width = len(predictor.inputs) + len(predictor.outcome.names) * len(predictor.models)
    size = max(end, 1) if predictor.whole_batch else max(1000, _BATCH_CELLS // width)
    for start in db.values(f"select distinct _row // {size} * {size} from ({rows}) order by all"):
        yield f"{rows} where _row >= {start} and _row < {start + size}"


def matrix_batches(predictor: Predictor, rows: str) -> Iterator[Floats]:
    return map(predictor.matrix, row_batches(predictor, rows))


def answer_batches(predictor: Predictor, rows: str) -> Iterator[Floats]:
    for matrix in matrix_batches(predictor, rows):
        yield from in_threads(predictor.db, predictor.answer, matrix)


def in_threads(db: Database, work: Callable[[Floats], Array], matrix: Floats) -> list[Array]:
    """Share out the rows, as numpy lets go of the interpreter's lock while it works."""
    threads = min(
        db.value("select current_setting('threads')"), 1 + len(matrix) // _ROWS_PER_THREAD
    )
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, np.array_split(matrix, threads)))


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
