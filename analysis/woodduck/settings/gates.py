"""What a run that nobody watches must satisfy."""

import re
from datetime import timedelta
from typing import Annotated, Any

from pydantic import AfterValidator, Field, field_validator

from woodduck.settings import Settings

_DURATION = re.compile(r"(\d+(?:\.\d+)?) *(m|min|minutes?|h|hours?|d|days?|w|weeks?)")
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def _amount_or_percentage(given: float | str) -> float | str:
    if not (re.fullmatch(r"\d+(\.\d+)? ?%", given) if isinstance(given, str) else given >= 0):
        raise ValueError('give an amount that is not negative, or a percentage such as "10%"')
    return given


Margin = Annotated[float | str, AfterValidator(_amount_or_percentage)]


def margin_of(margin: float | str, whole: float) -> float:
    """Return a margin as an amount."""
    return abs(whole) * float(margin[:-1]) / 100 if isinstance(margin, str) else margin


class Gates(Settings):
    """What a run must satisfy to become the latest."""

    worst_score: float | None = None
    max_worsening: Margin | None = None
    min_rows: int | None = Field(default=None, ge=0)
    max_row_loss: Margin | None = None
    max_drift: float | None = Field(default=None, ge=0, le=1)
    max_age: timedelta | None = None
    age_column: str | None = None
    # SELECTs over the warehouse, by name.
    no_rows: dict[str, str] = Field(default_factory=dict)

    @field_validator("max_age", mode="before")
    @classmethod
    def _duration(cls, given: Any) -> timedelta:
        if isinstance(given, timedelta):
            return given
        if not (found := _DURATION.fullmatch(str(given).strip().lower())):
            raise ValueError('give minutes, hours, days or weeks, such as "36 hours"')
        return timedelta(**{_UNITS[found[2][0]]: float(found[1])})
