"""Failures that are shown as a message and an exit status, with no traceback."""

import difflib
from collections.abc import Iterable, Sequence
from typing import Any


class WoodduckError(Exception):
    """Bad input or usage. The message says what is wrong, where, and what to do."""

    exit_status = 2

    def __init__(self, *message: Any, about: Sequence[str] = ()) -> None:
        super().__init__(*message)
        # The keys of study.toml that could settle it, if they are ones that a run can choose.
        self.about = about


class MachineError(WoodduckError):
    """The machine is at fault, not the input: a full disk, or a process that was killed."""

    exit_status = 1


class TooLittleError(WoodduckError):
    """The table has too few different rows, or no usable column. Its first line says which."""

    @property
    def reason(self) -> str:
        return first_line(self).partition(". ")[0].rstrip(".") + "."


class EstimatorError(WoodduckError, ValueError):
    """scikit-learn expects a ValueError for bad input."""


class GateError(WoodduckError):
    """A run finished, but failed some of its study's gates. It is kept for inspection."""

    exit_status = 3

    def __init__(self, run: Any, failures: list[str]) -> None:
        super().__init__(run, failures)
        # The woodduck.Run that failed them.
        self.run = run
        self.failures = failures

    def __str__(self) -> str:
        return "\n".join(self.failures)


class BusyError(WoodduckError):
    """Another run holds the output folder."""

    exit_status = 75


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return " Did you mean 'x'?" for the closest known name, or nothing."""
    spellings = {candidate.lower(): candidate for candidate in known}
    close = difflib.get_close_matches(name.lower(), spellings, n=1)
    return f" Did you mean {spellings[close[0]]!r}?" if close else ""


def first_few(names: Sequence[str], most: int = 8) -> str:
    """List names for a message, and count those past the first few."""
    shown = ", ".join(repr(name) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0]


def find_columns(names: Sequence[str], columns: Sequence[str], *, key: str) -> list[str]:
    """Return the names that a setting gives, as the data spells them."""
    spellings = {column.lower(): column for column in columns}
    for name in names:
        if name.strip().lower() not in spellings:
            hint = did_you_mean(name, columns) or f" Its columns are {first_few(columns)}."
            raise WoodduckError(f"{key} names {name!r}, which is not a column of the data.{hint}")
    return [spellings[name.strip().lower()] for name in names]
