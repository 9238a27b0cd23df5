"""What differs by system, with each system's own errors and ways."""

import errno

import duckdb
import pytest

from woodduck import system

IN_USE = "The process cannot access the file because it is being used by another process"


def windows_error(code, text):
    error = PermissionError(errno.EACCES, text, "a.csv")
    error.winerror = code
    return error


@pytest.mark.parametrize(
    ("error", "locked"),
    [
        (duckdb.IOException('Could not set lock on file "a.db": Conflicting lock is held'), True),
        (duckdb.IOException(f'Cannot open file "C:\\a.db": {IN_USE}.'), True),
        (PermissionError(errno.EACCES, IN_USE, "a.csv"), True),
        (PermissionError(f"[WinError 32] {IN_USE}"), True),
        (windows_error(32, "Der Prozess kann nicht auf die Datei zugreifen"), True),
        (duckdb.IOException("Corrupt database file: bad checksum in block 3"), False),
        (duckdb.IOException('Cannot open file "conflicting lock/a.db": No such file'), False),
        (PermissionError(errno.EACCES, "Permission denied", "sharing violation.csv"), False),
    ],
)
def test_a_locked_file_is_told_from_other_faults(error, locked):
    assert system.is_locked(error) == locked
