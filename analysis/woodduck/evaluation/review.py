"""All that is worked out about the chosen model, once it has met the holdout."""

from dataclasses import dataclass

from woodduck.evaluation.baselines import naive_scores, unless_it_wins
from woodduck.evaluation.caveats import (
    about_the_holdout,
    failed_models,
    near_perfect,
    with_new_codes,
)
from woodduck.evaluation.curves import start_curves
from woodduck.evaluation.drivers.explaining import explain_drivers
from woodduck.evaluation.holdout import Tested
from woodduck.evaluation.outliers import outlying_targets
from woodduck.evaluation.stretches import score_on_stretches
from woodduck.features.feature_set import Features
from woodduck.findings import Finding
from woodduck.models.trainer import Trainer
from woodduck.problem.problem import Problem
from woodduck.warehouse import Record


@dataclass(frozen=True)
class Review:
    # Rows, by the name of their table in the warehouse.
    tables: dict[str, list[Record]]
    # What was found about the score itself, and lesser reasons to distrust it.
    findings: list[Finding]
    caveats: list[Finding]


def review(problem: Problem, features: Features, tested: Tested, trainer: Trainer) -> Review:
    training = features.training.rows
    curves = start_curves(problem, training, tested.selection.folds, trainer)
    naive = naive_scores(problem, training, tested)
    drivers = explain_drivers(problem, features, tested)
    findings = [
        *unless_it_wins(problem, tested, naive),
        *outlying_targets(problem, training, tested, trainer),
        *(
            []
            if features.screened.suspects
            else near_perfect(problem, tested, drivers["importance"])
        ),
    ]
    caveats = [
        *about_the_holdout(problem, tested),
        *with_new_codes(problem, features, tested, drivers["importance"]),
        *score_on_stretches(problem, features, trainer),
        *failed_models(tested.selection),
    ]
    return Review({"naive_scores": naive} | drivers | curves(), findings, caveats)
