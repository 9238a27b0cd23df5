"""How far apart two samples of one column are, and whether chance could explain it."""

import math
from dataclasses import dataclass

import numpy as np

from woodduck.arrays import Floats, Integers

MISSING_BIN, UNFAMILIAR_BIN, FIRST_COMMON_BIN = 0, 1, 2
_RANGES = 10
# The G-test is too eager in small bins, and real rows come in clusters.
_CAUTION = 1.6
# A value gets a bin of its own from this share of all rows, if the smaller sample should then
# hold a few; or if it abounds in either sample, as a new code or a stuck sensor does.
_COMMON_SHARE, _FEW_ROWS = 0.02, 4
_ABUNDANT_SHARE, _ABUNDANT_ROWS = 0.1, 12
# Values move steadily if their steps, or their correlation with the order, are this one-sided.
_STEADY = 0.9


@dataclass(frozen=True)
class Comparison:
    """Both samples' rows per bin: missing, unfamiliar, each common value, then all other values."""

    before: Integers
    after: Integers
    common: Floats

    @property
    def gaps(self) -> Floats:
        return np.asarray(self.after / self.after.sum() - self.before / self.before.sum())

    @property
    def distance(self) -> float:
        """Total variation distance: the share of rows that must change to make the two alike."""
        return float(np.abs(self.gaps).sum() / 2)

    @property
    def p_value(self) -> float:
        """How often two samples of the same rows would differ this much, by a G-test."""
        seen = np.stack([self.before, self.after])[:, self.before + self.after > 0]
        if (freedom := seen.shape[1] - 1) == 0:
            return 1.0
        expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / seen.sum()
        g = 2 * float((seen * np.log(np.maximum(seen, 1) / expected)).sum()) / _CAUTION
        # Wilson and Hilferty's chi-squared tail, which spares `predict` the import of scipy.
        spread = 2 / (9 * freedom)
        z = (math.cbrt(g / freedom) - 1 + spread) / math.sqrt(spread)
        return math.erfc(z / math.sqrt(2)) / 2


def compare(before: Floats, after: Floats, *, ordered: bool) -> Comparison:
    """Missing values are NaN. Values that are not `ordered` are only equal or different."""
    pooled = np.concatenate([before, after])
    is_after = np.arange(len(pooled)) >= len(before)
    values, which, counts = np.unique(pooled, return_inverse=True, return_counts=True)
    later = np.bincount(which, is_after)
    earlier = counts - later
    # Bins that were picked by a small sample's accidents would make those look like changes.
    common = counts / len(pooled) >= max(_COMMON_SHARE, _FEW_ROWS / min(len(before), len(after)))
    for rows in (earlier, later):
        common |= rows >= max(_ABUNDANT_ROWS, _ABUNDANT_SHARE * rows.sum())
    common &= ~np.isnan(values)
    rare = ~common & ~np.isnan(values)

    bin_of = np.where(common, FIRST_COMMON_BIN + np.cumsum(common) - 1, MISSING_BIN)
    bin_of[rare] = FIRST_COMMON_BIN + common.sum()
    if ordered:
        # The two samples have an equal say in the ranges, however unequal their sizes.
        shares = (earlier / len(before) + later / len(after)) / 2
        bin_of[rare] += ((np.cumsum(shares) - shares / 2)[rare] * _RANGES).astype(np.int64)
    bins = bin_of[which]
    if not ordered:
        # An earlier row is as unfamiliar as a new one if no other earlier row has its value.
        others = earlier[which] - ~is_after
        unfamiliar = rare[which] & (others == 0)
        # Rows that repeat earlier ones are all familiar, which is no change.
        if unfamiliar[is_after].mean() > unfamiliar[~is_after].mean():
            bins[unfamiliar] = UNFAMILIAR_BIN
    size = FIRST_COMMON_BIN + int(common.sum()) + _RANGES
    old, new = (np.bincount(bins[side], minlength=size) for side in (~is_after, is_after))
    return Comparison(old, new, values[common])


def moves_on(before: Floats, after: Floats) -> bool:
    """Whether values that rose or fell steadily, in the order given, only go on from there."""
    before, after = before[~np.isnan(before)], after[~np.isnan(after)]
    steps = np.sign(np.diff(before))
    if not len(after) or not steps.any() or np.isin(before, (0, 1)).all():
        return False
    direction = float(steps[steps != 0].mean())
    if abs(direction) < _STEADY:
        direction = float(np.corrcoef(before, np.arange(len(before)))[0, 1])
    if not abs(direction) >= _STEADY:
        return False
    before, after = before * np.sign(direction), after * np.sign(direction)
    # A leap far past the end is no trend, but a change of units.
    return bool(
        np.median(after) >= np.median(before) and after.min() <= before.max() + np.ptp(before)
    )
