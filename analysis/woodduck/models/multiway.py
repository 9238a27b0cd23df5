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
    statistics: dict[str, float] = field(default_factory=dict)
