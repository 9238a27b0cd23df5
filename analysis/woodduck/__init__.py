"""Turn a table and a target column into a model report that you can trust and e-mail."""

from woodduck.version import VERSION as __version__

# A command can't catch Ctrl-C until this file has run, so not even typing is imported.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from woodduck.api.checking import check
    from woodduck.api.comparing import compare
    from woodduck.api.estimators import WoodduckClassifier, WoodduckRegressor
    from woodduck.api.finished_run import Run, explain, export, open, predict, query, render
    from woodduck.api.running import demo, run
    from woodduck.api.scheduling import schedule
    from woodduck.api.studies import init
    from woodduck.errors import BusyError, GateError, WoodduckError

# Each verb is imported when it is first used, so that the command starts at once.
_HOMES = {
    "api.checking": ("check",),
    "api.comparing": ("compare",),
    "api.estimators": ("WoodduckClassifier", "WoodduckRegressor"),
    "api.finished_run": ("Run", "explain", "export", "open", "predict", "query", "render"),
    "api.running": ("demo", "run"),
    "api.scheduling": ("schedule",),
    "api.studies": ("init",),
    "errors": ("BusyError", "GateError", "WoodduckError"),
}

__all__ = [
    "BusyError",
    "GateError",
    "Run",
    "WoodduckClassifier",
    "WoodduckError",
    "WoodduckRegressor",
    "__version__",
    "check",
    "compare",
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

    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"woodduck.{home}"), name)
    raise AttributeError(f"module 'woodduck' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
