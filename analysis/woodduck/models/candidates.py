"""A model to fit, the backend that fits it, and one job of fitting."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from woodduck.arrays import Floats
from woodduck.models.inputs import Rows
from woodduck.models.model import Model, checked_rows
from woodduck.tasks.scale import Transform
from woodduck.tasks.task import Task
from woodduck.wording.prose import capitalised

Kind = Literal["baseline", "linear", "tree", "forest", "boosting"]
BASELINE, BLEND, WITHOUT_SUSPECTS = "baseline", "blend", "without_suspects"
JOINT_TREE = "joint_tree"


class FitError(Exception):
    """One model could not be fitted. The others go on."""


@dataclass(frozen=True)
class Backend(ABC):
    """One way to fit a model. It runs in a worker, and gives back woodduck's own arrays."""

    # Its name in study.toml.
    estimator: str
    kind: Kind
    words: str
    classifies: bool = False
    # What it makes of the features that a study lists under one_hot.
    one_hot_words = "one-hot columns"

    @abstractmethod
    def fit(self, job: "Job") -> tuple[Model, float | None]:
        """Return the model, and the value that validation gave the candidate's tuned parameter.

        The job's targets are on the model's scale. The outputs are the classes that they hold.
        """

    def suits(self, task: Task) -> bool:
        return self.classifies == task.classifies

    def describe(self, candidate: "Candidate") -> str:
        return self.words


class Guess(NamedTuple):
    """A naive guess: the offset that holds it, and what that is in words."""

    offset: str
    words: str


@dataclass(frozen=True)
class Candidate:
    """Only the models that woodduck picks itself use the fields after `left_out`."""

    name: str
    backend: Backend
    params: Mapping[str, Any] = field(default_factory=dict)
    transform: Transform = None
    # Features to read as categories: a column for each level, unless they are `regrouped`.
    one_hot: tuple[str, ...] = ()
    # Features that the model must not read.
    left_out: frozenset[str] = frozenset()
    # Scale and bend a linear model's inputs; bin those of an ensemble.
    prepared: bool = False
    # Boosting: order a category's levels by their target, rather than regroup them at each split.
    ordered_levels: bool = False
    # A line: whether it goes on to the ends of each number's range, or levels off before them.
    whole_range: bool = False
    # The parameter that validation sets, and for a linear model the values to try, in order.
    tuned: str | None = None
    path: tuple[float, ...] = ()
    # The standard errors by which each step along the path must improve on the last.
    caution: float = 0.0
    most_rows: int | None = None
    # Boosting: with more inputs than this, it reads only those that a few large steps use most.
    most_inputs: int | None = None
    lowest: float | None = None
    # Boosting: the time that one validation fit may take.
    seconds: float | None = None
    # The power of the Tweedie deviance that it is fitted for, through a log link.
    power: float | None = None
    # On a log scale: hold it to the range of its rows; and make its total theirs.
    bounded: bool = False
    recentred: bool = False
    repeats: Guess | None = None

    @property
    def kind(self) -> Kind:
        return self.backend.kind

    @property
    def regrouped(self) -> list[str]:
        """The features that histogram boosting is told to read as categories of its own."""
        named = self.params.get("categorical_features")
        return named if isinstance(named, list) else []

    @property
    def description(self) -> str:
        if self.repeats:
            return capitalised(self.repeats.words)
        words = self.backend.describe(self)
        if self.transform:
            words += ", on log1p of the target" + (", re-centred" if self.recentred else "")
        has_one_hot = len(self.one_hot) > len(self.regrouped)
        return words + (f", with {self.backend.one_hot_words}" if has_one_hot else "")


@dataclass(frozen=True)
class Job:
    candidate: Candidate
    rows: Rows
    task: Task
    seed: int
    # Given these, the fit sets the candidate's tuned parameter on them.
    validation: Rows | None = None

    @cached_property
    def columns(self) -> list[int]:
        """The inputs that the model reads, less those that never vary in these rows."""
        matrix, candidate = self.rows.matrix, self.candidate
        highest, lowest = np.fmax.reduce(matrix, axis=0), np.fmin.reduce(matrix, axis=0)
        varies = (highest > lowest) | (np.isnan(matrix).any(axis=0) & ~np.isnan(highest))
        return [
            column
            for column, read in enumerate(self.rows.inputs)
            if varies[column] and not read.offset and read.feature not in candidate.left_out
            if (read.is_category if read.feature in candidate.one_hot else not read.on_request)
        ]


def check_against(reference: Floats, model: Model, matrix: Floats) -> None:
    """Fail loudly if a model, as woodduck holds it, does not predict as its library's did."""
    ours = model.predict(checked_rows(matrix))
    tolerance = 1e-6 * max(float(np.abs(reference).max()), 1e-12)
    if not np.allclose(ours, reference, rtol=0, atol=tolerance):
        gap = np.abs(ours - reference).max()
        raise FitError(f"its stored form differs from the library's predictions by {gap:.3g}")
