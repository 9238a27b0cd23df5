"""A forecast, top to bottom: featurise, backtest, choose, refit and look ahead."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from woodduck.arrays import Floats
from woodduck.errors import WoodduckError
from woodduck.features.steps import FEATURES
from woodduck.forecasting.backtesting import Backtests, choose_model
from woodduck.forecasting.cases import Cases, backtest_cases, future_cases, holdout_origin
from woodduck.forecasting.effects import known_effects
from woodduck.forecasting.features import ForecastFeatures, learn_steps
from woodduck.forecasting.panel.posing import ForecastProblem
from woodduck.forecasting.regressors import SCALED_TARGET, Training, prepare_training
from woodduck.forecasting.statistical import History, Outlook
from woodduck.models.candidates import BLEND
from woodduck.models.fitting import Fitted
from woodduck.models.model import Blend, Model
from woodduck.models.trainer import Trainer
from woodduck.runs.workers import Workers
from woodduck.settings.study import Study
from woodduck.tasks.forecast import Forecast
from woodduck.tasks.metric import Metric
from woodduck.tasks.metrics import METRICS
from woodduck.warehouse import Database, Record
from woodduck.wording.prose import listed

_BACKTEST_TABLE = "memory.main.backtest_features"


@dataclass(frozen=True)
class FittedForecast:
    problem: ForecastProblem
    features: ForecastFeatures
    metric: Metric
    metric_reason: str
    training: Training
    tests: Backtests
    blend: Blend | None
    chosen: str
    # The regressors that learned from all of the history, and what each known column did in tests.
    final: dict[str, Fitted]
    effects: list[Record]
    future: Cases
    outlook: Outlook
    forecasts: dict[str, Floats]


def fit_forecast(
    db: Database, problem: ForecastProblem, workers: Workers, progress: Callable[[str], None]
) -> FittedForecast:
    study, panel = problem.study, problem.panel
    metric, reason = forecast_metric(study)
    progress("Making features")
    last = holdout_origin(panel)
    history, features = History.read(db, panel), learn_steps(db, panel, study)
    cases = backtest_cases(history.values, history.start, last, panel.layout.horizon)
    first, held = int(cases.origin.min()), cases.origin == last
    training = prepare_training(problem, features, metric, first)

    progress("Backtesting")
    trainer = Trainer(workers, Forecast(), study.seed)
    fitting = training.start_fits(panel.origin, trainer)
    validating = training.start_fits(first, trainer)
    # At quick effort, the holdout is forecast by models that are a few origins old.
    testing = validating if study.effort == "quick" else training.start_fits(last, trainer)
    features.make(cases, _BACKTEST_TABLE)
    design, outlook = features.design(_BACKTEST_TABLE, training.rows.inputs), history.outlook(cases)
    future = future_cases(db, panel)
    features.make(future, FEATURES, keeps_steps=True)
    ahead = history.outlook(future)
    earlier = _models(validating())
    later, learned = _models(testing()), {name: np.empty(len(cases)) for name in earlier}
    for rows, models in ((~held, earlier), (held, later)):
        for name, values in design.take(rows).predict(models).items():
            learned[name][rows] = values
    made = outlook.beside(learned)
    tests, blend, chosen = choose_model(
        Backtests(cases, history.actual(cases), outlook, made, held), metric
    )

    progress("Forecasting")
    weights = blend.weights if blend and chosen == BLEND else {chosen: 1.0}
    effects = known_effects(features, tests, design, training.rows, earlier, weights, chosen)
    final = fitting()
    made = ahead.beside(features.design(FEATURES, training.rows.inputs).predict(_models(final)))
    made |= {BLEND: blend.combine(made)} if blend else {}
    return FittedForecast(
        problem,
        features,
        metric,
        reason,
        training,
        tests,
        blend,
        chosen,
        final,
        effects,
        future,
        ahead,
        made,
    )


def forecast_metric(study: Study) -> tuple[Metric, str]:
    if not study.metric:
        return Forecast().default_metric(SCALED_TARGET)
    if METRICS[study.metric] not in Forecast.metrics():
        names = listed([metric.name for metric in Forecast.metrics()], "or")
        raise WoodduckError(
            f"The metric {study.metric} does not fit a forecast. Give {names}.", about=["metric"]
        )
    return METRICS[study.metric], "The study sets the metric."


def _models(fitted: Mapping[str, Fitted]) -> dict[str, Model]:
    return {name: one.model for name, one in fitted.items()}
