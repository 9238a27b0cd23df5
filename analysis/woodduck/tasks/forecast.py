"""Predicting the next amounts of some series."""

from woodduck.tasks.metric import Metric
from woodduck.tasks.metrics import METRICS
from woodduck.tasks.metrics.amounts import MAE, RMSE
from woodduck.tasks.metrics.series import MASE, WAPE
from woodduck.tasks.regression import Regression
from woodduck.tasks.task import TargetFacts


class Forecast(Regression):
    name = "forecast"
    report_parts = ("forecast",)
    plain_metric = WAPE
    key_metrics = (WAPE, MASE, RMSE)
    compared_metrics = (WAPE, MASE, RMSE)

    @classmethod
    def metrics(cls) -> list[Metric]:
        return [RMSE, MAE, *(metric for metric in METRICS.values() if metric.for_forecasts)]

    def default_metric(self, facts: TargetFacts) -> tuple[Metric, str]:
        return RMSE, "RMSE rewards expected values, which can be added up."
