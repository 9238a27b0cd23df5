"""The models that learn from all series at once: one for every step, from the features."""

from dataclasses import dataclass, replace

import numpy as np

from woodduck.arrays import Integers
from woodduck.errors import WoodduckError
from woodduck.forecasting.cases import training_cases
from woodduck.forecasting.features import ForecastFeatures
from woodduck.forecasting.panel.posing import ForecastProblem
from woodduck.forecasting.statistical import STATISTICAL
from woodduck.models.backends import BACKENDS
from woodduck.models.candidates import BLEND, Candidate
from woodduck.models.fitting import Fitted
from woodduck.models.inputs import Rows
from woodduck.models.listed import listed_candidates
from woodduck.models.trainer import Pending, Trainer
from woodduck.tasks.forecast import Forecast
from woodduck.tasks.metric import Metric
from woodduck.tasks.task import TargetFacts

# By effort: the forecasts to learn from, and boosting's rounds, rate and leaves.
_EFFORTS = {
    "quick": (12_000, 50, 0.25, 24),
    "standard": (30_000, 100, 0.15, 31),
    "best": (120_000, 350, 0.06, 63),
}
# A table with this many rows has more to teach, and the time for it.
_LARGE_ROWS, _MORE_IF_LARGE = 1_000_000, 4
_FEWEST_ROWS = 100
# Where a series was nearly flat, a small move is a huge multiple of its scale.
_WILD_SHARE = 0.001
_TABLE = "memory.main.training_features"
# What regressors predict is a gap, of either sign.
SCALED_TARGET = TargetFacts(negative=True, skew=0, counts_events=False, has_exposure=False)


@dataclass(frozen=True)
class Training:
    """Past forecasts to learn from, with the period that each was for."""

    rows: Rows
    period: Integers
    candidates: list[Candidate]

    def start_fits(self, until: int, trainer: Trainer) -> Pending[dict[str, Fitted]]:
        """Learn only from the outcomes that were known at an origin."""
        return trainer.start_refits(self.candidates, self.known_at(until))

    def known_at(self, origin: int) -> Rows:
        rows = self.rows.take(self.period <= origin)
        if not len(rows):
            return rows
        ends = np.quantile(rows.target, [_WILD_SHARE, 1 - _WILD_SHARE], method="nearest")
        return replace(rows, target=np.clip(rows.target, *ends))


def prepare_training(
    problem: ForecastProblem, features: ForecastFeatures, metric: Metric, first_origin: int
) -> Training:
    study = problem.study
    wanted = _EFFORTS[study.effort][0] * (_MORE_IF_LARGE if problem.rows > _LARGE_ROWS else 1)
    cases, actual = training_cases(features.db, problem.panel, wanted=wanted, seed=study.seed)
    features.make(cases, _TABLE)
    if study.step_files:
        features.refuse_looking_across(cases, _TABLE)
    names = list(features.db.column_types(_TABLE))
    listed = listed_candidates(study.models, Forecast(), SCALED_TARGET, names, {})
    if taken := {one.name for one in listed} & {*STATISTICAL, BLEND}:
        raise WoodduckError(
            f"study.toml: a forecast has its own model {min(taken)!r}. Rename yours."
        )
    inputs = features.inputs(_TABLE, {name for one in listed for name in one.one_hot})
    design = features.design(_TABLE, inputs)
    with np.errstate(all="ignore"):
        rows = Rows(inputs, design.matrix, (actual - design.base) / design.scale)
    usable = np.isfinite(rows.target)
    earliest = int((usable & (cases.period <= first_origin)).sum())
    candidates = listed or [_boosting(study.effort, metric, earliest)]
    enough = earliest >= (1 if listed else _FEWEST_ROWS)
    return Training(rows.take(usable), cases.period[usable], candidates if enough else [])


def _boosting(effort: str, metric: Metric, rows: int) -> Candidate:
    _, rounds, rate, leaves = _EFFORTS[effort]
    params = {
        "loss": "squared_error" if metric.rewards_totals else "absolute_error",
        "max_iter": rounds,
        "learning_rate": rate,
        "max_leaf_nodes": leaves,
        "min_samples_leaf": int(np.clip(rows // 100, 10, 40)),
        "max_features": 0.5,
        "max_bins": 63,
        "early_stopping": False,
    }
    # LightGBM would save a tenth of the run, but does worse on series that are mostly zero.
    backend = BACKENDS["HistGradientBoostingRegressor"]
    return Candidate("boosting", backend, params, prepared=True, ordered_levels=True)
