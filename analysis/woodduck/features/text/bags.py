"""Split the sample's texts into terms, once for all fits."""

from dataclasses import dataclass

import numpy as np

from woodduck.arrays import Array
from woodduck.features.text.scoring import letters_sql, terms_sql
from woodduck.models.word_weights import Bag
from woodduck.warehouse import Database

_TERMS, _VOCABULARY, _LETTERS = (f"memory.main.text_{n}" for n in ("terms", "vocabulary", "runs"))


@dataclass(frozen=True)
class Vocabulary:
    """What a bag's numbers stand for: words and pairs, then letter runs."""

    kinds: Array
    terms: Array


def read_bag(db: Database, texts: str) -> tuple[Bag, Vocabulary]:
    """`texts` has the columns text, in lower case, and id, which counts from 0."""
    db.run(f"create or replace table {_TERMS} as {terms_sql(texts)}")
    # A word of one row still has letter runs that other words share.
    db.run(
        f"create or replace table {_VOCABULARY} as "
        f"select term, row_number() over (order by term) - 1 as number from {_TERMS} "
        "where term notnull group by term having count(*) > 1 or strpos(term, ' ') = 0"
    )
    db.run(
        f"create or replace table {_LETTERS} as "
        "select number, run, dense_rank() over (order by run) - 1 as run_number "
        f"from ({letters_sql(_VOCABULARY)}) join {_VOCABULARY} on term = word"
    )
    rows, numbers = db.arrays(
        f"select id::int, number::int from {_TERMS} join {_VOCABULARY} using (term)"
    ).values()
    words, spelled = db.arrays(f"select number::int, run_number::int from {_LETTERS}").values()
    terms, lengths = db.arrays(
        f"select term, if(strpos(term, ' ') = 0, greatest(length(term), 1), 0) "
        f"from {_VOCABULARY} order by number"
    ).values()
    [runs] = db.arrays(f"select distinct run from {_LETTERS} order by run").values()
    db.run(f"drop table {_TERMS}")
    kinds = np.append(np.where(lengths, "word", "pair"), np.full(len(runs), "letters"))
    bag = Bag((rows, numbers), (words, spelled), lengths, len(runs))
    return bag, Vocabulary(kinds.astype(object), np.append(terms, runs))
