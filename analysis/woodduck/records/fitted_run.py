"""All that fitting found, before anything is stored or drawn."""

from dataclasses import dataclass

from woodduck.evaluation.holdout import Tested
from woodduck.evaluation.review import Review
from woodduck.features.feature_set import FeatureFit, Features
from woodduck.leaks.without_suspects import WithoutSuspects
from woodduck.models.selection import FinalModels
from woodduck.problem.problem import Problem


@dataclass(frozen=True)
class FittedRun:
    problem: Problem
    features: Features
    # The models of the training part on the holdout, and what was made of the chosen one.
    tested: Tested
    review: Review
    # The features and the models that are kept, which learned from all rows.
    final_features: FeatureFit
    final: FinalModels
    without_suspects: WithoutSuspects | None
