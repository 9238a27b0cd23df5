"""Choose, score and keep a second model, which reads none of the suspicious columns."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from woodduck.estimators import fitting
from woodduck.estimators.candidates import WITHOUT_SUSPECTS, Candidate
from woodduck.estimators.inputs import Rows
from woodduck.estimators.lineup import ROUGH
from woodduck.estimators.model import Blend, to_scale
from woodduck.findings import Finding
from woodduck.pipeline import model_records, scores
from woodduck.pipeline.contest import Contest, Fold, Verdict
from woodduck.pipeline.doubts import contrast
from woodduck.pipeline.featuring import FeatureFit, Features
from woodduck.pipeline.modelling import shape_of
from woodduck.pipeline.problem import Problem
from woodduck.pipeline.refitting import Refits, Tested
from woodduck.pipeline.workers import Workers
from woodduck.reporting.prose import listed
from woodduck.warehouse import Database

Suspects = Mapping[tuple[str, ...], str]

_MOST_NAMED, _MOST_SEARCHES = 3, 3
_TRIAL_ROWS = 8_000
# Errors here are squared, as shares of a constant guess's. Other columns stand in for the suspects
# if the error without them is under the first figure, and within the second times that with them.
_STANDING_IN = ((0.3, 1.25), (0.1, 3.0))
# The share of a rough model's output that makes a column one of those.
_RELIED_ON = 0.25


@dataclass(frozen=True)
class Search:
    """Chooses among the usual candidates again, on folds in which some columns say nothing."""

    problem: Problem
    features: Features
    candidates: Sequence[Candidate]
    folds: Sequence[Fold]
    workers: Workers

    def without_suspects(self, usual: Verdict) -> tuple[Suspects, Verdict]:
        """Search again without them, a few times over: other columns may do the same job."""
        suspects, error = dict(self.features.screened.suspicious), self._error(usual)
        verdict = self._verdict(_columns_of(suspects))
        for _ in range(_MOST_SEARCHES):
            known, left = _columns_of(suspects), self._error(verdict)
            if not any(left < most and left <= times * error for most, times in _STANDING_IN):
                break
            if not (names := self._relied_on(known)):
                break
            suspects[names] = (
                f"without {listed(known)}, a model turns to {listed(names)} and does about as well"
            )
            verdict = self._verdict([*known, *names])
        return suspects, _only_the_chosen(verdict)

    def blanked(self, rows: Rows, columns: Collection[str]) -> Rows:
        """Fits skip the inputs that never vary."""
        inputs = self.features.training.inputs
        hidden = [not read.offset and self.reads(read.feature, columns) for read in inputs]
        return replace(rows, matrix=np.where(hidden, 0.0, rows.matrix))

    def reads(self, feature: str, columns: Collection[str]) -> bool:
        return any(name in columns for name in self.features.sources[feature])

    def _verdict(self, hidden: Collection[str]) -> Verdict:
        folds = [
            Fold(
                fold.inputs,
                self.blanked(fold.training, hidden),
                self.blanked(fold.validation, hidden),
            )
            for fold in self.folds
        ]
        allowed = [
            c for c in self.candidates if not (c.repeats and self.reads(c.repeats[0], hidden))
        ]
        return Contest(self.problem, allowed, folds, self.workers).verdict()

    def _error(self, verdict: Verdict) -> float:
        target, classes = verdict.rows.target, self.problem.classes
        actual = np.eye(classes)[target.astype(np.intp)] if classes else target[:, None]
        predicted = verdict.predictions[verdict.chosen]
        actual, predicted = (to_scale(values, self.problem.scale) for values in (actual, predicted))
        spread = ((actual - actual.mean(axis=0)) ** 2).sum()
        return float(((actual - predicted) ** 2).sum() / spread) if spread else 1.0

    def _relied_on(self, hidden: Collection[str]) -> tuple[str, ...]:
        problem, fit = self.problem, self.features.training
        rows = self.blanked(fit.rows.at_most(_TRIAL_ROWS), hidden)
        rough = ROUGH.candidate(shape_of(problem, fit))
        job = fitting.Job(rough, fit.inputs, rows, problem.classes, problem.study.seed)
        moved = self.workers.submit(fitting.fit, job).result().model.movement(len(fit.inputs))
        reliance: Counter[str] = Counter()
        for read, share in zip(fit.inputs, moved / (moved.sum() or 1.0), strict=True):
            reliance.update(dict.fromkeys(self.features.sources[read.feature], share))
        return tuple(name for name, share in reliance.most_common() if share >= _RELIED_ON)


def store_model_without_suspects(
    db: Database, search: Search, final: FeatureFit, usual: Verdict, held: Tested
) -> Finding:
    """`usual` and `held` are the validation and the holdout of the run's other models."""
    problem, features = search.problem, search.features
    suspects, verdict = search.without_suspects(usual)
    hidden = _columns_of(suspects)
    training, final = (
        replace(fit, rows=search.blanked(fit.rows, hidden)) for fit in (features.training, final)
    )
    refits = Refits(problem, verdict, search.folds, training, final, search.workers)
    tested = refits.test(db, held.rows)
    model_records.store_models(db, [], refits, tested, final)

    both = {usual.chosen: held.predictions[usual.chosen]} | tested.predictions
    close = scores.close_to_best(held.scorer, problem.metric.name, both, usual.chosen)
    db.run(
        "update models set description = $words, threshold = $threshold, close_to_best = $close "
        "where model = $name",
        words=f"The best model that does not read {listed(hidden)}",
        threshold=verdict.threshold if problem.study.costs else None,
        close=WITHOUT_SUSPECTS in close,
        name=WITHOUT_SUSPECTS,
    )
    repeated = {candidate.repeats[0] for candidate in verdict.candidates if candidate.repeats}
    idle = {offset.name for offset in features.offsets if offset.words} - repeated
    read = [f for f in features.sources if f not in idle and not search.reads(f, hidden)]
    model_records.require(db, WITHOUT_SUSPECTS, {n for f in read for n in features.sources[f]})

    sentences = [
        f"{listed(names)} may give the answer away: {why}." for names, why in suspects.items()
    ]
    scored = contrast(problem, tested.scorer, both[WITHOUT_SUSPECTS], both[usual.chosen])
    message = (
        f"{' '.join(sentences[:_MOST_NAMED])} Without {listed(hidden)}, the model scores {scored}. "
        f"If you won't know {'them' if hidden[1:] else 'it'} when you predict, use "
        f"--model {WITHOUT_SUSPECTS}, or run again with --drop."
    )
    return Finding("suspicious", message, tuple(hidden), warning=True)


def _columns_of(suspects: Suspects) -> list[str]:
    return list(dict.fromkeys(name for names in suspects for name in names))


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
