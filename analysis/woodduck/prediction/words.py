"""The words of a row's text that push its prediction furthest."""

from collections import defaultdict

import numpy as np

from woodduck import sqltext
from woodduck.arrays import Integers
from woodduck.features.text.scoring import READABLE, as_written, opening, stored_texts
from woodduck.warehouse import Database

_MOST_WORDS = 4
# A word is named if it weighs this share of the heaviest.
_LEAST_SHARE = 0.25
# By a row's place and an input column: the words that raise the prediction (True), or lower it.
Words = dict[tuple[int, str], dict[bool, list[str]]]


def leading_words(db: Database, features: str, classes: Integers | None) -> Words:
    """`classes` has the class that each row is explained for, in the order of `_row`."""
    found: Words = defaultdict(lambda: defaultdict(list))
    for text in stored_texts(db):
        sources = db.value("select sources from feature_columns where feature = $f", f=text.feature)
        weights = ", ".join(f"weight_{k}" for k in range(1, len(text.scores) + 1))
        [row_ids] = db.arrays(f"select _row from {features} order by _row").values()
        outputs = (
            classes if classes is not None and text.scores[1:] else np.zeros(len(row_ids), int)
        )
        asked = {"_row": row_ids, "place": np.arange(len(row_ids)), "output": outputs + 1}
        query = opening(text, features, "word_weights") + sqltext.load(
            "text/leading", weights=weights, most=_MOST_WORDS, share=_LEAST_SHARE
        )
        with db.registered("asked", asked):
            for place, raises, terms in db.rows(query, readable=READABLE):
                for column in sources:
                    found[place, column][raises] += map(as_written, terms)
    return found
