"""Write a study to edit."""

from pathlib import Path
from typing import Any

import tomli_w

from woodduck import system
from woodduck.api.checking import featurised, tried_forecast
from woodduck.api.finished_run import PathLike
from woodduck.api.running import example_folder
from woodduck.errors import WoodduckError
from woodduck.related.tables import as_settings
from woodduck.runs.workers import Workers
from woodduck.settings.loading import load_study
from woodduck.settings.study import PATH_KEYS, STUDY_FILE, Study

# By key of study.toml: what woodduck chose by itself, and why.
Chosen = dict[str, tuple[str, str]]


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
        featurised(study, workers, discovers=True) as ((problem, features), *_),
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
    tried = tried_forecast(study)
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
