"""Everything that a run is told: the keys of study.toml."""

import re
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ByteSize,
    Field,
    ValidationInfo,
    field_serializer,
    field_validator,
)

from woodduck.settings import Settings
from woodduck.settings.reading import ReadingSettings
from woodduck.settings.related import Label, TableSettings
from woodduck.settings.top import TopSetting
from woodduck.tasks import TASKS
from woodduck.tasks.metrics import METRICS

_DURATION = re.compile(r"(\d+(?:\.\d+)?) *(m|min|minutes?|h|hours?|d|days?|w|weeks?)")
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
STUDY_FILE = "study.toml"
DATA_KEYS = ("data", "test", "predict")
PATH_KEYS = (*DATA_KEYS, "out", "stylesheet")
ColumnNames = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
Effort = Literal["quick", "standard", "best"]
# These say how a run is carried out, and change nothing in it.
CONDUCT_KEYS = frozenset({"out", "threads", "memory", "cluster", "force", "quiet", "keep_runs"})


def _amount_or_percentage(given: float | str) -> float | str:
    if not (re.fullmatch(r"\d+(\.\d+)? ?%", given) if isinstance(given, str) else given >= 0):
        raise ValueError('give an amount that is not negative, or a percentage such as "10%"')
    return given


Margin = Annotated[float | str, AfterValidator(_amount_or_percentage)]


class Gates(Settings):
    """What a run must satisfy to become the latest."""

    worst_score: float | None = None
    max_worsening: Margin | None = None
    min_rows: int | None = Field(default=None, ge=0)
    max_row_loss: Margin | None = None
    max_drift: float | None = Field(default=None, ge=0, le=1)
    max_age: timedelta | None = None
    age_column: str | None = None
    # SELECTs over the warehouse, by name.
    no_rows: dict[str, str] = Field(default_factory=dict)

    @field_validator("max_age", mode="before")
    @classmethod
    def _duration(cls, given: Any) -> timedelta:
        if isinstance(given, timedelta):
            return given
        if not (found := _DURATION.fullmatch(str(given).strip().lower())):
            raise ValueError('give minutes, hours, days or weeks, such as "36 hours"')
        return timedelta(**{_UNITS[found[2][0]]: float(found[1])})


class Section(Settings):
    """A study's own part of the report: a SELECT over the warehouse."""

    title: str
    sql: str
    text: str = ""
    show: Literal["table", "bar", "line", "scatter"] = "table"


class ReportSettings(Settings):
    title: str | None = None
    introduction: str | None = None
    labels: dict[str, dict[str, str]] = {}
    sections: list[Section] = []
    stylesheet: Path | None = None
    show_rows: bool = True
    # Columns to mask, and to show, whatever they seem to hold.
    private: ColumnNames = []
    public: ColumnNames = []
    pdf: bool = True


class Costs(Settings):
    """What each of a binary model's two mistakes costs, in any one unit."""

    false_positive: float = Field(gt=0, allow_inf_nan=False)
    false_negative: float = Field(gt=0, allow_inf_nan=False)


class MetricSettings(Settings):
    """A study's own metric: an aggregate over the scored rows."""

    sql: str
    better: Literal["lower", "higher"]


class WalkedRows(Settings):
    """Rows that the report follows down a single tree. `where` is SQL over their columns."""

    model: str
    where: str
    text: str | None = None


class ListedModel(Settings):
    name: str = Field(min_length=1)
    estimator: str
    params: dict[str, Any] = {}
    transform: Literal["log1p"] | None = None
    one_hot: list[str] = []


class TargetSettings(Settings):
    """What one of several targets has to itself. Each key is checked as the study's own is."""

    task: str | None = None
    metric: str | None = None
    positive: Any = None
    exposure: str | None = None
    threshold: float | None = None
    costs: Costs | None = None
    cost: float | None = None
    gain: float | None = None
    top: TopSetting | None = None
    interval: float | None = None
    worst_score: float | None = None
    max_worsening: Margin | None = None


