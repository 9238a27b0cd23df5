"""Ctrl-C ends a command with one word, wherever it lands. This is imported before all else."""

import sys


def _uncaught(kind: type[BaseException], *rest: "Any") -> None:
    if not issubclass(kind, KeyboardInterrupt):
        _usual_hook(kind, *rest)


# Set before the imports, which take long enough to be interrupted.
_usual_hook, sys.excepthook = sys.excepthook, _uncaught

import _thread
import signal
import time
from collections.abc import Callable
from typing import Any

# What shells report for a command that Ctrl-C ended.
INTERRUPTED = 128 + signal.SIGINT
_REPEAT_SECONDS = 0.3
_presses: list[int] = []


def was_pressed() -> bool:
    """A library may turn the interrupt into an error of its own, such as a failed import."""
    return bool(_presses)


def run_interruptibly(command: Callable[[], Any]) -> None:
    # A job in the background is started with Ctrl-C ignored.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    sys.unraisablehook = _unraisable
    try:
        command()
    finally:
        # Nothing is left to stop, and Python's own ending would print a traceback.
        signal.signal(signal.SIGINT, signal.SIG_IGN)


def _interrupt(number: int, _: object) -> None:
    if not was_pressed():
        _presses.append(number)
        _thread.start_new_thread(_repeat, ())
    elif sys.exception():
        # The command is already clearing up.
        return
    raise KeyboardInterrupt


def _repeat() -> None:
    """An interrupt that lands in a finalizer, or in an import that DuckDB tries, is swallowed."""
    while True:
        time.sleep(_REPEAT_SECONDS)
        _thread.interrupt_main()


def _unraisable(report: Any) -> None:
    if not was_pressed():
        sys.__unraisablehook__(report)
