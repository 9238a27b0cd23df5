"""Settings of the whole process, which runs in several threads must not take from one another."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

from threadpoolctl import ThreadpoolController


class _Shared:
    """A change that is undone when the last of those who asked for it leaves."""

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


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit the numerical libraries that are loaded, so that no sum depends on the cores."""
    loaded = ThreadpoolController()
    # OpenMP's limit belongs to the calling thread, and that of BLAS to the process.
    with (
        loaded.select(user_api="openmp").limit(limits=1),
        _BLAS.holding(lambda: loaded.select(user_api="blas").limit(limits=1)),
    ):
        yield


def warning_filters_restored() -> AbstractContextManager[None]:
    """Fits that silence warnings at the same time would otherwise leave them silenced."""
    return _WARNING_FILTERS.holding(warnings.catch_warnings)
