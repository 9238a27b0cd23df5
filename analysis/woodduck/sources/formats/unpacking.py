"""Take a file out of its compression or its zip archive."""

import bz2
import gzip
import lzma
import re
import shutil
import sys
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import IO, Any

from woodduck.errors import WoodduckError, first_few
from woodduck.sources.names import key
from woodduck.sources.raw_table import ReadJob

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZIP = b"PK\3\4"
_DATABASE = re.compile(rb"(?s).{8}DUCK|SQLite format 3")
_OPENERS: dict[tuple[bytes, ...], Callable[[Path], Any]] = {
    (b"\x1f\x8b",): gzip.open,
    tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)): bz2.open,
    (b"\xfd7zXZ\0",): lzma.open,
    (b"\x28\xb5\x2f\xfd",): zstd.open,
}
_DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile)
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
_TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".data", ".dat", ".xlsx", ".xls", ".parquet"}


def first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(32)


def unpacked(job: ReadJob, path: Path) -> Path:
    """Return a plain copy of what the file holds, or the file itself if it is not packed."""
    start = first_bytes(path)
    try:
        for marks, opener in _OPENERS.items():
            if start.startswith(marks):
                return _copy(job, opener(path), path.name)
        return _unzipped(job, path) if start.startswith(ZIP) else path
    except _DAMAGE as error:
        # Only the system's own faults, such as a full disk, have a number.
        if getattr(error, "errno", None):
            raise
        raise WoodduckError(f"{path.name} is cut short or damaged. Copy it again.") from None


def _unzipped(job: ReadJob, path: Path) -> Path:
    with zipfile.ZipFile(path) as archive:
        if _WORKBOOK_PARTS.intersection(archive.namelist()):
            return path
        try:
            member = _member(archive, job, path.name)
            return _copy(job, archive.open(member), PurePosixPath(member).name)
        except RuntimeError:
            raise WoodduckError(
                f"{path.name} has a password, or an unusual compression. Unpack it first."
            ) from None


def _copy(job: ReadJob, stream: IO[bytes], name: str) -> Path:
    """The copy keeps the name, for messages and for its suffix."""
    folder = job.scratch_file("")
    folder.mkdir()
    copy = folder / "".join("_" if letter in '\\:*?"<>|' else letter for letter in name)
    with stream, copy.open("wb") as file:
        shutil.copyfileobj(stream, file)
    return copy


def _member(archive: zipfile.ZipFile, job: ReadJob, source: str) -> str:
    """Archives come with notes and hidden files beside their table."""
    wanted = job.settings.table
    files = _visible_files(archive)
    named = _called(wanted, files) if wanted else []
    chosen = named or _likely_tables(files, wanted)
    unmatched = wanted and not named
    if len(chosen) == 1:
        member = next(name for name in archive.namelist() if PurePosixPath(name) == chosen[0])
        # --table may also mean the file that was trained on, or a table in a packed database.
        if not unmatched or job.trained or _DATABASE.match(archive.open(member).read(16)):
            return member
    problem = f"has no file {wanted!r}" if unmatched else f"holds {len(files)} files"
    advice = f" Give --table one of {first_few(list(map(str, chosen)), 20)}." if files else ""
    raise WoodduckError(f"{source} {problem}.{advice}")


def _called(name: str, files: list[PurePosixPath]) -> list[PurePosixPath]:
    return [path for path in files if key(name) in map(key, (str(path), path.name, path.stem))]


def _visible_files(archive: zipfile.ZipFile) -> list[PurePosixPath]:
    files = (PurePosixPath(entry.filename) for entry in archive.infolist() if not entry.is_dir())
    return [path for path in files if not path.name.startswith(".")]


def _likely_tables(files: list[PurePosixPath], wanted: str | None) -> list[PurePosixPath]:
    tables = [path for path in files if path.suffix.lower() in _TABLE_SUFFIXES]
    return files if wanted else tables or files
