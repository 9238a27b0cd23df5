"""Score texts in an exported query, by weights that are written into it."""

from collections.abc import Iterator

from woodduck.features.steps import FEATURES
from woodduck.features.text.scoring import scores_sql, stored_texts, text_of, weighing
from woodduck.prediction.export.dialect import DuckDB
from woodduck.prediction.export.text import cte, indented
from woodduck.sqltext import literal
from woodduck.warehouse import Database

_MEANINGS = (
    "The weights, in columns.",
    "Each different text.",
    "Its words and pairs.",
    "What each of those weighs.",
    "The weight of each text.",
)


def text_ctes(db: Database, engine: DuckDB, prefix: str) -> Iterator[str]:
    """These follow the steps, and end in one table of scores for each text."""
    for text, table in zip(stored_texts(db), score_tables(db, prefix), strict=True):
        rows, weights = f"{table}_rows", f"{table}_weights"
        yield cte(weights, _weights(db, text.feature), f"Learned in training: {text.feature}.")
        own = f"select _row, {text_of(engine.name(text.feature))} as text from {FEATURES}"
        yield cte(rows, indented(own), "The text of each row.")
        stages = weighing(
            rows, weights, len(text.scores), table, lower=engine.lower, places=engine.places
        )
        for (name, sql), meaning in zip(stages.items(), _MEANINGS, strict=True):
            yield cte(name, indented(sql), meaning, engine.materializes)
        scores = scores_sql(rows, table, list(map(engine.name, text.scores)))
        yield cte(table, indented(scores), "The scores of each row.", engine.materializes)


def score_tables(db: Database, prefix: str) -> list[str]:
    return [f"{prefix}text_{place}" for place, _ in enumerate(stored_texts(db), 1)]


def _weights(db: Database, feature: str) -> str:
    """A row's weights are one text, as a million numbers would take a minute to parse."""
    found = db.rows(
        "select kind, term, square::varchar, array_to_string(weights, ' ') from word_weights "
        "where feature = $feature and not contains(coalesce(term, ''), chr(0)) order by kind, term",
        feature=feature,
    )
    values = ",\n".join(f"        ({', '.join(map(literal, row))})" for row in found)
    return (
        "    select kind, term, square::float8 as square, "
        "string_to_array(weights, ' ')::float8[] as weights\n"
        f"    from (values\n{values}\n    ) as learned (kind, term, square, weights)"
    )
