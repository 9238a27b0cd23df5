"""The processes that fit models. Each fit uses one thread, so no result depends on their number."""

import importlib
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Self, TypeVar

import loky

_Result = TypeVar("_Result")
_MOST_WORKERS = 8
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


class Workers:
    """They start at once, and import scikit-learn while this process reads the data."""

    def __init__(self, threads: int | None) -> None:
        self.count = min(threads or loky.cpu_count(), _MOST_WORKERS)
        self._executor = loky.get_reusable_executor(
            self.count, timeout=120, env=_ONE_THREAD, initializer=_start, initargs=(os.getpid(),)
        )
        self.submit(int)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure:
            self._executor.shutdown(kill_workers=True)

    def submit(self, work: Callable[..., _Result], /, *arguments: Any) -> "Future[_Result]":
        future: Future[_Result] = self._executor.submit(work, *arguments)
        return future


def _start(parent: int) -> None:
    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    for module in ("sklearn.ensemble", "woodduck.estimators.fitting"):
        importlib.import_module(module)
