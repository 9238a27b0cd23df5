"""Record the files that steps read, and say later which of them have changed."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from woodduck.features.frozen.reads import file_reads
from woodduck.features.steps import Step
from woodduck.findings import Finding
from woodduck.sources.paths import matching_files
from woodduck.warehouse import Database
from woodduck.wording.prose import listed


def store_lookup_files(db: Database, steps: Sequence[Step], folder: Path | None) -> None:
    patterns = dict.fromkeys(
        (step.name, ((folder or Path()) / Path(path).expanduser()).absolute())
        for step in steps
        for read in file_reads(step)
        for path in read.paths
    )
    records = (
        {"step": step, "name": file.name, "path": str(file), "pattern": str(pattern)}
        | {"sha256": digest}
        for step, pattern in patterns
        for file, digest in _digests(pattern)
    )
    db.insert("lookup_files", records)


def changed_files(db: Database, *, forecasts: bool = False) -> list[Finding]:
    """A file that is gone is no news: the run may have been moved to another machine."""
    stored: dict[str, dict[str, str]] = {}
    for pattern, path, digest in db.rows("select pattern, path, sha256 from lookup_files"):
        stored.setdefault(pattern, {})[path] = digest
    changed = dict.fromkeys(
        file
        for pattern, before in stored.items()
        for file, digest in _digests(Path(pattern))
        if digest != before.get(str(file))
    )
    if not changed:
        return []
    has, its = ("has", "its") if len(changed) == 1 else ("have", "their")
    message = (
        f"{listed([file.name for file in changed])} {has} changed since training, and the model "
        f"still uses {its} rows as they were then. Run the study again to use the new rows."
    )
    if not forecasts:
        message += " To have a file read at each prediction, make it a [tables.NAME] in study.toml."
    return [Finding("changed_lookup", message, warning=True)]


def _digests(pattern: Path) -> Iterator[tuple[Path, str]]:
    """A file that can't be read must not stop a model that doesn't need it."""
    try:
        for path in matching_files(pattern):
            with path.open("rb") as file:
                yield path, hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return
