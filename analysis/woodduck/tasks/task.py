"""What depends on the kind of target."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

from woodduck.arrays import Floats, Integers
from woodduck.tasks.metric import Judged, Metric
from woodduck.tasks.metrics import METRICS
from woodduck.tasks.scoring import Scorer

# A naive guess in words, and its prediction for one row.
Constant = tuple[str, Floats]
# The parts of the report that suit only some tasks.
ReportPart = Literal[
    "histogram", "residuals", "staircases", "classes", "thresholds", "timeline", "forecast"
]


@dataclass(frozen=True)
class TargetFacts:
    """What the default metric may depend on."""

    negative: bool
    skew: float
    # Whether every target is a whole number, and small enough to be a count.
    counts_events: bool
    has_exposure: bool


@dataclass(frozen=True)
class Task(ABC):
    """A target is held as its amount or its class's number; a prediction as a row of outputs."""

    # The classes, in the order of the outputs.
    labels: tuple[str, ...] = ()

    name: ClassVar[str]
    classifies: ClassVar[bool]
    # What its metrics judge, and the figures that are stored beside them.
    judged: ClassVar[tuple[Judged, ...]]
    side_metrics: ClassVar[tuple[Metric, ...]] = ()
    # A loss for any predictions, and the score for a deep tree, whose leaves are pure.
    plain_loss: ClassVar[Metric]
    depth_metric: ClassVar[Metric | None] = None
    # The probability from which the second class is called, if one decides.
    default_threshold: ClassVar[float | None] = None
    report_parts: ClassVar[tuple[ReportPart, ...]]
    # For the report: the metric that needs no explaining, and those that it would rather show
    # beside the run's own, on page one and in the table of models.
    plain_metric: ClassVar[Metric]
    key_metrics: ClassVar[tuple[Metric, ...]]
    compared_metrics: ClassVar[tuple[Metric, ...]]

    @classmethod
    def posed(cls, target: str, counts: Mapping[str, int], positive: str | None) -> Self:
        """Given the rows that have each of the target's values, if those are few."""
        return cls()

    @classmethod
    def metrics(cls) -> list[Metric]:
        return [m for m in METRICS.values() if m.judges in cls.judged and not m.for_forecasts]

    @property
    def outputs(self) -> int:
        return len(self.labels) or 1

    @property
    def positive(self) -> str | None:
        return None if self.default_threshold is None else self.labels[1]

    @abstractmethod
    def default_metric(self, facts: TargetFacts) -> tuple[Metric, str]:
        """With the reason, as a sentence."""

    @abstractmethod
    def perfect(self, target: Floats) -> Floats:
        """The predictions that would be right."""

    @abstractmethod
    def own_output(self, predictions: Floats, target: Floats) -> Floats:
        """Each row's output that its target judges."""

    @abstractmethod
    def strata(self, target: Floats) -> Integers:
        """The kinds of row whose shares a split or a sample should keep."""

    @abstractmethod
    def outcome(self, target: Floats) -> Floats:
        """The target as a few columns, for quick statistics."""

    @abstractmethod
    def constants(self, metric: Metric, training: Scorer, holdout: Scorer) -> list[Constant]:
        """The guesses that are the same for every row, of which the best is the baseline."""
