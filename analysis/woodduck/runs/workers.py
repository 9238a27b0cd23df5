"""Where models are fitted. Each fit uses one thread, so no result depends on where, or how many."""

import importlib
import multiprocessing
import os
import time
import warnings
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from typing import Any, Self, TypeVar

import loky

from woodduck import system
from woodduck.errors import MachineError, WoodduckError
from woodduck.runs import worker
from woodduck.runs.resources import one_thread, warning_filters_restored, worker_count
from woodduck.version import VERSION

_Result = TypeVar("_Result")
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_IDLE_SECONDS = 120
# Workers that the next run may take over, by their count and by the process that owns them.
# A run has its workers to itself, so that its failure ends no other's.
_idle: dict[tuple[int, int], Any] = {}


class Workers:
    """Local workers start at once, and import scikit-learn while this process reads the data."""

    def __init__(
        self, threads: int | None, memory: int | None = None, cluster: str | None = None
    ) -> None:
        self.started = time.monotonic()
        # The targets that are still to be fitted, which share what is left of a time limit.
        self.targets_left = 1
        self.count = worker_count(threads, memory)
        self._client = connect(cluster) if cluster else None
        self._pool: Any = None
        # What this process can get done early, whenever it would otherwise wait for a worker.
        self.chores: list[Callable[[], object]] = []
        if self._client:
            self.count = sum(self._client.nthreads().values())

    def __enter__(self) -> Self:
        # A worker of multiprocessing.Pool may start no process, and so fits models itself.
        if self.count > 1 and not (self._client or multiprocessing.current_process().daemon):
            try:
                self._open_pool()
            except BaseException as failure:
                self.__exit__(type(failure))
                raise
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if self._client:
            self._client.close()
        elif self._pool:
            # A child of multiprocessing can't end until its own children have.
            reusable = not failure and multiprocessing.parent_process() is None
            if not (reusable and _idle.setdefault(self._key, self._pool) is self._pool):
                with system.interrupts_held():
                    self._pool.shutdown(kill_workers=True)

    @property
    def _key(self) -> tuple[int, int]:
        return self.count, os.getpid()

    def _open_pool(self) -> None:
        with suppress(KeyError, BrokenExecutor):
            self._pool = _idle.pop(self._key)
            self.submit(int).result()
            return
        with system.interrupts_held():
            self._pool = loky.ProcessPoolExecutor(
                self.count,
                timeout=_IDLE_SECONDS,
                env=dict.fromkeys(_THREAD_COUNTS, "1"),
                initializer=worker.start,
                initargs=(os.getpid(),),
            )
        self.submit(int)

    def start(self, work: Callable[..., _Result], /, *arguments: Any) -> Callable[[], _Result]:
        """Return a function that waits for the result, and does chores meanwhile."""
        future = self.submit(work, *arguments)

        def result() -> _Result:
            while self.chores and not future.done():
                self.chores.pop(0)()
            return future.result()

        return result

    def submit(self, work: Callable[..., _Result], /, *arguments: Any) -> "Future[_Result]":
        future: Future[_Result]
        if self._pool:
            # This starts any worker that is missing, which Ctrl-C must not catch half-way.
            with system.interrupts_held():
                future = self._pool.submit(work, *arguments)
        elif self._client:
            with warnings.catch_warnings():
                # Rows travel inside the task, so that the scheduler can rerun it if a worker dies.
                warnings.filterwarnings("ignore", "Sending large graph")
                future = self._client.submit(_on_one_thread, work, *arguments, pure=False)
        else:
            future = Future()
            try:
                future.set_result(_on_one_thread(work, *arguments))
            except Exception as error:  # noqa: BLE001  The future raises it again.
                future.set_exception(error)
        return future


def connect(address: str) -> Any:
    """Return a client of a Dask scheduler whose workers run this release of woodduck."""
    try:
        from distributed import Client
    except ImportError:
        raise WoodduckError('--cluster needs Dask. Install it: pip install ".[cluster]"') from None
    try:
        client: Any = Client(address, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise WoodduckError(f"No Dask scheduler answers at {address}: {error}") from None
    try:
        client.wait_for_workers(1, timeout=30)
        # Sent as a lambda, since the worker may have no woodduck to look a function up in.
        releases = client.run(lambda: __import__("woodduck").__version__, on_error="return")
    except TimeoutError:
        client.close()
        raise MachineError(f"The Dask scheduler at {address} has no workers. Start some.") from None
    if others := [name for name, release in releases.items() if release != VERSION]:
        client.close()
        raise WoodduckError(f"Install woodduck {VERSION} on the Dask worker {others[0]}.")
    return client


def _on_one_thread(work: Callable[..., _Result], *arguments: Any) -> _Result:
    # The limit reaches only the libraries that are loaded.
    importlib.import_module("sklearn.ensemble")
    with one_thread(), warning_filters_restored():
        return work(*arguments)
