"""Read study.toml, and let the options of a command override it."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from woodduck.errors import WoodduckError, did_you_mean
from woodduck.settings.related import TABLE_KEYS, named_tables, table_name
from woodduck.settings.study import PATH_KEYS, STUDY_FILE, Gates, Study
from woodduck.sqltext import parse_select
from woodduck.tasks.forecast import Forecast
from woodduck.tasks.metrics import METRICS

# Each has its own models and its own part of the report.
_MOST_TARGETS = 30


def load_study(source: Any, options: Mapping[str, Any]) -> Study:
    """Read a study folder, or make a study of one table. Options that are None are not given."""
    overrides = _with_paths(_spelled(options), Path.cwd())
    if folder := _study_folder(source):
        settings = _with_paths(_spelled(_read_toml(folder / STUDY_FILE)), folder)
    elif "target" in overrides:
        settings = _with_paths({"data": source}, Path.cwd())
    else:
        raise WoodduckError("Name the column to predict with --target COL.")
    study = _validated(settings, overrides, folder)
    _refuse_unsound(study.gates)
    _refuse_unusable_metrics(study)
    _refuse_half_a_forecast(study)
    _refuse_unsuited_targets(study)
    return _with_sound_label(study)


def _with_sound_label(study: Study) -> Study:
    if not study.label:
        if study.data is None:
            where = f"{study.folder / STUDY_FILE}: " if study.folder else ""
            raise WoodduckError(f"{where}The key 'data' is missing. Add it.")
        return study
    if (events := table_name(study.label.events)) not in study.tables:
        raise WoodduckError(
            f"[label] is from {study.label.events!r}, which is no related table."
            f"{did_you_mean(events, study.tables) or f' Add [tables.{events}].'}"
        )
    if study.test is not None:
        raise WoodduckError("[label] tests on its latest snapshots. Remove test.")
    return study.model_copy(update={"label": study.label.model_copy(update={"events": events})})


def _refuse_unsound(gates: Gates) -> None:
    """Catch what can be caught before anything is fitted."""
    for name, sql in gates.no_rows.items():
        parse_select(sql, file=f"The gate {name}")
    if gates.age_column and gates.max_age is None:
        raise WoodduckError("age_column under [gates] needs a max_age. Add one, or remove it.")


def _refuse_unusable_metrics(study: Study) -> None:
    taken = {*METRICS, "total_bias", "coverage"}
    for name in study.metrics:
        if name.lower() in taken or not name.isidentifier():
            fault = "is taken" if name.isidentifier() else "must be letters, digits and underscores"
            raise WoodduckError(f"The name of [metrics.{name}] {fault}. Choose another.")
        taken.add(name.lower())
        if study.horizon:
            raise WoodduckError(
                f"A forecast can't be scored by [metrics.{name}]. Remove it, and choose rmse, mae, "
                "mase or wape. For a figure of your own, query the table backtests."
            )


def _refuse_half_a_forecast(study: Study) -> None:
    if study.horizon and (study.tables or study.as_of):
        raise WoodduckError(
            "A forecast reads one table, and its moments are its periods, so it takes no --with "
            "or --as-of. Join other tables in a .sql file, and give that as the data."
        )
    asked = [f"--{key}" for key in ("series", "every", "holidays") if getattr(study, key)]
    if study.task == Forecast.name:
        asked.append(f"--task {study.task}")
    if study.metric in METRICS and METRICS[study.metric].for_forecasts:
        asked.append(f"--metric {study.metric}")
    if asked and not study.horizon:
        raise WoodduckError(
            f"{asked[0]} is for a forecast. Add --horizon N (horizon in {STUDY_FILE}), the number "
            f"of periods to look ahead; or, for no forecast, remove {asked[0]}."
        )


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
    paths = {
        key: base / Path(settings[key]).expanduser()
        for key in PATH_KEYS
        if isinstance(settings.get(key), str | os.PathLike)
    }
    others = {key: value for key, value in settings.items() if key not in TABLE_KEYS}
    return others | paths | {"tables": named_tables(settings, base)}


def _validated(settings: dict[str, Any], overrides: dict[str, Any], folder: Path | None) -> Study:
    # An option that names a table's file leaves its keys as the study has them.
    tables = settings["tables"] | {
        name: settings["tables"].get(name, {}) | own for name, own in overrides["tables"].items()
    }
    settings = settings | overrides | {"tables": tables}
    if "folder" in settings:
        raise WoodduckError("Unknown key 'folder'. To say where a run goes, set 'out'.")
    if "pinned" in settings:
        raise WoodduckError("Unknown key 'pinned'. Remove it.")
    if "several" in settings:
        raise WoodduckError("Unknown key 'several'. For several targets, give target a list.")
    try:
        study = Study.model_validate(settings | _listed_targets(settings) | {"folder": folder})
        for name in study.targets:
            study.own_settings(name)
        return study
    except ValidationError as error:
        # A misspelt key also leaves the right one missing; the misspelling is the cause.
        problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    key = problems[0]["loc"][0]
    is_typed = key in overrides and (key != "tables" or overrides[key])
    where = f"{folder / STUDY_FILE}: " if folder and not is_typed else ""
    raise WoodduckError(where + _explained(problems[0]))


def _listed_targets(settings: Mapping[str, Any]) -> dict[str, Any]:
    given = settings.get("target")
    if not isinstance(given, list | tuple) or not given:
        return {}
    names = list({str(name).strip().lower(): str(name) for name in given}.values())
    return {"target": names[0], "several": tuple(names) if names[1:] else ()}


def _refuse_unsuited_targets(study: Study) -> None:
    known = [name.lower() for name in study.several]
    if odd := [name for name in study.targets if name.lower() not in known]:
        raise WoodduckError(
            f"[targets.{odd[0]}] is for one of several targets, and target lists no such name."
            f"{did_you_mean(odd[0], study.several)}"
        )
    if study.several and (study.horizon or study.label):
        what = "A forecast" if study.horizon else "[label]"
        raise WoodduckError(f"{what} has one target. Make a run for each.")
    if len(study.several) > _MOST_TARGETS:
        raise WoodduckError(f"A run takes at most {_MOST_TARGETS} targets. Make several runs.")


def _explained(problem: Mapping[str, Any]) -> str:
    *parents, key = path = [part for part in problem["loc"] if isinstance(part, str)]
    inside = f" under [{'.'.join(parents)}]" if parents else ""
    if problem["type"] == "missing":
        return f"The key {key!r} is missing{inside}. Add it."
    if problem["type"] != "extra_forbidden":
        # What follows a table's key names one of the types that it may have.
        path = path[:3] if parents[:1] == ["tables"] else path
        return f"{'.'.join(path)} can't be {problem['input']!r}. {problem['msg']}."
    known = _keys_under(parents)
    if parents and key in _keys_under([]):
        return f"The key {key!r} stands{inside}. Move it above the first [section]."
    hint = did_you_mean(key, known) or f" The keys are: {', '.join(sorted(known))}."
    return f"Unknown key {key!r}{inside}.{hint}"


def _keys_under(parents: list[str]) -> list[str]:
    model: type[BaseModel] = Study
    # A table's own name is no key.
    for parent in parents[:1] if parents[:1] in (["tables"], ["targets"], ["metrics"]) else parents:
        annotation = model.model_fields[parent].annotation
        model = next(
            option
            for option in (*get_args(annotation), annotation)
            if isinstance(option, type) and issubclass(option, BaseModel)
        )
    return [field.alias or key for key, field in model.model_fields.items() if not field.exclude]
