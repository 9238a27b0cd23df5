"""Compare candidates by cross-validation, blend them, and choose one. The holdout takes no part."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from woodduck.arrays import Floats
from woodduck.errors import WoodduckError
from woodduck.models.blending import worthwhile_blend
from woodduck.models.candidates import BLEND, Candidate, FitError
from woodduck.models.fitting import Fitted, Validated
from woodduck.models.inputs import Fold, Rows
from woodduck.models.model import Blend
from woodduck.models.thresholds import at_its_threshold, cheapest_threshold
from woodduck.models.trainer import Pending, Trainer, slowest_first
from woodduck.problem.metric_trial import undefined
from woodduck.problem.own_metrics.metric import OwnMetric
from woodduck.problem.problem import Problem
from woodduck.tasks.scoring import Scorer, Z

# A coin wins nine of ten tosses about once in a hundred tries.
_NEARLY_EVERY_STRETCH = 0.9
# A refit has more rows than a fold, and too few rounds cost more than too many.
_REFIT_ROUNDS = 1.6
# A forest is tried small, and grown by half if it has this much of the blend.
_GROWN_FOREST_WEIGHT = 0.25
# By model, a fit for each fold.
_Running = Mapping[str, Sequence[Pending[Validated]]]


@dataclass(frozen=True)
class Selection:
    # The candidates as they were entered, and the folds that they were compared on.
    entered: Sequence[Candidate]
    folds: Sequence[Fold]
    # Those that could be fitted, each with what validation set; and for the others, why not.
    candidates: list[Candidate]
    failures: dict[str, str]
    # Each model's predictions for the split's validated rows.
    predictions: dict[str, Floats]
    blend: Blend | None
    chosen: str
    threshold: float | None
    blend_name: str = BLEND

    @property
    def behind_the_chosen(self) -> list[Candidate]:
        """The chosen model, or a chosen blend's members."""
        blend = self.blend if self.chosen == self.blend_name else None
        return [c for c in self.candidates if c.name in (blend.weights if blend else [self.chosen])]

    @property
    def growing(self) -> list[Candidate]:
        """Those of them that go on gaining from rows, at a cost that grows no faster."""
        return [c for c in self.behind_the_chosen if c.kind == "boosting" and c.prepared]


def start_selection(
    problem: Problem, entered: Sequence[Candidate], folds: Iterable[Fold], trainer: Trainer
) -> Pending[Selection]:
    """Each fold's fits start while the next is being made."""
    made, running = [], {c.name: list[Pending[Validated]]() for c in entered}
    for fold in folds:
        made.append(fold)
        for candidate in slowest_first(entered):
            running[candidate.name].append(trainer.start_validation(candidate, fold))
    return lambda: _select(problem, entered, made, running)


def _select(
    problem: Problem, entered: Sequence[Candidate], folds: Sequence[Fold], running: _Running
) -> Selection:
    results, failures = _validated(entered, running)
    candidates = [_tuned(c, results[c.name]) for c in entered if c.name in results]
    predictions = {c.name: np.vstack([r.predictions for r in results[c.name]]) for c in candidates}
    threshold = problem.study.threshold or problem.task.default_threshold
    rows = problem.sample.scorer(problem.split.validated, threshold)
    blend = worthwhile_blend(problem, candidates, predictions, rows)
    if blend:
        predictions[BLEND] = blend.combine(predictions)
        candidates = [_grown(c, blend.weights.get(c.name, 0.0)) for c in candidates]
    scorers = {name: at_its_threshold(problem, rows, one) for name, one in predictions.items()}
    chosen = _best(problem, candidates, predictions, scorers)
    threshold = scorers[chosen].threshold
    if costs := problem.study.mistake_costs:
        threshold = cheapest_threshold(predictions[chosen], rows, costs)
    return Selection(entered, folds, candidates, failures, predictions, blend, chosen, threshold)


