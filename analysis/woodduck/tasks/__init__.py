"""The kinds of target that can be predicted, and the metrics that judge them."""

from woodduck.tasks.classification import Binary, Classification
from woodduck.tasks.forecast import Forecast
from woodduck.tasks.regression import Regression
from woodduck.tasks.task import Task

TASKS: dict[str, type[Task]] = {
    task.name: task for task in (Regression, Binary, Classification, Forecast)
}
