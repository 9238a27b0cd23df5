"""The batch test: a row's features must not depend on the rows that come with it."""

from collections.abc import Sequence
from itertools import compress

from woodduck.errors import WoodduckError, first_few
from woodduck.features.runner import WORK, Learned, StepRunner
from woodduck.features.steps import FEATURES, SOURCE, needed_for
from woodduck.sqltext import identifier, load
from woodduck.warehouse import Database

_TOGETHER = "memory.together"
_PICKED = "memory.main.batch_rows"
# The order of a sum can move a float by this share of itself.
_FLOAT_ERROR = 1e-9
_MOST_ROWS = 20_000


def check_batch(runner: StepRunner, learned: Learned, rows: str) -> None:
    """Compare the features of all rows with those of half of them, and of lone rows."""
    db = runner.db
    db.run(f"create schema if not exists {_TOGETHER}")
    runner.apply(learned, rows, into=_TOGETHER)
    steps = [s for s in needed_for([FEATURES], runner.steps, learned=True) if not s.learns]
    total = db.value(f"select count(*) from ({rows})")
    for count, skip in ((min(total // 2, _MOST_ROWS), 0), (1, 0), (1, total - 1)):
        db.run(load("features/pick_batch", picked=_PICKED, rows=rows, count=count, skip=skip))
        runner.apply(learned, f"select * exclude (_original_row) from {_PICKED}")
        if not (changed := _changed_columns(db, FEATURES)):
            continue
        # Name the first step that already has one of those columns wrong.
        step = next(s for s in steps if set(_changed_columns(db, s.name)) & set(changed))
        raise WoodduckError(_refusal(step.file, changed, min(step.reads, default=SOURCE)))
    db.run(f"drop schema {_TOGETHER} cascade")


def _changed_columns(db: Database, step: str) -> list[str]:
    table = identifier(step)
    types = db.column_types(f"{WORK}.{table}")
    names = [name for name in types if name.lower() != "_row"]
    if not names or len(names) == len(types):
        return []
    tests = ", ".join(f"bool_or({_differs(identifier(name), types[name])})" for name in names)
    [differs] = db.rows(
        f"select {tests} from {WORK}.{table} as apart join {_PICKED} as picked using (_row) "
        f"join {_TOGETHER}.{table} as together on together._row = picked._original_row"
    )
    return list(compress(names, differs))


def _differs(column: str, kind: str) -> str:
    one, other = f"apart.{column}", f"together.{column}"
    unequal = f"{one} is distinct from {other}"
    if kind not in ("DOUBLE", "FLOAT"):
        return unequal
    return f"{unequal} and coalesce(abs({one} - {other}) > {_FLOAT_ERROR} * abs({one}), true)"


def _refusal(file: str, columns: Sequence[str], table: str) -> str:
    return (
        f"{file}: {first_few(columns)} changes with the other rows in the batch, so held-out rows "
        "would shape it, and a row predicted alone would get another answer. Learn the statistic "
        "from training rows, in a step of its own, and join it:\n"
        "    -- usual.sql\n"
        f"    select avg(x) as usual_x from train.{table}\n"
        f"    -- {file}\n"
        f"    select _row, x - usual_x as x_above_usual from {table} cross join usual\n"
        "If it is meant, as for lag(), set whole_batch = true in study.toml."
    )
