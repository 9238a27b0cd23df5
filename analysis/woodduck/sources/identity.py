"""What an input is called, and whether it has changed."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from woodduck.errors import WoodduckError
from woodduck.sources.paths import existing_files, is_sql, matching_files, sas_catalog
from woodduck.sources.script import files_read, read_script
from woodduck.system import is_locked

# A file, a glob or a .sql file; or a pandas, Polars or Arrow table.
Data: TypeAlias = Path | object
# Each file's inode, size and time of change; None if it is gone.
Stamps: TypeAlias = dict[Path, tuple[int, int, int] | None]


def describe(data: Data) -> str:
    return data.name if isinstance(data, Path) else "the data frame"


def fingerprint(data: Data) -> str | None:
    """Return a SHA-256 of all that the input reads; of a lone file, the one sha256sum gives.

    It is None for a data frame, and for SQL that reads another database or the clock.
    """
    if not isinstance(data, Path):
        return None
    digests = []
    with file_errors(data):
        for file in existing_files(data):
            read = _read_through(file)
            if read is None:
                return None
            digests += [_digest(path) for path in (file, *read)]
            if is_sql(file):
                # Its variables, and the names of its files, can change the rows too.
                text = "\n".join([read_script(file).sql, *(path.name for path in read)])
                digests.append(hashlib.sha256(text.encode(errors="replace")).hexdigest())
    if len(digests) == 1:
        return digests[0]
    return hashlib.sha256("".join(digests).encode()).hexdigest()


def path_digest(file: Path) -> str:
    """Lets a run know a file again, without recording where people keep their files."""
    return hashlib.sha256(os.fsencode(file.resolve())).hexdigest()


def files_of(data: Data) -> list[Path]:
    """Return an input's files, with those that it is known to read through them."""
    files = matching_files(data) if isinstance(data, Path) else []
    return [path for file in files for path in (file, *(_read_through(file) or []))]


def stamps(files: Iterable[Path]) -> Stamps:
    stats = {file: file.stat() if file.exists() else None for file in files}
    return {file: (s.st_ino, s.st_size, s.st_mtime_ns) if s else None for file, s in stats.items()}


@contextmanager
def unchanged(data: Data) -> Iterator[None]:
    """Refuse an input that is written to meanwhile. That also explains any other failure."""
    before = stamps(files_of(data))
    try:
        yield
    finally:
        if stamps(files_of(data)) != before:
            raise WoodduckError(
                f"{describe(data)} changed while it was being read. Run again when it is whole."
            )


@contextmanager
def file_errors(data: Data) -> Iterator[None]:
    try:
        yield
    except (PermissionError, FileNotFoundError) as error:
        name = error.filename or describe(data)
        if is_locked(error):
            raise WoodduckError(f"{name} is open in another program. Close it there.") from None
        raise WoodduckError(f"{name} can't be read: {error.strerror}.") from None


def _read_through(file: Path) -> list[Path] | None:
    if is_sql(file):
        return files_read(read_script(file).sql, file.parent)
    # A database's latest changes may still be in its log. Merely reading SQLite makes an empty one.
    beside = (Path(f"{file}.wal"), Path(f"{file}-wal"), sas_catalog(file))
    return [path for path in beside if path and path.exists() and path.stat().st_size]


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
