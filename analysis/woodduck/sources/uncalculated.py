"""Find the formulas that a program wrote to an xlsx file, and no spreadsheet has calculated."""

import re
import zipfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from woodduck.errors import WoodduckError, first_few
from woodduck.findings import Finding
from woodduck.sources.names import distinct_names, key
from woodduck.sources.raw import Job, RawTable
from woodduck.sources.unpacking import ZIP, first_bytes

# A formula with no result, or with the 0 that some writers put in its place. An empty text, which
# is a result, has the type "str".
_FORMULA = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f\b[^>]*(?:/>|>[^<]*</f>)'
    rb"(?:<v ?/>|<v></v>|(<v>0</v>))?</c>"
)
_WORKBOOK = "xl/workbook.xml"


def uncalculated(job: Job, path: Path, sheet: str, raw: RawTable) -> list[Finding]:
    [(_, lines)] = raw.lines
    loaded, names = set(lines), distinct_names(raw.headers)
    counts: Counter[tuple[int, bool]] = Counter()
    xml, awaits_calculation = _sheet_xml(path, sheet)
    for letters, line, zero in _FORMULA.findall(xml):
        if int(line) in loaded:
            counts[_position(letters), bool(zero)] += 1
    positions = {
        position
        for (position, is_zero), count in counts.items()
        if position < len(names) and (not is_zero or (awaits_calculation and count == len(loaded)))
    }
    if not positions:
        return []
    columns = [names[position] for position in sorted(positions)]
    message = (
        f"The formulas of {first_few(columns)} in {path.name} were never calculated, so the file "
        "holds no values for them. Open it in a spreadsheet program, and save it again."
    )
    if job.target and key(job.target) in map(key, columns):
        raise WoodduckError(message)
    return [Finding("uncalculated", message, tuple(columns), warning=True)]


def _sheet_xml(path: Path, sheet: str) -> tuple[bytes, bool]:
    """Return an xlsx file's sheet, and whether the file asks to be calculated when opened."""
    if not first_bytes(path).startswith(ZIP):
        return b"", False
    with zipfile.ZipFile(path) as archive:
        if _WORKBOOK not in archive.namelist():
            return b"", False
        book = ElementTree.fromstring(archive.read(_WORKBOOK))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        entry = next(node for node in book.findall(".//{*}sheet") if node.get("name") == sheet)
        link = next(value for name, value in entry.items() if name.endswith("}id"))
        part = next(node.attrib["Target"] for node in links if node.get("Id") == link)
        xml = archive.read(part[1:] if part.startswith("/") else f"xl/{part}")
    return xml, book.find(".//{*}calcPr[@fullCalcOnLoad]") is not None


def _position(letters: bytes) -> int:
    return sum(26**n * (letter - 64) for n, letter in enumerate(reversed(letters))) - 1
