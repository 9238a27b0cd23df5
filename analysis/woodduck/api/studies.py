"""The verbs that make, check and schedule a study, and publish nothing."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import tomli_w

from woodduck import system
from woodduck.api.finished_run import PathLike
from woodduck.api.running import example_folder
from woodduck.errors import WoodduckError
from woodduck.features.feature_set import Features
from woodduck.features.runner import is_offset_step
from woodduck.findings import Finding
from woodduck.forecasting.dry_run import DryRun, dry_run
from woodduck.models.trainer import Trainer
from woodduck.monitoring import schedules
from woodduck.pipeline import featurise, plan
from woodduck.problem.posing import pose
from woodduck.problem.problem import Problem
from woodduck.related.tables import as_settings
from woodduck.runs.folder import OutputFolder
from woodduck.runs.resources import new_warehouse
from woodduck.runs.workers import Workers
from woodduck.settings.loading import load_study
from woodduck.settings.study import PATH_KEYS, STUDY_FILE, Study
from woodduck.sources.identity import files_of
from woodduck.sources.paths import is_sql
from woodduck.sources.script import read_script
from woodduck.tasks.forecast import Forecast
from woodduck.warehouse import Database
from woodduck.warehouse.targets import each_target

# About what a small table's run takes: the warehouse's own tables, the models and the report.
_BYTES_BESIDES_DATA = 10e6
# By key of study.toml: what woodduck chose by itself, and why.
Chosen = dict[str, tuple[str, str]]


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
    if settings.horizon:
        return _checked_forecast(_dry_run(settings))
    with _featurised(settings, Workers(threads=1), discovers=False) as each:
        problem, features = each[0]
        findings = [found for one, own in each for found in (*own.screened.findings, *one.findings)]
        steps = [step.name for step in features.maker.runner.steps]
        return Checked(
            rows=problem.target.rows,
            task=", ".join(one.task.name for one, _ in each),
            metric=", ".join(one.metric.name for one, _ in each),
            split=problem.split.name,
            steps=[name for name in steps if not is_offset_step(name)],
            features=[feature.name for feature in features.screened.used],
            excluded=features.screened.excluded,
            findings=list(dict.fromkeys(findings)),
        )


def _checked_forecast(tried: DryRun) -> Checked:
    problem = tried.problem
    return Checked(
        rows=problem.rows,
        task=Forecast.name,
        metric=tried.metric.name,
        split="time",
        steps=list(tried.steps),
        features=tried.features,
        excluded=problem.excluded,
        findings=problem.findings,
    )


def init(
    folder: PathLike, *, data: PathLike | None = None, example: str | None = None, **options: Any
) -> Path:
    """Write a study to edit: generated from `data` and `target`, or a copy of an example.

    Given only a folder that has a study.toml and no SQL, write the SQL that a run would generate.
    """
    folder = Path(folder).expanduser().absolute()
    options = {key: value for key, value in options.items() if value is not None}
    is_new = bool(data or options.get("label"))
    if not (is_new or example) and (folder / STUDY_FILE).is_file():
        files = _sql_for(folder, options)
    elif is_new == bool(example) or (example and options):
        raise WoodduckError(
            "Give either --data and --target, or --example alone; or name a folder that has a "
            f"{STUDY_FILE}, to have its SQL written."
        )
    elif example:
        files = {file.name: file.read_bytes() for file in example_folder(example).iterdir()}
    else:
        study = load_study(data, options)
        steps = study.model_copy(update={"folder": folder}).step_files
        _refuse_overwriting(folder, [STUDY_FILE, *(file.name for file in steps)])
        files = {name: text.encode() for name, text in _generated_files(study, folder).items()}
    _refuse_overwriting(folder, list(files))
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder


def _sql_for(folder: Path, options: dict[str, Any]) -> dict[str, bytes]:
    if options:
        raise WoodduckError(
            f"{folder} already has a {STUDY_FILE}, which init leaves as it is. Put the options "
            "in that file, or name a new folder and give --data."
        )
    study = load_study(folder, {})
    if study.step_files:
        raise WoodduckError(
            f"{folder} already has {study.step_files[0].name}. To have its SQL written again, "
            "move its steps away first."
        )
    _, steps, _ = (_drafted_forecast if study.horizon else _drafted)(study)
    return {f"{name}.sql": sql.encode() for name, sql in steps.items()}


@contextmanager
def _thrown_away(study: Study) -> Iterator[Database]:
    with (
        tempfile.TemporaryDirectory(prefix="woodduck-") as folder,
        new_warehouse(Path(folder), study) as db,
    ):
        yield db


def _dry_run(study: Study) -> DryRun:
    with _thrown_away(study) as db:
        return dry_run(db, study)


@contextmanager
def _featurised(
    study: Study, workers: Workers, *, discovers: bool
) -> Iterator[list[tuple[Problem, Features]]]:
    """The start of a run for each target, in a warehouse that is thrown away."""
    with _thrown_away(study) as db:
        problems, each = pose(db, study), []
        roles, generated = plan(db, problems, workers if discovers else None)
        for _, problem, own in zip(each_target(db), problems, roles, strict=True):
            trainer = Trainer(workers, problem.task, study.seed)
            settled, features = featurise(db, problem, own, generated, trainer)
            # Rows that training never met can break the SQL too.
            with features.maker.selecting(problem.split.held_out) as rows:
                features.maker.runner.apply(features.training.learned, rows, everything=True)
            each.append((settled, features))
        yield each


def _refuse_overwriting(folder: Path, names: list[str]) -> None:
    if present := [name for name in names if (folder / name).exists()]:
        raise WoodduckError(f"{folder} already has {present[0]}. Name a new folder for the study.")


def _generated_files(study: Study, folder: Path) -> dict[str, str]:
    paths = {key: getattr(study, key) for key in PATH_KEYS}
    if study.folder or not all(isinstance(data, Path) for data in study.inputs.values()):
        raise WoodduckError(
            "A study reads its data from a file. Save the table, and name that file."
        )
    settled, steps, chosen = (_drafted_forecast if study.horizon else _drafted)(study)
    # A name that the file repeats is told apart only as it was given, as in cost_1.
    if settled.target.lower() != study.target.lower():
        settled = settled.model_copy(update={"target": study.target})
    relative = {
        key: system.path_from(folder.resolve(), p.resolve()) for key, p in paths.items() if p
    }
    settings = settled.model_dump(
        mode="json", by_alias=True, exclude_defaults=True, exclude=set(paths)
    )
    for name, table in study.tables.items():
        settings["tables"][name]["data"] = system.path_from(folder.resolve(), table.data.resolve())
    files = {f"{name}.sql": sql for name, sql in steps.items()}
    return {STUDY_FILE: _toml(relative | settings, chosen)} | files


def _drafted(study: Study) -> tuple[Study, dict[str, str], Chosen]:
    with (
        Workers(study.threads, study.memory, study.cluster) as workers,
        _featurised(study, workers, discovers=True) as ((problem, features), *_),
    ):
        assert features.generated is not None
        chosen = {
            "task": (problem.task.name, problem.target.task_reason),
            "metric": (problem.metric.name, problem.target.metric_reason),
            "split": (
                "time" if problem.split.time_column else problem.split.structure.kind,
                problem.split.reason,
            ),
        }
        tables = {
            name: as_settings(table, study.tables[name])
            for name, table in problem.relations.tables.items()
        }
        settled = problem.study
        if study.several:
            # The task and the metric are each target's own.
            settled, chosen = study, {"split": chosen["split"]}
        return settled.model_copy(update={"tables": tables}), dict(features.generated.steps), chosen


def _drafted_forecast(study: Study) -> tuple[Study, dict[str, str], Chosen]:
    """The period is only noted: once it is set, repeated rows are summed instead of refused."""
    tried = _dry_run(study)
    problem, layout = tried.problem, tried.problem.panel.layout
    found: dict[str, Any] = {"horizon": study.horizon, "series": list(layout.series)}
    # No key names a time that is spread over several columns.
    found |= {"time": layout.time} if len(layout.clock.columns) == 1 else {}
    chosen = {"metric": (tried.metric.name, tried.metric_reason)}
    if layout.every != "step":
        summing = f"Set this to sum a series' rows in each {layout.every}."
        chosen["every"] = layout.every, f"{problem.info['every_reason']} {summing}"
    return problem.study.model_copy(update=found), tried.steps, chosen


def _toml(settings: dict[str, Any], chosen: Chosen) -> str:
    """What woodduck chose by itself is noted in comments, above the first table."""
    notes = "".join(
        f'\n# {" ".join(reason.split())}\n# {key} = "{value}"\n'
        for key, (value, reason) in chosen.items()
        if key not in settings
    )
    plain, opening, tables = tomli_w.dumps(settings).partition("\n[")
    return plain + notes + opening + tables


class CrontabLine(str):
    """A line for a crontab, with `notes` for the person who installs it."""

    notes: list[str]
    # On Windows, the command that adds the same schedule to Task Scheduler, if there is one.
    schtasks: str | None = None


def schedule(
    study: PathLike, at: str, *, out: PathLike | None = None, no_pdf: bool = False
) -> CrontabLine:
    """Check a study, and return the crontab line that runs it. Nothing is installed.

    >>> print(woodduck.schedule("churn", at="0 6 * * *"))  # doctest: +SKIP
    """
    fields = schedules.five_fields(at)
    path = Path(study).expanduser()
    if not (path.is_dir() or path.name == STUDY_FILE):
        raise WoodduckError(
            f"{study} is not a study folder. Make one with `woodduck init`, and schedule that."
        )
    loaded = load_study(study, {"out": out})
    OutputFolder(loaded.out_folder).refuse_others_things()
    # -P keeps files in cron's working directory from being imported.
    command = [sys.executable, "-P", "-m", "woodduck", "run", str(loaded.folder)]
    if out or not loaded.out:
        command += ["--out", str(loaded.out_folder)]
    command += ["--no-pdf", "--quiet"] if no_pdf else ["--quiet"]
    line = CrontabLine(schedules.crontab_line(fields, command))
    how = "Add the line with `crontab -e`, under MAILTO=your address."
    if system.is_windows():
        try:
            line.schtasks = schedules.schtasks_command(fields, loaded.name, command)
            how = "Paste the schtasks line into a Command Prompt (not PowerShell)."
        except WoodduckError as obstacle:
            how = (
                f"There is no Task Scheduler command for this. {obstacle} Create the task in the "
                f"Task Scheduler app, with this action: {subprocess.list2cmdline(command)}"
            )
    check(study)
    times = schedules.times_in_a_year(fields, datetime.now())
    line.notes = [f"The study is sound. {how}", *_notes(loaded, times)]
    return line


def _notes(study: Study, times: list[datetime]) -> list[str]:
    notes = ["It would not run in the next year.", _disk_note(study, len(times))]
    if times:
        first = f"{times[0]:%A %Y-%m-%d at %H:%M}"
        notes[0] = f"It would first run on {first}, by this machine's clock."
    scripts = [read_script(path) for path in study.data_paths if is_sql(path) and path.is_file()]
    if names := sorted({name for script in scripts for name in script.variables}):
        where = "Set with setx" if system.is_windows() else "Set in the crontab"
        notes.append(
            f"A scheduled run does not see this shell's variables. {where}: {', '.join(names)}."
        )
    return notes


def _disk_note(study: Study, runs: int) -> str:
    latest = OutputFolder(study.out_folder).latest
    measured = latest.is_dir()
    files = (
        latest.iterdir() if measured else [f for data in study.data_paths for f in files_of(data)]
    )
    size = sum(file.stat().st_size for file in files) + (0 if measured else _BYTES_BESIDES_DATA)
    each = f"{_size(size)} each, {'like the latest' if measured else 'a guess until one has run'}"
    if study.keep_runs and study.keep_runs < runs:
        kept = f"keep_runs keeps {study.keep_runs:,}: about {_size(size * study.keep_runs)} of disk"
        return f"A year has up to {runs:,} runs, and {kept} ({each})."
    return (
        f"A year of up to {runs:,} runs would take about {_size(size * runs)} of disk ({each}). "
        "keep_runs in study.toml removes old ones."
    )


def _size(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.0f} MB"
