"""Tell the machine's faults from bad input and from bugs, and put them into words."""

import errno
import os
from concurrent.futures import BrokenExecutor
from pathlib import Path

import duckdb

from woodduck.errors import GateError, MachineError, WoodduckError, first_line

_NO_ROOM = [os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)]
_LESS_MEMORY = "Free some memory, or lower --threads or --effort."


def machine_fault(error: BaseException, out: Path) -> MachineError | None:
    """Return what to tell the user, if the machine is at fault."""
    if isinstance(error, MachineError | GateError):
        return None
    detail = first_line(error)
    # A full disk fails whichever statement is running, so it can look like an error in a step.
    if cause := _lack_of_room(error):
        return MachineError(
            f"The disk is full, or a limit on it was reached ({cause}). Make room for {out}; "
            "keep_runs in study.toml removes old runs."
        )
    if isinstance(error, BrokenExecutor):
        return MachineError(
            f"A process that fits models was killed, most often for lack of memory. {_LESS_MEMORY}"
        )
    if isinstance(error, duckdb.OutOfMemoryException):
        return MachineError(
            f"DuckDB ran out of memory. Raise --memory or lower --threads. {detail}"
        )
    if isinstance(error, MemoryError):
        return MachineError(f"The machine ran out of memory. {_LESS_MEMORY}")
    if isinstance(error, OSError | duckdb.IOException | duckdb.FatalException):
        return MachineError(f"A file could not be read or written. Check the disk. {detail}")
    return None


def ends_any_run(error: BaseException) -> bool:
    """Whether a statement failed for a reason that is neither its SQL nor the file it reads."""
    fatal = duckdb.OutOfMemoryException | duckdb.FatalException | duckdb.InterruptException
    return isinstance(error, fatal) or bool(_lack_of_room(error))


def _lack_of_room(error: BaseException) -> str | None:
    return next((cause for cause in _NO_ROOM if cause in str(error)), None)


def is_bad_input(error: BaseException) -> bool:
    return isinstance(error, WoodduckError) and error.exit_status == WoodduckError.exit_status
