"""How much of the machine a run takes. Without settings, a container's limits are the machine's."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import duckdb
import loky

from woodduck.errors import WoodduckError
from woodduck.runs.folder import WAREHOUSE_FILE
from woodduck.runs.shared_settings import one_thread
from woodduck.settings.study import Study
from woodduck.warehouse import Database, Resources, create_schema

_GB = 10**9
_LEAST_MEMORY = 800 * 10**6
_MOST_WORKERS = 8
# The rows that models are fitted on, given this much memory, and at most this many cells a row.
_AMPLE_MEMORY = 4 * _GB
_MOST_ROWS = {"quick": 100_000, "standard": 300_000, "best": 600_000}
_CELLS_PER_ROW = 60
_ROWS_A_SECOND = 4_000


def memory_for(memory: int | None) -> int:
    if memory is not None and memory < _LEAST_MEMORY:
        raise WoodduckError("--memory must be at least 800MB. Give it with a unit, such as 4GB.")
    return memory or _machine_memory()


def worker_count(threads: int | None, memory: int | None) -> int:
    """Each worker holds scikit-learn and a copy of the rows. One means this process itself."""
    return max(1, min(threads or loky.cpu_count(), memory_for(memory) // _GB, _MOST_WORKERS))


@contextmanager
def new_warehouse(folder: Path, study: Study) -> Iterator[Database]:
    """Yield an empty warehouse, with this process held to its share of the machine."""
    limits = _resources_for(study)
    with one_thread(), Database(folder / WAREHOUSE_FILE, writable=True, limits=limits) as db:
        create_schema(db)
        yield db


def _resources_for(study: Study) -> Resources:
    """DuckDB spills what passes its share, so it needs no more than keeps its threads busy."""
    memory = memory_for(study.memory)
    threads = min(study.threads or loky.cpu_count(), max(1, 2 * memory // _GB))
    return Resources(threads, int(min(0.35 * memory, max(1.5, 0.5 * threads) * _GB)))


def most_rows(study: Study, *, columns: int, outputs: int) -> int:
    """Past this many labelled rows, models are fitted and scored on a sample."""
    rows = _MOST_ROWS[study.effort] * min(1.0, memory_for(study.memory) / _AMPLE_MEMORY)
    if study.time_limit:
        rows = min(rows, study.time_limit * _ROWS_A_SECOND)
    return max(5_000, int(rows * min(1.0, _CELLS_PER_ROW / max(columns, 6 * outputs))))


@cache
def _machine_memory() -> int:
    # DuckDB knows how to read a container's limit, and takes 80% of it by default.
    query = "select parse_formatted_bytes(current_setting('memory_limit'))"
    with duckdb.connect(config={"threads": 1}) as connection:
        return int(connection.execute(query).fetchall()[0][0] / 0.8)
