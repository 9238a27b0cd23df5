"""Turn a table and a target column into a model report that you can trust and e-mail."""

import importlib
from typing import TYPE_CHECKING, Any

from woodduck.errors import BusyError, GateError, WoodduckError
from woodduck.version import VERSION as __version__

if TYPE_CHECKING:
    from woodduck.api.opened import Run, explain, export, open, predict, query, render
    from woodduck.api.running import demo, run
    from woodduck.api.scheduling import schedule
    from woodduck.api.studies import check, init

# Each verb is imported when it is first used, so that the command starts at once.
_HOMES = {
    **dict.fromkeys(("Run", "explain", "export", "open", "predict", "query", "render"), "opened"),
    "schedule": "scheduling",
    **dict.fromkeys(("demo", "run"), "running"),
    **dict.fromkeys(("check", "init"), "studies"),
}

__all__ = [
    "BusyError",
    "GateError",
    "Run",
    "WoodduckError",
    "__version__",
    "check",
    "demo",
    "explain",
    "export",
    "init",
    "open",
    "predict",
    "query",
    "render",
    "run",
    "schedule",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'woodduck' has no attribute {name!r}")
    return getattr(importlib.import_module(f"woodduck.api.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
