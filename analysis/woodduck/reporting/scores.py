"""Scores as the report writes them."""

from dataclasses import dataclass

from woodduck.reporting.formats import Format, decimals_for, fixed, percent
from woodduck.tasks.metrics import Metric


def score_format(metric: Metric, typical: float | None) -> Format:
    """Return one format for scores of about this size."""
    if metric.is_share:
        return lambda value: percent(value, 1)
    if metric.in_target_units or metric.power:
        # A value far larger than the typical error needs fewer decimals than the error itself.
        most, least = decimals_for(typical or 0), decimals_for(typical or 0, 1)
        return lambda value: fixed(
            value, min(most, max(least, decimals_for(value or typical or 0)))
        )
    decimals = min(max(3, decimals_for(typical or 0, 2)), 6) if metric.lower_is_better else 3
    return lambda value: fixed(value, decimals)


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
