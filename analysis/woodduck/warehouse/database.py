"""A DuckDB connection with safe settings, whose results are always read to their end."""

import itertools
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import duckdb

from woodduck.errors import MachineError
from woodduck.sqltext import identifier, identifiers, literal

# A row of a table, by column name.
Record = dict[str, Any]
MAIN = "warehouse.main"


class Database:
    """Unqualified names mean the warehouse file, if one is open; `memory.` is scratch space."""

    def __init__(self, path: Path | None = None, *, writable: bool = False, **limits: Any) -> None:
        """`limits` are DuckDB's `threads` and `memory_limit`. Its defaults respect a container."""
        self.path = path
        # The schema that unqualified names mean. Each of several targets has its own.
        self.home = MAIN
        self._numbers = itertools.count()
        # A run spills inside its own unpublished folder, so a crash leaves nothing elsewhere.
        self._spill = tempfile.TemporaryDirectory(
            prefix="woodduck-", dir=path.parent if path and writable else None
        )
        config: dict[str, Any] = limits | {
            "autoinstall_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": self._spill.name,
        }
        # Attaching, where connecting would share an instance with the user's own connection.
        self.connection = duckdb.connect(config=config)
        self.run("set global TimeZone = 'UTC'")
        # In Jupyter without ipywidgets it is off, and setting it raises.
        if self.value("select current_setting('enable_progress_bar')"):
            self.run("set enable_progress_bar = false")
        # DuckDB 2.0 turns a TRY_CAST over a file into a strict cast inside the file's reader.
        for name in self.values(
            "select name from duckdb_optimizers() where name = 'type_pushdown'"
        ):
            self.run(f"set disabled_optimizers = {literal(name)}")
        if path:
            # The older storage version lets users' older clients open the file.
            mode = "storage_version 'v1.4.0'" if writable else "read_only"
            self.run(f"attach {literal(str(path))} as warehouse ({mode}); use warehouse")
        elif writable:
            self.run("attach ':memory:' as warehouse; use warehouse")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.connection.close()
        self._spill.cleanup()

    def turn_to(self, schema: str) -> None:
        if schema != self.home:
            self.run(f"use {schema}")
            self.home = schema

    @contextmanager
    def using(self, schema: str) -> Iterator[None]:
        before = self.home
        self.turn_to(schema)
        try:
            yield
        finally:
            # After a fault of the machine this fails too, and would hide it.
            with suppress(duckdb.Error):
                self.turn_to(before)

    def finish(self) -> None:
        """Close a warehouse that was written, and make sure that all of it is in the file."""
        self.run("checkpoint warehouse")
        self.close()
        if Path(f"{self.path}.wal").exists():
            raise MachineError(f"{self.path} could not be written whole. Is the disk full?")

    def rows(self, sql: str, /, **parameters: Any) -> list[tuple[Any, ...]]:
        """Run SQL with its $name parameters, and return every row."""
        return self.connection.execute(sql, parameters or None).fetchall()

    def run(self, sql: str, /, **parameters: Any) -> None:
        self.rows(sql, **parameters)

    def records(self, sql: str, /, **parameters: Any) -> list[dict[str, Any]]:
        result = self.connection.execute(sql, parameters or None)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def value(self, sql: str, /, **parameters: Any) -> Any:
        """Return the first cell of a result, or None if it has no rows."""
        found = self.rows(sql, **parameters)
        return found[0][0] if found else None

    def values(self, sql: str, /, **parameters: Any) -> list[Any]:
        """Return the first column of a result."""
        return [row[0] for row in self.rows(sql, **parameters)]

    def arrays(self, sql: str, /, **parameters: Any) -> dict[str, Any]:
        """Return each column as a numpy array. NULL becomes NaN, so cast such columns to DOUBLE."""
        columns: dict[str, Any] = self.connection.execute(sql, parameters or None).fetchnumpy()
        return {
            name: column.filled(float("nan")) if hasattr(column, "mask") else column
            for name, column in columns.items()
        }

    def column_types(self, relation: str) -> dict[str, str]:
        """Return the columns of a table, a view or a bracketed SELECT, in order."""
        return {row[0]: row[1] for row in self.rows(f"describe select * from {relation}")}

    def insert(self, table: str, records: Iterable[Mapping[str, Any]]) -> None:
        """Add a few rows, by column name. For thousands of rows, use `registered`."""
        records = list(records)
        names = list(dict.fromkeys(name for record in records for name in record))
        for start in range(0, len(records), 200):
            batch = records[start : start + 200]
            slots = ", ".join(["(" + ", ".join("?" * len(names)) + ")"] * len(batch))
            cells = [record.get(name) for record in batch for name in names]
            statement = f"insert into {table} ({identifiers(names)}) values {slots}"
            self.connection.execute(statement, cells).fetchall()

    @contextmanager
    def registered(self, name: str, data: Any) -> Iterator[str]:
        """Let SQL read a dict of numpy arrays, or a frame, as a view. NaN arrives as NULL."""
        self.connection.register(name, data)
        try:
            yield identifier(name)
        finally:
            self.connection.unregister(name)

    @contextmanager
    def scratch_table(self, columns: Mapping[str, Any]) -> Iterator[str]:
        """Like `registered`, but the name is new, and other schemas' views can read it."""
        table = f"memory.main.scratch_{next(self._numbers)}"
        with self.registered("scratch", columns) as view:
            self.run(f"create table {table} as from {view}")
        yield table
        self.run(f"drop table {table}")

    @contextmanager
    def single_threaded(self) -> Iterator[None]:
        """Make sums, ties and row order the same from run to run."""
        threads = self.value("select current_setting('threads')")
        self.run("set threads = 1")
        try:
            yield
        finally:
            self.run(f"set threads = {threads}")


def numbered(records: Iterable[Mapping[str, Any]]) -> list[Record]:
    """Give each row its `position`."""
    return [{"position": place, **record} for place, record in enumerate(records)]
