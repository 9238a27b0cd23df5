"""Put the exported query together: the user's rows, the steps, the model, the answers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from woodduck.errors import WoodduckError, did_you_mean
from woodduck.features.offsets import OFFSETS
from woodduck.features.steps import FEATURES, SOURCE, needed_for
from woodduck.prediction.export import learned
from woodduck.prediction.export.dialect import DuckDB
from woodduck.prediction.export.headers import headers_of
from woodduck.prediction.export.models import ModelWriter
from woodduck.prediction.export.postgres import Postgres
from woodduck.prediction.export.text import comment, indented, select
from woodduck.prediction.predictor import Predictor
from woodduck.prediction.typing_rows import taking_fractions
from woodduck.sources import Reading
from woodduck.sources.type_rules import is_exact
from woodduck.sqltext import identifier
from woodduck.version import VERSION
from woodduck.warehouse import Database

_DIALECTS = {"duckdb": DuckDB, "postgres": Postgres, "postgresql": Postgres}
_NAME_PART = r'"(?:[^"]|"")+"|[^".]+'


@dataclass(frozen=True)
class _Table:
    name: str
    sql: str
    meaning: str = ""
    materialized: bool = False

    def __str__(self) -> str:
        opening = comment(self.meaning) + "\n" if self.meaning else ""
        how = "materialized " if self.materialized else ""
        return f"{opening}{self.name} as {how}(\n{self.sql}\n)"


def export_sql(db: Database, table: str, dialect: str, model: str | None) -> str:
    if dialect.lower() not in _DIALECTS:
        raise WoodduckError(
            f"There is no dialect {dialect!r}.{did_you_mean(dialect, _DIALECTS)} "
            "Give duckdb or postgres."
        )
    engine, predictor = _DIALECTS[dialect.lower()](), Predictor.load(db, model)
    # The query's own names must differ from every name of the user's.
    taken = [table, *predictor.types, *(step.name for step in predictor.runner.steps)]
    prefix = "wd_"
    while any(prefix in name.lower() for name in taken):
        prefix = f"w{prefix}"
    given, whole = f"{prefix}given", f"{prefix}whole"

    numbered = select(
        "row_number() over () - 1 as _row", {whole: whole}, _table_name(table, engine)
    )
    rows = indented(f"{numbered} as {whole}{engine.set_up}")
    tables = [_Table(given, rows, "The rows to predict.", True)]
    tables += _features(predictor, engine, prefix)
    writer = ModelWriter(predictor, engine, prefix)
    answers = writer.write()
    tables += [
        _Table(name, indented(sql), meaning, engine.materializes)
        for name, meaning, sql in writer.stages
    ]
    if engine.most_columns and writer.widest > engine.most_columns:
        raise WoodduckError(
            f"This model needs {writer.widest:,} columns in one SELECT, and {engine.title} allows "
            f"{engine.most_columns:,}. Export it for DuckDB, or fit it on fewer columns."
        )

    [(target, run)] = db.rows("select target, run from run_info")
    opening = comment(
        f"Predicts {target} with the model {predictor.name} of run {run}. "
        f"Written for {engine.title} by woodduck {VERSION}."
    )
    for names in (predictor.required, predictor.outcome.names):
        for name, short in engine.outer_names(names).items():
            if short != name:
                opening += "\n" + comment(f"{identifier(short)} stands for {identifier(name)}.")
    joined = f"{given}\ninner join {tables[-1].name} using (_row)\norder by {given}._row"
    last = select(engine.given_columns(whole, predictor.outcome.names), answers, joined)
    return engine.finished(f"{opening}\nwith\n" + ",\n\n".join(map(str, tables)) + f"\n\n{last}\n")


def _table_name(table: str, engine: DuckDB) -> str:
    """Take `schema.table` as SQL does. A part that is not a plain word is quoted."""
    if not re.fullmatch(rf"(?:{_NAME_PART})(?:\.(?:{_NAME_PART})){{0,2}}", table):
        raise WoodduckError(f'{table!r} is no name for a table. Write it as sales or shop."Sales".')
    parts = re.findall(_NAME_PART, table)
    return ".".join(p if p.startswith('"') else engine.table_name(p) for p in parts)


def _features(predictor: Predictor, engine: DuckDB, prefix: str) -> Iterator[_Table]:
    db, required = predictor.db, predictor.required
    reading = Reading.from_json(db.value("select reading from run_info"))
    doubles = taking_fractions(predictor, [n for n in required if is_exact(predictor.types[n])])
    types = {name: "DOUBLE" if name in doubles else kind for name, kind in predictor.types.items()}
    engine.declare(SOURCE, {"_row": "BIGINT", **types})
    headers, named = headers_of(db, reading), f"{prefix}columns"
    columns = engine.select_columns([headers[name] for name in required], reading, prefix)
    meaning = "The columns that the model needs, however they are padded or capitalised."
    yield _Table(named, indented(columns), meaning, engine.materializes)
    items = {
        engine.name(name): (
            engine.column(reading, name, f"{named}.{engine.name(name)}", as_double=name in doubles)
            if name in required
            else f"null::{engine.type(kind)}"
        )
        for name, kind in types.items()
    }
    meaning = "Their columns, read as in training. The model does not need those that are null."
    yield _Table(SOURCE, indented(select("_row", items, named)), meaning, engine.materializes)

    for step in needed_for([FEATURES, OFFSETS], predictor.runner.steps, learned=True):
        made = db.column_types(identifier(step.name))
        if step.learns:
            engine.declare(step.name, made)
            sql = indented(learned.as_literals(db, step.name, engine))
            yield _Table(engine.name(step.name), sql, f"Learned in training. {step.meaning}")
        else:
            sql = engine.step(step, made)
            yield _Table(engine.name(step.name), sql, f"{step.name}.sql", engine.materializes)
