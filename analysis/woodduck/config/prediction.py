"""Settings that shape predictions."""

from pydantic import Field

from woodduck.config.base import Settings


class Costs(Settings):
    """What each of a binary model's two mistakes costs, in any one unit."""

    false_positive: float = Field(gt=0)
    false_negative: float = Field(gt=0)


class Walk(Settings):
    """Rows that the report follows down a single tree. `where` is SQL over their columns."""

    model: str
    where: str
    text: str | None = None


class PredictionSettings(Settings):
    threshold: float | None = Field(None, gt=0, lt=1)
    costs: Costs | None = None
    interval: float = Field(0.9, gt=0, lt=1)
    walks: list[Walk] = Field(default_factory=list)
