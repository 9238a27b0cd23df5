"""A table as its file holds it: the columns are named, but text is not typed yet."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from woodduck.findings import Finding
from woodduck.sources.layout import Layout
from woodduck.sources.names import key
from woodduck.sources.rules import Reading
from woodduck.warehouse import Database

if TYPE_CHECKING:
    from woodduck.settings.reading import ReadingSettings

STREAMED_ROW = "row_number() over () - 1"
_serial = count()


@dataclass(frozen=True)
class Skipped:
    """Lines of a file, or rows of a sheet, that hold no row of the table."""

    file: str
    first_line: int
    last_line: int
    reason: str
    text: str


@dataclass
class RawTable:
    """The relation's columns are c0, c1, ..., so that no name of the user's can clash."""

    relation: str
    headers: list[str]
    row_sql: str = "rowid"
    # The types of the columns that a cast reads, if loading found them out.
    plain: dict[str, str] | None = None
    skipped: list[Skipped] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    # The label of each row that is kept though it may be a summary, by its file and line.
    doubtful: dict[tuple[str, int], str] = field(default_factory=dict)
    # How a text file or a sheet is laid out.
    layout: Layout | None = None
    # Each file's name, and the line on which each of its rows starts.
    lines: list[tuple[str, Sequence[int]]] = field(default_factory=list)
    encoding: str | None = None
    # Semicolons are what spreadsheets write where the decimal mark is a comma.
    semicolons: bool = False
    # Columns in which a workbook stored fractions as numbers, so that their mark is a point.
    stored_fractions: set[str] = field(default_factory=set)


@dataclass
class Job:
    """What every reader needs, and the scratch objects that it leaves to be dropped."""

    db: Database
    settings: ReadingSettings
    folder: Path
    # Rows to learn from have a target, and new rows the reading of those.
    target: str | None = None
    trained: Reading | None = None
    cleanup: list[str] = field(default_factory=list)

    @property
    def expected_names(self) -> set[str]:
        """The keys of the names by which the right sheet and header row are known."""
        names = self.trained.rules if self.trained else filter(None, [self.target])
        return set(map(key, names))

    def scratch_file(self, suffix: str) -> Path:
        return self.folder / f"{next(_serial)}{suffix}"

    def keep(self, select: str, *, kind: str = "table") -> str:
        """Name a SELECT's result until the job ends, as a table or a view."""
        name = f"memory.main.{scratch_name()}"
        self.db.run(f"create {kind} {name} as {select}")
        self.cleanup.append(f"drop {kind} {name}")
        return name


def scratch_name() -> str:
    return f"woodduck_input_{next(_serial)}"


def slots(width: int) -> list[str]:
    return [f"c{position}" for position in range(width)]


def by_position(relation: str, width: int) -> str:
    """Select a relation's columns as c0, c1, ..."""
    return f"select * from (select * from {relation}) as given({', '.join(slots(width))})"
