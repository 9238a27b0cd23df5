"""Turn a text file in any encoding, into plain UTF-8."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import chardetng_py  # type: ignore[import-untyped,unused-ignore]
import webencodings

from woodduck.errors import WoodduckError
from woodduck.findings import Finding
from woodduck.sources.raw_table import ReadJob

_BLOCK = 1 << 20
_SAMPLE = 1 << 16
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19]")
_MARKUP = re.compile(rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table|head|meta)\b")
_FORMATS = "CSV, Excel, ods, Parquet, Feather, JSON Lines, DuckDB, SQLite, Stata, SPSS and SAS"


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


def as_utf8(job: ReadJob, path: Path) -> TextFile:
    """Return the file itself if it is plain UTF-8 already, and else a copy that is."""
    label = job.settings.encoding
    if not label:
        _refuse_other_formats(path, job.settings.separator)
        label = chardetng_py.detect(_non_ascii_lines(path), allow_utf8=True)
        # A few new rows are too little to tell one legacy encoding from another.
        if label.lower() != "utf-8" and job.trained and job.trained.encoding:
            label = job.trained.encoding
    try:
        text, encoding = webencodings.iter_decode(blocks(path), _lookup(label), errors="strict")
        with path.open("rb") as file:
            marked = file.read(3) == codecs.BOM_UTF8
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
        "with --encoding. --encoding latin-1 reads any file, but may get some letters wrong."
    )


def blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.read(_BLOCK):
            yield block


def _refuse_other_formats(path: Path, separator: str | None) -> None:
    """No encoding would make a table of these, so none is suggested."""
    with path.open("rb") as file:
        sample = file.read(_SAMPLE).replace((separator or ",").encode(), b",")
    if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return
    for encoding, letters in (("utf-16le", rb"([ -~]\0){4}"), ("utf-16be", rb"(\0[ -~]){4}")):
        if re.match(letters, sample) and b"\0\0\0" not in sample:
            raise WoodduckError(f"{path.name} is UTF-16 with no mark. Give --encoding {encoding}.")
    if _MARKUP.match(sample):
        raise WoodduckError(
            f"{path.name} is a web page or XML, whatever its name. Open it in a spreadsheet "
            "program, and save it as xlsx or CSV."
        )
    # Text may hold a stray control character, or be padded with NULs.
    is_binary = len(_CONTROL.findall(sample)) * 200 + sample.count(0) * 4 > len(sample)
    if is_binary or sample.startswith(b"%PDF-"):
        raise WoodduckError(
            f"{path.name} is not a table in a format that woodduck reads: {_FORMATS}. "
            "Save it as one of those."
        )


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