class Study(ReadingSettings, ReportSettings):
    """Everything that a run is told. Each of the data keys is a path or a frame."""

    # Only [label] can do without it.
    data: Any = None
    # Of several, the one at hand.
    target: str
    targets: dict[str, TargetSettings] = Field(default_factory=dict)
    test: Any = None
    predict: Any = None
    out: Path | None = None

    task: str | None = None
    # Before `metric`, which may name one.
    metrics: dict[str, MetricSettings] = Field(default_factory=dict)
    metric: str | None = None
    positive: str | None = None
    split: Literal["random", "time", "group"] | None = None
    holdout: float = Field(0.2, gt=0, lt=1)
    time: str | None = None
    group: str | None = None
    weight: str | None = None
    exposure: str | None = None
    as_of: str | None = None
    seed: int = Field(0, ge=0, lt=2**32)

    drop: ColumnNames = []
    keep: ColumnNames = []
    whole_batch: bool = False
    # The columns whose groups are scored apart.
    by: ColumnNames = []

    tables: dict[str, TableSettings] = Field(default_factory=dict)
    label: Label | None = None

    # A forecast: how many periods ahead, of which series.
    horizon: int | None = Field(None, ge=1, le=1000)
    series: ColumnNames = []
    every: Literal["hour", "day", "week", "month", "quarter", "year"] | None = None
    holidays: str | None = None

    effort: Effort = "standard"
    tree: Literal["cart", "c45", "chaid"] | None = None
    time_limit: float | None = Field(None, gt=0)
    models: list[ListedModel] = []

    threads: int | None = Field(None, ge=1)
    memory: ByteSize | None = None
    cluster: str | None = None

    threshold: float | None = Field(None, gt=0, lt=1)
    costs: Costs | None = None
    # Of acting on a row, and from acting on a positive one: another way to give `costs`.
    cost: float | None = Field(None, gt=0, allow_inf_nan=False)
    gain: float | None = Field(None, gt=0, allow_inf_nan=False)
    top: TopSetting | None = None
    interval: float = Field(0.9, gt=0, lt=1)
    walks: list[WalkedRows] = Field(default_factory=list)
    force: bool = False
    quiet: bool = False
    keep_runs: int | None = Field(None, ge=1)
    gates: Gates = Field(default_factory=Gates)
    # Set by `load_study`, not by the user.
    folder: Path | None = Field(None, exclude=True)
    # All the targets, if there are several.
    several: tuple[str, ...] = Field((), exclude=True)
    # The keys that hold what an earlier run chose by itself, not what the user asked for.
    pinned: frozenset[str] = Field(frozenset(), exclude=True)

    @field_validator("target", "positive", "time", "group", "weight", "exposure", mode="before")
    @classmethod
    def _numbers_can_be_names(cls, name: Any) -> Any:
        return str(name).lower() if isinstance(name, int | float) else name

    @field_validator("task", "metric", "split", "effort", "tree", "every", mode="before")
    @classmethod
    def _any_letter_case(cls, choice: Any) -> Any:
        return choice.lower().replace("-", "_") if isinstance(choice, str) else choice

    @field_validator("task", "metric")
    @classmethod
    def _registered(cls, name: str | None, key: ValidationInfo) -> str | None:
        is_task = key.field_name == "task"
        known = {
            n.lower(): n for n in (TASKS if is_task else [*METRICS, *key.data.get("metrics", ())])
        }
        if name is not None and name not in known:
            own = "" if is_task else f", or define it under [metrics.{name}]"
            raise ValueError(f"give one of {', '.join(known.values())}{own}")
        return name and known[name]

    @field_serializer("target")
    def _as_given(self, target: str) -> str | list[str]:
        return list(self.several) or target

    @property
    def all_targets(self) -> tuple[str, ...]:
        return self.several or (self.target,)

    def own_settings(self, target: str) -> dict[str, Any]:
        """The keys under [targets.NAME], as fields of a study."""
        found = (own for name, own in self.targets.items() if name.lower() == target.lower())
        given = next(found, TargetSettings()).model_dump(exclude_none=True)
        gates = {key: given.pop(key) for key in Gates.model_fields if key in given}
        checked = Study.model_validate({"target": target, "metrics": self.metrics, **given})
        own = {key: getattr(checked, key) for key in given}
        return own | {"gates": self.gates.model_copy(update=gates)}

    @property
    def mistake_costs(self) -> Costs | None:
        """In either form. A needless action wastes its cost; a miss forgoes the gain less that."""
        if self.cost and self.gain:
            return Costs(false_positive=self.cost, false_negative=self.gain - self.cost)
        return self.costs

    def asks_for(self, key: str) -> bool:
        """Whether the user set a key."""
        return getattr(self, key) is not None and key not in self.pinned

    @property
    def inputs(self) -> dict[str, Any]:
        """All the data that it names, by key."""
        own = {key: data for key in DATA_KEYS if (data := getattr(self, key)) is not None}
        return own | {f"tables.{name}": table.data for name, table in self.tables.items()}

    @property
    def main_data(self) -> Any:
        """What its rows come from."""
        return (
            self.tables[self.label.events].data if self.data is None and self.label else self.data
        )

    @property
    def data_paths(self) -> list[Path]:
        return [path for path in self.inputs.values() if isinstance(path, Path)]

    @property
    def step_files(self) -> list[Path]:
        """The study's own SQL. A file that supplies rows is no step."""
        supplying = [path.resolve() for path in self.data_paths]
        files = sorted(self.folder.glob("[!.]*.[sS][qQ][lL]")) if self.folder else []
        return [file for file in files if file.resolve() not in supplying]

    @property
    def name(self) -> str:
        if self.folder:
            return self.folder.name
        stem = self.main_data.name.split(".")[0] if isinstance(self.main_data, Path) else ""
        return "".join(c for c in stem if c not in "*?[]").strip("-_ ") or "table"

    @property
    def out_folder(self) -> Path:
        target = "".join(c if c.isalnum() or c in "-_" else "_" for c in "-".join(self.all_targets))
        default = self.name if self.folder else f"{self.name}-{target[:60]}"
        return self.out or Path("reports", default).absolute()
