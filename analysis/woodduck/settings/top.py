"""A budget: how many of the highest-ranked rows can be acted on."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator

from woodduck.errors import WoodduckError

_ADVICE = 'give a number of rows, such as 500, or a percentage up to 100, such as "10%"'


@dataclass(frozen=True)
class Top:
    """A number of rows, or a percentage of however many there are.

    >>> Top.checked("10%").rows(1405), Top.checked(500).rows(80)
    (141, 80)
    """

    amount: Decimal
    is_percentage: bool

    @classmethod
    def checked(cls, given: Any) -> "Top":
        try:
            return _parsed(given)
        except ValueError:
            raise WoodduckError(f"top can't be {given!r}: {_ADVICE}.") from None

    def rows(self, among: int) -> int:
        """A percentage is rounded up, so that it never picks nothing."""
        wanted = self.amount * among / 100 if self.is_percentage else self.amount
        return min(math.ceil(wanted), among)

    @property
    def as_given(self) -> int | str:
        return f"{self.amount.normalize():f}%" if self.is_percentage else int(self.amount)


def _parsed(given: Any) -> Top:
    if isinstance(given, Top):
        return given
    found = re.fullmatch(r"([0-9]+)|([0-9]*\.?[0-9]+) ?%", str(given).strip())
    amount = Decimal(found[1] or found[2]) if found else Decimal(0)
    if not found or not amount or (found[2] and amount > 100):
        raise ValueError(_ADVICE)
    return Top(amount, is_percentage=bool(found[2]))


TopSetting = Annotated[Top, PlainValidator(_parsed), PlainSerializer(lambda top: top.as_given)]
