"""SQL that scores texts by a table of weights. DuckDB and PostgreSQL read it alike."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from woodduck import sqltext
from woodduck.sqltext import identifier, identifiers, literal
from woodduck.warehouse import Database

TEXT_TYPE = "VARCHAR[]"
# A text's start says what it is about, and the rest would cost time in every query.
READ_LENGTH = 4000
# Each of these is a word by itself: signs, Chinese and Japanese characters, and emoji.
_ALONE = "([!-/:-@[-`{-~\u00a1-\u00bf\u2010-\u2bff\u3001-\u9fff\uff01-\uff20\U0001f000-\U0002ffff])"
_SPACES = "[\x01- \u00a0\u2000-\u200b\u3000]+"
# A full stop, or the start or end of a text, tells a reader nothing.
READABLE = "{0}+(?: {0}+)?".format(
    "[0-9a-z$\u00a2-\u00a5\u00c0-\u1fff\u20a0-\u2bff\u3040-\ufe0f\U00010000-\U0002ffff]"
)
# In Thai, Chinese and Japanese, a word has no space around it.
UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u9fff]+")
LOWER, PLACES = "lower({0})", "unnest(generate_series(1, length(term)))"


@dataclass(frozen=True)
class Text:
    feature: str
    # The features that hold its scores: one, or one for each of more than two classes.
    scores: tuple[str, ...]


def stored_texts(db: Database) -> list[Text]:
    query = "select text_feature, feature from feature_columns where text_feature notnull"
    rows = db.rows(f"{query} order by text_feature, text_output")
    return [Text(name, tuple(s for _, s in own)) for name, own in groupby(rows, lambda row: row[0])]


def text_of(feature: str) -> str:
    """SQL for a list of texts as one, given the quoted name of its feature."""
    return f"left(coalesce(array_to_string({feature}, ' '), ''), {READ_LENGTH})"


def terms_sql(texts: str) -> str:
    """`texts` has the columns id and text, which is in lower case."""
    return sqltext.load("text/terms", texts=texts, alone=literal(_ALONE), spaces=literal(_SPACES))


def letters_sql(terms: str, places: str = PLACES) -> str:
    return sqltext.load("text/letters", terms=terms, places=places)


def weighing(
    rows: str, weights: str, outputs: int, name: str, *, lower: str = LOWER, places: str = PLACES
) -> dict[str, str]:
    """CTEs, whose names start with `name`, from `rows` of _row and text to each text's scores.

    `weights` has one feature's rows of word_weights.
    """
    texts, terms, known = (f"{name}_{part}" for part in ("texts", "terms", "known"))
    each = [f"weight_{k}" for k in range(1, outputs + 1)]
    spread = ", ".join(f"weights[{k}] as {weight}" for k, weight in enumerate(each, 1))
    size = "sqrt(1 + coalesce(sum(square), 0))"
    scores = ", ".join(f"coalesce(sum({weight}), 0) / {size} as {weight}" for weight in each)
    return {
        known: f"select kind, term, square, {spread} from {weights}",
        texts: f"select min(_row) as id, text as given, {lower.format('text')} as text "
        f"from {rows} group by given",
        terms: terms_sql(texts),
        f"{name}_weighed": sqltext.load(
            "text/term_weights",
            terms=terms,
            weights=known,
            letters=letters_sql(terms, places),
            outputs=", ".join(each),
            sums=", ".join(f"sum(share * {weight}) as {weight}" for weight in each),
        ),
        f"{name}_sums": f"select id, {scores} from {terms} "
        f"left join {name}_weighed using (term) group by id",
    }


def scores_sql(rows: str, name: str, scores: Sequence[str]) -> str:
    """Follows `weighing`. Single precision hides the order in which weights were added."""
    items = ", ".join(
        f"(start.weight_{k} + sums.weight_{k})::real as {score}"
        for k, score in enumerate(scores, 1)
    )
    return (
        f"select own._row, {items}\nfrom {rows} as own\n"
        f"inner join {name}_texts as texts on texts.given = own.text\n"
        f"inner join {name}_sums as sums using (id)\n"
        f"inner join {name}_known as start on start.kind = 'start'"
    )


def opening(text: Text, features: str, weights: str) -> str:
    """A WITH clause that weighs the texts of a relation of features, by a table of weights."""
    own = f"(from {weights} where feature = {literal(text.feature)})"
    ctes = {
        "words_rows": f"select _row, {text_of(identifier(text.feature))} as text from {features}"
    }
    ctes |= weighing("words_rows", own, len(text.scores), "words")
    return "with " + ",\n".join(f"{name} as (\n{sql}\n)" for name, sql in ctes.items())


def with_scores(
    db: Database, texts: Sequence[Text], features: str, weights: str, known: str | None = None
) -> str:
    """Return a relation of features with their texts' scores. `known` has those of some rows."""
    if known and not db.value(f"select count(*) from {features} anti join {known} using (_row)"):
        names = identifiers(["_row", *(name for text in texts for name in text.scores)])
        return f"(select * from {features} join (select {names} from {known}) using (_row))"
    joins = ""
    for place, text in enumerate(texts):
        table, scores = f"memory.main.text_scores_{place}", list(map(identifier, text.scores))
        rows = f"{features} anti join {known} using (_row)" if known else features
        query = f"{opening(text, rows, weights)}\n{scores_sql('words_rows', 'words', scores)}"
        if known:
            query += f" union all select _row, {', '.join(scores)} from {known}"
            query += f" semi join {features} using (_row)"
        db.run(f"create or replace table {table} as {query}")
        joins += f" join {table} using (_row)"
    return f"(select * from {features}{joins})" if texts else features


def as_written(term: str) -> str:
    """A pair of Chinese or Japanese characters had no space between them."""
    return re.sub("(?<=[\u3040-\u9fff]) (?=[\u3040-\u9fff])", "", term)
