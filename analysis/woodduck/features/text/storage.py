"""Store the weights of words, and the words that count most."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from woodduck.arrays import Floats
from woodduck.features.text.bags import Vocabulary
from woodduck.features.text.scoring import READABLE, Text
from woodduck.models.word_weights import Bag, Corpus, Weights
from woodduck.problem.problem import Problem
from woodduck.warehouse import Database, Record

# Digits of the largest weight. More would only lengthen an export.
_DIGITS = 5
# A word is named if a crowd has it; so many are kept for each class, or each direction.
_FEWEST_ROWS, _MOST_WORDS = 10, 20
# Among a thousand words, some differ by three standard errors by chance alone.
_STANDARD_ERRORS = 4


def insert_weights(
    db: Database,
    table: str,
    texts: Sequence[Text],
    vocabularies: Sequence[Vocabulary],
    fitted: Sequence[Weights],
) -> None:
    for text, vocabulary, own in zip(texts, vocabularies, fitted, strict=True):
        largest = float(np.abs(own.weights).max(initial=0)) or 1.0
        rounded = own.weights.astype(float).round(_DIGITS - int(np.ceil(np.log10(largest))))
        weights = {f"w{k}": column.copy() for k, column in enumerate(rounded.T)}
        columns = {"kind": vocabulary.kinds[own.terms], "term": vocabulary.terms[own.terms]}
        columns |= {"rows": own.rows, "square": own.squares.round(2)}
        start = {"feature": text.feature, "kind": "start", "weights": own.start.tolist()}
        db.insert(table, [start])
        with db.registered("weighed", columns | weights):
            db.run(
                f"insert into {table} by name select $feature as feature, {', '.join(columns)}, "
                f"[{', '.join(weights)}] as weights from weighed",
                feature=text.feature,
            )


def store_words(
    db: Database,
    problem: Problem,
    texts: Sequence[Text],
    corpus: Corpus,
    vocabularies: Sequence[Vocabulary],
    fitted: Sequence[Weights],
    target: Floats,
) -> None:
    actual = corpus.target if corpus.classifies else target[:, None]
    labels = problem.task.labels[-actual.shape[1] :] or [None]
    for text, bag, vocabulary, own in zip(texts, corpus.bags, vocabularies, fitted, strict=True):
        records = (
            record | {"feature": text.feature, "label": label}
            for k, label in enumerate(labels)
            for record in _leading(bag, vocabulary, own, k, actual[:, k], corpus.weight)
        )
        db.insert("leading_words", records)


def _leading(
    bag: Bag, vocabulary: Vocabulary, fitted: Weights, output: int, actual: Floats, weight: Floats
) -> Iterator[Record]:
    """Words whose rows clearly differ the way that their weight points, the strongest first."""
    count, (rows, terms), (words, runs) = len(bag.lengths), bag.holds, bag.spells
    weights = np.zeros(count + bag.runs)
    weights[fitted.terms] = fitted.weights[:, output]
    spelled = np.bincount(words, weights[count + runs], count)
    whole = weights[:count] + spelled * bag.shares
    sizes, totals = np.bincount(terms, minlength=count), np.bincount(terms, weight[rows], count)
    means = np.bincount(terms, (weight * actual)[rows], count) / np.where(totals, totals, np.nan)
    usual = float(np.average(actual, weights=weight))
    strength = np.nan_to_num(whole * (means - usual) * np.sqrt(sizes))
    spread = np.sqrt(np.average((actual - usual) ** 2, weights=weight))
    is_clear = np.abs(means - usual) * np.sqrt(sizes) > _STANDARD_ERRORS * spread
    named = np.flatnonzero((strength > 0) & is_clear & (sizes >= _FEWEST_ROWS))
    named = named[np.argsort(-strength[named], kind="stable")]
    for sign in (1, -1) if fitted.weights.shape[1] == 1 else (1,):
        own = (
            k for k in named if whole[k] * sign > 0 and re.fullmatch(READABLE, vocabulary.terms[k])
        )
        for position, k in zip(range(_MOST_WORDS), own, strict=False):
            yield {"position": position, "term": vocabulary.terms[k], "weight": float(whole[k])} | {
                "rows": int(sizes[k]),
                "actual": float(means[k]),
                "usual": usual,
            }
