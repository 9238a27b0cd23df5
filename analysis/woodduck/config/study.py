"""study.toml: its keys, and how options given to a command override them."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import BaseModel, ByteSize, Field, ValidationError, field_validator

from woodduck.config.base import Settings
from woodduck.config.operations import OperationSettings
from woodduck.config.prediction import PredictionSettings
from woodduck.config.reading import ReadingSettings
from woodduck.config.report import ReportSettings
from woodduck.errors import WoodduckError, did_you_mean
from woodduck.tasks.metrics import METRICS

STUDY_FILE = "study.toml"
DATA_KEYS = ("data", "test", "predict")
_PATH_KEYS = (*DATA_KEYS, "out", "stylesheet")

Task = Literal["regression", "binary", "multiclass"]
Effort = Literal["quick", "standard", "best"]


class ListedModel(Settings):
    name: str = Field(min_length=1)
    estimator: str
    params: dict[str, Any] = {}
    transform: Literal["log1p"] | None = None
    one_hot: list[str] = []


class Study(ReadingSettings, PredictionSettings, ReportSettings, OperationSettings):
    """Everything that a run is told. Each of the data keys is a path or a frame."""

    data: Any
    target: str
    test: Any = None
    predict: Any = None
    out: Path | None = None

    task: Task | None = None
    metric: str | None = None
    positive: str | None = None
    split: Literal["random", "time", "group"] | None = None
    holdout: float = Field(0.2, gt=0, lt=1)
    time: str | None = None
    group: str | None = None
    weight: str | None = None
    exposure: str | None = None
    seed: int = Field(0, ge=0, lt=2**32)

    drop: list[str] = []
    keep: list[str] = []
    whole_batch: bool = False

    effort: Effort = "standard"
    time_limit: float | None = Field(None, gt=0)
    models: list[ListedModel] = []

    threads: int | None = Field(None, ge=1)
    memory: ByteSize | None = None
    cluster: str | None = None

    # Set by `load_study`, not by the user.
    folder: Path | None = Field(None, exclude=True)
    # The keys that hold what an earlier run chose by itself, not what the user asked for.
    pinned: frozenset[str] = Field(frozenset(), exclude=True)

    @field_validator("drop", "keep", mode="before")
    @classmethod
    def _one_name_is_a_list(cls, names: Any) -> Any:
        return [names] if isinstance(names, str) else names

    @field_validator("target", "positive", "time", "group", "weight", "exposure", mode="before")
    @classmethod
    def _numbers_can_be_names(cls, name: Any) -> Any:
        return str(name).lower() if isinstance(name, int | float) else name

    @field_validator("task", "metric", "split", "effort", mode="before")
    @classmethod
    def _any_letter_case(cls, choice: Any) -> Any:
        return choice.lower().replace("-", "_") if isinstance(choice, str) else choice

    @field_validator("metric")
    @classmethod
    def _known_metric(cls, name: str | None) -> str | None:
        if name is not None and name not in METRICS:
            raise ValueError(f"give one of {', '.join(METRICS)}")
        return name

    def asks_for(self, key: str) -> bool:
        """Whether the user set a key."""
        return getattr(self, key) is not None and key not in self.pinned

    @property
    def data_paths(self) -> list[Path]:
        return [path for key in DATA_KEYS if isinstance(path := getattr(self, key), Path)]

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
        stem = self.data.name.split(".")[0] if isinstance(self.data, Path) else ""
        return "".join(c for c in stem if c not in "*?[]").strip("-_ ") or "table"

    @property
    def out_folder(self) -> Path:
        target = "".join(c if c.isalnum() or c in "-_" else "_" for c in self.target)
        default = self.name if self.folder else f"{self.name}-{target[:60]}"
        return self.out or Path("reports", default).absolute()


def load_study(source: Any, options: Mapping[str, Any]) -> Study:
    """Read a study folder, or make a study of one table. Options that are None are not given."""
    given = _with_paths(_spelled(options), Path.cwd())
    folder = _study_folder(source)
    if folder:
        file = folder / STUDY_FILE
        settings = _with_paths(_spelled(_read_toml(file)), folder) | given
        return _validated(settings, folder, file=str(file), options=given)
    if "target" not in given:
        raise WoodduckError("Name the column to predict with --target COL.")
    settings = _with_paths({"data": source}, Path.cwd()) | given
    return _validated(settings, None, file="", options=settings)


def _study_folder(source: Any) -> Path | None:
    if not isinstance(source, str | os.PathLike):
        return None
    path = Path(source).expanduser().resolve()
    if path.name == STUDY_FILE:
        path = path.parent
    if path.is_dir() and not (path / STUDY_FILE).is_file():
        raise WoodduckError(
            f"{source} has no {STUDY_FILE}. Make a study with `woodduck init`, or name a file."
        )
    return path if path.is_dir() else None


def read_study_file(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise WoodduckError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise WoodduckError(f"{file} can't be read: {error.strerror}.") from None


def _read_toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_study_file(file))
    except tomllib.TOMLDecodeError as error:
        raise WoodduckError(f"{file} is not valid TOML: {error}.") from None


def _spelled(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Take keys as the command line spells them, too: `time-limit`, `no-pdf`."""
    keys = {key.replace("-", "_"): value for key, value in settings.items() if value is not None}
    if keys.pop("no_pdf", False):
        keys["pdf"] = False
    return keys


def _with_paths(settings: dict[str, Any], base: Path) -> dict[str, Any]:
    return settings | {
        key: base / Path(settings[key]).expanduser()
        for key in _PATH_KEYS
        if isinstance(settings.get(key), str | os.PathLike)
    }


def _validated(
    settings: dict[str, Any], folder: Path | None, *, file: str, options: Mapping[str, Any]
) -> Study:
    if "folder" in settings:
        raise WoodduckError("Unknown key 'folder'. To say where a run goes, set 'out'.")
    if "pinned" in settings:
        raise WoodduckError("Unknown key 'pinned'. Remove it.")
    try:
        return Study.model_validate(settings | {"folder": folder})
    except ValidationError as error:
        # A misspelt key also leaves the right one missing; the misspelling is the cause.
        problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    path = problems[0]["loc"]
    where = "" if path[0] in options else f"{file}: "
    raise WoodduckError(where + _explained(problems[0]))


def _explained(problem: Mapping[str, Any]) -> str:
    *parents, key = path = [part for part in problem["loc"] if isinstance(part, str)]
    inside = f" under [{'.'.join(parents)}]" if parents else ""
    if problem["type"] == "missing":
        return f"The key {key!r} is missing{inside}. Add it."
    if problem["type"] != "extra_forbidden":
        return f"{'.'.join(path)} can't be {problem['input']!r}. {problem['msg']}."
    known = _keys_under(parents)
    if parents and key in _keys_under([]):
        return f"The key {key!r} stands{inside}. Move it above the first [section]."
    hint = did_you_mean(key, known) or f" The keys are: {', '.join(sorted(known))}."
    return f"Unknown key {key!r}{inside}.{hint}"


def _keys_under(parents: list[str]) -> list[str]:
    model: type[BaseModel] = Study
    for parent in parents:
        annotation = model.model_fields[parent].annotation
        model = next(
            option
            for option in (*get_args(annotation), annotation)
            if isinstance(option, type) and issubclass(option, BaseModel)
        )
    return [key for key, field in model.model_fields.items() if not field.exclude]
