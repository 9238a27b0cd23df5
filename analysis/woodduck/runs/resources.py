"""How much of the machine a run takes. Without settings, a container's limits are the machine's."""

import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import duckdb
import loky
from threadpoolctl import ThreadpoolController

from woodduck.errors import WoodduckError
from woodduck.runs.folder import WAREHOUSE_FILE
from woodduck.settings.study import Study
from woodduck.warehouse import Database, create_schema

_GB = 10**9
_LEAST_MEMORY = 800 * 10**6
_MOST_WORKERS = 8
# The rows that models are fitted on, and their cells, given this much memory.
_AMPLE_MEMORY = 4 * _GB
_MOST_ROWS = {"quick": 100_000, "standard": 120_000, "best": 600_000}
_MOST_CELLS = {"quick": 6_000_000, "standard": 18_000_000, "best": 36_000_000}
_ROWS_A_SECOND, _CELLS_A_SECOND = 4_000, 240_000
# The cells of a final fit that goes beyond the sample. Each takes about 100 bytes, all told.
_MOST_FINAL_CELLS = {"quick": 0, "standard": 25_000_000, "best": 50_000_000}
_USUAL_FINAL_ROWS, _ROWS_A_FINAL_ROW = 300_000, 4


def _memory_for(memory: int | None) -> int:
    if memory is not None and memory < _LEAST_MEMORY:
        raise WoodduckError("--memory must be at least 800MB. Give it with a unit, such as 4GB.")
    return memory or _machine_memory()


def worker_count(threads: int | None, memory: int | None) -> int:
    """Each worker holds scikit-learn and a copy of the rows. One means this process itself."""
    return max(1, min(threads or loky.cpu_count(), _memory_for(memory) // _GB, _MOST_WORKERS))


@contextmanager
def new_warehouse(folder: Path | None, study: Study) -> Iterator[Database]:
    """Yield an empty warehouse, with this process held to its share of the machine.

    Without a folder, it is in memory.
    """
    memory = _memory_for(study.memory)
    threads = min(study.threads or loky.cpu_count(), max(1, 2 * memory // _GB))
    # DuckDB spills what passes its share, so it needs no more than keeps its threads busy.
    share = int(min(0.35 * memory, max(1.5, 0.5 * threads) * _GB))
    file, limit = folder and folder / WAREHOUSE_FILE, f"{share}B"
    with one_thread(), Database(file, writable=True, threads=threads, memory_limit=limit) as db:
        create_schema(db)
        yield db


def most_rows(study: Study, *, columns: int, outputs: int) -> int:
    """Past this many labelled rows, models are fitted and scored on a sample."""
    width = max(columns, 6 * outputs)
    rows = min(_MOST_ROWS[study.effort], _MOST_CELLS[study.effort] / width)
    rows *= min(1.0, _memory_for(study.memory) / _AMPLE_MEMORY)
    if study.time_limit:
        pace = min(_ROWS_A_SECOND, _CELLS_A_SECOND / width)
        rows = min(rows, study.time_limit * pace / len(study.all_targets))
    return max(5_000, int(rows))


def most_final_rows(study: Study, rows: int, *, inputs: int, outputs: int) -> int:
    """Of a table's labelled rows. At standard effort, the wait keeps in proportion to the table."""
    if study.effort == "standard":
        rows = min(rows, max(_USUAL_FINAL_ROWS, rows // _ROWS_A_FINAL_ROW))
    cells = _MOST_FINAL_CELLS[study.effort] * min(1.0, _memory_for(study.memory) / _AMPLE_MEMORY)
    # A round grows a tree for each class, and a row costs time however narrow it is.
    return min(rows, int(cells / max(inputs, 15) / max(1, outputs // 2)))


@cache
def _machine_memory() -> int:
    # DuckDB knows how to read a container's limit, and takes 80% of it by default.
    query = "select parse_formatted_bytes(current_setting('memory_limit'))"
    with duckdb.connect(config={"threads": 1}) as connection:
        return int(connection.execute(query).fetchall()[0][0] / 0.8)


class _Shared:
    """A setting of the whole process, undone when the last run that asked for it leaves."""

    def __init__(self) -> None:
        self._lock, self._users, self._undo = threading.Lock(), 0, ExitStack()

    @contextmanager
    def holding(self, change: Callable[[], AbstractContextManager[Any]]) -> Iterator[None]:
        with self._lock:
            self._undo.enter_context(change())
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._undo.close()


_BLAS, _WARNING_FILTERS = _Shared(), _Shared()


@lru_cache(maxsize=1)
def _loaded_libraries(module_count: int) -> ThreadpoolController:
    """The search takes as long as a small fit, and only an import can add to what it finds."""
    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit the numerical libraries that are loaded, so that no sum depends on the cores."""
    loaded = _loaded_libraries(len(sys.modules))
    # OpenMP's limit belongs to the calling thread, and that of BLAS to the process.
    with (
        loaded.select(user_api="openmp").limit(limits=1),
        _BLAS.holding(lambda: loaded.select(user_api="blas").limit(limits=1)),
    ):
        yield


def warning_filters_restored() -> AbstractContextManager[None]:
    """Fits and charts that filter warnings at the same time would otherwise leave them so."""
    return _WARNING_FILTERS.holding(warnings.catch_warnings)
