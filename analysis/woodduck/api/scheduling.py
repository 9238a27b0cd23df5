"""Write the line that runs a study on a schedule."""

import subprocess
import sys
from datetime import datetime
from pathlib import Path

from woodduck import system
from woodduck.api.checking import check
from woodduck.api.finished_run import PathLike
from woodduck.errors import WoodduckError
from woodduck.monitoring import schedules
from woodduck.runs.folder import OutputFolder
from woodduck.settings.loading import load_study
from woodduck.settings.study import STUDY_FILE, Study
from woodduck.sources.identity import files_of
from woodduck.sources.paths import is_sql
from woodduck.sources.script import read_script

# About what a small table's run takes: the warehouse's own tables, the models and the report.
_BYTES_BESIDES_DATA = 10e6


class CrontabLine(str):
    """A line for a crontab, with `notes` for the person who installs it."""

    notes: list[str]
    # On Windows, the command that adds the same schedule to Task Scheduler, if there is one.
    schtasks: str | None = None


def schedule(
    study: PathLike, at: str, *, out: PathLike | None = None, no_pdf: bool = False
) -> CrontabLine:
    """Check a study, and return the crontab line that runs it. Nothing is installed.

    >>> print(woodduck.schedule("churn", at="0 6 * * *"))  # doctest: +SKIP
    """
    fields = schedules.five_fields(at)
    path = Path(study).expanduser()
    if not (path.is_dir() or path.name == STUDY_FILE):
        raise WoodduckError(
            f"{study} is not a study folder. Make one with `woodduck init`, and schedule that."
        )
    loaded = load_study(study, {"out": out})
    OutputFolder(loaded.out_folder).refuse_others_things()
    # -P keeps files in cron's working directory from being imported.
    command = [sys.executable, "-P", "-m", "woodduck", "run", str(loaded.folder)]
    if out or not loaded.out:
        command += ["--out", str(loaded.out_folder)]
    command += ["--no-pdf", "--quiet"] if no_pdf else ["--quiet"]
    line = CrontabLine(schedules.crontab_line(fields, command))
    how = "Add the line with `crontab -e`, under MAILTO=your address."
    if system.is_windows():
        try:
            line.schtasks = schedules.schtasks_command(fields, loaded.name, command)
            how = "Paste the schtasks line into a Command Prompt (not PowerShell)."
        except WoodduckError as obstacle:
            how = (
                f"There is no Task Scheduler command for this. {obstacle} Create the task in the "
                f"Task Scheduler app, with this action: {subprocess.list2cmdline(command)}"
            )
    check(study)
    times = schedules.times_in_a_year(fields, datetime.now())
    line.notes = [f"The study is sound. {how}", *_notes(loaded, times)]
    return line


def _notes(study: Study, times: list[datetime]) -> list[str]:
    notes = ["It would not run in the next year.", _disk_note(study, len(times))]
    if times:
        first = f"{times[0]:%A %Y-%m-%d at %H:%M}"
        notes[0] = f"It would first run on {first}, by this machine's clock."
    scripts = [read_script(path) for path in study.data_paths if is_sql(path) and path.is_file()]
    if names := sorted({name for script in scripts for name in script.variables}):
        where = "Set with setx" if system.is_windows() else "Set in the crontab"
        notes.append(
            f"A scheduled run does not see this shell's variables. {where}: {', '.join(names)}."
        )
    return notes


def _disk_note(study: Study, runs: int) -> str:
    latest = OutputFolder(study.out_folder).latest
    measured = latest.is_dir()
    files = (
        latest.iterdir() if measured else [f for data in study.data_paths for f in files_of(data)]
    )
    size = sum(file.stat().st_size for file in files) + (0 if measured else _BYTES_BESIDES_DATA)
    each = f"{_size(size)} each, {'like the latest' if measured else 'a guess until one has run'}"
    if study.keep_runs and study.keep_runs < runs:
        kept = f"keep_runs keeps {study.keep_runs:,}: about {_size(size * study.keep_runs)} of disk"
        return f"A year has up to {runs:,} runs, and {kept} ({each})."
    return (
        f"A year of up to {runs:,} runs would take about {_size(size * runs)} of disk ({each}). "
        "keep_runs in study.toml removes old ones."
    )


def _size(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.0f} MB"
