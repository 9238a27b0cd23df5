"""Scores as the report writes them."""

from dataclasses import dataclass

from woodduck.wording.formats import Format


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
