"""Turn a text file, gzipped or not and in any encoding, into plain UTF-8."""

import codecs
import gzip
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import chardetng_py  # type: ignore[import-untyped,unused-ignore]
import webencodings

from woodduck.errors import WoodduckError
from woodduck.findings import Finding
from woodduck.sources.raw import Job

_BLOCK = 1 << 20
_SAMPLE = 1 << 16


@dataclass(frozen=True)
class TextFile:
    name: str
    path: Path
    encoding: str

    @property
    def findings(self) -> list[Finding]:
        if self.encoding == "utf-8":
            return []
        message = (
            f"{self.name} was read as {self.encoding}. If its letters look wrong, give --encoding."
        )
        return [Finding("encoding", message)]


def as_utf8(job: Job, path: Path) -> TextFile:
    """Return the file itself if it is plain UTF-8 already, and else a copy that is."""
    label = job.settings.encoding
    if not label:
        label = chardetng_py.detect(_non_ascii_lines(path), allow_utf8=True)
        # A few new rows are too little to tell one legacy encoding from another.
        if label.lower() != "utf-8" and job.usual_encoding:
            label = job.usual_encoding
    try:
        text, encoding = webencodings.iter_decode(blocks(path), _lookup(label), errors="strict")
        with path.open("rb") as file:
            marked = file.read(3).startswith((b"\x1f\x8b", codecs.BOM_UTF8))
        if encoding.name == "utf-8" and not marked:
            return TextFile(path.name, path, encoding.name)
        copy = job.scratch_file(".txt")
        with copy.open("w", encoding="utf-8", newline="") as file:
            file.writelines(text)
    except UnicodeError:
        raise undecodable(path.name, label) from None
    return TextFile(path.name, copy, encoding.name)


def undecodable(name: str, encoding: str) -> WoodduckError:
    return WoodduckError(
        f"{name} is not {encoding} text throughout. Save it as UTF-8, or name its encoding "
        "with --encoding, such as --encoding windows-1252."
    )


def blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        zipped = file.peek(2).startswith(b"\x1f\x8b")
        stream = gzip.GzipFile(fileobj=file) if zipped else file
        try:
            while block := stream.read(_BLOCK):
                yield block
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise WoodduckError(f"{path.name} is cut short or damaged. Copy it again.") from None


def _non_ascii_lines(path: Path) -> bytes:
    """The detector is slow, and ASCII tells it nothing."""
    sample, unfinished = b"", b""
    for block in blocks(path):
        text = unfinished + block
        end = max(text.rfind(b"\n"), text.rfind(b"\r")) + 1 or len(text)
        text, unfinished = text[:end], text[end:]
        if not text.isascii():
            sample += b"".join(line for line in text.splitlines(True) if not line.isascii())
        if len(sample) > _SAMPLE:
            return sample[: sample.find(b"\n", _SAMPLE) + 1 or None]
    return sample + unfinished


def _lookup(label: str) -> webencodings.Encoding:
    """Accept the names that browsers know, and Python's."""
    if known := webencodings.lookup(label):
        return known
    try:
        "a".encode(label)  # Refuses codecs that are not for text, such as hex.
        return webencodings.Encoding(label, codecs.lookup(label))
    except LookupError:
        raise WoodduckError(
            f"--encoding {label!r} is not known. Try utf-8, windows-1252, shift_jis or euc-kr."
        ) from None
