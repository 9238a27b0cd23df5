"""How a process that fits models starts. It imports little, as every run waits for it."""

import atexit
import gc
import importlib
import os
import signal
import sys
import threading
from types import ModuleType
from typing import Any

from woodduck import system


class _WithoutPandas:
    """scikit-learn imports pandas wherever it can, but a worker only ever sees arrays."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


class _DeferredStats(ModuleType):
    """Stands in for scipy.stats, which is half of scikit-learn's import, and which few fits use."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if sys.modules.get(self.__name__) is self:
            return lambda *given, **named: getattr(self, name)(*given, **named)
        return getattr(importlib.import_module(self.__name__), name)


def start(parent: int) -> None:
    def end_with_parent() -> None:
        system.wait_for_end_of_parent(parent)
        os._exit(1)

    # Ctrl-C reaches every process of a terminal. The run ends its workers itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
    # A worker holds nothing worth a slow, orderly end.
    atexit.register(os._exit, 0)
    sys.meta_path.insert(0, _WithoutPandas())
    gc.disable()
    sys.modules["scipy.stats"] = _DeferredStats("scipy.stats")
    importlib.import_module("sklearn.ensemble")
    del sys.modules["scipy.stats"]
    importlib.import_module("woodduck.models.fitting")
    gc.freeze()
    gc.enable()
