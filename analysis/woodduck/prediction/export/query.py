"""Put the exported query together: the user's rows, the steps, the model, the answers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from woodduck.errors import WoodduckError, did_you_mean
from woodduck.features.runner import OFFSETS
from woodduck.features.steps import FEATURES, SOURCE, Step, needed_for
from woodduck.features.text.scoring import stored_texts
from woodduck.prediction.export.dialect import DuckDB
from woodduck.prediction.export.models import ModelWriter
from woodduck.prediction.export.postgres import Postgres
from woodduck.prediction.export.reading import TableReader
from woodduck.prediction.export.related import RelatedWriter
from woodduck.prediction.export.text import comment, cte, indented, select
from woodduck.prediction.export.words import text_ctes
from woodduck.prediction.predictor import Predictor, is_forecast, load_predictors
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
    engine, predictors = _DIALECTS[dialect.lower()](), load_predictors(db, model)
    first = predictors[0]
    if first.relations.tables and isinstance(engine, Postgres):
        raise WoodduckError(
            "A run with related tables can't be exported to PostgreSQL. Export it with --dialect "
            "duckdb, or use `woodduck predict`, and load the file that it writes."
        )
    # The query's own names must differ from every name of the user's.
    taken = [table, *first.types, *(step.name for one in predictors for step in one.runner.steps)]
    taken += [*first.relations.tables, *first.relations.columns]
    prefix = "wd_"
    while any(prefix in name.lower() for name in taken):
        prefix = f"w{prefix}"
    rows, given = f"{prefix}given", _table_name(table, engine)
    reader = TableReader(db, engine, prefix)
    ctes, parts = [reader.given(given, "The rows to predict.", materialized=True)], []
    for predictor in predictors:
        with db.using(predictor.home):
            parts.append(_part(predictor, reader))
    if parts[1:]:
        parts = [_nested(part, f"{prefix}target_{k}", engine) for k, part in enumerate(parts, 1)]
    answers = {name: sql for part in parts for name, sql in part.answers.items()}
    joins = "".join(f"\ninner join {part.last} using (_row)" for part in parts)
    names = [name for one in predictors for name in one.outcome.names]
    last = select(
        engine.own_columns(f"{prefix}whole", names), answers, f"{rows}{joins}\norder by {rows}._row"
    )
    body = ",\n\n".join([*ctes, *(one for part in parts for one in part.ctes)])
    opening = _opening(predictors, engine, given, parts[0].related)
    return engine.finished(f"{opening}\nwith\n{body}\n\n{last}\n")


@dataclass(frozen=True)
class _Part:
    """One target's CTEs, and its answers over the last of them."""

    ctes: list[str]
    last: str
    answers: dict[str, str]
    # The related tables that they read.
    related: list[str]


def _part(predictor: Predictor, reader: TableReader) -> _Part:
    db, engine, prefix = reader.db, reader.engine, reader.prefix
    steps = needed_for([FEATURES, OFFSETS], predictor.runner.steps, learned=True)
    related = RelatedWriter(predictor, [step for step in steps if not step.learns], engine, prefix)
    ctes = [
        *related.user_tables(),
        *_source(predictor, reader),
        *_steps(db, steps, related, engine),
        *text_ctes(db, engine, prefix),
    ]
    writer = ModelWriter(predictor, engine, prefix)
    answers = writer.write()
    return _Part(ctes + writer.ctes, writer.last, answers, [one.name for one in related.tables])


def _nested(part: _Part, name: str, engine: DuckDB) -> _Part:
    """Targets' steps have the same names, so each target's go inside a CTE of its own."""
    body = ",\n\n".join(part.ctes)
    sql = f"with\n{body}\n\n{select('_row', part.answers, part.last)}"
    own = cte(name, sql, "One target's features, model and answers.", engine.materializes)
    return _Part([own], name, {answer: f"{name}.{answer}" for answer in part.answers}, part.related)


def _opening(
    predictors: Sequence[Predictor], engine: DuckDB, given: str, related: Sequence[str]
) -> str:
    first = predictors[0]
    models = listed([f"{one.runner.target} with the model {one.name}" for one in predictors])
    what = f"Predicts {models} of run {first.db.value('select run from run_info')}."
    lines = [f"{what} Written for {engine.title} by woodduck {VERSION}."]
    if related:
        needs = listed(first.relations.required)
        lines.append(f"Reads the rows to predict from {given}, with their {needs}.")
        lines.append(f"Also reads these tables: {', '.join(related)}.")
    lines += [
        f"{identifier(short)} stands for {identifier(name)}."
        for one in predictors
        for names in (one.required, one.outcome.names)
        for name, short in engine.outer_names(names).items()
        if short != name
    ]
    return "\n".join(map(comment, dict.fromkeys(lines)))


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
    scores = {name for text in stored_texts(db) for name in text.scores}
    for step in steps:
        made = db.column_types(identifier(step.name))
        made = {name: kind for name, kind in made.items() if name not in scores}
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
