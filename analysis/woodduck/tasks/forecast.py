"""Predicting the next amounts of some series."""

from woodduck.tasks.metric import Metric
from woodduck.tasks.metrics import METRICS
from woodduck.tasks.metrics.amounts import MAE, RMSE
from woodduck.tasks.metrics.series import MASE, WAPE
from woodduck.tasks.regression import Regression
from woodduck.tasks.task import TargetFacts

SEASONAL_NAIVE = "seasonal_naive"
# The name of a period's holiday, or NULL, where a study asks for a calendar.
HOLIDAY = "_holiday"
# The periods after which opening hours, working days or seasons come round.
CYCLES = {"hour": 168, "day": 7, "week": 52, "month": 12, "quarter": 4}
# This many series are independent enough to be resampled, and to set an interval between them.
MANY_SERIES = 30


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
