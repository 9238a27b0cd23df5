"""Tell the machine's faults from bad input and from bugs, and put them into words."""

from concurrent.futures import BrokenExecutor
from pathlib import Path

import duckdb

from woodduck import system
from woodduck.errors import GateError, MachineError, first_line

_LESS_MEMORY = "Free some memory, or lower --threads or --effort."


def machine_fault(error: BaseException, out: Path) -> MachineError | None:
    """Return what to tell the user, if the machine is at fault."""
    if isinstance(error, MachineError | GateError):
        return None
    detail = first_line(error)
    # A full disk fails whichever statement is running, so it can look like an error in a step.
    if system.lack_of_room(error):
        return MachineError(file_fault(error, out))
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
        return MachineError(file_fault(error, out))
    return None


def file_fault(error: BaseException, out: Path) -> str:
    """Say why a file could not be read or written, and what to do."""
    if cause := system.lack_of_room(error):
        return (
            f"The disk is full, or a limit on it was reached ({cause}). Make room for {out}; "
            "keep_runs in study.toml removes old runs."
        )
    detail = first_line(error).rstrip(".")
    if system.is_locked(error):
        return f"A file is open in another program ({detail}). Close it there."
    if isinstance(error, PermissionError):
        # Windows often says no more than this of a file that is open.
        return (
            f"Access to a file was refused ({detail}). Close any program that has it open, or "
            "get permission to change it."
        )
    return f"A file could not be read or written ({detail}). Check the disk."


def ends_any_run(error: BaseException) -> bool:
    """Whether a statement failed for a reason that is neither its SQL nor the file it reads."""
    fatal = duckdb.OutOfMemoryException | duckdb.FatalException | duckdb.InterruptException
    return isinstance(error, fatal) or bool(system.lack_of_room(error))
