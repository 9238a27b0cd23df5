"""Learn the weights of words, and give each text's score to the models as a feature."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from woodduck.arrays import Array, Floats, Integers
from woodduck.features.draft import Draft, Feature
from woodduck.features.feature_set import Screened
from woodduck.features.generation import new_name
from woodduck.features.maker import CROSS_FIT_FOLDS, TextScores
from woodduck.features.roles import SCORED, Role
from woodduck.features.specs import FeatureSpec
from woodduck.features.text.bags import read_bag
from woodduck.features.text.scoring import TEXT_TYPE, Text, text_of
from woodduck.features.text.storage import insert_weights, store_words
from woodduck.models.word_weights import Corpus, cross_score, fit_weights
from woodduck.problem.problem import Problem
from woodduck.runs.workers import Workers
from woodduck.sqltext import identifier
from woodduck.tasks.scale import to_scale

_WEIGHTS, _CROSS_FITTED = "memory.main.training_word_weights", "memory.main.cross_fitted_scores"
_TEXTS = "memory.main.sample_texts"
# Weights are learned from as many rows as hold this many characters.
_MOST_CHARACTERS = 12_000_000
# Words are kept if they remove this share of a constant guess's loss.
_LEAST_GAIN = 0.01
_USELESS = "Its words, taken together, did not help on training rows."


def with_texts(
    problem: Problem, draft: Draft, screened: Screened, workers: Workers
) -> tuple[Draft, Screened]:
    """One model reads all of a row's texts, and each text's part of its answer is a feature."""
    if not (lists := [feature for feature in screened.used if feature.type == TEXT_TYPE]):
        return draft, screened
    db, split = draft.maker.db, problem.split
    positions = _read_texts(problem, draft, lists)
    bags, vocabularies = zip(
        *(
            read_bag(db, f"(select id, lower(text_{k}) as text from {_TEXTS})")
            for k in range(len(lists))
        ),
        strict=True,
    )
    target, weight = problem.sample.labels(positions)
    weight = np.ones(len(target)) if weight is None else weight
    corpus = Corpus(bags, _outputs(problem, target), weight, problem.task.classifies)
    learning = np.flatnonzero(np.isin(positions, split.training))
    penalty, scores = _cross_fit(problem, corpus, positions, learning, workers)
    if not penalty:
        return draft, _without_words(screened, lists)

    fitting = workers.start(fit_weights, corpus, learning, penalty)
    refitting = workers.start(fit_weights, corpus, np.arange(len(positions)), penalty)
    made = _score_features(problem, screened, lists)
    texts = [Text(name, tuple(one.name for one in own)) for name, own in made.items()]
    names = [name for text in texts for name in text.scores]
    columns = dict(zip(names, np.hstack(list(scores)).T.copy(), strict=True))
    with db.registered("scores", {"_row": problem.sample.row_ids[positions[learning]], **columns}):
        db.run(f"create or replace table {_CROSS_FITTED} as from scores")
    db.run(f"create or replace table {_WEIGHTS} as from word_weights limit 0")
    insert_weights(db, _WEIGHTS, texts, vocabularies, fitting())

    def store() -> None:
        insert_weights(db, "word_weights", texts, vocabularies, refitting())
        store_words(db, problem, texts, corpus, vocabularies, refitting(), target)

    maker = replace(draft.maker, texts=TextScores(texts, _WEIGHTS, _CROSS_FITTED, store))
    maker.add_scores(draft.table)
    features = [replace(f, excluded=SCORED) if f in lists else f for f in screened.features]
    features += [feature for own in made.values() for feature in own]
    return replace(draft, maker=maker), replace(screened, features=features)


def _read_texts(problem: Problem, draft: Draft, lists: Sequence[Feature]) -> Integers:
    """Fill a table of texts, and return their rows' positions in the sample."""
    maker, row_ids = draft.maker, problem.sample.row_ids
    texts = [text_of(identifier(feature.name)) for feature in lists]
    usual = maker.db.value(f"select avg(length({' || '.join(texts)})) + 1 from {draft.table}")
    chances = np.random.default_rng(problem.study.seed).random(len(row_ids))
    positions = np.flatnonzero(chances < _MOST_CHARACTERS / usual / len(row_ids))
    items = ", ".join(f"{text} as text_{k}" for k, text in enumerate(texts))
    with maker.features(draft.learned, positions) as features:
        maker.db.run(
            f"create or replace table {_TEXTS} as "
            f"select row_number() over (order by _row) - 1 as id, {items} from {features}"
        )
    return positions


def _outputs(problem: Problem, target: Floats) -> Floats:
    outputs = problem.task.perfect(to_scale(target, problem.target.scale))
    return outputs[:, 1:] if problem.task.outputs == 2 else outputs


def _cross_fit(
    problem: Problem, corpus: Corpus, positions: Integers, learning: Integers, workers: Workers
) -> tuple[int, Array]:
    """Score each fold by the others. Return the best penalty's place, and its scores by feature."""
    structure = problem.split.structure.take(positions[learning])
    folds = structure.folds(CROSS_FIT_FOLDS[structure.kind])
    sides = [(learning[structure.trains_for(folds, k)], folds == k) for k in np.unique(folds)]
    running = [
        (own, workers.start(cross_score, corpus, others, learning[own]))
        for others, own in sides
        if corpus.weight[others].any()
    ]
    results = [(own, *result()) for own, result in running]
    losses = np.sum([loss for _, loss, _ in results] or [np.zeros(1)], axis=0)
    best = int(losses.argmin()) if losses.min() < (1 - _LEAST_GAIN) * losses[0] else 0
    scores = np.full((len(corpus.bags), len(learning), corpus.target.shape[1]), np.nan, np.float32)
    for own, _, found in results:
        scores[:, own] = found[best]
    return best, scores


def _score_features(
    problem: Problem, screened: Screened, lists: Sequence[Feature]
) -> dict[str, list[Feature]]:
    taken = {
        name.lower() for name in (*problem.reading.types, *(f.name for f in screened.features))
    }
    labels = problem.task.labels if problem.task.outputs > 2 else [None]
    return {
        text.name: [
            Feature(
                new_name(taken, text.name, "score", str(output + 1) if label else ""),
                "FLOAT",
                text.sources,
                FeatureSpec("words", text.sources, label),
            )
            for output, label in enumerate(labels)
        ]
        for text in lists
    }


def _without_words(screened: Screened, lists: Sequence[Feature]) -> Screened:
    useless = Role("unused", _USELESS)
    features = [replace(f, excluded=useless) if f in lists else f for f in screened.features]
    roles = {
        name: replace(role, reason=f"{role.reason} {_USELESS}")
        for name, role in screened.roles.items()
        if any(feature.sources == (name,) for feature in lists)
    }
    return replace(screened, features=features, roles=screened.roles | roles)
