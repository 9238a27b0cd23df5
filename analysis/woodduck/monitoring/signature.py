"""All that decides a run's result, as a digest: if it is the same, there is nothing to do."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from woodduck import sources
from woodduck.settings.loading import read_study_file
from woodduck.settings.report import ReportSettings
from woodduck.settings.study import CONDUCT_KEYS, DATA_KEYS, STUDY_FILE, Study
from woodduck.sources.identity import Stamps, files_of, stamps
from woodduck.sources.paths import is_sql
from woodduck.version import VERSION

# Whether there is a PDF is seen in the run's folder; a stylesheet counts by its text.
_NOT_SIGNED = {*CONDUCT_KEYS, *DATA_KEYS, "pdf", "stylesheet"}
# Changing these is no reason to choose the task, the metric or the split again.
_NOT_MODELLING = {*ReportSettings.model_fields, "gates"} - {"labels"}


@dataclass(frozen=True)
class Signature:
    # None where it can't be known, as for a frame or another database.
    whole: str | None
    # Of the study's settings and SQL alone.
    study: str
    # Of the data alone.
    fingerprint: str | None
    stamps: Stamps

    @property
    def still_holds(self) -> bool:
        """A file that was written since it was signed may have been read in either state."""
        return stamps(self.stamps) == self.stamps


def sign(study: Study) -> Signature:
    inputs = {key: data for key in DATA_KEYS if (data := getattr(study, key)) is not None}
    steps = study.step_files
    styles = [study.stylesheet] if study.stylesheet else []
    settings_file = [study.folder / STUDY_FILE] if study.folder else []
    files = [
        *settings_file,
        *steps,
        *styles,
        *(file for data in inputs.values() for file in files_of(data)),
    ]
    before = stamps(files)

    fingerprints = {key: sources.fingerprint(data) for key, data in inputs.items()}
    sql = {file.name: read_study_file(file) for file in steps}
    read = [sources.files_read(sql[file.name], file.parent) for file in steps]
    queries = [*(section.sql for section in study.sections), *study.gates.no_rows.values()]
    read += [sources.files_read(query, study.folder or Path()) or [] for query in queries]
    lookups = sorted({file for found in read for file in found or []})
    before |= stamps(lookups)
    settings = study.model_dump(mode="json", exclude=_NOT_SIGNED, exclude_defaults=True)
    whole = [
        VERSION,
        study.name,
        settings,
        sql,
        fingerprints,
        [sources.describe(data) for data in inputs.values()],
        [(file.name, sources.fingerprint(file)) for file in lookups],
        [read_study_file(file) for file in styles],
    ]
    modelling = [
        {key: value for key, value in settings.items() if key not in _NOT_MODELLING},
        sql,
        study.test is None,
        [read_study_file(path) for path in study.data_paths if is_sql(path) and path.is_file()],
    ]
    known = None not in [*fingerprints.values(), *read]
    return Signature(
        _digest(whole) if known else None, _digest(modelling), fingerprints["data"], before
    )


def _digest(parts: list[Any]) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
