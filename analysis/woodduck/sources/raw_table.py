"""A table as its file holds it: its columns have names, but its text has no types yet."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from woodduck import sqltext
from woodduck.errors import first_few
from woodduck.findings import Finding
from woodduck.sources.layout import Layout
from woodduck.sources.names import key
from woodduck.sources.type_rules import Reading
from woodduck.sqltext import identifier
from woodduck.warehouse import Database

if TYPE_CHECKING:
    from woodduck.settings.reading import ReadingSettings

_MOST_RENUMBERED_ROWS = 20_000_000
_SKIPPED_AS = {
    "blank": "blank",
    "above the header": "above the header",
    "units": "of units",
    "repeated header": "repeating the header",
    "header": "of further headers",
    "total": "of totals",
    "subtotal": "of subtotals",
    "note": "of notes",
}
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
class ReadJob:
    """What every reader needs, and the scratch objects that it leaves to be dropped."""

    db: Database
    settings: "ReadingSettings"
    folder: Path
    # Rows to learn from have a target, and new rows the reading of those.
    target: str | None = None
    trained: Reading | None = None
    # The sheet or table to take, if the file has it and the settings name none.
    preferred: str = ""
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


@dataclass(frozen=True)
class RawColumn:
    name: str
    slot: str
    type: str

    @property
    def text(self) -> str:
        """SQL for its values as text."""
        return self.slot if self.type == "VARCHAR" else f"cast({self.slot} as varchar)"


@dataclass(frozen=True)
class OpenTable:
    """A raw table with its columns named, for as long as its job lasts."""

    job: ReadJob
    name: str
    raw: RawTable
    columns: list[RawColumn]
    notes: list[Finding]

    @property
    def findings(self) -> list[Finding]:
        return [*self.notes, *_skipped_lines(self.raw.skipped, self.name), *_summaries(self.raw)]

    @property
    def count(self) -> int:
        return sum(len(lines) for _, lines in self.raw.lines)

    def ask(self, aggregates: Iterable[str]) -> tuple[Any, ...]:
        return self.job.db.rows(f"select {', '.join(aggregates)} from {self.raw.relation}")[0]

    def copy_to(self, table: str, columns: Mapping[str, str]) -> None:
        """Create a table of `_row` and these columns, each given as SQL over the raw table."""
        # Numbering rows as they stream takes one core; numbering them afterwards takes memory.
        afterwards = (
            self.raw.row_sql == STREAMED_ROW
            and self.count <= _MOST_RENUMBERED_ROWS
            and "rowid" not in map(key, columns)
        )
        row = "cast(0 as bigint)" if afterwards else self.raw.row_sql
        values = ", ".join(f"{sql} as {identifier(name)}" for name, sql in columns.items())
        db = self.job.db
        db.run(f"create table {table} as select {row} as _row, {values} from {self.raw.relation}")
        if afterwards:
            db.run(f"update {table} set _row = rowid")

    def record_skipped(self) -> None:
        if self.raw.skipped:
            # There can be as many as rows, which is too many for parameters.
            entries = json.dumps([vars(entry) for entry in self.raw.skipped])
            self.job.db.run(sqltext.load("sources/record_skipped"), entries=entries)


def scratch_name() -> str:
    return f"woodduck_input_{next(_serial)}"


def slots(width: int) -> list[str]:
    return [f"c{position}" for position in range(width)]


def by_position(relation: str, width: int) -> str:
    """Select a relation's columns as c0, c1, ..."""
    return f"select * from (select * from {relation}) as placed({', '.join(slots(width))})"


def _skipped_lines(skipped: Sequence[Skipped], source: str) -> list[Finding]:
    lines: Counter[str] = Counter()
    for entry in skipped:
        lines[entry.reason] += entry.last_line - entry.first_line + 1
    if not lines:
        return []
    reasons = ", ".join(f"{count:,} {_SKIPPED_AS[reason]}" for reason, count in lines.items())
    message = f"{counted(lines.total(), 'line')} of {source} held no data: {reasons}."
    return [Finding("skipped_lines", message)]


def _summaries(raw: RawTable) -> list[Finding]:
    gone = {(entry.file, entry.first_line) for entry in raw.skipped}
    kept = {place: label for place, label in raw.doubtful.items() if place not in gone}
    if not kept:
        return []
    file, line = next(iter(kept))
    message = (
        f"From line {line} of {file}, rows that may only sum up the others were kept: "
        f"{first_few(list(kept.values()), 20)}. If they are no cases, delete them from the file."
    )
    return [Finding("summary_rows", message, warning=True)]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
