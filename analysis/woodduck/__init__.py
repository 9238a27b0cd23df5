"""Turn a table and a target column into a model report that you can trust and e-mail."""

from woodduck.version import VERSION as __version__

# A command can't catch Ctrl-C until this file has run, so not even typing is imported.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from woodduck.api.finished_run import Run, explain, export, open, predict, query, render
    from woodduck.api.running import demo, run
    from woodduck.api.scheduling import schedule
    from woodduck.api.studies import check, init
    from woodduck.errors import BusyError, GateError, WoodduckError

# Each verb is imported when it is first used, so that the command starts at once.
_HOMES = {
    **dict.fromkeys(
        ("Run", "explain", "export", "open", "predict", "query", "render"), "api.finished_run"
    ),
    "schedule": "api.scheduling",
    **dict.fromkeys(("demo", "run"), "api.running"),
    **dict.fromkeys(("check", "init"), "api.studies"),
    **dict.fromkeys(("BusyError", "GateError", "WoodduckError"), "errors"),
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


def __getattr__(name: str) -> "Any":
    import importlib

    if name not in _HOMES:
        raise AttributeError(f"module 'woodduck' has no attribute {name!r}")
    return getattr(importlib.import_module(f"woodduck.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