def _validated(
    candidates: Sequence[Candidate], running: _Running
) -> tuple[dict[str, list[Validated]], dict[str, str]]:
    """Return each model's results by fold, and the cause of each model's failure."""
    results, failures = {}, {}
    for name, fits in running.items():
        try:
            results[name] = [validated() for validated in fits]
        except FitError as error:
            failures[name] = str(error)
    if failures and all(c.kind == "baseline" for c in candidates if c.name in results):
        causes = "".join(f"\n  {name}: {cause}" for name, cause in failures.items())
        raise WoodduckError(f"No model could be fitted.{causes}")
    return results, failures


def _tuned(candidate: Candidate, results: Sequence[Validated]) -> Candidate:
    values = [result.tuned for result in results if result.tuned is not None]
    if not candidate.tuned or not values:
        return replace(candidate, tuned=None)
    if candidate.path:
        value = float(np.exp(np.mean(np.log(values))))
    else:
        value = round(_REFIT_ROUNDS * float(np.mean(values)))
    return replace(candidate, params={**candidate.params, candidate.tuned: value}, tuned=None)


def _grown(candidate: Candidate, weight: float) -> Candidate:
    if candidate.kind != "forest" or weight < _GROWN_FOREST_WEIGHT:
        return candidate
    trees = 3 * candidate.params["n_estimators"] // 2
    return replace(candidate, params={**candidate.params, "n_estimators": trees})


def _best(
    problem: Problem,
    entered: Sequence[Candidate],
    predictions: Mapping[str, Floats],
    scorers: Mapping[str, Scorer],
) -> str:
    metric = problem.metric
    losses = {name: metric.loss(scorers[name], one).value for name, one in predictions.items()}
    if isinstance(metric, OwnMetric) and np.isnan(list(losses.values())).all():
        raise undefined(metric)
    # Of equals, the later is the richer model; an undefined score wins nothing.
    best = min(reversed(losses), key=lambda name: np.nan_to_num(losses[name], nan=np.inf))
    recent = next((candidate.name for candidate in entered if candidate.repeats), None)
    if not recent or _wins_over_time(
        problem, predictions[best], predictions[recent], scorers[best]
    ):
        return best
    return recent


def _wins_over_time(problem: Problem, ours: Floats, naive: Floats, scored: Scorer) -> bool:
    """In a few periods, a model can win by following a drift that won't go on.

    So it must beat the recent level beyond chance, counting each stretch of time once. One
    huge gain makes that test blind, so it is also enough to win in nearly every stretch.
    """
    positions, loss, threshold = problem.split.validated, problem.metric.loss, scored.threshold
    rows = problem.scorer(positions, threshold)
    gain = loss(rows, naive) - loss(rows, ours)
    stretches = problem.split.structure.take(positions).resampling()[1]
    if stretches is None or gain.value**2 >= Z**2 * gain.cluster_variance:
        return True
    wins = []
    for part in (stretches == stretch for stretch in np.unique(stretches)):
        rows = problem.sample.scorer(positions[part], threshold)
        wins.append(loss(rows, naive[part]).value > loss(rows, ours[part]).value)
    return bool(np.mean(wins) >= _NEARLY_EVERY_STRETCH)


@dataclass(frozen=True)
class FinalModels:
    """A selection's candidates, refitted on all rows. These are the models that are kept."""

    candidates: list[Candidate]
    fitted: dict[str, Fitted]
    rows: Rows


def start_final_fit(
    problem: Problem, selection: Selection, rows: Rows, trainer: Trainer, more: Rows | None = None
) -> Pending[FinalModels]:
    """The models that can use `more` rows get those."""
    candidates = selection.candidates
    if problem.target.facts.negative:
        # Floors and logs suit the training part, but the holdout may have negative targets.
        candidates = [replace(c, lowest=None, transform=None, recentred=False) for c in candidates]
    growing = {candidate.name for candidate in selection.growing if more}
    larger = trainer.start_refits([c for c in candidates if c.name in growing], more or rows)
    others = trainer.start_refits([c for c in candidates if c.name not in growing], rows)
    return cache(lambda: FinalModels(candidates, larger() | others(), rows))
