"""The verbs that make and check a study, and publish nothing."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w

from woodduck import system
from woodduck.api.examples import example_folder
from woodduck.api.finished_run import PathLike
from woodduck.errors import WoodduckError
from woodduck.features.feature_set import Features
from woodduck.features.offsets import is_offset_step
from woodduck.findings import Finding
from woodduck.models.trainer import Trainer
from woodduck.monitoring.gates import refuse_unsound
from woodduck.pipeline import featurise
from woodduck.problem.posing import pose
from woodduck.problem.problem import Problem
from woodduck.runs.resources import new_warehouse
from woodduck.runs.workers import Workers
from woodduck.settings.loading import load_study
from woodduck.settings.study import DATA_KEYS, STUDY_FILE, Study


@dataclass(frozen=True)
class Checked:
    """What a run of the study would work with."""

    rows: int
    task: str
    metric: str
    split: str
    steps: list[str]
    features: list[str]
    excluded: dict[str, str]
    findings: list[Finding]


def check(study: Any, **options: Any) -> Checked:
    """Read a study's data and run its SQL. No model is kept, and nothing is written."""
    settings = load_study(study, options)
    refuse_unsound(settings.gates)
    with _featurised(settings, Workers(threads=1), discovers=False) as (problem, features):
        return Checked(
            rows=problem.target.rows,
            task=problem.target.task.name,
            metric=problem.metric.name,
            split=problem.split.name,
            steps=[
                step.name for step in features.maker.runner.steps if not is_offset_step(step.name)
            ],
            features=[feature.name for feature in features.screened.used],
            excluded=features.screened.excluded,
            findings=[*features.screened.findings, *problem.findings],
        )


def init(
    folder: PathLike, *, data: PathLike | None = None, example: str | None = None, **options: Any
) -> Path:
    """Write a study to edit: generated from `data` and `target`, or a copy of an example."""
    folder = Path(folder).expanduser().absolute()
    given = {key: value for key, value in options.items() if value is not None}
    if (data is None) == (example is None) or (example and given):
        raise WoodduckError("Give either --data and --target, or --example alone.")
    if example:
        files = {file.name: file.read_bytes() for file in example_folder(example).iterdir()}
    else:
        study = load_study(data, given)
        steps = study.model_copy(update={"folder": folder}).step_files
        _refuse_overwriting(folder, [STUDY_FILE, *(file.name for file in steps)])
        files = {name: text.encode() for name, text in _generated_files(study, folder).items()}
    _refuse_overwriting(folder, list(files))
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder


@contextmanager
def _featurised(
    study: Study, workers: Workers, *, discovers: bool
) -> Iterator[tuple[Problem, Features]]:
    """The start of a run, in a warehouse that is thrown away."""
    with (
        tempfile.TemporaryDirectory(prefix="woodduck-") as folder,
        new_warehouse(Path(folder), study) as db,
    ):
        problem = pose(db, study)
        trainer = Trainer(workers, problem.task, study.seed)
        problem, features = featurise(db, problem, trainer, discovers=discovers)
        # Rows that training never met can break the SQL too.
        with features.maker.selecting(problem.split.held_out) as rows:
            features.maker.runner.apply(features.training.learned, rows, everything=True)
        yield problem, features


def _refuse_overwriting(folder: Path, names: list[str]) -> None:
    if present := [name for name in names if (folder / name).exists()]:
        raise WoodduckError(f"{folder} already has {present[0]}. Name a new folder for the study.")


def _generated_files(study: Study, folder: Path) -> dict[str, str]:
    paths = {key: getattr(study, key) for key in (*DATA_KEYS, "out", "stylesheet")}
    if study.folder or any(
        value is not None and not isinstance(value, Path) for value in paths.values()
    ):
        raise WoodduckError(
            "A study reads its data from a file. Save the table, and name that file."
        )
    with (
        Workers(study.threads, study.memory, study.cluster) as workers,
        _featurised(study, workers, discovers=True) as (problem, features),
    ):
        assert features.generated is not None
        steps = {f"{name}.sql": sql for name, sql in features.generated.steps.items()}
    # A name that the file repeats is told apart only as it was given, as in cost_1.
    is_respelt = problem.study.target.lower() == study.target.lower()
    settled = (
        problem.study if is_respelt else problem.study.model_copy(update={"target": study.target})
    )
    relative = {
        key: system.path_from(folder.resolve(), p.resolve()) for key, p in paths.items() if p
    }
    settings = settled.model_dump(mode="json", exclude_defaults=True, exclude=set(paths))
    return {STUDY_FILE: _toml(relative | settings, problem)} | steps


def _toml(settings: dict[str, Any], problem: Problem) -> str:
    """What woodduck chose by itself is noted in comments, above the first table."""
    chosen = {
        "task": (problem.task.name, problem.target.task_reason),
        "metric": (problem.metric.name, problem.target.metric_reason),
        "split": (problem.split.structure.kind, problem.split.reason),
    }
    notes = "".join(
        f'\n# {" ".join(reason.split())}\n# {key} = "{value}"\n'
        for key, (value, reason) in chosen.items()
        if key not in settings
    )
    plain, opening, tables = tomli_w.dumps(settings).partition("\n[")
    return plain + notes + opening + tables
