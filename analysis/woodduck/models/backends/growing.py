"""What C4.5 and CHAID share: their parameters' checks, tables of counts, and making nodes."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Generic, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from woodduck.arrays import Array, Floats, Integers
from woodduck.errors import WoodduckError, did_you_mean
from woodduck.models.candidates import Backend, Candidate, Job
from woodduck.models.inputs import CODES, EXPOSURE, FIRST_LEVEL, MISSING, OTHER, Rows
from woodduck.models.model import Model
from woodduck.models.multiway import Branch, Node, as_model

# Past this many places a row, sorting a node's rows is quicker than counting in every place.
_SPARSE = 4


class Parameters(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    def limits(self) -> list[str]:
        """What a model's description says of them."""
        raise NotImplementedError


P = TypeVar("P", bound=Parameters)


class Growing(Backend, Generic[P]):
    parameters: ClassVar[type[Parameters]]
    one_hot_words = "some features read as categories"

    @abstractmethod
    def grow(self, job: Job, given: P) -> Node: ...

    def fit(self, job: Job) -> tuple[Model, None]:
        return as_model(self.grow(job, self.checked(job.candidate))), None

    def describe(self, candidate: Candidate) -> str:
        return ", ".join([self.words, *self.checked(candidate).limits()])

    def checked(self, candidate: Candidate) -> P:
        try:
            return self.parameters(**candidate.params)  # type: ignore[return-value]
        except ValidationError as error:
            fault, known = error.errors()[0], list(self.parameters.model_fields)
        name = str(fault["loc"][0])
        if name in known:
            wanted = fault["msg"].removeprefix("Input ")
            advice = f"{name} {wanted}, not {fault['input']!r}."
        else:
            hint = did_you_mean(name, known) or f" Choose from {', '.join(known)}."
            advice = f"{self.estimator} has no parameter {name!r}.{hint}"
        raise WoodduckError(f"study.toml, model {candidate.name!r}: {advice}")


def cases(rows: Rows) -> Floats:
    """What each row counts for. Whole weights are repeats; others only say which matter more."""
    if rows.weight is None:
        return np.ones(len(rows))
    repeats = rows.offset(EXPOSURE) is None and not (rows.weight % 1).any()
    return rows.weight if repeats else rows.weight / rows.weight.mean()


@dataclass(frozen=True)
class Column:
    """An input as places from 0. The last place is for missing values."""

    input: int
    places: Array
    # For a category, the code in each place. For a number, the greatest value in each.
    values: Array
    is_category: bool = False
    ordered: bool = True

    @property
    def missing(self) -> int:
        return len(self.values) - 1

    def label(self, branches: Sequence[Branch], groups: Sequence[Integers]) -> None:
        """Say what goes down each branch. Ranges leave no gap, even where a node has no rows."""
        pairs = list(zip(branches, groups, strict=True))
        if not self.ordered:
            for branch, group in pairs:
                branch.codes = tuple(self.values[group].tolist())
            return
        ranges = [(way, own[own != self.missing]) for way, own in pairs if own[0] != self.missing]
        ends = [*(known.max() + 1 for _, known in ranges[:-1]), self.missing]
        for (branch, _), start, end in zip(ranges, [0, *ends], ends, strict=False):
            if self.is_category:
                branch.codes = tuple(self.values[start:end].tolist())
            else:
                branch.upto = float(self.values[end - 1]) if end < self.missing else np.inf


def category(rows: Rows, input: int, order: Sequence[int] = ()) -> Column:
    """Given an `order` of codes, any other counts as missing."""
    codes = np.array([*(order or [*range(FIRST_LEVEL, rows.inputs[input].codes), OTHER]), MISSING])
    by_code = np.full(CODES, len(codes) - 1, dtype=np.uint8)
    by_code[codes] = np.arange(len(codes))
    places = by_code[rows.matrix[:, input].astype(np.intp)]
    return Column(input, places, codes, is_category=True, ordered=bool(order))


@dataclass(frozen=True)
class Part:
    """The rows that reach one node: their positions, their targets, and what each counts for."""

    rows: Rows
    # 0 for a numeric target.
    classes: int
    which: Integers
    target: Array
    counts: Floats

    @classmethod
    def whole(cls, job: Job) -> "Part":
        labels: Array = np.arange(0)
        target: Array = job.rows.target
        if job.task.classifies:
            labels, target = np.unique(target, return_inverse=True)
        return cls(job.rows, len(labels), np.arange(len(target)), target, cases(job.rows))

    @cached_property
    def size(self) -> float:
        return float(self.counts.sum())

    def leaf(self) -> Node:
        rows, shares = self.rows, self.counts / self.size
        weight = self.size if rows.weight is None else float(rows.weight[self.which].sum())
        if self.classes:
            value = np.bincount(self.target, self.counts, self.classes) / self.size
            impurity = bits(value).sum()
        else:
            value = np.array([shares @ self.target])
            impurity = shares @ (self.target - value) ** 2
        return Node(value, len(self.which), weight, float(impurity))

    def tally(self, column: Column) -> tuple[Integers, Array]:
        """Return the places that these rows have, and a table with a column for each.

        Its rows are each class's count; or the count, the sum and the sum of squares.
        """
        places, known = column.places.take(self.which), np.arange(0)
        width = len(column.values)
        if sparse := width > _SPARSE * len(places):
            known, places = np.unique(places, return_inverse=True)
            width = len(known)
        if self.classes:
            cells = self.target * width + places
            table = np.bincount(cells, self.counts, self.classes * width).reshape(-1, width)
        else:
            table = np.array([np.bincount(places, power, width) for power in self._powers])
        if sparse:
            return known, table
        known = np.flatnonzero(table.any(axis=0))
        return known, table.take(known, axis=1)

    @cached_property
    def _powers(self) -> list[Floats]:
        """About the mean, or a large one would drown the differences."""
        centred = self.target - self.counts @ self.target / self.size
        return [self.counts, self.counts * centred, self.counts * centred**2]

    def split(self, node: Node, column: Column, groups: Sequence[Integers]) -> list["Part"]:
        """Give a node a branch for each group of places, ending in a leaf. Return their rows."""
        ways = np.zeros(len(column.values), dtype=np.intp)
        for way, group in enumerate(groups):
            ways[group] = way
        taken = ways[column.places[self.which]]
        parts = [self._take(np.flatnonzero(taken == way)) for way in range(len(groups))]
        node.input, node.other = column.input, int(np.argmax([part.size for part in parts]))
        has_missing = (way for way, group in enumerate(groups) if column.missing in group)
        node.missing = next(has_missing, node.other)
        node.other = node.missing if column.ordered else node.other
        node.branches = [Branch(part.leaf()) for part in parts]
        column.label(node.branches, groups)
        return parts

    def _take(self, some: Integers) -> "Part":
        return Part(self.rows, self.classes, self.which[some], self.target[some], self.counts[some])


def bits(amounts: Floats) -> Floats:
    """-x log2 x, which is 0 at 0. Over shares it sums to their entropy."""
    return np.asarray(-amounts * np.log2(np.maximum(amounts, np.finfo(float).tiny)))
