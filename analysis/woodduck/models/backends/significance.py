"""CHAID's tests of whether groups differ. Each takes many tables at once.

A table's axes are what was tallied, the groups, and then the tables. Empty groups don't count.
"""

from dataclasses import dataclass
from functools import cache
from math import comb, factorial, lgamma, log

import numpy as np

from woodduck.arrays import Array, Floats

_TINY = float(np.finfo(float).tiny)
# Groups with no spread of their own still have this share of it, so that F is finite.
_LEAST_SPREAD = 1e-12


@dataclass(frozen=True)
class Verdicts:
    statistic: Floats
    freedom: Array
    p: Floats
    # F alone has these degrees of freedom.
    residual: Floats | None = None

    def log_p(self, k: int) -> float:
        """Where a float can't hold p, the first term of its continued fraction is close."""
        if self.p[k] > _TINY:
            return log(self.p[k])
        a, x = self.freedom[k] / 2, self.statistic[k] / 2
        if self.residual is None:
            return float(a * log(x) - x - lgamma(a) - log(x + 1 - a))
        b = self.residual[k] / 2
        x = b / (b + 2 * a * x)
        beta = lgamma(a) + lgamma(b) - lgamma(a + b)
        return float(b * log(x) + a * log(1 - x) - beta - log(b - b * x * (a + b) / (b + 1)))


def chi_squared(counts: Floats) -> Verdicts:
    """Pearson's test, with no continuity correction."""
    from scipy.special import chdtrc

    groups, classes = counts.sum(axis=0), counts.sum(axis=1)
    expected = classes[:, None] * (groups / groups.sum(axis=0))
    statistic = ((counts - expected) ** 2 / np.maximum(expected, _TINY)).sum(axis=(0, 1))
    freedom = ((groups > 0).sum(axis=0) - 1) * ((classes > 0).sum(axis=0) - 1)
    return Verdicts(statistic, freedom, np.where(freedom, chdtrc(freedom, statistic), 1.0))


def f_test(sums: Floats) -> Verdicts:
    """One-way analysis of variance, from each group's count, sum and sum of squares."""
    from scipy.special import fdtrc

    size, total, squares = sums.sum(axis=1)
    means = sums[1] / np.maximum(sums[0], _TINY)
    between = (sums[0] * (means - total / size) ** 2).sum(axis=0)
    floor = _LEAST_SPREAD * squares + _TINY
    within = np.maximum(squares - (sums[1] * means).sum(axis=0), floor)
    groups = (sums[0] > 0).sum(axis=0)
    freedom, residual = groups - 1, np.maximum(size - groups, 0)
    statistic = between / within * residual / np.maximum(freedom, 1)
    p = np.where(freedom * residual, fdtrc(freedom, residual, statistic), 1.0)
    return Verdicts(statistic, freedom, p, residual)


@cache
def bonferroni(levels: int, groups: int, *, ordered: bool, floating: bool) -> int:
    """The number of ways to merge these levels into that many groups (Kass, 1980)."""
    if not ordered:
        terms = ((-1) ** k * comb(groups, k) * (groups - k) ** levels for k in range(groups))
        return int(sum(terms) // factorial(groups))
    if floating:
        return comb(levels - 2, groups - 2) + groups * comb(levels - 2, groups - 1)
    return comb(levels - 1, groups - 1)
