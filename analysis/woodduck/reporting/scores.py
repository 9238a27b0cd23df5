"""How each metric is named, explained and compared."""

from dataclasses import dataclass

from woodduck.reporting.formats import Format, decimals_for, fixed, percent


@dataclass(frozen=True)
class Metric:
    name: str
    meaning: str
    lower_is_better: bool = False
    is_share: bool = False
    in_target_units: bool = False

    @property
    def direction(self) -> str:
        return f"{'lower' if self.lower_is_better else 'higher'} is better"

    def loss(self, value: float) -> float:
        """Turn a score into a number that is lower for a better model."""
        return value if self.lower_is_better else -value

    def format(self, typical: float | None) -> Format:
        """Return one format for scores of about this size."""
        if self.is_share:
            return lambda value: percent(value, 1)
        if self.in_target_units:
            # A value far larger than the typical error needs fewer decimals than the error itself.
            most, least = decimals_for(typical or 0), decimals_for(typical or 0, 1)
            return lambda value: fixed(
                value, min(most, max(least, decimals_for(value or typical or 0)))
            )
        decimals = min(max(3, decimals_for(typical or 0, 2)), 6) if self.lower_is_better else 3
        return lambda value: fixed(value, decimals)


METRICS = {
    "rmsle": Metric("RMSLE", "the error as a ratio", True),
    "rmse": Metric("RMSE", "the error with large misses counting most", True, in_target_units=True),
    "mae": Metric("MAE", "the average size of a miss", True, in_target_units=True),
    "r2": Metric("R²", "variation explained: 1 is all of it"),
    "log_loss": Metric("log loss", "how far off the probabilities are", True),
    "roc_auc": Metric("ROC AUC", "how well it ranks rows; 0.5 is chance"),
    "accuracy": Metric("accuracy", "the share of rows given the right class", is_share=True),
    "precision": Metric("precision", "the share of a class's calls that are right", is_share=True),
    "recall": Metric("recall", "the share of a class's rows that are found", is_share=True),
    "f1": Metric("F1", "precision and recall in one figure; 1 is perfect"),
}


@dataclass(frozen=True)
class Score:
    value: float | None = None
    low: float | None = None
    high: float | None = None
    floored: int | None = None
    note: str | None = None

    @property
    def interval(self) -> tuple[float, float] | None:
        return None if self.low is None or self.high is None else (self.low, self.high)

    def span(self, show: Format) -> str:
        return f"{show(self.low)} to {show(self.high)}" if self.interval else ""

    def stated(self, show: Format) -> str:
        """Write the score with its interval, for a sentence."""
        return show(self.value) + (f" (95% interval {self.span(show)})" if self.interval else "")
