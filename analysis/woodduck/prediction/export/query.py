"""Put the exported query together: the user's rows, the steps, the model, the answers."""

import re
from collections.abc import Iterator, Sequence

from woodduck.errors import WoodduckError, did_you_mean
from woodduck.features.runner import OFFSETS
from woodduck.features.steps import FEATURES, SOURCE, Step, needed_for
from woodduck.prediction.export.dialect import DuckDB
from woodduck.prediction.export.models import ModelWriter
from woodduck.prediction.export.postgres import Postgres
from woodduck.prediction.export.reading import TableReader
from woodduck.prediction.export.related import RelatedWriter
from woodduck.prediction.export.text import comment, cte, indented, select
from woodduck.prediction.predictor import Predictor, is_forecast
from woodduck.prediction.typing_rows import taking_fractions
from woodduck.related.refreshing import as_then_known
from woodduck.sources import Reading
from woodduck.sources.type_rules import is_exact
from woodduck.sqltext import identifier, literal
from woodduck.version import VERSION
from woodduck.warehouse import Database
from woodduck.wording.prose import listed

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
    if predictor.relations.tables and isinstance(engine, Postgres):
        raise WoodduckError(
            "A run with related tables can't be exported to PostgreSQL. Export it with --dialect "
            "duckdb, or use `woodduck predict`, and load the file that it writes."
        )
    # The query's own names must differ from every name of the user's.
    taken = [table, *predictor.types, *(step.name for step in predictor.runner.steps)]
    taken += [*predictor.relations.tables, *predictor.relations.columns]
    prefix = "wd_"
    while any(prefix in name.lower() for name in taken):
        prefix = f"w{prefix}"
    rows, whole = f"{prefix}given", f"{prefix}whole"
    steps = needed_for([FEATURES, OFFSETS], predictor.runner.steps, learned=True)
    related = RelatedWriter(predictor, [step for step in steps if not step.learns], engine, prefix)
    reader, given = TableReader(db, engine, prefix), _table_name(table, engine)
    ctes = [reader.given(given, "The rows to predict.", materialized=True), *related.user_tables()]
    ctes += [*_source(predictor, reader), *_steps(db, steps, related, engine)]
    writer = ModelWriter(predictor, engine, prefix)
    answers = writer.write()

    opening = _opening(predictor, engine, given, [one.name for one in related.tables])
    joined = f"{rows}\ninner join {writer.last} using (_row)\norder by {rows}._row"
    last = select(engine.own_columns(whole, predictor.outcome.names), answers, joined)
    body = ",\n\n".join(ctes + writer.ctes)
    return engine.finished(f"{opening}\nwith\n{body}\n\n{last}\n")


def _opening(predictor: Predictor, engine: DuckDB, given: str, related: Sequence[str]) -> str:
    [(target, run)] = predictor.db.rows("select target, run from run_info")
    what = f"Predicts {target} with the model {predictor.name} of run {run}."
    lines = [f"{what} Written for {engine.title} by woodduck {VERSION}."]
    if related:
        needs = listed(predictor.relations.required)
        lines.append(f"Reads the rows to predict from {given}, with their {needs}.")
        lines.append(f"Also reads these tables: {', '.join(related)}.")
    for names in (predictor.required, predictor.outcome.names):
        for name, short in engine.outer_names(names).items():
            if short != name:
                lines.append(f"{identifier(short)} stands for {identifier(name)}.")
    return "\n".join(map(comment, lines))


def _table_name(table: str, engine: DuckDB) -> str:
    """Take `schema.table` as SQL does. A part that is not a plain word is quoted."""
    if not re.fullmatch(rf"(?:{_NAME_PART})(?:\.(?:{_NAME_PART})){{0,2}}", table):
        raise WoodduckError(f'{table!r} is no name for a table. Write it as sales or shop."Sales".')
    parts = re.findall(_NAME_PART, table)
    return ".".join(p if p.startswith('"') else engine.table_name(p) for p in parts)


def _source(predictor: Predictor, reader: TableReader) -> Iterator[str]:
    required = predictor.required
    reading = Reading.from_json(predictor.db.value("select reading from run_info"))
    doubles = taking_fractions(predictor, [n for n in required if is_exact(predictor.types[n])])
    types = {name: "DOUBLE" if name in doubles else kind for name, kind in predictor.types.items()}
    reader.engine.declare(SOURCE, {"_row": "BIGINT", **types})
    yield reader.columns(reading, required)
    values = as_then_known(predictor.relations, reader.values(reading, required, doubles))
    yield reader.typed(SOURCE, types, values)


def _steps(
    db: Database, steps: Sequence[Step], related: RelatedWriter, engine: DuckDB
) -> Iterator[str]:
    for step in steps:
        made = db.column_types(identifier(step.name))
        if step.learns:
            engine.declare(step.name, made)
            sql = indented(_as_literals(db, step.name, made, engine))
            yield cte(engine.name(step.name), sql, f"Learned in training. {step.meaning}")
        else:
            yield from related.offered_to(step)
            sql = engine.step(related.rewritten(step), made)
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
