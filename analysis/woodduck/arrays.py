"""Names for kinds of array, and small tools for them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Array = NDArray[Any]
Mask = NDArray[np.bool_]
# A class is rare under this part of an equal share. Keeping more of it grows a sample by no more.
_RARE_SHARE = 0.05


def some_of(total: int, count: int) -> Integers:
    """Pick positions without regard to order, since evenly spaced ones can hit a daily cycle."""
    if total <= count:
        return np.arange(total)
    return np.sort(np.random.default_rng(0).choice(total, count, replace=False))


def starts_of(sizes: Integers) -> Integers:
    """Where each of some parts begins, once they are laid end to end."""
    return np.cumsum(sizes) - sizes


def class_shares(counts: Array, most: int) -> Floats:
    """Return the share of each class's rows to keep, in a sample of about `most` rows."""
    fewest = _RARE_SHARE * most / len(counts)
    shares = np.maximum(most / counts.sum(), fewest / np.maximum(counts, 1))
    return np.asarray(np.minimum(shares, 1.0))


def known_mean(values: Floats, axis: int) -> Floats:
    """The mean of what is not NaN. Unlike numpy's, it gives NaN for nothing without a warning."""
    count = (~np.isnan(values)).sum(axis=axis)
    return np.asarray(np.nansum(values, axis=axis) / np.where(count, count, np.nan))
