"""How a single tree scores on its own rows and on validation rows, as it grows deeper."""

from dataclasses import replace

import numpy as np

from woodduck.estimators import fitting
from woodduck.estimators.inputs import Floats, Rows
from woodduck.estimators.model import Model
from woodduck.estimators.trees import Walk
from woodduck.evaluation.metrics import Scorer

DEEPEST = 12


def scores_by_depth(job: fitting.Job, metric: str) -> Floats:
    """Runs in a worker. One row per depth from 1: the training and the validation score."""
    assert job.validation is not None
    criterion = {key: value for key, value in job.candidate.params.items() if key == "criterion"}
    candidate = replace(job.candidate, params=criterion | {"max_depth": DEEPEST})
    # A tree is grown greedily, so its top levels are the shallower trees.
    model = fitting.fit(replace(job, candidate=candidate)).model
    return np.column_stack([_scores(model, rows, metric) for rows in (job.rows, job.validation)])


def _scores(model: Model, rows: Rows, metric: str) -> list[float]:
    scorer = Scorer(rows)
    if model.trees is None:
        return [scorer.score(metric, model.predict(rows.matrix)).value] * DEEPEST
    walk, places = Walk(model.trees, rows.matrix), np.arange(len(rows))
    nodes, scores = np.zeros(len(rows), dtype=np.int64), []
    for _ in range(DEEPEST):
        nodes = walk.step(places, nodes)
        predicted = model.exposed(model.finish(model.trees.value[nodes]), rows.matrix)
        scores.append(scorer.score(metric, predicted).value)
    return scores
