"""Choose, score and keep a second model, which reads none of the suspects."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from woodduck.evaluation.holdout import Tested, start_test
from woodduck.features.feature_set import Features
from woodduck.findings import Finding
from woodduck.models.candidates import WITHOUT_SUSPECTS
from woodduck.models.inputs import Fold, Rows
from woodduck.models.lineup import ROUGH, shape_of
from woodduck.models.selection import FinalModels, Selection, start_final_fit, start_selection
from woodduck.models.trainer import TRIAL_ROWS, Trainer
from woodduck.problem.problem import Problem
from woodduck.tasks.scale import to_scale
from woodduck.wording.prose import listed

Suspects = Mapping[tuple[str, ...], str]
_MOST_NAMED, _MOST_SEARCHES = 3, 3
# Errors here are squared, as shares of a constant guess's. Other columns stand in for the suspects
# if the error without them is under the first figure, and within the second times that with them.
_STANDING_IN = ((0.3, 1.25), (0.1, 3.0))
# The share of a rough model's output that makes a column one of those.
_RELIED_ON = 0.25


@dataclass(frozen=True)
class WithoutSuspects:
    tested: Tested
    final: FinalModels
    # The input columns that it does without, and those that it reads.
    hidden: list[str]
    required: set[str]
    finding: Finding


def fit_without_suspects(
    problem: Problem, features: Features, usual: Tested, all_rows: Rows, trainer: Trainer
) -> WithoutSuspects | None:
    if not features.screened.suspects:
        return None
    search = _Search(problem, features, usual.selection, trainer)
    suspects, selection = search.repeated()
    hidden = _columns_of(suspects)
    training, all_rows = (search.blanked(r, hidden) for r in (features.training.rows, all_rows))
    testing = start_test(problem, selection, training, usual.rows, trainer)
    final, tested = start_final_fit(problem, selection, all_rows, trainer), testing()
    repeated = {candidate.repeats.offset for candidate in selection.candidates if candidate.repeats}
    idle = {offset.name for offset in features.offsets if offset.words} - repeated
    read = [f for f in features.sources if f not in idle and not search.reads(f, hidden)]
    required = {name for feature in read for name in features.sources[feature]}
    scores = problem.metric.contrast(tested.scorer, tested.predicted, usual.predicted, usual.scorer)
    finding = _finding(suspects, scores, alone=not problem.several)
    return WithoutSuspects(tested, final(), hidden, required, finding)


@dataclass(frozen=True)
class _Search:
    """Chooses among the usual candidates again, on folds in which some columns say nothing."""

    problem: Problem
    features: Features
    usual: Selection
    trainer: Trainer

    def repeated(self) -> tuple[Suspects, Selection]:
        """Search without the suspects, a few times over: other columns may do the same job."""
        suspects, error = dict(self.features.screened.suspects), self._error(self.usual)
        selection = self._select(_columns_of(suspects))
        for _ in range(_MOST_SEARCHES):
            known, left = _columns_of(suspects), self._error(selection)
            if not any(left < most and left <= times * error for most, times in _STANDING_IN):
                break
            if not (names := self._relied_on(known)):
                break
            suspects[names] = (
                f"without {listed(known)}, a model turns to {listed(names)} and does about as well"
            )
            selection = self._select([*known, *names])
        return suspects, _only_the_chosen(selection)

    def blanked(self, rows: Rows, columns: Collection[str]) -> Rows:
        """Fits skip the inputs that never vary."""
        hidden = [not read.offset and self.reads(read.feature, columns) for read in rows.inputs]
        return replace(rows, matrix=np.where(hidden, 0.0, rows.matrix))

    def reads(self, feature: str, columns: Collection[str]) -> bool:
        return any(name in columns for name in self.features.sources[feature])

    def _select(self, hidden: Collection[str]) -> Selection:
        folds = [
            Fold(self.blanked(fold.training, hidden), self.blanked(fold.validation, hidden))
            for fold in self.usual.folds
        ]
        entered = self.usual.entered
        allowed = [c for c in entered if not (c.repeats and self.reads(c.repeats.offset, hidden))]
        return start_selection(self.problem, allowed, folds, self.trainer)()

    def _error(self, selection: Selection) -> float:
        problem, scale = self.problem, self.problem.target.scale
        targets = problem.sample.target[problem.split.validated]
        actual = to_scale(problem.task.perfect(targets), scale)
        predicted = to_scale(selection.predictions[selection.chosen], scale)
        spread = ((actual - actual.mean(axis=0)) ** 2).sum()
        return float(((actual - predicted) ** 2).sum() / spread) if spread else 1.0

    def _relied_on(self, hidden: Collection[str]) -> tuple[str, ...]:
        rows = self.features.training.rows
        rough = ROUGH.candidate(shape_of(self.problem, rows))
        fitted = self.trainer.start_fit(rough, self.blanked(rows.at_most(TRIAL_ROWS), hidden))
        moved = fitted().model.movement(len(rows.inputs))
        reliance: Counter[str] = Counter()
        for read, share in zip(rows.inputs, moved / (moved.sum() or 1.0), strict=True):
            reliance.update(dict.fromkeys(self.features.sources[read.feature], share))
        return tuple(name for name, share in reliance.most_common() if share >= _RELIED_ON)


def _finding(suspects: Suspects, scores: str, *, alone: bool) -> Finding:
    hidden = _columns_of(suspects)
    # The models of other targets may read them too.
    choice = f"use --model {WITHOUT_SUSPECTS}, or " if alone else ""
    sentences = [
        f"{listed(names)} may give the answer away: {why}." for names, why in suspects.items()
    ]
    message = (
        f"{' '.join(sentences[:_MOST_NAMED])} Without {listed(hidden)}, the model scores {scores}. "
        f"If you won't know {'them' if hidden[1:] else 'it'} when you predict, "
        f"{choice}run again with --drop."
    )
    return Finding("suspicious", message, tuple(hidden), warning=True)


def _columns_of(suspects: Suspects) -> list[str]:
    return list(dict.fromkeys(name for names in suspects for name in names))


def _only_the_chosen(selection: Selection) -> Selection:
    """Keep the chosen model and its members, under names of their own."""
    blend = selection.blend if selection.chosen == selection.blend_name else None
    names = {name: f"{name}_{WITHOUT_SUSPECTS}" for name in (blend.weights if blend else ())}
    names[selection.chosen] = WITHOUT_SUSPECTS
    kept = [replace(c, name=names[c.name]) for c in selection.candidates if c.name in names]
    return replace(
        selection,
        entered=[],
        candidates=kept,
        failures={},
        predictions={WITHOUT_SUSPECTS: selection.predictions[selection.chosen]},
        blend=blend and replace(blend, weights={names[n]: w for n, w in blend.weights.items()}),
        chosen=WITHOUT_SUSPECTS,
        blend_name=WITHOUT_SUSPECTS,
    )
