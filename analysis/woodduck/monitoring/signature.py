"""All that decides a run's result, as a digest: if it is the same, there is nothing to do."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from woodduck import sources
from woodduck.settings.loading import read_study_file
from woodduck.settings.study import CONDUCT_KEYS, DATA_KEYS, STUDY_FILE, ReportSettings, Study
from woodduck.sources.identity import Stamps, files_of, stamps
from woodduck.sources.paths import is_sql
from woodduck.version import VERSION

# Whether there is a PDF is seen in the run's folder; a stylesheet counts by its text.
_NOT_SIGNED = {*CONDUCT_KEYS, *DATA_KEYS, "pdf", "stylesheet"}
# Changing these is no reason to choose the task, the metric or the split again.
_NOT_MODELLING = {*ReportSettings.model_fields, "gates", "by"} - {"labels"}


@dataclass(frozen=True)
class Signature:
    # None where it can't be known, as for a frame or another database.
    whole: str | None
    # Of the study's settings and SQL alone.
    study: str
    # Of each input, by its key.
    fingerprints: Mapping[str, str | None]
    stamps: Stamps

    @property
    def fingerprint(self) -> str | None:
        """Of the data and its related tables together."""
        own = [digest for key, digest in self.fingerprints.items() if key not in DATA_KEYS[1:]]
        return None if None in own else own[0] if len(own) == 1 else _digest(own)

    @property
    def still_holds(self) -> bool:
        """A file that was written since it was signed may have been read in either state."""
        return stamps(self.stamps) == self.stamps


def sign(study: Study) -> Signature:
    inputs = study.inputs
    styles = [study.stylesheet] if study.stylesheet else []
    own = [study.folder / STUDY_FILE, *study.step_files] if study.folder else []
    before = stamps([*own, *styles, *chain(*map(files_of, inputs.values()))])
    fingerprints = {key: sources.fingerprint(data) for key, data in inputs.items()}
    sql = {file.name: read_study_file(file) for file in study.step_files}
    lookups, all_known = _files_read(study, sql)
    before |= stamps(lookups)
    settings = study.model_dump(mode="json", exclude=_NOT_SIGNED, exclude_defaults=True)
    whole = _digest(
        VERSION,
        study.name,
        settings,
        sql,
        fingerprints,
        list(map(sources.describe, inputs.values())),
        [(file.name, sources.fingerprint(file)) for file in lookups],
        list(map(read_study_file, styles)),
        # New rows are joined to the files at these paths.
        *(str(path) for path in study.data_paths if study.tables),
    )
    modelling = _digest(
        {key: value for key, value in settings.items() if key not in _NOT_MODELLING},
        sql,
        study.test is None,
        list(map(read_study_file, filter(Path.is_file, filter(is_sql, study.data_paths)))),
    )
    is_known = all_known and None not in fingerprints.values()
    return Signature(whole if is_known else None, modelling, fingerprints, before)


def _files_read(study: Study, steps: Mapping[str, str]) -> tuple[list[Path], bool]:
    """Return the files that the study's SQL reads, and whether its steps read nothing else."""
    folder = study.folder or Path()
    by_steps = [sources.files_read(sql, folder) for sql in steps.values()]
    queries = [*(section.sql for section in study.sections), *study.gates.no_rows.values()]
    read = by_steps + [sources.files_read(query, folder) for query in queries]
    return sorted(set(chain(*filter(None, read)))), None not in by_steps


def _digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
