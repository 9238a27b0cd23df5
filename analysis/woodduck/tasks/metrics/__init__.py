"""Every metric that can choose a model, in the order that reports list them."""

from woodduck.tasks.metrics.amounts import MAE, POISSON, R2, RMSE, RMSLE, TWEEDIE
from woodduck.tasks.metrics.classes import ACCURACY, F1, LOG_LOSS, PRECISION, RECALL, ROC_AUC
from woodduck.tasks.metrics.series import MASE, WAPE

_OF_AMOUNTS = (RMSLE, RMSE, MAE, R2, POISSON, TWEEDIE, MASE, WAPE)
_OF_CLASSES = (LOG_LOSS, ROC_AUC, ACCURACY, PRECISION, RECALL, F1)
METRICS = {metric.name: metric for metric in _OF_AMOUNTS + _OF_CLASSES}
