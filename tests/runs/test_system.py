"""What differs by system, with each system's own errors and ways."""

import errno
import os
import sys
from ctypes.macholib.dyld import dyld_find

import duckdb
import pytest

import woodduck
from woodduck import system
from woodduck.monitoring.schedules import schtasks_command
from woodduck.reporting.pdf import write_pdf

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


@pytest.mark.parametrize(
    ("fields", "when"),
    [
        ("5 6 * * *", "/SC DAILY /ST 06:05"),
        ("0 6 1-31 * mon", "/SC DAILY /ST 06:00"),
        ("*/15 * * * *", "/SC DAILY /ST 00:00 /RI 15 /DU 23:46"),
        ("0 6,18 * * 7", "/SC WEEKLY /D SUN /ST 06:00 /RI 720 /DU 12:01"),
        ("30 7 * * mon-wed", "/SC WEEKLY /D MON,TUE,WED /ST 07:30"),
        ("0 0 15 * *", "/SC MONTHLY /D 15 /ST 00:00"),
        ("0 0 1 */6 *", "/SC MONTHLY /D 1 /M JAN,JUL /ST 00:00"),
    ],
)
def test_a_cron_expression_becomes_the_same_task(fields, when):
    line = schtasks_command(fields, "shop", ["python", "run"])
    assert line == f'schtasks /Create /TN "woodduck shop" /TR "python run" {when}'


@pytest.mark.parametrize(
    ("fields", "path", "cause"),
    [
        ("0 6,7,12 * * *", "shop", "evenly spaced"),
        ("0 6 1,15 * *", "shop", "these days"),
        ("0 6 1 * mon", "shop", "these days"),
        ("0 6 * jan *", "shop", "these days"),
        ("0 6 * * *", r"C:\O'Neil", "misread the '"),
        ("0 6 * * *", r"C:\%TEMP%", "misread the %"),
        ("0 6 * * *", "long" * 70, "261 characters"),
    ],
)
def test_what_schtasks_cannot_express_is_named(fields, path, cause):
    with pytest.raises(woodduck.WoodduckError, match=cause):
        schtasks_command(fields, "shop", ["python", path])


def test_paths_are_quoted_for_schtasks_and_for_the_prompt():
    command = [r"C:\Program Files\python.exe", r"C:\R&D (new)", r"C:\A&B"]
    assert schtasks_command("0 6 * * *", "R&D", command).startswith(
        r'schtasks /Create /TN "woodduck R&D" '
        r'/TR "\"C:\Program Files\python.exe\" \"C:\R^&D ^(new^)\" C:\A&B" '
    )


def test_schedule_gives_the_task_on_windows_or_says_why_not(shop, monkeypatch):
    monkeypatch.setattr(system, "is_windows", lambda: True)
    # The real path may be too long for schtasks.
    monkeypatch.setattr(sys, "executable", "python")
    line = woodduck.schedule(shop.folder, at="@daily")
    assert line.schtasks.endswith('--quiet" /SC DAILY /ST 00:00')
    assert "crontab" not in " ".join(line.notes)
    line = woodduck.schedule(shop.folder, at="0 6 1,15 * *")
    assert line.schtasks is None
    assert "no Task Scheduler command" in line.notes[0]
    assert str(shop.folder) in line.notes[0]


@pytest.mark.skipif(sys.platform == "win32", reason="the search path is parted by colons")
def test_on_macos_ctypes_finds_homebrews_libraries(tmp_path, monkeypatch):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "libbrewed.dylib").touch()
    monkeypatch.setattr(os, "environ", {"HOMEBREW_PREFIX": str(tmp_path)})
    monkeypatch.setattr(sys, "platform", "darwin")
    system.look_in_homebrew()
    assert dyld_find("libbrewed.dylib") == str(tmp_path / "lib" / "libbrewed.dylib")


@pytest.mark.parametrize(
    ("platform", "advice"), [("linux", "apt install"), ("darwin", "brew"), ("win32", "pacman")]
)
def test_the_advice_for_a_missing_pango_fits_the_system(tmp_path, monkeypatch, platform, advice):
    class WithoutPango:
        def find_spec(self, name, *_):
            raise OSError(f"{name} cannot load library")

    with monkeypatch.context() as patch:
        patch.delitem(sys.modules, "weasyprint", raising=False)
        patch.setattr(os, "environ", dict(os.environ))
        patch.setattr(sys, "platform", platform)
        patch.setattr(sys, "meta_path", [WithoutPango()])
        [message] = write_pdf([], tmp_path / "report.pdf")
    assert [word for word in ("apt install", "brew", "pacman") if word in message] == [advice]
