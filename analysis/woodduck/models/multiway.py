"""A tree whose questions may have many answers, as C4.5 and CHAID grow it."""

from dataclasses import dataclass, field

from woodduck.arrays import Floats


@dataclass
class Branch:
    node: "Node"
    # For a category: the codes that go this way.
    codes: tuple[int, ...] = ()
    # For a number: the greatest value that goes this way, of those that no earlier branch takes.
    # The last of them has inf, and a branch for missing values alone has None.
    upto: float | None = None


@dataclass
class Node:
    """A leaf has no branches."""

    # The mean, or the share of each class.
    value: Floats
    samples: int
    weight: float
    # Entropy in bits for classes, and the variance for numbers.
    impurity: float
    # The column of the matrix that it asks about.
    input: int | None = None
    branches: list[Branch] = field(default_factory=list)
    # The branches that take a missing value, and a code that no branch lists.
    missing: int = 0
    other: int = 0
    # The figures that chose its question, by name.
    # C4.5: gain and split_information, in bits, and gain_ratio. For a number the gain is what
    # is left after threshold_cost, the charge for having tried many thresholds. Only a question
    # whose gain reaches average_gain may be chosen.
    # CHAID: statistic (chi-squared for classes, F for numbers), degrees_of_freedom, p_value,
    # bonferroni (the multiplier), adjusted_p_value, and log10_adjusted_p_value, which decides
    # since a p-value may be too small for a float. F also has residual_degrees_of_freedom.
    statistics: dict[str, float] = field(default_factory=dict)
    # At the root: the same figures for each other column that offered a question, by column.
    rivals: dict[int, dict[str, float]] = field(default_factory=dict)
