"""Open any input as one raw table."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from woodduck.errors import WoodduckError, first_few, first_line
from woodduck.findings import Finding
from woodduck.sources import names
from woodduck.sources.formats import load_file
from woodduck.sources.formats.frames import load_frame
from woodduck.sources.identity import Data, describe, file_errors, unchanged
from woodduck.sources.paths import existing_files
from woodduck.sources.raw_table import STREAMED_ROW, OpenTable, RawColumn, RawTable, ReadJob, slots
from woodduck.sources.type_rules import Reading
from woodduck.system import is_locked
from woodduck.warehouse import Database

if TYPE_CHECKING:
    from woodduck.settings.reading import ReadingSettings

# The warehouse's storage version, which older clients can open, has no room for these.
_UNSTORABLE = re.compile(r"\b(VARIANT|GEOMETRY|TUPLE|TIMESTAMPTZ_NS|TIME_NS)\b")
_INPUT_FAULTS = (
    duckdb.InvalidInputException,
    duckdb.ConversionException,
    duckdb.BinderException,
    duckdb.CatalogException,
    duckdb.NotImplementedException,
    duckdb.SerializationException,
    duckdb.TypeMismatchException,
)


@contextmanager
def opened(
    db: Database,
    data: Data,
    settings: "ReadingSettings",
    *,
    target: str | None = None,
    trained: Reading | None = None,
    preferred: str = "",
) -> Iterator[OpenTable]:
    """The raw table may be a view of the file, so it lasts only as long as the block."""
    spill = db.value("select current_setting('temp_directory')")
    with tempfile.TemporaryDirectory(dir=spill) as folder, file_errors(data), unchanged(data):
        job = ReadJob(db, settings, Path(folder).absolute(), target, trained, preferred)
        try:
            with _blaming(describe(data)):
                yield _named(job, _load(job, data), describe(data))
        finally:
            for statement in reversed(job.cleanup):
                # After a fault of the machine these fail too, and would hide it.
                with suppress(duckdb.Error):
                    db.run(statement)


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        reason = first_line(error).split(" Error: ", 1)[-1].rstrip(". ")
        if is_locked(error):
            raise WoodduckError(f"{name} is open in another program. Close it there.") from None
        # Damaged Parquet raises the base class.
        damaged = type(error) is duckdb.Error or "database file" in reason or "read" in reason
        if not damaged and not isinstance(error, _INPUT_FAULTS):
            raise
        raise WoodduckError(f"{name} can't be read: {reason}. Mend it or save it again.") from None


def _load(job: ReadJob, data: Data) -> RawTable:
    if not isinstance(data, Path):
        return _counted(job, load_frame(job, data), describe(data))
    files = existing_files(data)
    tables = []
    for file in files:
        with _blaming(file.name):
            tables.append(_counted(job, load_file(job, file.absolute()), file.name))
    return tables[0] if len(tables) == 1 else _stacked(job, tables, files)


def _counted(job: ReadJob, raw: RawTable, name: str) -> RawTable:
    """A format that has no lines has its rows numbered instead."""
    if not raw.lines:
        raw.lines = [(name, range(1, 1 + job.db.value(f"select count(*) from {raw.relation}")))]
    return raw


def _stacked(job: ReadJob, tables: list[RawTable], files: list[Path]) -> RawTable:
    """Put files one below another, matching their columns by name."""
    selects, fractions = [], set()
    first = {names.key(column.name): column for column in _columns(job, tables[0])}
    for table, file in zip(tables, files, strict=True):
        own = {names.key(column.name): column for column in _columns(job, table)}
        if odd := [(first | own)[name].name for name in sorted(first.keys() ^ own.keys())]:
            raise WoodduckError(
                f"{files[0].name} and {file.name} have different columns: only one of them has "
                f"{first_few(odd)}. Narrow the pattern, or join the files in a .sql file."
            )
        moves = [(own[name].slot, f"c{place}") for place, name in enumerate(first)]
        columns = ", ".join(f"{old} as {new}" for old, new in moves)
        selects.append(f"select {columns} from {table.relation}")
        fractions |= {new for old, new in moves if old in table.stored_fractions}
    stacked = replace(
        tables[0],
        relation=job.keep(" union all ".join(selects), kind="view"),
        headers=[tables[0].headers[int(column.slot[1:])] for column in first.values()],
        row_sql=STREAMED_ROW,
        plain=None,
        stored_fractions=fractions,
    )
    for table in tables[1:]:
        stacked.lines += table.lines
        stacked.doubtful |= table.doubtful
        stacked.skipped += table.skipped
        stacked.findings += table.findings
    return replace(stacked, findings=stacked.findings[:5])


def _columns(job: ReadJob, raw: RawTable) -> list[RawColumn]:
    """Leave out columns with neither a name nor a value, as a trailing separator makes."""
    types = job.db.column_types(raw.relation)
    named = zip(names.distinct_names(raw.headers), slots(len(raw.headers)), strict=True)
    columns = [RawColumn(name, slot, types[slot]) for name, slot in named]
    unnamed = [c for c, header in zip(columns, raw.headers, strict=True) if not header.strip()]
    if not unnamed:
        return columns
    checks = ", ".join(f"bool_or(trim({column.text}) != '')" for column in unnamed)
    used = job.db.rows(f"select {checks} from {raw.relation}")[0]
    empty = {column for column, has_values in zip(unnamed, used, strict=True) if not has_values}
    return [column for column in columns if column not in empty]


def _named(job: ReadJob, raw: RawTable, name: str) -> OpenTable:
    names.check_width(len(raw.headers), name)
    types = job.db.column_types(raw.relation)
    if odd := [slot for slot, type in types.items() if _UNSTORABLE.search(type)]:
        texts = ", ".join(f"cast({slot} as varchar) as {slot}" for slot in odd)
        view = job.keep(f"select * replace ({texts}) from {raw.relation}", kind="view")
        row_sql = STREAMED_ROW if raw.row_sql == "rowid" else raw.row_sql
        raw = replace(raw, relation=view, row_sql=row_sql)
    columns = _columns(job, raw)
    headers = dict(zip(slots(len(raw.headers)), map(names.tidy, raw.headers), strict=True))
    notes = list(raw.findings)
    if renamed := [column.name for column in columns if column.name != headers[column.slot]]:
        message = "Columns whose names were blank, repeated or reserved are called"
        notes.append(Finding("renamed", f"{message} {first_few(renamed)}.", tuple(renamed)))
    if (layout := raw.layout) and layout.header and len(layout.names) != len(layout.header.cells):
        first = layout.names[0]
        message = f"The header of {name} is one name short, so its first column is called"
        notes.append(Finding("renamed", f"{message} {first!r}.", (first,)))
    return OpenTable(job, name, raw, columns, notes)
