"""Settings that shape predictions."""

from pydantic import Field

from woodduck.config.base import Settings


class Costs(Settings):
    """What each of a binary model's two mistakes costs, in any one unit."""

    false_positive: float = Field(gt=0)
    false_negative: float = Field(gt=0)


class PredictionSettings(Settings):
    threshold: float | None = Field(None, gt=0, lt=1)
    costs: Costs | None = None
    interval: float = Field(0.9, gt=0, lt=1)
