"""Choose, score and keep a second model, which reads none of the suspicious columns."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from woodduck.estimators.candidates import WITHOUT_SUSPECTS, Candidate
from woodduck.estimators.inputs import Rows, some_of
from woodduck.estimators.lineup import ROUGH, Shape
from woodduck.estimators.model import Blend, to_scale
from woodduck.findings import Finding
from woodduck.pipeline import model_records, scores
from woodduck.pipeline.contest import Contest, Fold, Verdict
from woodduck.pipeline.doubts import contrast
from woodduck.pipeline.featuring import FeatureFit, Features
from woodduck.pipeline.problem import Problem
from woodduck.pipeline.refitting import Refits, Tested
from woodduck.pipeline.trials import cross_predict, halves
from woodduck.pipeline.workers import Workers
from woodduck.reporting.prose import listed
from woodduck.warehouse import Database

Suspects = Mapping[tuple[str, ...], str]

_MOST_NAMED, _MOST_SEARCHES = 3, 3
_TRIAL_ROWS = 8_000
# A rough model's error, as a share of a constant guess's: at most this with the suspects, and
# hardly more without them, means that other columns stand in.
_GIVEN_AWAY, _HARDLY_MORE, _SLACK = 0.3, 1.25, 0.03
# The share of that model's output that makes a column one of those.
_RELIED_ON = 0.25


def with_stand_ins(problem: Problem, features: Features, workers: Workers) -> Suspects:
    """Search again without the suspects, a few times over: other columns may do the same job."""
    suspects = dict(features.screened.suspicious)
    if not suspects:
        return suspects
    error, _ = _trial(problem, features, workers, hidden=())
    for _ in range(_MOST_SEARCHES if error < _GIVEN_AWAY else 0):
        known = _columns_of(suspects)
        without, reliance = _trial(problem, features, workers, hidden=known)
        names = tuple(name for name, share in reliance.items() if share >= _RELIED_ON)
        if without > _HARDLY_MORE * error + _SLACK or not names:
            break
        suspects[names] = (
            f"a model that loses {listed(known)} does as well by turning to {listed(names)}"
        )
    return suspects


def _trial(
    problem: Problem, features: Features, workers: Workers, *, hidden: Collection[str]
) -> tuple[float, dict[str, float]]:
    """Return a rough model's share of a constant's squared error, and each column's part in it."""
    fit = features.training
    picked = some_of(len(fit.rows), _TRIAL_ROWS)
    rows = _blanked(fit.rows.take(picked), features, hidden)
    shape = Shape(
        len(rows) // 2, len(fit.inputs), problem.classes, "rmsle" if problem.scale else "rmse"
    )
    folds = halves(problem, problem.split.training[picked])
    [trial] = cross_predict(problem, workers, [ROUGH.candidate(shape)], fit.inputs, rows, folds)
    actual = (
        np.eye(problem.classes)[rows.target.astype(np.intp)]
        if problem.classes
        else rows.target[:, None]
    )
    actual, predicted = (to_scale(values, problem.scale) for values in (actual, trial.predictions))
    spread = ((actual - actual.mean(axis=0)) ** 2).sum()
    reliance: dict[str, float] = {}
    for read, share in zip(fit.inputs, trial.reliance.tolist(), strict=True):
        for name in features.sources[read.feature]:
            reliance[name] = reliance.get(name, 0.0) + share
    return float(((actual - predicted) ** 2).sum() / spread) if spread else 1.0, reliance


def store_model_without(
    db: Database,
    suspects: Suspects,
    problem: Problem,
    features: Features,
    final: FeatureFit,
    candidates: Sequence[Candidate],
    folds: Sequence[Fold],
    usual: Tested,
    workers: Workers,
) -> Finding:
    hidden = _columns_of(suspects)

    def blanked(rows: Rows) -> Rows:
        return _blanked(rows, features, hidden)

    folds = [Fold(f.inputs, blanked(f.training), blanked(f.validation)) for f in folds]
    candidates = [
        c
        for c in candidates
        if not (c.repeats and set(features.sources[c.repeats[0]]) & set(hidden))
    ]
    verdict = _only_the_chosen(Contest(problem, candidates, folds, workers).verdict())
    training, final = (replace(fit, rows=blanked(fit.rows)) for fit in (features.training, final))
    refits = Refits(problem, verdict, folds, training, final, workers)
    tested = refits.test(db, usual.rows)
    model_records.store_models(db, [], refits, tested, final)

    chosen, metric = db.value("select model from run_info"), problem.target.metric
    both = {chosen: usual.predictions[chosen]} | tested.predictions
    db.run(
        "update models set description = $words, threshold = $threshold, close_to_best = $close "
        "where model = $name",
        words=f"The best model that does not read {listed(hidden)}",
        threshold=verdict.threshold if problem.study.costs else None,
        close=WITHOUT_SUSPECTS in scores.close_to_best(usual.scorer, metric, both, chosen),
        name=WITHOUT_SUSPECTS,
    )
    repeated = {c.repeats[0] for c in verdict.candidates if c.repeats}
    idle = {offset.name for offset in features.offsets if offset.words} - repeated
    read = [
        names
        for f, names in features.sources.items()
        if f not in idle and not set(names) & set(hidden)
    ]
    model_records.require(db, WITHOUT_SUSPECTS, {name for names in read for name in names})

    sentences = [
        f"{listed(names)} may give the answer away: {why}." for names, why in suspects.items()
    ]
    scored = contrast(problem, tested.scorer, both[WITHOUT_SUSPECTS], both[chosen])
    message = (
        f"{' '.join(sentences[:_MOST_NAMED])} Without {listed(hidden)}, the model scores {scored}. "
        f"If you won't know {'them' if hidden[1:] else 'it'} when you predict, use "
        f"--model {WITHOUT_SUSPECTS}, or run again with --drop."
    )
    return Finding("suspicious", message, tuple(hidden), warning=True)


def _columns_of(suspects: Suspects) -> list[str]:
    return list(dict.fromkeys(name for names in suspects for name in names))


def _blanked(rows: Rows, features: Features, columns: Collection[str]) -> Rows:
    """Fits skip the inputs that never vary."""
    hidden = [
        not read.offset and bool(set(features.sources[read.feature]) & set(columns))
        for read in features.training.inputs
    ]
    return replace(rows, matrix=np.where(hidden, 0.0, rows.matrix))


def _only_the_chosen(verdict: Verdict) -> Verdict:
    """Keep the chosen model and its members, under names of their own."""
    names = {name: f"{name}_{WITHOUT_SUSPECTS}" for name in verdict.fitted_names}
    names[verdict.chosen] = WITHOUT_SUSPECTS
    blend = None
    if verdict.blend and verdict.chosen == verdict.blend_name:
        weights = {names[name]: weight for name, weight in verdict.blend.weights.items()}
        blend = Blend(weights, verdict.blend.transform)
    return replace(
        verdict,
        candidates=[replace(c, name=names[c.name]) for c in verdict.candidates if c.name in names],
        failures={},
        blend=blend,
        blend_name=WITHOUT_SUSPECTS,
        chosen=WITHOUT_SUSPECTS,
        predictions={WITHOUT_SUSPECTS: verdict.predictions[verdict.chosen]},
    )
