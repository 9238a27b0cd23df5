"""The start of a forecast, up to its first fit: all that can refuse a study."""

from dataclasses import dataclass

from woodduck.forecasting.cases import backtest_cases, future_cases, holdout_origin
from woodduck.forecasting.features import learn_steps
from woodduck.forecasting.fitting import forecast_metric
from woodduck.forecasting.panel.posing import ForecastProblem, pose_forecast
from woodduck.forecasting.regressors import prepare_training
from woodduck.forecasting.statistical import History
from woodduck.settings.study import Study
from woodduck.tasks.metric import Metric
from woodduck.warehouse import Database


@dataclass(frozen=True)
class DryRun:
    problem: ForecastProblem
    metric: Metric
    metric_reason: str
    # The SQL of each step, and the features that the last makes.
    steps: dict[str, str]
    features: list[str]


def dry_run(db: Database, study: Study) -> DryRun:
    problem, (metric, reason) = pose_forecast(db, study), forecast_metric(study)
    panel = problem.panel
    last, history = holdout_origin(panel), History.read(db, panel)
    features = learn_steps(db, panel, problem.study)
    cases = backtest_cases(history.values, history.start, last, panel.layout.horizon)
    training = prepare_training(problem, features, metric, int(cases.origin.min()))
    # The future's rows can break the SQL too.
    features.make(future_cases(db, panel), "memory.main.dry_features")
    names = list(dict.fromkeys(read.feature for read in training.rows.inputs))
    return DryRun(problem, metric, reason, {s.name: s.sql for s in features.steps}, names)
