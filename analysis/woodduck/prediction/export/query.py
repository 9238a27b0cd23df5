"""Put the exported query together: the user's rows, the steps, the model, the answers."""

import re
from collections.abc import Iterator

from woodduck.errors import WoodduckError, did_you_mean
from woodduck.features.runner import OFFSETS
from woodduck.features.steps import FEATURES, SOURCE, needed_for
from woodduck.prediction.export.dialect import DuckDB
from woodduck.prediction.export.headers import headers_of
from woodduck.prediction.export.models import ModelWriter
from woodduck.prediction.export.postgres import Postgres
from woodduck.prediction.export.text import comment, cte, indented, select
from woodduck.prediction.predictor import Predictor, is_forecast
from woodduck.prediction.typing_rows import taking_fractions
from woodduck.sources import Reading
from woodduck.sources.type_rules import is_exact
from woodduck.sqltext import identifier, literal
from woodduck.version import VERSION
from woodduck.warehouse import Database

_DIALECTS = {"duckdb": DuckDB, "postgres": Postgres, "postgresql": Postgres}
_NAME_PART = r'"(?:[^"]|"")+"|[^".]+'


def export_sql(db: Database, table: str, dialect: str, model: str | None) -> str:
    if is_forecast(db):
        raise WoodduckError(
            "A forecast can't be exported as SQL, as its smoothing models and intervals work from "
            "each series' whole history. Use `woodduck predict`, and load the file that it writes."
        )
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
    rows, whole = f"{prefix}given", f"{prefix}whole"
    relation = f"{_table_name(table, engine)} as {whole}{engine.set_up}"
    numbered = indented(select("row_number() over () - 1 as _row", {whole: whole}, relation))
    ctes = [cte(rows, numbered, "The rows to predict.", materialized=True)]
    ctes += _features(predictor, engine, prefix)
    writer = ModelWriter(predictor, engine, prefix)
    answers = writer.write()

    [(target, run)] = db.rows("select target, run from run_info")
    opening = comment(
        f"Predicts {target} with the model {predictor.name} of run {run}. "
        f"Written for {engine.title} by woodduck {VERSION}."
    )
    for names in (predictor.required, predictor.outcome.names):
        for name, short in engine.outer_names(names).items():
            if short != name:
                opening += "\n" + comment(f"{identifier(short)} stands for {identifier(name)}.")
    joined = f"{rows}\ninner join {writer.last} using (_row)\norder by {rows}._row"
    last = select(engine.own_columns(whole, predictor.outcome.names), answers, joined)
    body = ",\n\n".join(ctes + writer.ctes)
    return engine.finished(f"{opening}\nwith\n{body}\n\n{last}\n")


def _table_name(table: str, engine: DuckDB) -> str:
    """Take `schema.table` as SQL does. A part that is not a plain word is quoted."""
    if not re.fullmatch(rf"(?:{_NAME_PART})(?:\.(?:{_NAME_PART})){{0,2}}", table):
        raise WoodduckError(f'{table!r} is no name for a table. Write it as sales or shop."Sales".')
    parts = re.findall(_NAME_PART, table)
    return ".".join(p if p.startswith('"') else engine.table_name(p) for p in parts)


def _features(predictor: Predictor, engine: DuckDB, prefix: str) -> Iterator[str]:
    db, required = predictor.db, predictor.required
    reading = Reading.from_json(db.value("select reading from run_info"))
    doubles = taking_fractions(predictor, [n for n in required if is_exact(predictor.types[n])])
    types = {name: "DOUBLE" if name in doubles else kind for name, kind in predictor.types.items()}
    engine.declare(SOURCE, {"_row": "BIGINT", **types})
    headers, named = headers_of(db, reading), f"{prefix}columns"
    columns = engine.select_columns([headers[name] for name in required], reading, prefix)
    meaning = "The columns that the model needs, however they are padded or capitalised."
    yield cte(named, indented(columns), meaning, engine.materializes)
    items = {engine.name(name): f"null::{engine.type(kind)}" for name, kind in types.items()}
    for name in required:
        own = engine.name(name)
        items[own] = engine.column(reading, name, f"{named}.{own}", as_double=name in doubles)
    meaning = "Their columns, read as in training. The model does not need those that are null."
    yield cte(SOURCE, indented(select("_row", items, named)), meaning, engine.materializes)

    for step in needed_for([FEATURES, OFFSETS], predictor.runner.steps, learned=True):
        made = db.column_types(identifier(step.name))
        if step.learns:
            engine.declare(step.name, made)
            sql = indented(_as_literals(db, step.name, made, engine))
            yield cte(engine.name(step.name), sql, f"Learned in training. {step.meaning}")
        else:
            sql = engine.step(step, made)
            yield cte(engine.name(step.name), sql, f"{step.name}.sql", engine.materializes)


def _as_literals(db: Database, table: str, types: dict[str, str], engine: DuckDB) -> str:
    """Each value goes as its text, which gives back every bit of a number."""
    rows = db.rows(f"select columns(*)::varchar from {identifier(table)}")
    slots = {f"c{place}": name for place, name in enumerate(types)}
    items = ", ".join(f"{c}::{engine.type(types[n])} as {engine.name(n)}" for c, n in slots.items())
    # VALUES needs a row, even for an empty table.
    lines = (f"    ({', '.join(map(literal, row))})" for row in rows or [(None,) * len(types)])
    values = ",\n".join(lines)
    sql = f"select {items}\nfrom (values\n{values}\n) as learned ({', '.join(slots)})"
    return sql if rows else f"{sql}\nwhere false"
