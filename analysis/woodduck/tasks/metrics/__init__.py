"""Every metric that can choose a model, in the order that reports list them."""

from woodduck.tasks.metrics import amounts, classes, series

METRICS = {
    metric.name: metric
    for metric in (
        amounts.RMSLE,
        amounts.RMSE,
        amounts.MAE,
        amounts.R2,
        amounts.POISSON,
        amounts.TWEEDIE,
        series.MASE,
        series.WAPE,
        classes.LOG_LOSS,
        classes.ROC_AUC,
        classes.ACCURACY,
        classes.PRECISION,
        classes.RECALL,
        classes.F1,
    )
}
