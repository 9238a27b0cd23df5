"""Find sentinels: codes such as -9999 that stand far outside a column's other numbers."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from woodduck.arrays import Floats, Integers
from woodduck.columns.column import Column
from woodduck.warehouse.types import spelled

# Runs of nines and their neighbours, such as 998 and 99.9, and the limits of storage types.
_HIGH_CODE = re.compile(
    r"9+[6-9](\.9+)?|9\.99+|7{2,}|8{2,}|255|3276[78]|6553[45]|214748364[78]|4294967295"
)
# Negative codes may be round, as -1 and -200 are. Round positive numbers are prices and caps.
_LOW_CODE = re.compile(r"[1-9](00+)?|99+0+|1{3,}|6{2,}")
# Scientific formats fill their gaps with numbers such as 1e20 and 9.97e36.
_FILL_VALUE = 1e20
_FEWEST_OTHERS = 10
# With fewer different values, such as price tiers, a wide gap is ordinary.
_MANY_VALUES, _GAP_AMONG_FEW = 10, 5
# A gap that isn't this many times the top quarter's range may be part of a heavy tail.
_GAP_TO_TAIL = 3
# Among smaller amounts, such as a bet's returns, a lone -1 is a real value.
_LARGE_AMOUNT = 9
# A real least value lies within this many steps of the next ones, and is about as common.
_STEPS, _SPIKE = 5, 3


def find_sentinels(values: Floats, *, certain: bool = False) -> tuple[float, ...]:
    """With `certain`, leave out what may be the top of a heavy tail."""
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    low = _leading_codes(distinct)
    high = len(distinct) - _leading_codes(distinct[::-1])
    found: list[float] = []
    # From the inside out: once one value stands apart, so do those beyond it.
    for end in range(high, len(distinct)):
        if _can_tell(counts[end:], counts[low:end]) and _is_far_above(
            distinct[end], distinct[low:end], certain=certain
        ):
            found = distinct[end:].tolist()
            break
    high = len(distinct) - len(found)
    for start in range(min(low, int((distinct < 0).sum())), 0, -1):
        if _can_tell(counts[:start], counts[start:high]) and _is_far_below(
            distinct[start - 1 : high], counts[start - 1 : high]
        ):
            return (*distinct[:start].tolist(), *found)
    return tuple(found)


def blanked(column: Column, codes: Sequence[float]) -> Column:
    if not codes:
        return column
    return replace(column, values=np.where(np.isin(column.values, codes), np.nan, column.values))


def _looks_like_code(value: float) -> bool:
    digits = spelled(abs(value))
    return (
        bool(_HIGH_CODE.fullmatch(digits) or (value < 0 and _LOW_CODE.fullmatch(digits)))
        or abs(value) >= _FILL_VALUE
    )


def _leading_codes(distinct: Floats) -> int:
    real = (place for place, value in enumerate(distinct) if not _looks_like_code(float(value)))
    return next(real, 0)


def _can_tell(codes: Integers, others: Integers) -> bool:
    """Both are counts of rows, by value."""
    return bool(codes.max() > 1 and len(others) > 1 and others.sum() >= _FEWEST_OTHERS)


def _is_far(gap: float, others: Floats) -> bool:
    reach = max(np.ptp(others), np.abs(others).max())
    return bool(gap > reach * (1 if len(others) >= _MANY_VALUES else _GAP_AMONG_FEW))


def _is_far_above(code: float, others: Floats, *, certain: bool) -> bool:
    gap, tail = code - others[-1], others[-1] - np.quantile(others, 0.75)
    # Beside 199 and 499, 999 is one more price.
    ends_in_nine = [spelled(value).endswith("9") for value in others[-_MANY_VALUES:]]
    if np.mean(ends_in_nine) > 0.5 and gap < _GAP_AMONG_FEW * others[-1]:
        return False
    return _is_far(gap, others) and (not certain or gap > _GAP_TO_TAIL * tail)


def _is_far_below(distinct: Floats, counts: Integers) -> bool:
    """Judge the first value. Where no other is negative, its sign sets it apart too."""
    code, others = distinct[0], distinct[1:]
    gap = others[0] - code
    if _is_far(gap, others):
        return True
    if others[0] < 0 or len(others) < _STEPS or max(-code, np.median(others)) < _LARGE_AMOUNT:
        return False
    # Zero is often a spike of its own.
    nearest = np.flatnonzero(others)[:_STEPS]
    step = np.median(np.diff(others[nearest]))
    is_spike = counts[0] > _SPIKE * counts[1:][nearest].max()
    return bool(is_spike or gap > _STEPS * step or others[0] >= -code * _LARGE_AMOUNT)
