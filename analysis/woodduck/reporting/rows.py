"""The rows that several sections read. sql/schema says what each column means."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from woodduck.features.specs import Kind
from woodduck.wording.formats import Format

Row = TypeVar("Row")


def typed(kind: type[Row], record: Mapping[str, Any]) -> Row:
    """Fill each field from the column of its name. A field that is no column is itself a row."""
    fields = kind.__annotations__.items()
    return kind(*(record[name] if name in record else typed(of, record) for name, of in fields))


class RunInfo(NamedTuple):
    run: str
    started: datetime
    title: str | None
    introduction: str | None
    data: str | None
    fingerprint: str | None
    target: str
    task_reason: str
    metric: str
    metric_reason: str
    split: str
    split_reason: str
    validation: str
    folds: int
    time_column: str | None
    holdout_from: str | None
    group_column: str | None
    weight_column: str | None
    exposure_column: str | None
    as_of_column: str | None
    model: str
    threshold: float | None
    threshold_reason: str | None
    interval_level: float | None
    effort: str
    seed: int
    rows_read: int
    rows_labelled: int
    rows_holdout: int
    rows_sampled: int
    stylesheet: str | None
    settings: str | None
    versions: str | None


class ModelRow(NamedTuple):
    model: str
    kind: str
    estimator: str | None
    params: str | None
    description: str
    transform: str | None
    link: str
    tree_weight: float | None
    blend_weight: float | None
    close_to_best: bool | None
    failure: str | None


class ClassRow(NamedTuple):
    label: str
    name: str
    rows: int


class ColumnRow(NamedTuple):
    name: str
    type: str
    role: str
    reason: str | None
    used: bool | None


class ProfileRow(NamedTuple):
    name: str
    transform: str | None
    kind: str
    rows: int
    missing: int
    levels: int | None
    whole: bool | None
    minimum: float | None
    maximum: float | None
    mean: float | None
    skew: float | None


class FeatureRow(NamedTuple):
    feature: str
    type: str
    kind: str
    sources: list[str]
    recipe: Kind
    argument: str | None
    description: str
    missing: int | None
    whole: bool | None
    minimum: float | None
    maximum: float | None
    levels: list[str] | None


class FindingRow(NamedTuple):
    kind: str
    columns: list[str]
    message: str
    warning: bool


class NaiveScore(NamedTuple):
    metric: str
    guess: str
    value: float
    verdict: str


class ImportanceRow(NamedTuple):
    name: str
    increase: float
    low: float | None
    high: float | None
    share: float
    rows: int
    lookup: str | None
    feature: str | None
    twins: list[str] | None
    joint_increase: float | None


class SegmentRow(NamedTuple):
    rows: int
    error: float
    ratio: float
    share: float
    conditions: list[dict[str, Any]]


class ClassScore(NamedTuple):
    class_index: int
    rows: int
    recall: float
    precision: float | None
    f1: float


class NodeRow(NamedTuple):
    """A leaf's feature, and all else that a question needs, are NULL.

    The last fields are the branch that leads to it, which only C4.5 and CHAID have.
    """

    model: str
    node: int
    parent: int | None
    depth: int
    left_node: int
    right_node: int
    feature: str
    threshold: float
    levels: list[str] | None
    other_left: bool
    missing_left: bool
    impurity: float
    samples: int
    weight: float
    value: list[float]
    above: float
    at_most: float
    takes_levels: list[str] | None
    takes_other: bool
    takes_missing: bool | None


class CloudPoint(NamedTuple):
    x: float
    y: float
    weight: float


class Estimate(NamedTuple):
    value: float | None = None
    low: float | None = None
    high: float | None = None
    floored: int | None = None
    note: str | None = None

    @property
    def interval(self) -> tuple[float, float] | None:
        return None if self.low is None or self.high is None else (self.low, self.high)

    def span(self, show: Format) -> str:
        return f"{show(self.low)} to {show(self.high)}" if self.interval else ""

    def stated(self, show: Format) -> str:
        """Write the score with its interval, for a sentence."""
        return show(self.value) + (f" (95% interval {self.span(show)})" if self.interval else "")
